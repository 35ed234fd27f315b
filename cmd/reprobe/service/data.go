package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"reprobe/engine/report"
	"reprobe/store"
)

const (
	keyFile        = "secret.key"
	addressFile    = "address"
	postgresFolder = "postgres"
	shortestKey    = 16
)

// prepare makes the data folder, and gives it its full path.
func (d *Data) prepare() (err error) {
	if d.Dir == "" {
		return inputErrorf("give --data-dir, since this user has no home folder")
	}
	if d.Dir, err = filepath.Abs(d.Dir); err == nil {
		err = os.MkdirAll(d.Dir, 0o700)
	}
	if err != nil {
		return inputErrorf("the data folder cannot be made: %w", err)
	}
	return nil
}

// mustExist keeps a mistyped --data-dir from becoming a new, empty installation.
func (d *Data) mustExist() error {
	if _, err := os.Stat(filepath.Join(d.Dir, postgresFolder)); d.DatabaseURL == "" && err != nil {
		return inputErrorf("%s holds no database; give the --data-dir or the --database-url of `reprobe serve`", d.Dir)
	}
	return nil
}

// rememberAddress lets a later command print links to the server.
func (d *Data) rememberAddress(address string) error {
	return os.WriteFile(filepath.Join(d.Dir, addressFile), []byte(address), 0o600)
}

func (d *Data) lastAddress() string {
	address, _ := os.ReadFile(filepath.Join(d.Dir, addressFile)) // Absent until a server has run here.
	return cmp.Or(string(address), "http://"+DefaultAddr)
}

// secretKey gives the key of the settings, or that of the data folder, which the first start makes.
func (d *Data) secretKey() (string, error) {
	key, path := d.SecretKey, filepath.Join(d.Dir, keyFile)
	if key == "" {
		text, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			if err = createKey(path); err == nil {
				text, err = os.ReadFile(path)
			}
		}
		if err != nil {
			return "", fmt.Errorf("the key for secrets: %w", err)
		}
		key = string(text)
	}
	if key = strings.TrimSpace(key); len(key) < shortestKey {
		return "", inputErrorf("the key for secrets, in REPROBE_SECRET_KEY or else in %s, needs at least %d characters", path, shortestKey)
	}
	return key, nil
}

// createKey writes the file whole or not at all, and leaves one that another process has just made.
func createKey(path string) error {
	draft, err := os.CreateTemp(filepath.Dir(path), keyFile+"-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(rand.Text() + rand.Text() + "\n")
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// openStore gives the store, and what closes it and then the database.
func (d *Data) openStore(ctx context.Context, use databaseUse, log *slog.Logger) (*store.Store, func(), error) {
	db, err := d.openDatabase(ctx, use, log)
	if err != nil {
		return nil, nil, err
	}
	key, err := d.secretKey()
	var s *store.Store
	if err == nil {
		s, err = store.Open(ctx, store.Options{CurrentURL: db.url, SecretKey: key})
	}
	if err != nil {
		db.close()
		return nil, nil, asInputError(err)
	}
	if err := s.CheckKey(ctx); err != nil {
		log.Warn("runs that need secrets will fail here", "error", err)
	}
	return s, func() {
		_ = s.Close() // Nothing is buffered, so nothing is lost.
		db.close()
	}, nil
}

// asInputError gives a value that the store refused the exit code of a bad invocation.
func asInputError(err error) error {
	if refused, ok := errors.AsType[*store.Invalid](err); ok {
		return &report.InputError{Err: refused}
	}
	return err
}
