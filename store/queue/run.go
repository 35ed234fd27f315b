package queue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/riverqueue/river"

	"reprobe/store"
)

const (
	retryPause = 500 * time.Millisecond
	// lastWords is how long a worker that is shutting down still tries to reach the database.
	lastWords = 5 * time.Second
	// maxRefusals is how often a database that answers may refuse an outcome.
	maxRefusals = 3
)

var errTooLong = errors.New("the run took too long")

type runWorker struct {
	river.WorkerDefaults[store.RunArgs]
	Options
}

// Timeout is none, since the worker bounds the run itself and must still record that.
func (w *runWorker) Timeout(*river.Job[store.RunArgs]) time.Duration { return -1 }

// Work may be called twice for one run. The store lets only one caller hold it.
func (w *runWorker) Work(ctx context.Context, queued *river.Job[store.RunArgs]) error {
	patient, cancel := outlast(ctx, lastWords)
	defer cancel()
	job, err := w.Store.ClaimRun(patient, queued.Args.RunID)
	if errors.Is(err, store.ErrRunLost) {
		return nil
	}
	if err != nil {
		return err
	}
	log := w.Logger.With("run", job.Run.ID, "project", job.Project.Name, "attempt", job.Run.Attempt)
	log.Info("run started")
	outcome, err := w.perform(ctx, patient, log, job)
	switch {
	case errors.Is(err, store.ErrRunLost):
	case err != nil && ctx.Err() != nil:
		log.Info("run handed back")
		err = w.Store.ReleaseRun(patient, job)
	case err != nil:
		err = w.finish(patient, log, job, store.Outcome{Error: err.Error(), Log: outcome.Log})
	default:
		err = w.finish(patient, log, job, outcome)
	}
	if errors.Is(err, store.ErrRunLost) {
		log.Info("run cancelled, or taken over")
		return nil
	}
	return err
}

// perform does the run under ctx, while its progress is recorded under patient.
func (w *runWorker) perform(ctx, patient context.Context, log *slog.Logger, job *store.Job) (outcome store.Outcome, err error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	defer time.AfterFunc(w.RunTimeout, func() { abort(errTooLong) }).Stop()
	progress := record(patient, w.Store, job, log, min(time.Second, w.WorkerTimeout/4), abort)
	defer progress.close()
	defer func() {
		if fault := recover(); fault != nil {
			log.Error("panic in a run", "panic", fault, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v", fault)
		}
		switch cause := context.Cause(ctx); {
		case errors.Is(cause, errTooLong):
			err = fmt.Errorf("the run was stopped at the server's limit of %s (--run-timeout)", w.RunTimeout)
		case cause != nil:
			// What a run says after it was interrupted is no verdict.
			err = cause
		}
	}()
	return w.Run(ctx, job, progress.add)
}

// finish waits for a database that is away or out of room. An outcome that it will not take becomes an error.
func (w *runWorker) finish(ctx context.Context, log *slog.Logger, job *store.Job, outcome store.Outcome) error {
	for refusals := 0; ; {
		err := w.Store.FinishRun(ctx, job, outcome)
		switch {
		case err == nil && outcome.Report != nil:
			log.Info("run finished", "verdict", outcome.Report.Verdict, "scope", outcome.Report.ScopeText())
			return nil
		case err == nil:
			log.Warn("run failed", "error", outcome.Error)
			return nil
		case errors.Is(err, store.ErrRunLost):
			return err
		case isRefusal(ctx, w.Store, err):
			refusals++
		}
		log.Warn("the run's outcome could not be stored yet", "error", err)
		if refusals == 2*maxRefusals || !pause(ctx, retryPause) {
			return err
		}
		if refusals == maxRefusals {
			outcome = store.Outcome{Error: "the run's outcome could not be stored: " + err.Error()}
		}
	}
}

// isRefusal tells a write that the database will never take from one that it cannot take for now.
func isRefusal(ctx context.Context, s *store.Store, err error) bool {
	const insufficientResources = "53"
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && strings.HasPrefix(failure.Code, insufficientResources) {
		return false
	}
	return s.Ping(ctx) == nil
}

// outlast gives a context that ends some time after ctx does.
func outlast(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return longer, func() { stop(); cancel() }
}
