package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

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

// mark changes whenever a transaction that wrote has ended.
func (p *postgres) mark(ctx context.Context) (mark string, err error) {
	err = p.admin.QueryRow(ctx, "SELECT pg_current_snapshot()::text").Scan(&mark)
	return mark, err
}

// markClean begins a Postgres checkpoint, after which even a sequence's next value counts as a write.
func (p *postgres) markClean(ctx context.Context) (err error) {
	if err = p.run(ctx, "CHECKPOINT"); err == nil {
		p.cleanAt, err = p.mark(ctx)
	}
	return err
}

func quotePostgres(name string) string { return pgx.Identifier{name}.Sanitize() }

func (p *postgres) copyDatabase(ctx context.Context, from, to string) error {
	create := fmt.Sprintf("CREATE DATABASE %s TEMPLATE %s OWNER %s", quotePostgres(to), quotePostgres(from), template)
	if p.major >= 15 {
		create += " STRATEGY FILE_COPY"
	}
	if err := p.run(ctx, create); err != nil {
		return err
	}
	// What ALTER DATABASE has set, such as a search_path, is not copied with it.
	_, err := p.admin.Exec(ctx, `INSERT INTO pg_db_role_setting SELECT copy.oid, setrole, setconfig
		FROM pg_db_role_setting, pg_database original, pg_database copy
		WHERE setdatabase = original.oid AND original.datname = $1 AND copy.datname = $2`, from, to)
	return err
}

// endSessions waits for them, since a statement may outlive its client and still commit.
func (p *postgres) endSessions(ctx context.Context) error {
	for {
		ended, err := p.admin.Exec(ctx, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
			WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()`)
		if err != nil || ended.RowsAffected() == 0 {
			return err
		}
		time.Sleep(time.Millisecond)
	}
}

func (p *postgres) checkpoint(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.endSessions(ctx); err != nil {
		return err
	}
	names, err := p.databases(ctx)
	if err != nil {
		return err
	}
	p.saved = map[string]string{}
	for i, name := range names {
		p.saved[name] = fmt.Sprint("reprobe_saved_", i)
		if err := errors.Join(p.run(ctx, "DROP DATABASE IF EXISTS "+p.saved[name]), p.copyDatabase(ctx, name, p.saved[name])); err != nil {
			return err
		}
	}
	clear(p.visited)
	return p.markClean(ctx)
}

func (p *postgres) restore(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.endSessions(ctx); err != nil {
		return err
	}
	if mark, err := p.mark(ctx); err != nil || mark == p.cleanAt {
		return err
	}
	names, err := p.databases(ctx)
	if err != nil {
		return err
	}
	stale := func(name string) bool { return p.visited[name] || p.saved[name] == "" }
	for _, name := range names {
		if stale(name) {
			if err := p.run(ctx, "DROP DATABASE "+quotePostgres(name)+" WITH (FORCE)"); err != nil {
				return err
			}
		}
	}
	for name, saved := range p.saved {
		if stale(name) || !slices.Contains(names, name) {
			if err := p.copyDatabase(ctx, saved, name); err != nil {
				return err
			}
		}
	}
	clear(p.visited)
	return p.markClean(ctx)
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
	rows, _ := conn.Query(ctx, `SELECT format('SELECT %L, count(*), coalesce(sum(hashtextextended(format(''%%s'', ROW(t.*)), 0)), 0)::text FROM ONLY %I.%I t',
			CASE nspname WHEN 'public' THEN relname::text ELSE nspname || '.' || relname END, nspname, relname)
		FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE relkind = 'r' AND nspname !~ '^(pg_|information_schema$)'
			AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = c.oid AND deptype = 'e')`)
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
