package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"reprobe/engine/prose"
	"reprobe/engine/report"
	"reprobe/store"
)

const (
	// comparisonRuns is how many runs' time a comparison or a bisection may take.
	comparisonRuns = 3
	shownSteps     = 40
)

// CompareFunc does one comparison or bisection, and returns soon after ctx ends. Its error is never recorded as an outcome.
type CompareFunc func(ctx context.Context, job *store.ComparisonJob, progress report.Progress) (store.ComparisonOutcome, error)

type comparisonWorker struct {
	river.WorkerDefaults[store.ComparisonArgs]
	Options
}

// Timeout is none, since the worker bounds the work itself and must still record that.
func (w *comparisonWorker) Timeout(*river.Job[store.ComparisonArgs]) time.Duration { return -1 }

// Work may be called twice for one comparison. The store lets only one caller hold it.
func (w *comparisonWorker) Work(ctx context.Context, queued *river.Job[store.ComparisonArgs]) error {
	patient, cancel := outlast(ctx, lastWords)
	defer cancel()
	job, err := w.Store.ClaimComparison(patient, queued.Args.ComparisonID)
	if err == nil {
		var outcome store.ComparisonOutcome
		switch outcome, err = w.perform(ctx, job); {
		case errors.Is(err, store.ErrRunLost):
		case err != nil && ctx.Err() != nil:
			err = w.Store.ReleaseComparison(patient, job)
		case err != nil:
			err = w.Store.FinishComparison(patient, job, store.ComparisonOutcome{Error: err.Error()})
		default:
			err = w.Store.FinishComparison(patient, job, outcome)
		}
	}
	// One whose outcome could not be stored falls silent, and is then begun again.
	if errors.Is(err, store.ErrRunLost) {
		return nil
	}
	return err
}

func (w *comparisonWorker) perform(ctx context.Context, job *store.ComparisonJob) (outcome store.ComparisonOutcome, err error) {
	limit := comparisonRuns * w.RunTimeout
	ctx, abort := context.WithCancelCause(ctx)
	defer time.AfterFunc(limit, func() { abort(fmt.Errorf("it was stopped after %s, three times the server's --run-timeout", limit)) }).Stop()
	var (
		mu        sync.Mutex
		steps     []string
		heartbeat sync.WaitGroup
	)
	heartbeat.Go(func() {
		for pause(ctx, min(time.Second, w.WorkerTimeout/4)) {
			mu.Lock()
			latest := slices.Clone(steps)
			mu.Unlock()
			if err := w.Store.RecordComparisonProgress(ctx, job, latest); errors.Is(err, store.ErrRunLost) {
				abort(err)
			}
		}
	})
	defer func() {
		// What it says after it was interrupted is no outcome.
		if cause := context.Cause(ctx); cause != nil {
			err = cause
		}
		abort(nil)
		heartbeat.Wait()
	}()
	defer report.CatchPanic(&err)
	return w.Compare(ctx, job, func(event report.Event) {
		if event.Kind == report.EventPhase {
			mu.Lock()
			defer mu.Unlock()
			steps = append(steps[max(len(steps)+1-shownSteps, 0):], prose.Cut(event.Text, maxLineRunes))
		}
	})
}
