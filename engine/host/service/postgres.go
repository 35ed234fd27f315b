package service

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"reprobe/engine/host/localpg"
)

// template names the SQL database that every database which is made on demand begins as a copy of.
// It also names the role that owns them all.
const template = "reprobe"

// postgres gives the app no superuser, who could run programs and reach other servers from outside the seal.
type postgres struct {
	*site
	server *localpg.Server
	admin  *pgxpool.Pool
	// login is how the front connects. Every role has its password.
	login *pgx.ConnConfig
	major int

	mu    sync.Mutex
	roles []string
	// saved maps each database of the checkpoint to its copy. It is nil before the checkpoint.
	saved map[string]string
	// visited are the databases that have had a client since the last restore, and latest is the last of them.
	visited map[string]bool
	latest  string
	// cleanAt and readAt are the server's marks at the last restore, and when digests was read.
	cleanAt, readAt string
	digests         tables
}

// harmlessExtensions need a superuser to create them, and reach nothing outside the database.
var harmlessExtensions = []string{"postgis", "postgis_topology", "vector", "earthdistance", "pg_stat_statements", "moddatetime", "bloom"}

func (p *postgres) start(ctx context.Context) (version string, err error) {
	p.visited = map[string]bool{}
	p.server, err = localpg.Start(ctx, localpg.Options{Throwaway: true, Cache: p.Cache, Notice: p.Notice})
	if errors.Is(err, localpg.ErrNotInstalled) {
		return "", &NotInstalledError{Name: Postgres, Command: localpg.InstallCommand()}
	}
	if err != nil {
		return "", err
	}
	if p.login, err = pgx.ParseConfig(p.server.URL() + "?sslmode=disable"); err != nil {
		return "", err
	}
	if p.admin, err = pgxpool.New(ctx, p.server.AdminURL()+"&pool_max_conns=1"); err != nil {
		return "", err
	}
	const query = `SELECT split_part(current_setting('server_version'), ' ', 1), current_setting('server_version_num')::int / 10000`
	if err := p.admin.QueryRow(ctx, query).Scan(&version, &p.major); err != nil {
		return "", err
	}
	for _, name := range p.Extensions {
		if slices.Contains(harmlessExtensions, name) {
			// If the machine lacks it, the app's own statement says so.
			_ = p.within(ctx, template, func(conn *pgx.Conn) error {
				_, err := conn.Exec(ctx, "CREATE EXTENSION IF NOT EXISTS "+name+" CASCADE")
				return err
			})
		}
	}
	return version, nil
}

func (p *postgres) close() error {
	if p.admin != nil {
		p.admin.Close()
	}
	if p.server == nil {
		return nil
	}
	return p.server.Stop()
}

// within keeps no connection, which would stop the database from being copied or dropped.
func (p *postgres) within(ctx context.Context, database string, do func(*pgx.Conn) error) error {
	config := p.admin.Config().ConnConfig
	config.Database = database
	config.RuntimeParams = map[string]string{"search_path": "public", "lock_timeout": "2s", "statement_timeout": "0", "role": "none"}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return do(conn)
}

func (p *postgres) run(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := p.admin.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// databases lists the app's, without the template.
func (p *postgres) databases(ctx context.Context) ([]string, error) {
	rows, _ := p.admin.Query(ctx, `SELECT datname::text FROM pg_database
		WHERE NOT datistemplate AND datname !~ '^reprobe(_admin|_saved_\d+)?$' ORDER BY 1`) // CollectRows gives the error.
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

func (p *postgres) data(ctx context.Context) (tables, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	mark, err := p.mark(ctx)
	if err != nil || mark == p.readAt {
		return p.digests, err
	}
	names, err := p.databases(ctx)
	if err != nil {
		return nil, err
	}
	found := tables{}
	for _, name := range orTemplate(names) {
		if err := p.within(ctx, name, func(conn *pgx.Conn) error { return digestPostgres(ctx, conn, found) }); err != nil {
			return nil, err
		}
	}
	p.readAt, p.digests = mark, found
	return found, nil
}

// orTemplate lets the template stand for the database that the app has yet to ask for.
func orTemplate(databases []string) []string {
	if len(databases) == 0 {
		return []string{template}
	}
	return databases
}

// digestPostgres runs as the superuser, so it calls nothing that the app could have defined.
func digestPostgres(ctx context.Context, conn *pgx.Conn, into tables) error {
	if _, err := conn.Exec(ctx, "SET search_path = pg_catalog"); err != nil {
		return err
	}
	rows, _ := conn.Query(
		ctx,
		`SELECT format('SELECT %L, count(*), coalesce(sum(hashtextextended(format(''%%s'', ROW(t.*)), 0)), 0)::text FROM ONLY %I.%I t',
			CASE nspname WHEN 'public' THEN relname::text ELSE nspname || '.' || relname END, nspname, relname)
		FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE relkind = 'r' AND nspname !~ '^(pg_|information_schema$)'
			AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = c.oid AND deptype = 'e')`,
	)
	queries, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil || len(queries) == 0 {
		return err
	}
	var name, sum string
	var count int64
	rows, _ = conn.Query(ctx, strings.Join(queries, " UNION ALL "), pgx.QueryExecModeSimpleProtocol)
	_, err = pgx.ForEachRow(rows, []any{&name, &count, &sum}, func() error {
		into.add(name, count, sum)
		return nil
	})
	return err
}
