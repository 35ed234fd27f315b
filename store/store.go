// Package store keeps Reprobe's users, projects, runs and history in Postgres.
package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"reprobe/migrations"
)

const (
	maxConnections = 12
	connectTimeout = 10 * time.Second
	bcryptCost     = 12
)

// Options says which database to open.
type Options struct {
	URL string
	// CurrentURL, if set, is asked before each new connection, for a database whose address can change.
	CurrentURL func(context.Context) (string, error)
	// SecretKey encrypts projects' secrets. Every process on one database needs the same.
	SecretKey string
	// Now is the clock; nil means the real one.
	Now func() time.Time
	// PasswordCost is bcrypt's cost; zero means one that is safe.
	PasswordCost int
}

// Store is safe for concurrent use, also by many processes on one database.
type Store struct {
	db           *gorm.DB
	pool         *sql.DB
	currentURL   func(context.Context) (string, error)
	jobs         *river.Client[*sql.Tx]
	vault        vault
	now          func() time.Time
	passwordCost int
}

// Open connects to the database and brings its schema up to date.
func Open(ctx context.Context, o Options) (*Store, error) {
	s := &Store{currentURL: o.CurrentURL, now: o.Now, passwordCost: cmp.Or(o.PasswordCost, bcryptCost)}
	if s.currentURL == nil {
		s.currentURL = func(context.Context) (string, error) { return o.URL, nil }
	}
	if s.now == nil {
		s.now = time.Now
	}
	var config pgx.ConnConfig
	if err := s.Locate(ctx, &config); err != nil {
		return nil, err
	}
	s.pool = stdlib.OpenDB(config, stdlib.OptionBeforeConnect(s.Locate))
	s.pool.SetMaxOpenConns(maxConnections)
	s.pool.SetMaxIdleConns(maxConnections)
	s.pool.SetConnMaxIdleTime(time.Minute)
	if err := s.prepare(ctx, o.SecretKey); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Store) prepare(ctx context.Context, secretKey string) (err error) {
	if err := s.Ping(ctx); err != nil {
		return fmt.Errorf("connect to the database: %w", err)
	}
	if err := migrations.Apply(ctx, s.pool); err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	if s.vault, err = newVault(secretKey); err != nil {
		return err
	}
	s.db, err = gorm.Open(postgres.New(postgres.Config{Conn: s.pool}), &gorm.Config{
		Logger:                 logger.Discard,
		NowFunc:                s.Now,
		TranslateError:         true,
		SkipDefaultTransaction: true,
	})
	if err != nil {
		return err
	}
	s.jobs, err = river.NewClient(riverdatabasesql.New(s.pool), &river.Config{Logger: slog.New(slog.DiscardHandler)})
	return err
}

// Now is the store's time, in UTC and as precise as Postgres keeps it.
func (s *Store) Now() time.Time { return s.now().UTC().Truncate(time.Microsecond) }

// Ping says whether the database answers.
func (s *Store) Ping(ctx context.Context) error { return s.pool.PingContext(ctx) }

// Pool is for the job queue to share.
func (s *Store) Pool() *sql.DB { return s.pool }

// Locate sets config to reach the database where it now is.
func (s *Store) Locate(ctx context.Context, config *pgx.ConnConfig) error {
	url, err := s.currentURL(ctx)
	if err != nil {
		return err
	}
	parsed, err := pgx.ParseConfig(url)
	if err != nil {
		return invalid("database-url", "the database URL cannot be understood: %v", err)
	}
	parsed.ConnectTimeout = cmp.Or(parsed.ConnectTimeout, connectTimeout)
	parsed.RuntimeParams["timezone"] = "UTC"
	*config = *parsed
	return nil
}

// Close releases the store's connections.
func (s *Store) Close() error { return s.pool.Close() }

func (s *Store) transact(ctx context.Context, work func(tx *gorm.DB) error) error {
	return s.db.WithContext(ctx).Transaction(work)
}

// take gives the one row that a query finds, or ErrNotFound.
func take[T any](query *gorm.DB) (*T, error) {
	var row T
	if err := query.Take(&row).Error; err != nil {
		return nil, notFound(err)
	}
	return &row, nil
}

// eachRow scans each row into the same variables. For thousands of rows it is much faster than gorm's reflection.
func eachRow(query *gorm.DB, into []any, use func()) error {
	rows, err := query.Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		use()
	}
	return rows.Err()
}
