package launch

import (
	"net"
	"net/netip"
	"net/url"
	"os"
	"regexp"
	"strings"
)

const databaseWords = `DB|DATABASE|PG|POSTGRES(QL)?|MYSQL|MARIADB|MSSQL|SQL|MONGO(DB)?|REDIS|RDS|TYPEORM|` +
	`SUPABASE|TURSO|ELASTIC(SEARCH)?|COUCH(DB)?|INFLUX(DB)?|CLICKHOUSE|CASSANDRA|NEO4J`

var (
	databaseScheme = regexp.MustCompile(`(?i)^(jdbc:)?(postgres(ql)?|postgis|pg|psql|mysql2?|mariadb|mssql|sqlserver|oracle|cockroach(db)?|` +
		`mongodb|rediss?|valkeys?|libsql|prisma|neo4j|bolt|clickhouse|cassandra|couchbases?|couchdb|sqlite\+libsql)(\+\w+)?$`)
	databaseName = regexp.MustCompile(`(?i)(^|[_.])(` + databaseWords + `)([_.]|HOST|$)`)
	hostName     = regexp.MustCompile(`(?i)(HOSTS?|HOSTNAME|HOSTADDR|SERVER|ADDR|ADDRESS|ENDPOINT)$`)
	// hostParameter is how libpq, ODBC and a URL's query name a host.
	hostParameter = regexp.MustCompile(`(?i)(?:^|[\s;?&])(?:host|hostaddr|server|data source)\s*=\s*'?(?:tcp:)?([^\s;&,']+)`)
	otherPart     = regexp.MustCompile(`(?i)(^|[\s;])(dbname|database|initial catalog)\s*=`)
	plausibleHost = regexp.MustCompile(`^[\w.:-]+$`)
)

// remoteHost gives the other machine on which a variable names a database, or "".
func remoteHost(name, value string) string {
	for _, host := range databaseHosts(name, strings.TrimSpace(value)) {
		if host = withoutPort(strings.TrimSpace(host)); plausibleHost.MatchString(host) && !isThisMachine(host) {
			return host
		}
	}
	return ""
}

// databaseHosts does not use url.Parse, which refuses lists of hosts and many real passwords.
func databaseHosts(name, value string) (hosts []string) {
	named := databaseName.MatchString(name)
	scheme, rest, isURL := strings.Cut(value, "://")
	switch {
	case isURL && (databaseScheme.MatchString(scheme) || named && matchesAny(scheme, "http", "https", "ws", "wss")):
		authority := rest[strings.LastIndexByte(rest, '@')+1:]
		if before, _, _ := strings.Cut(rest, "?"); strings.Contains(before, "/") {
			// An @ in the query is not the one that ends the password.
			authority = rest[strings.LastIndexByte(before, '@')+1:]
		}
		if end := strings.IndexAny(authority, "/?;#"); end >= 0 {
			authority = authority[:end]
		}
		hosts = strings.Split(authority, ",")
	case !isURL && named && hostName.MatchString(name):
		hosts = strings.Split(value, ",")
	case isURL || !named && !otherPart.MatchString(value):
		return nil
	}
	for _, match := range hostParameter.FindAllStringSubmatch(value, -1) {
		host, _ := url.PathUnescape(match[1])
		hosts = append(hosts, host)
	}
	return hosts
}

func withoutPort(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		return host
	}
	return strings.Trim(address, "[]")
}

func isThisMachine(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsLoopback() || address.IsUnspecified()
	}
	own, _ := os.Hostname()
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	return host == "" || host == "localhost" || strings.HasSuffix(host, ".localhost") || strings.EqualFold(host, own)
}
