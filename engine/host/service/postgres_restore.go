package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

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
