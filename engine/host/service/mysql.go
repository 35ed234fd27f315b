package service

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	driver "github.com/go-sql-driver/mysql"

	"reprobe/engine/host/proc"
	"reprobe/engine/host/workspace"
)

// mysql is MariaDB, or MySQL where only that is installed.
type mysql struct {
	*site
	daemon
	admin *sql.DB

	mu sync.Mutex
	// saved holds each database of the checkpoint. It is nil before the checkpoint.
	saved map[string]schema
	// copies counts the tables that hold saved rows.
	copies int
	// cleanAt is the server's mark at the last restore.
	cleanAt string
	// latest is the database that a client last asked for.
	latest string
}

// mysqlSettings trade durability for speed. A server passes over a "loose" one that it does not know.
var mysqlSettings = []string{
	"--loose-innodb-log-file-size=8M", "--loose-innodb-redo-log-capacity=8M", "--innodb-buffer-pool-size=64M",
	"--innodb-flush-log-at-trx-commit=0", "--innodb-doublewrite=0", "--innodb-file-per-table=0", "--innodb-stats-persistent=0",
	"--loose-innodb-use-native-aio=0", "--loose-debug-no-sync", "--loose-mysqlx=OFF", "--skip-log-bin", "--character-set-server=utf8mb4",
}

// mysqlAccounts gives the app's account nothing that reaches files, other servers or the server's settings.
const mysqlAccounts = `CREATE USER reprobe_admin@localhost, reprobe@localhost;
GRANT ALL ON *.* TO reprobe_admin@localhost WITH GRANT OPTION;
GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, ALTER, INDEX, REFERENCES, RELOAD, PROCESS, SHOW DATABASES, LOCK TABLES, EXECUTE, ` +
	`CREATE TEMPORARY TABLES, CREATE VIEW, SHOW VIEW, CREATE ROUTINE, ALTER ROUTINE, CREATE USER, EVENT, TRIGGER ` +
	`/*M!100304 , DELETE HISTORY */ ON *.* TO reprobe@localhost WITH GRANT OPTION;
CREATE DATABASE reprobe;
CREATE DATABASE reprobe_saved;
`

func (m *mysql) start(ctx context.Context) (version string, err error) {
	program := findProgram("mariadbd", "mysqld")
	if program == "" {
		return "", notInstalled(MySQL)
	}
	prepared, err := m.prepare(ctx, program)
	if err != nil {
		return "", err
	}
	data, empty, accounts := filepath.Join(m.dir, "data"), filepath.Join(m.dir, "empty"), filepath.Join(m.dir, "accounts.sql")
	if err := errors.Join(
		os.MkdirAll(empty, 0o700),
		os.CopyFS(data, os.DirFS(prepared)),
		os.WriteFile(accounts, []byte(mysqlAccounts), 0o600),
	); err != nil {
		return "", err
	}
	config := driver.NewConfig()
	config.Net, config.Addr, config.User, config.Logger, config.InterpolateParams = "unix", m.socket(), "reprobe_admin", &driver.NopLogger{}, true
	config.Params = map[string]string{"foreign_key_checks": "0", "lock_wait_timeout": "5", "sql_mode": "'NO_AUTO_VALUE_ON_ZERO'"}
	connector, err := driver.NewConnector(config)
	if err != nil {
		return "", err
	}
	// One connection, so that USE holds for the statements that follow it.
	m.admin = sql.OpenDB(connector)
	m.admin.SetMaxOpenConns(1)
	words := slices.Concat([]string{program, "--no-defaults"}, asRoot(), mysqlSettings, []string{
		"--datadir=" + data, "--socket=" + m.socket(), "--skip-networking", "--pid-file=" + filepath.Join(m.dir, "pid"), "--tmpdir=" + m.dir,
		"--init-file=" + accounts, "--secure-file-priv=" + empty, "--plugin-dir=" + empty, "--max-connections=300",
	})
	err = m.launch(ctx, m.site, words, func() error { return m.admin.QueryRowContext(ctx, "SELECT VERSION()").Scan(&version) })
	number, _, _ := strings.Cut(version, "-")
	if strings.Contains(version, "MariaDB") {
		number += "-MariaDB"
	}
	return number, err
}

func asRoot() []string {
	if os.Geteuid() == 0 {
		return []string{"--user=root"}
	}
	return nil
}

// prepare gives a data folder with the server's own tables, which take seconds to make.
func (m *mysql) prepare(ctx context.Context, program string) (string, error) {
	info, err := os.Stat(program)
	if err != nil {
		return "", err
	}
	key := workspace.Key(MySQL, program, fmt.Sprint(info.Size(), info.ModTime().Unix(), mysqlSettings))
	entry, err := m.Cache.Ensure(ctx, key, func(dir string) error {
		words := slices.Concat([]string{program, "--no-defaults", "--initialize-insecure"}, asRoot())
		if installer := findProgram("mariadb-install-db"); installer != "" {
			words = []string{installer, "--no-defaults", "--skip-test-db", "--skip-name-resolve"}
		}
		words = slices.Concat(words, mysqlSettings, []string{"--datadir=" + filepath.Join(dir, "data")})
		err := m.runner(program, dir).Run(ctx, proc.Command{Shell: proc.Quote(words...), Dir: dir})
		if failure, ok := errors.AsType[*proc.ExitError](err); ok {
			return fmt.Errorf("%s: %w\n%s", filepath.Base(words[0]), err, failure.Output)
		}
		return err
	})
	return filepath.Join(entry, "data"), err
}

func (m *mysql) close() error {
	if m.admin != nil {
		m.admin.Close()
	}
	return m.daemon.close()
}

func (m *mysql) run(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := m.admin.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// query gives every value as text.
func (m *mysql) query(ctx context.Context, query string, args ...any) (found [][]string, err error) {
	rows, err := m.admin.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	for err == nil && rows.Next() {
		values, targets, row := make([]sql.NullString, len(columns)), make([]any, len(columns)), make([]string, len(columns))
		for i := range values {
			targets[i] = &values[i]
		}
		err = rows.Scan(targets...)
		for i, value := range values {
			row[i] = value.String
		}
		found = append(found, row)
	}
	return found, errors.Join(err, rows.Err())
}

// list gives the first column.
func (m *mysql) list(ctx context.Context, query string, args ...any) (values []string, err error) {
	rows, err := m.query(ctx, query, args...)
	for _, row := range rows {
		values = append(values, row[0])
	}
	return values, err
}

var mysqlsOwn = []string{"information_schema", "mysql", "performance_schema", "sys", "reprobe_saved", template}

// databases lists the app's, without the template.
func (m *mysql) databases(ctx context.Context) ([]string, error) {
	names, err := m.list(ctx, "SHOW DATABASES")
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(mysqlsOwn, name) }), err
}

func quoteMySQL(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func (m *mysql) data(ctx context.Context) (tables, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	databases, err := m.databases(ctx)
	if err != nil {
		return nil, err
	}
	found := tables{}
	for _, database := range orTemplate(databases) {
		names, err := m.list(ctx, "SELECT table_name FROM information_schema.tables WHERE table_schema = ? AND table_type <> 'VIEW'", database)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			rows, checksum, err := m.measure(ctx, quoteMySQL(database)+"."+quoteMySQL(name))
			if err != nil {
				return nil, err
			}
			found.add(name, rows, checksum)
		}
	}
	return found, nil
}

func (m *mysql) measure(ctx context.Context, table string) (rows int64, checksum string, err error) {
	if err = m.admin.QueryRowContext(ctx, "SELECT COUNT(*) FROM "+table).Scan(&rows); err == nil && rows > 0 {
		err = m.admin.QueryRowContext(ctx, "CHECKSUM TABLE "+table).Scan(new(string), &checksum)
	}
	return rows, checksum, err
}
