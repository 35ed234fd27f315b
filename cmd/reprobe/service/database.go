package service

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync/atomic"
	"time"

	"reprobe/engine/host/localpg"
)

// databaseUse says what a command may do about the private Postgres of its data folder.
type databaseUse int

const (
	// own starts it, and refuses a folder that is in use.
	own databaseUse = iota
	// join needs a server to be running it.
	join
	// joinOrStart starts it for the length of the command, unless a server runs it.
	joinOrStart
)

const restartPause = 2 * time.Second

type database struct {
	// url may change, since a private Postgres has a new address after each start.
	url   func(context.Context) (string, error)
	close func()
}

func (d *Data) openDatabase(ctx context.Context, use databaseUse, log *slog.Logger) (*database, error) {
	if err := d.prepare(); err != nil {
		return nil, err
	}
	if d.DatabaseURL != "" {
		return &database{url: func(context.Context) (string, error) { return d.DatabaseURL, nil }, close: func() {}}, nil
	}
	dir := filepath.Join(d.Dir, postgresFolder)
	if use != own {
		running := &database{url: func(ctx context.Context) (string, error) { return localpg.RunningURL(ctx, dir) }, close: func() {}}
		if _, err := running.url(ctx); err == nil {
			return running, nil
		}
		if use == join {
			return nil, inputErrorf("no `reprobe serve` is running on %s; start one, or give the --database-url that the servers use", d.Dir)
		}
	}
	db, err := supervise(ctx, localpg.Options{Dir: dir, Notice: func(text string) { log.Info(text) }}, log)
	if errors.Is(err, localpg.ErrInUse) {
		return nil, inputErrorf(
			"%w\nFor more runs at once, start `reprobe worker` on that folder. For several servers, give each the same --database-url",
			err,
		)
	}
	if err != nil {
		return nil, fmt.Errorf("start the private Postgres: %w", err)
	}
	return db, nil
}

// supervise starts a private Postgres, and starts it again whenever it dies.
func supervise(ctx context.Context, options localpg.Options, log *slog.Logger) (*database, error) {
	first, err := localpg.Start(ctx, options)
	if err != nil {
		return nil, err
	}
	var current atomic.Pointer[localpg.Server]
	current.Store(first)
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for server := first; server != nil; server = restart(ctx, options, log) {
			current.Store(server)
			select {
			case <-ctx.Done():
			case <-server.Done():
				log.Error("the private Postgres ended, and is being started again")
			}
			if err := server.Stop(); err != nil && ctx.Err() != nil {
				log.Warn("the private Postgres did not stop cleanly", "error", err)
			}
		}
	}()
	return &database{
		url:   func(context.Context) (string, error) { return current.Load().URL(), nil },
		close: func() { stop(); <-stopped },
	}, nil
}

// restart tries until it succeeds, and gives nil once ctx has ended.
func restart(ctx context.Context, options localpg.Options, log *slog.Logger) *localpg.Server {
	for ctx.Err() == nil {
		server, err := localpg.Start(ctx, options)
		if err == nil {
			return server
		}
		select {
		case <-ctx.Done():
		case <-time.After(restartPause):
			log.Error("the private Postgres could not be started again", "error", err)
		}
	}
	return nil
}
