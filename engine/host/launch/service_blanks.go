package launch

import (
	"cmp"
	"maps"
	"net"
	"path"
	"slices"
	"strings"

	"reprobe/engine/host/service"
)

// handedOver are the variables under which a service that the config names is always given.
var handedOver = map[string]string{
	service.Postgres: "DATABASE_URL PGHOST PGPORT PGUSER PGPASSWORD PGDATABASE", service.MySQL: "DATABASE_URL MYSQL_URL",
	service.Redis: "REDIS_URL", service.MongoDB: "DATABASE_URL MONGODB_URI", service.SMTP: "SMTP_URL SMTP_HOST SMTP_PORT",
}

// giveMissingSettings sets the variables of a service that the app reads and nothing has set.
func (p *Plan) giveMissingSettings() {
	settings := p.settings()
	isSet := func(name string) bool {
		return slices.ContainsFunc(settings, func(v variable) bool { return v.name == name })
	}
	set := func(name, value string) {
		if value != "" && !isSet(name) {
			settings = append(settings, variable{name: name, value: value})
			p.redirected[name] = value
			p.setenv(name, value)
		}
	}
	for _, name := range service.Names {
		for key := range strings.FieldsSeq(handedOver[name]) {
			if _, part := splitSetting(key); slices.Contains(p.config.Services, name) {
				set(key, p.valueFor(name, part))
			}
		}
	}
	p.expandOwnersEnv()
	if len(p.wanted.drivers)+len(p.config.Services) == 0 && !p.wanted.sqlite {
		return
	}
	reads := p.wanted.reads()
	for _, name := range slices.Sorted(maps.Keys(reads)) {
		v := variable{name: name}
		if parseServiceURL(reads[name].fallback).service != "" {
			v.value = reads[name].fallback
		}
		if !isSet(name) {
			if value := p.redirect(v, settings); value != v.value {
				set(name, value)
			}
		}
	}
	for file, text := range p.wanted.sources {
		match := prismaURL.FindStringSubmatch(text)
		if path.Ext(file) == ".prisma" && match != nil && match[1] != "" && strings.Contains(text, `"sqlite"`) {
			set(match[1], "file:./dev.db")
		}
	}
}

// expandOwnersEnv lets the owner hand a service over under any other name.
func (p *Plan) expandOwnersEnv() {
	for name, value := range p.config.Env {
		expanded := reference.ReplaceAllStringFunc(value, func(ref string) string {
			key := strings.Trim(ref, "${}")
			for _, kind := range service.Names {
				if _, part := splitSetting(key); slices.Contains(p.config.Services, kind) && slices.Contains(strings.Fields(handedOver[kind]), key) {
					return p.valueFor(kind, part)
				}
			}
			return ref
		})
		if expanded != value {
			p.redirected[name] = expanded
			p.setenv(name, expanded)
		}
	}
}

// give is the value for a setting that is blank or missing, or "" if the app does better without one.
func (p *Plan) give(name, part string, v variable, others []variable) string {
	r, asked := p.wanted.reads()[v.name], slices.Contains(p.config.Services, name)
	if name == service.SMTP && part == partHost && r.fallback == "" {
		// Without a mail server the app sends no link, and a sign-up cannot be finished.
		r.optional = false
	}
	if !asked && v.value == "" && (!p.wanted.hasDriver(name) || r.orSQLite && isSQL(name) || r.optional && (p.sealed || part == partDatabase)) {
		return ""
	}
	if !holdsTables(name) && name != service.SMTP {
		// An app may well do without a cache, unless it is told where that is.
		if _, err := p.startServer(name); err != nil || part == partDatabase {
			return ""
		}
	}
	prefix, _ := splitSetting(v.name)
	if name == service.SMTP && !asked {
		hasHost := slices.ContainsFunc(others, func(o variable) bool {
			its, itsPart := splitSetting(o.name)
			return its == prefix && itsPart == partHost
		})
		if part == partURL && prefix != "SMTP" || part == partPort && !hasHost && !strings.Contains(prefix, "SMTP") {
			return ""
		}
		return map[string]string{
			partURL: "smtp://localhost:587", partHost: "localhost", partPort: "587", partUser: "app@example.com", partPassword: givenPassword,
		}[part]
	}
	if name == service.SMTP && part == partDatabase {
		return ""
	}
	if part == partHost {
		return p.hostAlone(name, p.valueFor(name, part), v)
	}
	return p.valueFor(name, part)
}

func (p *Plan) valueFor(name, part string) string {
	database := cmp.Or(p.wanted.databases[name], givenDatabase)
	if plain, ok := map[string]string{partUser: givenUser, partPassword: givenPassword, partDatabase: database}[part]; ok {
		return plain
	}
	host, port := p.handOver(name, "")
	u := serviceURL{scheme: kindNamed(name).scheme + p.sqlAlchemyDriver(name)}
	if holdsTables(name) {
		u.path = "/" + database
	}
	if isSQL(name) {
		u.login = givenUser + ":" + givenPassword
	}
	return map[string]string{partHost: host, partPort: port, partURL: u.at(net.JoinHostPort(host, port))}[part]
}

// sqlAlchemyDriver is what SQLAlchemy needs in a URL's scheme to use any driver but its default.
func (p *Plan) sqlAlchemyDriver(name string) string {
	listed, _ := readRequirements(p.app)
	if !isSQL(name) || !listed.has("sqlalchemy", "flask-sqlalchemy", "sqlmodel") {
		return ""
	}
	drivers := map[string][]string{
		service.Postgres: {"psycopg2-binary", "psycopg2", "psycopg", "pg8000", "asyncpg"}, service.MySQL: {"mysqlclient", "pymysql", "mysql-connector-python", "aiomysql"},
	}[name]
	if p.wanted.mentions("create_async_engine") {
		drivers = slices.Concat(map[string][]string{service.Postgres: {"asyncpg"}, service.MySQL: {"aiomysql", "asyncmy"}}[name], drivers)
	}
	for _, driver := range drivers {
		if listed.has(driver) {
			return "+" + cmp.Or(
				map[string]string{"psycopg2-binary": "psycopg2", "mysqlclient": "mysqldb", "mysql-connector-python": "mysqlconnector"}[driver],
				driver,
			)
		}
	}
	return ""
}

// mentions reports whether the app's code holds a text.
func (n *needs) mentions(text string) bool {
	for file, source := range n.sources {
		if matchesAny(path.Ext(file), ".*js", ".*ts", ".py") && !strings.HasSuffix(file, ".config.ts") && strings.Contains(source, text) {
			return true
		}
	}
	return false
}
