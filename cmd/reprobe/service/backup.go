package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"

	"reprobe/engine/host/localpg"
)

// dumpMagic begins every file in pg_dump's custom format.
const dumpMagic = "PGDMP"

// Backup writes the whole database to a new file. Servers may go on running.
func Backup(ctx context.Context, data Data, path string) error {
	if err := data.mustExist(); err != nil {
		return err
	}
	if _, err := os.Lstat(path); err == nil {
		return inputErrorf("%s exists; a backup never replaces another", path)
	}
	// Under another name until it is whole, so that half a backup is never taken for one.
	draft, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".partial-*")
	if err != nil {
		return inputErrorf("the backup cannot be written: %w", err)
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	return data.withDatabase(ctx, func(address string) error {
		if err := runTool(ctx, "pg_dump", address, nil, draft, "--format=custom"); err != nil {
			return err
		}
		if err := draft.Sync(); err != nil {
			return err
		}
		return os.Rename(draft.Name(), path)
	})
}

// Restore loads a backup into an empty database, whole or not at all.
func Restore(ctx context.Context, data Data, path string) error {
	backup, err := os.Open(path)
	if err != nil {
		return inputErrorf("%w", err)
	}
	defer backup.Close()
	magic := make([]byte, len(dumpMagic))
	if _, err := backup.ReadAt(magic, 0); err != nil || string(magic) != dumpMagic {
		return inputErrorf("%s is not a file that `reprobe backup` made", path)
	}
	return data.withDatabase(ctx, func(address string) error {
		if err := mustBeEmpty(ctx, address); err != nil {
			return err
		}
		return runTool(ctx, "pg_restore", address, backup, io.Discard, "--single-transaction", "--no-owner", "--no-privileges", "--no-comments")
	})
}

func (d *Data) withDatabase(ctx context.Context, work func(address string) error) error {
	db, err := d.openDatabase(ctx, joinOrStart, slog.Default())
	if err != nil {
		return err
	}
	defer db.close()
	address, err := db.url(ctx)
	if err != nil {
		return err
	}
	return work(address)
}

func mustBeEmpty(ctx context.Context, address string) error {
	conn, err := pgx.Connect(ctx, address)
	if err != nil {
		return fmt.Errorf("connect to the database: %w", err)
	}
	defer conn.Close(ctx)
	var used bool
	if err := conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema())").Scan(&used); err != nil {
		return err
	}
	if used {
		return inputErrorf("that database has tables, and a restore never overwrites; give a new --data-dir, or the --database-url of an empty database")
	}
	return nil
}

// runTool runs one of Postgres's programs, with the password kept off its command line.
func runTool(ctx context.Context, name, address string, in io.Reader, out io.Writer, arguments ...string) error {
	program, err := localpg.FindProgram(ctx, name)
	if err != nil {
		return err
	}
	env := os.Environ()
	if parsed, err := url.Parse(address); err == nil && parsed.User != nil {
		if password, ok := parsed.User.Password(); ok {
			parsed.User = url.User(parsed.User.Username())
			address, env = parsed.String(), append(env, "PGPASSWORD="+password)
		}
	}
	var complaint bytes.Buffer
	tool := exec.CommandContext(ctx, program, append(arguments, "--no-password", "--dbname="+address)...)
	tool.Env, tool.Stdin, tool.Stdout, tool.Stderr = env, in, out, &complaint
	if err := tool.Run(); err != nil {
		return errors.Join(ctx.Err(), fmt.Errorf("%s failed (%w): %s", name, err, strings.TrimSpace(complaint.String())))
	}
	return nil
}
