package launch

import (
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/host/service"
)

// serviceKind is how an app shows that it wants a service.
type serviceKind struct {
	name string
	// scheme is the one that Reprobe writes, and schemes are all that an app may.
	scheme  string
	schemes *regexp.Regexp
	// words name it in a variable, a driver's call, an image or a socket's path.
	words *regexp.Regexp
	// usual ports are its own. Others are taken for it only in an app that has a driver.
	usual, others []int
	// drivers are packages of npm and PyPI.
	drivers []string
}

var serviceKinds = []serviceKind{
	{
		service.Postgres, "postgresql", regexp.MustCompile(`^(postgres(ql)?|postgis|pg|psql|pgsql)(\+\w+)?$`),
		regexp.MustCompile(`(?i)postg(res|is)|psycopg|asyncpg|pgsql|pgvector|timescale|(\b|_)pg(\b|_)`), []int{5432}, []int{5433, 6432, 6543},
		strings.Fields("pg pg-promise postgres slonik @prisma/adapter-pg @mikro-orm/postgresql psycopg* asyncpg pg8000 aiopg"),
	},
	{
		service.MySQL, "mysql", regexp.MustCompile(`^(mysql2?|mariadb)(\+\w+)?$`),
		regexp.MustCompile(`(?i)mysql|maria|percona`), []int{3306}, []int{3307, 8889},
		strings.Fields("mysql mysql2 mariadb promise-mysql @mikro-orm/mysql mysqlclient pymysql mysql-connector* aiomysql asyncmy flask-mysql*"),
	},
	{
		service.Redis, "redis", regexp.MustCompile(`^(rediss?|valkeys?)$`),
		regexp.MustCompile(`(?i)redis|valkey`), []int{6379}, []int{6380},
		strings.Fields("redis ioredis iovalkey @redis/client @keyv/redis bull bullmq bee-queue aioredis valkey django-redis flask-redis rq arq"),
	},
	{
		service.MongoDB,
		"mongodb",
		regexp.MustCompile(`^mongodb(\+srv)?$`),
		regexp.MustCompile(`(?i)mongo`),
		[]int{27017},
		[]int{27018, 27019},
		strings.Fields(
			"mongodb mongoose monk mongojs @mikro-orm/mongodb pymongo motor mongoengine beanie odmantic djongo flask-pymongo flask-mongoengine",
		),
	},
	{
		service.SMTP, "smtp", regexp.MustCompile(`^(smtps?|submission)(\+\w+)?$`),
		regexp.MustCompile(`(?i)smtp|mail|createTransport`), []int{25, 465, 587}, []int{1025, 2465, 2525, 2587},
		strings.Fields("nodemailer emailjs @nestjs-modules/mailer @adonisjs/mail django flask-mail* fastapi-mail aiosmtplib emails yagmail"),
	},
}

func findKind(matches func(serviceKind) bool) serviceKind {
	if i := slices.IndexFunc(serviceKinds, matches); i >= 0 {
		return serviceKinds[i]
	}
	return serviceKind{}
}

func kindNamed(name string) serviceKind {
	return findKind(func(k serviceKind) bool { return k.name == name })
}

// serviceIn gives the service that a text speaks of, or "".
func serviceIn(text string) string {
	return findKind(func(k serviceKind) bool { return k.words.MatchString(text) }).name
}

func isSQL(name string) bool { return name == service.Postgres || name == service.MySQL }

// holdsTables tells a service that could be an app's main database.
func holdsTables(name string) bool { return isSQL(name) || name == service.MongoDB }

// serviceURL is the address of a service, in parts that keep their spelling.
type serviceURL struct{ service, scheme, login, hosts, path, query string }

// urlParts is not url.Parse, which refuses lists of hosts and many real passwords.
var urlParts = regexp.MustCompile(`^([\w+]+)://(?:([^?]*|[^/]*)@)?([^/?@]*)(/[^?]*)?(?:\?(.*))?$`)

// parseServiceURL leaves service empty for any other text.
func parseServiceURL(text string) serviceURL {
	parts := urlParts.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return serviceURL{}
	}
	kind := findKind(func(k serviceKind) bool { return k.schemes.MatchString(strings.ToLower(parts[1])) })
	return serviceURL{kind.name, parts[1], parts[2], parts[3], parts[4], parts[5]}
}

func (u serviceURL) password() string {
	_, password, _ := strings.Cut(u.login, ":")
	return password
}

func (u serviceURL) database() string { return strings.TrimPrefix(u.path, "/") }

// placeParameter names a server, or asks for proofs that only the real one could give.
var placeParameter = regexp.MustCompile(`(?i)^(ssl|tls|host|port|socket|unix_socket|channel_binding|replicaSet|srv|loadBalanced|options=endpoint)`)

// at gives the URL with the same login and database, at another address and without TLS.
func (u serviceURL) at(address string) string {
	scheme := strings.NewReplacer("+srv", "", "rediss", "redis", "valkeys", "valkey", "smtps", "smtp", "+ssl", "").Replace(u.scheme)
	if u.login != "" {
		address = u.login + "@" + address
	}
	kept := slices.DeleteFunc(strings.Split(u.query, "&"), placeParameter.MatchString)
	return strings.TrimSuffix(scheme+"://"+address+u.path+"?"+strings.Join(kept, "&"), "?")
}

// The parts of a service's address that a variable can hold.
const (
	partURL      = "URL"
	partHost     = "HOST"
	partPort     = "PORT"
	partUser     = "USER"
	partPassword = "PASSWORD"
	partDatabase = "DATABASE"
)

var (
	settingParts = map[string]string{
		"URL": partURL, "URI": partURL, "DSN": partURL, "STRING": partURL, "HOST": partHost, "HOSTNAME": partHost, "HOSTADDR": partHost,
		"SERVER": partHost, "PORT": partPort, "USER": partUser, "USERNAME": partUser, "PASSWORD": partPassword, "PASS": partPassword,
		"PWD": partPassword, "DATABASE": partDatabase, "DB": partDatabase, "DBNAME": partDatabase, "NAME": partDatabase,
	}
	gluedPrefix = regexp.MustCompile(`^(PG|DB|MYSQL|REDIS|MONGO)(URL|URI|HOST|HOSTADDR|PORT|USER|PASSWORD|PASS|DATABASE|NAME)$`)
	anyDatabase = regexp.MustCompile(`(?i)(\b|_)(db|database|dbname|sql|rds|typeorm|sequelize|knex|pool|datasource)(\b|_)`)
	// lookAlike is a tool or a hosted API that has a service in its name.
	lookAlike = regexp.MustCompile(`ELASTIC|INFLUX|COUCH|MSSQL|CLICKHOUSE|CASSANDRA|NEO4J|DYNAMO|FIREBASE|TURSO|ORACLE|SHADOW|` +
		`EXPRESS|COMMANDER|ADMIN|REST|API|IMAP|POP3|MAILGUN|MAILCHIMP|FROM|VERIF|CONFIRM|RESET|TEMPLATE|SUPERUSER|TEST`)
)

// splitSetting gives "DB" and partHost for DB_HOST, and no part for a name that ends in none.
func splitSetting(name string) (prefix, part string) {
	name = gluedPrefix.ReplaceAllString(strings.ToUpper(name), "${1}_$2")
	cut := strings.LastIndexByte(name, '_')
	if cut < 0 {
		return name, ""
	}
	return name[:cut], settingParts[name[cut+1:]]
}
