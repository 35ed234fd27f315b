package launch

import (
	"cmp"
	"maps"
	"net"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/host/service"
)

// read is how the source uses a variable.
type read struct {
	// optional says that the source has a value to fall back on, and fallback is that value if it is written out.
	optional bool
	fallback string
	// orSQLite says that the file which reads it knows of SQLite too.
	orSQLite bool
}

var (
	readsEnvironment = regexp.MustCompile(`\benv\b|environ|getenv|Settings|[cC]onfig`)
	upperName        = regexp.MustCompile(`\b([A-Z][A-Z0-9_]{3,})\b(.*)`)
	// settingsField is pydantic's, which it reads from the environment in any case.
	settingsField = regexp.MustCompile(`(?m)^ +([a-z]+_[a-z_]+)(: .*)`)
	fallsBack     = regexp.MustCompile(`^(?:["'\])!]*\s*(?:\|\||\?\?|or\b)|["']\s*,\s*(?:default\s*=)?|: [\w\[\]| ]+ =|:.*\.default\()\s*(?:["']([^"']*)["'])?`)
)

// findReads lists the variables with a service's kind of name that the source may read.
func (n *needs) findReads() map[string]read {
	reads := map[string]read{}
	for file, text := range n.sources {
		if !matchesAny(path.Ext(file), ".*js", ".*ts", ".py", ".prisma") || !readsEnvironment.MatchString(text) {
			continue
		}
		note := func(name, rest string) {
			if _, part := splitSetting(name); part == "" {
				return
			}
			r := reads[name]
			if match := fallsBack.FindStringSubmatch(rest); match != nil {
				r.optional, r.fallback = true, max(r.fallback, match[1])
			}
			r.orSQLite = r.orSQLite || strings.Contains(text, "sqlite")
			reads[name] = r
		}
		for rest := text; ; {
			found := upperName.FindStringSubmatchIndex(rest)
			if found == nil {
				break
			}
			note(rest[found[2]:found[3]], rest[found[4]:found[5]])
			rest = rest[found[3]:]
		}
		if strings.Contains(text, "BaseSettings") {
			for _, match := range settingsField.FindAllStringSubmatch(text, -1) {
				note(strings.ToUpper(match[1]), match[2])
			}
		}
	}
	return reads
}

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
		if match := prismaURL.FindStringSubmatch(text); path.Ext(file) == ".prisma" && match != nil && match[1] != "" && strings.Contains(text, `"sqlite"`) {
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
			return "+" + cmp.Or(map[string]string{"psycopg2-binary": "psycopg2", "mysqlclient": "mysqldb", "mysql-connector-python": "mysqlconnector"}[driver], driver)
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

var (
	sqliteFile = regexp.MustCompile(`(?i)\.(db3?|sqlite3?)$`)
	// sqlitePath finds an absolute path, or one under the home folder. After "sqlite://", a third slash is no part of it.
	sqlitePath = regexp.MustCompile(`^(sqlite[\w+]*:///|sqlite3?:|file://|file:|)([/~][^?]*)(\?.*)?$`)
)

// sqliteInCopy gives a setting that names a SQLite file outside the copy with a file inside it, and "" for any other.
func (p *Plan) sqliteInCopy(value string) string {
	parts := sqlitePath.FindStringSubmatch(value)
	if parts == nil || strings.HasPrefix(parts[2], "//") || !strings.HasPrefix(value, "sqlite") && !sqliteFile.MatchString(parts[2]) ||
		strings.HasPrefix(parts[2], p.copy.Root()+"/") {
		return ""
	}
	// A file of the app's own has its copy. Any other begins empty.
	inside, own := strings.CutPrefix(path.Clean(parts[2]), p.copy.Source()+"/")
	if !own {
		inside = path.Join("reprobe-data", strings.TrimPrefix(path.Clean("/"+parts[2]), "/~"))
		p.notef("The SQLite file %s is outside the app, so the copy got an empty one in its place.", parts[2])
	}
	_ = os.MkdirAll(filepath.Join(p.copy.Root(), path.Dir(inside)), 0o755) // If this fails, the app cannot open the file, and says so.
	return parts[1] + filepath.Join(p.copy.Root(), inside) + parts[3]
}
