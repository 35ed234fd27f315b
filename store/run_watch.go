package store

import (
	"context"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"gorm.io/gorm"
)

const runChannel = "reprobe_runs"

// AnyRun is passed by WatchRuns when changes may have gone unheard.
const AnyRun int64 = 0

// notifyRun tells every server, once the transaction commits, that a run has changed.
func notifyRun(tx *gorm.DB, runID int64) error {
	return tx.Exec("SELECT pg_notify(?, ?)", runChannel, strconv.FormatInt(runID, 10)).Error
}

// WatchRuns calls changed with the id of each run that gains events or changes
// state in any process, until ctx ends. It outlasts a restart of the database.
func (s *Store) WatchRuns(ctx context.Context, changed func(runID int64)) {
	for {
		s.listen(ctx, changed)
		select {
		case <-ctx.Done():
			return
		case <-time.After(500 * time.Millisecond):
		}
	}
}

// listen returns when its connection breaks.
func (s *Store) listen(ctx context.Context, changed func(int64)) {
	var config pgx.ConnConfig
	if s.Locate(ctx, &config) != nil {
		return
	}
	conn, err := pgx.ConnectConfig(ctx, &config)
	if err != nil {
		return
	}
	defer conn.Close(context.WithoutCancel(ctx))
	if _, err := conn.Exec(ctx, "LISTEN "+runChannel); err != nil {
		return
	}
	changed(AnyRun)
	for {
		notice, err := conn.WaitForNotification(ctx)
		if err != nil {
			return
		}
		if id, err := strconv.ParseInt(notice.Payload, 10, 64); err == nil {
			changed(id)
		}
	}
}
