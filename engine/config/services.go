package config

import (
	"slices"
	"strings"

	"reprobe/engine/textfile"
)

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

// serviceURLs are the variables under which a run hands over a service that the config names.
var serviceURLs = map[string][]string{
	"postgres": {"DATABASE_URL"}, "mysql": {"DATABASE_URL", "MYSQL_URL"}, "mongodb": {"DATABASE_URL", "MONGODB_URI"},
	"redis": {"REDIS_URL"}, "smtp": {"SMTP_URL"},
}

// handsOver says that the run sets a variable, so the environment's value for it must not be used.
func (d *decoder) handsOver(variable string) bool {
	services := d.root.Get("services")
	return services != nil && slices.ContainsFunc(textfile.Each(services), func(n *node) bool {
		return slices.Contains(serviceURLs[serviceNames[strings.ToLower(n.Text)]], variable)
	})
}
