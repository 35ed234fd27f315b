package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"reprobe/engine/check/expect"
	"reprobe/engine/host/app"
	"reprobe/engine/host/launch"
	"reprobe/engine/report"
	"reprobe/engine/scenario/execute"
)

// draft asks a second boot, to learn which values are steady.
func (r *run) draft(ctx context.Context) error {
	if !r.options.Draft {
		return nil
	}
	first := slices.DeleteFunc(slices.Clone(r.explored.Reads), func(x *execute.Exchange) bool {
		return !x.Answered() || x.Miss != "" || r.checks.Generated(x.Target())
	})
	if len(first) == 0 {
		return nil
	}
	r.begin(report.PhaseDraft, "Asking a second boot, to draft expectations")
	second, err := r.askAfterSecondSetUp(ctx, first)
	if err == nil {
		r.drafts = expect.Drafts(answersOf(first), answersOf(second), r.checks.set, r.masker.Values())
	}
	return err
}

// askAfterSecondSetUp takes a fresh copy where the owner has a set-up, since that
// may seed random data, which a restart keeps and the next run will not have.
func (r *run) askAfterSecondSetUp(ctx context.Context, first []*execute.Exchange) ([]*execute.Exchange, error) {
	if len(r.config.Setup) == 0 {
		return r.askSecondBoot(ctx, first)
	}
	r.executor.Stop()
	fresh := &run{dir: r.dir, options: r.options, config: r.config, checks: r.checks, masker: r.masker, report: &report.Report{}, log: &app.Log{}}
	defer fresh.cleanUp()
	err := fresh.steps(ctx, fresh.copyApp, fresh.install)
	if _, failed := errors.AsType[*launch.Obstacle](err); failed {
		r.note("The app could not be set up a second time, so its drafts may pin data that `setup` makes up.")
		return r.askSecondBoot(ctx, first)
	}
	if err == nil {
		err = fresh.boot(ctx)
	}
	if err != nil {
		return nil, err
	}
	fresh.executor.Define(r.executor.Actors()...)
	return fresh.askSecondBoot(ctx, first)
}

// clockTick is long enough for a time that is given in seconds to move.
const clockTick = 1100 * time.Millisecond

// askSecondBoot asks for the same answers three times, so that a counter shows
// that it counts, and the last time a tick later, so that a clock does too.
func (r *run) askSecondBoot(ctx context.Context, first []*execute.Exchange) ([]*execute.Exchange, error) {
	session, err := r.executor.Begin(ctx, nil)
	if err != nil {
		return nil, err
	}
	var second []*execute.Exchange
	var ticked <-chan time.Time
	for round := range 3 {
		switch round {
		case 1:
			ticked = time.After(clockTick)
		case 2:
			select {
			case <-ticked:
			case <-ctx.Done():
			}
		}
		for _, before := range first {
			// As it was sent, so that an id which the next boot does not have shows as one.
			x := session.Send(ctx, before.Sent)
			if x.Limited() || !session.Alive() {
				if session, err = r.executor.Begin(ctx, nil); err != nil {
					return nil, err
				}
				x = session.Send(ctx, before.Sent)
			}
			second = append(second, x)
		}
	}
	return second, ctx.Err()
}
