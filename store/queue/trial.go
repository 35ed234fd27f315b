package queue

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"reprobe/engine/check/expect"
	"reprobe/engine/report"
	"reprobe/store"
)

// trialBeat is how often a trial's news is stored, for its page to fetch.
const trialBeat = 300 * time.Millisecond

// TryFunc tries one flow on a fresh copy of the job's project, and tells what it has after each step.
type TryFunc func(ctx context.Context, job *store.Job, flow *expect.Declaration, progress report.Progress, tell func(expect.FlowResult)) error

type trialWorker struct {
	river.WorkerDefaults[store.TrialArgs]
	Options
}

func (w *trialWorker) Timeout(*river.Job[store.TrialArgs]) time.Duration { return w.RunTimeout }

func (w *trialWorker) Work(ctx context.Context, queued *river.Job[store.TrialArgs]) error {
	patient, cancel := outlast(ctx, lastWords)
	defer cancel()
	trial, job, err := w.Store.ClaimTrial(patient, queued.Args.TrialID)
	if err == nil {
		err = w.try(ctx, trial, job)
	}
	switch {
	case errors.Is(err, store.ErrRunLost):
		return nil
	case trial == nil:
		return err
	case err != nil:
		trial.State, trial.Progress = store.Failed, err.Error()
	default:
		trial.State, trial.Progress = store.Done, ""
	}
	if err := w.Store.UpdateTrial(patient, *trial); !errors.Is(err, store.ErrRunLost) {
		return err
	}
	return nil
}

func (w *trialWorker) try(ctx context.Context, trial *store.FlowTrial, job *store.Job) (err error) {
	flow, err := trial.Flow()
	if err != nil {
		return err
	}
	ctx, abort := context.WithCancelCause(ctx)
	var mu sync.Mutex
	change := func(do func()) {
		mu.Lock()
		defer mu.Unlock()
		do()
	}
	var beats sync.WaitGroup
	beats.Go(func() {
		for pause(ctx, trialBeat) {
			change(func() {
				if err := w.Store.UpdateTrial(ctx, *trial); errors.Is(err, store.ErrRunLost) {
					abort(err)
				}
			})
		}
	})
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error: %v", fault)
		}
		abort(nil)
		beats.Wait()
	}()
	progress := func(event report.Event) {
		if event.Kind == report.EventPhase {
			change(func() { trial.Progress = event.Text })
		}
	}
	return w.Try(ctx, job, flow, progress, func(result expect.FlowResult) { change(func() { trial.Result = result }) })
}
