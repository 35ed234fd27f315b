package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/host/proc"
)

// Client is how to run SQL against a server with its own command-line program, which
// knows what a dump may hold beside statements: \connect, COPY, DELIMITER.
type Client struct {
	// Shell reads SQL from its input, prints each error on a line with "ERROR", and goes on.
	Shell string
	// Env points the server's programs at it, for a script that calls them itself.
	Env []string
	// Database is the one that it works in.
	Database string
	maria    bool
}

// Client works in the database that a client last asked for, or else in the one
// that is named, or in the only one. Failing those, it works in the template of all that are yet to be asked for.
func (s *Set) Client(ctx context.Context, name, database string) (Client, error) {
	address, err := s.Start(ctx, name)
	if err != nil {
		return Client{}, err
	}
	host, port, _ := net.SplitHostPort(address)
	in := s.instance(name)
	var c Client
	var words []string
	switch server := in.server.(type) {
	case *postgres:
		server.mu.Lock()
		defer server.mu.Unlock()
		existing, failure := server.databases(ctx)
		program, lack := server.server.Program("psql")
		// The owner of all databases has no rights to the tables that a migration has made.
		role := template
		if len(server.roles) > 0 {
			role = server.roles[len(server.roles)-1]
		}
		c.Database, err = cmp.Or(server.latest, database, only(existing)), errors.Join(failure, lack)
		c.Env = []string{"PGHOST=" + host, "PGHOSTADDR=" + host, "PGPORT=" + port, "PGUSER=" + role, "PGDATABASE=" + c.Database, "PGSSLMODE=disable"}
		words = []string{program, "--no-psqlrc", "--quiet"}
	case *mysql:
		server.mu.Lock()
		defer server.mu.Unlock()
		existing, failure := server.databases(ctx)
		c.Database, c.maria, err = cmp.Or(server.latest, database, only(existing)), strings.Contains(in.version, "MariaDB"), failure
		c.Env = []string{"MYSQL_HOST=" + host, "MYSQL_TCP_PORT=" + port}
		words = []string{
			findProgram("mariadb", "mysql"),
			"--no-defaults",
			"--protocol=tcp",
			"--force",
			"--default-character-set=utf8mb4",
			"--user=" + template,
		}
		if c.maria {
			words = append(words, "--skip-ssl")
		}
		if words = append(words, "--database="+c.Database); words[0] == "" {
			err = notInstalled(MySQL)
		}
	default:
		err = fmt.Errorf("%s takes no SQL", Title(name))
	}
	c.Shell = proc.Quote(words...)
	return c, err
}

// only passes over a database that is kept for the app's tests.
func only(databases []string) string {
	if databases = slices.DeleteFunc(databases, func(name string) bool { return strings.Contains(name, "test") }); len(databases) == 1 {
		return databases[0]
	}
	return template
}

var (
	definer        = regexp.MustCompile("DEFINER\\s*=\\s*`[^`]*`@`[^`]*`")
	mysqlCollation = regexp.MustCompile(`utf8mb4_0900_\w+`)
)

// Adapt takes out of a dump what ties it to the server that made it.
func (c Client) Adapt(script string) string {
	if c.maria {
		script = mysqlCollation.ReplaceAllString(script, "utf8mb4_unicode_ci")
	}
	return definer.ReplaceAllString(script, "")
}
