package launch

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"reprobe/engine/host/localpg"
)

// services are the throwaway servers of one run.
type services struct{ postgres *postgres }

func (p *Plan) closeServices() error {
	if p.postgres == nil {
		return nil
	}
	return p.postgres.Stop()
}

// serviceAt gives the loopback address of the throwaway service that stands in for
// a host and port, or with port 0 for a Unix socket's path. It is "" if none does.
// The seal calls it, from any goroutine, for each connection that is not to the app itself.
func (p *Plan) serviceAt(_ context.Context, host string, port int) string {
	if p.postgres != nil && p.postgres.address.Host == fmt.Sprint(host, ":", port) {
		return p.postgres.address.Host
	}
	return ""
}

// postgres is a throwaway database for one run.
type postgres struct {
	*localpg.Server
	address *url.URL
}

const savedDatabase = "reprobe_checkpoint"

func (p *Plan) startServices(ctx context.Context) error {
	if !slices.Contains(p.config.Services, "postgres") {
		return nil
	}
	p.announce("Starting a throwaway Postgres")
	server, err := localpg.Start(ctx, localpg.Options{Throwaway: true, Notice: p.options.Step})
	if errors.Is(err, localpg.ErrNotInstalled) {
		return &Obstacle{Cause: "The config asks for `services: [postgres]`, and this machine has no PostgreSQL.", Help: []string{err.Error()}}
	}
	if err != nil {
		return fmt.Errorf("start a throwaway Postgres: %w", err)
	}
	p.postgres = &postgres{Server: server}
	if p.postgres.address, err = url.Parse(server.URL()); err != nil {
		return fmt.Errorf("start a throwaway Postgres: %w", err)
	}
	for _, assigned := range slices.Clone(p.Runner.Env) {
		name, value, _ := strings.Cut(assigned, "=")
		p.redirectToPostgres(variable{name: name, value: value})
	}
	for _, name := range []string{"DATABASE_URL", "PGHOST", "PGPORT", "PGUSER", "PGPASSWORD", "PGDATABASE"} {
		p.redirectToPostgres(variable{name: name})
	}
	// So that the owner can hand the database over under any other name.
	for name, value := range p.config.Env {
		p.setenv(name, reference.ReplaceAllStringFunc(value, func(ref string) string {
			if part := p.postgres.part(strings.Trim(ref, "${}")); part != "" {
				return part
			}
			return ref
		}))
	}
	return nil
}

var (
	postgresURL  = regexp.MustCompile(`^(postgres(?:ql)?|postgis)(\+\w+)?://`)
	postgresPart = regexp.MustCompile(`^(?:PG_?|POSTGRES(?:QL)?_|DB_|DATABASE_)(URL|URI|HOST|HOSTNAME|SERVER|PORT|USER|USERNAME|PASSWORD|PASS|DATABASE|DB|NAME)$`)
)

func isPostgres(name, value string) bool {
	return postgresURL.MatchString(value) || !strings.Contains(value, "://") && postgresPart.MatchString(name)
}

// redirectToPostgres points one of the app's settings at the throwaway database,
// if it is about Postgres and the owner's config does not set it.
func (p *Plan) redirectToPostgres(v variable) {
	if _, set := p.config.Env[v.name]; set {
		return
	}
	if scheme := postgresURL.FindString(v.value); scheme != "" {
		// The scheme may choose a driver, as postgresql+asyncpg does.
		p.setenv(v.name, postgresURL.ReplaceAllLiteralString(p.postgres.URL(), scheme))
	} else if part := p.postgres.part(v.name); part != "" && (v.value != "" || !p.postgres.isNamedBy(p.Runner.Getenv(v.name))) {
		p.setenv(v.name, part)
	}
}

func (s *postgres) isNamedBy(value string) bool {
	return strings.Contains(value, "@"+s.address.Host+"/")
}

// part gives the value for a variable such as PGPORT or DB_USER, and "" for any other.
func (s *postgres) part(name string) string {
	match := postgresPart.FindStringSubmatch(name)
	if match == nil {
		return ""
	}
	switch match[1] {
	case "URL", "URI":
		return s.URL()
	case "HOST", "HOSTNAME", "SERVER":
		return s.address.Hostname()
	case "PORT":
		return s.address.Port()
	case "USER", "USERNAME":
		return s.address.User.Username()
	case "PASSWORD", "PASS":
		password, _ := s.address.User.Password()
		return password
	default:
		return s.database()
	}
}

func (s *postgres) database() string { return strings.TrimPrefix(s.address.Path, "/") }

func (p *Plan) saveServices(ctx context.Context) error {
	if p.postgres == nil {
		return nil
	}
	return p.postgres.copyDatabase(ctx, p.postgres.database(), savedDatabase)
}

func (p *Plan) restoreServices(ctx context.Context) error {
	if p.postgres == nil {
		return nil
	}
	return p.postgres.copyDatabase(ctx, savedDatabase, p.postgres.database())
}

func (s *postgres) copyDatabase(ctx context.Context, from, to string) error {
	maintenance := *s.address
	maintenance.Path = "/postgres"
	conn, err := pgx.Connect(ctx, maintenance.String())
	if err != nil {
		return fmt.Errorf("reach the throwaway Postgres: %w", err)
	}
	defer conn.Close(ctx)
	from, to = pgx.Identifier{from}.Sanitize(), pgx.Identifier{to}.Sanitize()
	for _, statement := range []string{"DROP DATABASE IF EXISTS " + to + " WITH (FORCE)", "CREATE DATABASE " + to + " TEMPLATE " + from} {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return fmt.Errorf("copy the throwaway database: %w", err)
		}
	}
	return nil
}
