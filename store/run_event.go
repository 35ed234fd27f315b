package store

import (
	"context"
	"encoding/json"
	"reflect"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"reprobe/engine/report"
)

// EventRestart says that a run begins again, so that the phases and routes before it no longer hold.
const EventRestart report.EventKind = "restart"

// RunEvent is one piece of a run's progress. Seq counts from 1 without gaps.
type RunEvent struct {
	Seq int       `json:"seq"`
	At  time.Time `json:"at"`
	report.Event
}

type eventRow struct {
	RunID int64
	Seq   int
	At    time.Time
	Event string
}

func (eventRow) TableName() string { return "run_events" }

// RunEvents lists a run's events that follow the one numbered after.
func (s *Store) RunEvents(ctx context.Context, runID int64, after int) ([]RunEvent, error) {
	return runEvents(s.db.WithContext(ctx).Where("run_id = ? AND seq > ?", runID, after))
}

// RunSteps lists a run's events without its log.
func (s *Store) RunSteps(ctx context.Context, runID int64) ([]RunEvent, error) {
	return runEvents(s.db.WithContext(ctx).Where("run_id = ? AND event->>'kind' <> ?", runID, report.EventLog))
}

func runEvents(query *gorm.DB) ([]RunEvent, error) {
	var rows []eventRow
	if err := query.Order("seq").Find(&rows).Error; err != nil {
		return nil, err
	}
	events := make([]RunEvent, len(rows))
	for i, row := range rows {
		events[i] = RunEvent{Seq: row.Seq, At: row.At.UTC()}
		if err := json.Unmarshal([]byte(row.Event), &events[i].Event); err != nil {
			return nil, err
		}
	}
	return events, nil
}

// RecordProgress numbers and stores events, and is the worker's heartbeat, also
// with none. After an error, call it again with the same events first: none is
// stored twice. It gives ErrRunLost when the worker must stop.
func (s *Store) RecordProgress(ctx context.Context, job *Job, events []RunEvent) error {
	err := s.transact(ctx, func(tx *gorm.DB) error {
		// The database's clock, since those of two machines may differ.
		beat := tx.Exec("UPDATE runs SET heartbeat_at = now() WHERE id = ? AND state = 'running' AND attempt = ?", job.Run.ID, job.Run.Attempt)
		switch {
		case beat.Error != nil:
			return beat.Error
		case beat.RowsAffected == 0:
			return ErrRunLost
		case len(events) == 0:
			return nil
		}
		if err := insertEvents(tx, job, events); err != nil {
			return err
		}
		return notifyRun(tx, job.Run.ID)
	})
	if err == nil {
		job.lastSeq += len(events)
	}
	return err
}

func insertEvents(tx *gorm.DB, job *Job, events []RunEvent) error {
	rows := make([]eventRow, len(events))
	for i, event := range events {
		makeStorable(reflect.ValueOf(&event.Event))
		encoded, err := json.Marshal(event.Event)
		if err != nil {
			return err
		}
		rows[i] = eventRow{job.Run.ID, job.lastSeq + 1 + i, event.At, string(encoded)}
	}
	return tx.Clauses(clause.OnConflict{DoNothing: true}).CreateInBatches(rows, 1000).Error
}
