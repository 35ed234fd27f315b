package service

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"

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
	return data.withDatabase(ctx, func(server postgres) error {
		clients, err := localpg.Clients(ctx, "pg_dump", server.major)
		if err != nil {
			return err
		}
		dump := server.command(ctx, clients[0].Path, "--format=custom")
		dump.Stdout = draft
		if err := runTool(ctx, dump); err != nil {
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
	return data.withDatabase(ctx, func(server postgres) error {
		if server.hasTables {
			return inputErrorf(
				"that database has tables, and a restore never overwrites; give a new --data-dir, or the --database-url of an empty database",
			)
		}
		// The whole script is written first, so that a damaged backup loads nothing.
		script, err := os.CreateTemp(data.Dir, "restore-*.sql")
		if err != nil {
			return err
		}
		defer os.Remove(script.Name())
		defer script.Close()
		client, err := writeScript(ctx, server, backup, script)
		if err != nil {
			return err
		}
		return server.load(ctx, filepath.Join(filepath.Dir(client.Path), "psql"), script)
	})
}

// writeScript turns a backup into SQL with the oldest pg_restore that reads it, since one reads no newer pg_dump's file.
func writeScript(ctx context.Context, server postgres, backup, script *os.File) (localpg.Client, error) {
	clients, err := localpg.Clients(ctx, "pg_restore", server.major)
	if err != nil {
		return localpg.Client{}, err
	}
	for _, client := range clients {
		if _, err := backup.Seek(0, io.SeekStart); err != nil {
			return client, err
		}
		tool := exec.CommandContext(ctx, client.Path, "--no-owner", "--no-privileges", "--no-comments", "--file="+script.Name())
		tool.Stdin = backup
		if err = runTool(ctx, tool); err == nil {
			return client, nil
		}
	}
	return localpg.Client{}, fmt.Errorf("%w\nEither the backup is damaged, or a newer pg_dump made it: then install that version's client", err)
}

func (d *Data) withDatabase(ctx context.Context, work func(postgres) error) error {
	db, err := d.openDatabase(ctx, joinOrStart, slog.Default())
	if err != nil {
		return err
	}
	defer db.close()
	address, err := db.url(ctx)
	if err != nil {
		return err
	}
	server, err := describeServer(ctx, address)
	if err != nil {
		return err
	}
	return work(server)
}
