package config

import "strings"

var serviceNames = map[string]string{
	"postgres": "postgres", "postgresql": "postgres", "mysql": "mysql", "mariadb": "mysql",
	"redis": "redis", "mongodb": "mongodb", "mongo": "mongodb", "smtp": "smtp",
}

func (d *decoder) service(n *node) string {
	name := serviceNames[strings.ToLower(d.text(n))]
	if name == "" {
		d.Failf(n, "unknown service %q; Reprobe can start postgres, mysql, redis, mongodb and smtp", n.Text)
	}
	return name
}
