package queue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"reprobe/engine/prose"
	"reprobe/engine/report"
	"reprobe/store"
)

const (
	// These bound what one attempt at a run streams. The log that it stores at its end is bounded apart.
	maxLogLines  = 5000
	maxLineRunes = 2000
	// flushGap gathers a burst of events into one write.
	flushGap = 25 * time.Millisecond
)

// recorder stores a run's events without ever holding the run up, and keeps
// them through an outage of the database. Its writes are the worker's heartbeat.
type recorder struct {
	store *store.Store
	job   *store.Job
	log   *slog.Logger

	mu       sync.Mutex
	pending  []store.RunEvent
	logLines int

	wake, closing, closed chan struct{}
}

// record calls lost when the run is no longer this worker's.
func record(ctx context.Context, s *store.Store, job *store.Job, log *slog.Logger, heartbeat time.Duration, lost func(error)) *recorder {
	r := &recorder{store: s, job: job, log: log, wake: make(chan struct{}, 1), closing: make(chan struct{}), closed: make(chan struct{})}
	go func() {
		defer close(r.closed)
		if err := r.loop(ctx, heartbeat); err != nil {
			lost(err)
		}
	}()
	return r
}

func (r *recorder) add(event report.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if event.Kind == report.EventLog {
		r.logLines++
		switch {
		case r.logLines > maxLogLines+1:
			return
		case r.logLines > maxLogLines:
			event.Text = fmt.Sprintf("[Only the first %d lines are shown live. The log can be downloaded when the run ends.]", maxLogLines)
		default:
			event.Text = prose.Cut(event.Text, maxLineRunes)
		}
	}
	if event.Route != nil {
		// The run goes on changing its own.
		route := *event.Route
		route.Sources, route.Probes = slices.Clone(route.Sources), slices.Clone(route.Probes)
		event.Route = &route
	}
	r.pending = append(r.pending, store.RunEvent{At: r.store.Now(), Event: event})
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// close returns once every event is stored, or can no longer be.
func (r *recorder) close() {
	close(r.closing)
	<-r.closed
}

func (r *recorder) loop(ctx context.Context, heartbeat time.Duration) error {
	for last := false; !last; {
		select {
		case <-r.closing:
			last = true
		case <-r.wake:
		case <-time.After(heartbeat):
		}
		if err := r.flush(ctx); err != nil {
			return err
		}
		if !last {
			pause(ctx, flushGap)
		}
	}
	return nil
}

func (r *recorder) flush(ctx context.Context) error {
	r.mu.Lock()
	batch := r.pending
	r.pending = nil
	r.mu.Unlock()
	for refusals, warned := 0, false; ; warned = true {
		err := r.store.RecordProgress(ctx, r.job, batch)
		if err == nil || errors.Is(err, store.ErrRunLost) {
			return err
		}
		if !warned {
			r.log.Warn("the run's progress could not be stored yet", "error", err)
		}
		if isRefusal(ctx, r.store, err) {
			refusals++
		}
		if refusals == maxRefusals || !pause(ctx, retryPause) {
			return fmt.Errorf("the run's progress could not be stored: %w", err)
		}
	}
}
