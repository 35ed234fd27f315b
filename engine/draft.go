package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"reprobe/engine/check/expect"
	"reprobe/engine/host/app"
	"reprobe/engine/host/launch"
	"reprobe/engine/probe"
	"reprobe/engine/report"
)

// draft asks a second boot, to learn which values are steady.
func (r *run) draft(ctx context.Context) error {
	if !r.options.Draft {
		return nil
	}
	first := slices.DeleteFunc(slices.Clone(r.survey.Answers()), func(a *probe.Answer) bool {
		return a.Edge || !a.Answered() || a.Miss != "" || r.checks.Generated(a.Target)
	})
	if len(first) == 0 {
		return nil
	}
	r.begin(report.PhaseDraft, "Asking a second boot, to draft expectations")
	second, err := r.askAfterSecondSetUp(ctx, first)
	if err == nil {
		r.masker.Add(r.client.Secrets()...)
		r.drafts = expect.Drafts(plain(first), plain(second), r.checks.set, r.masker.Values())
	}
	return err
}

// askAfterSecondSetUp takes a fresh copy where the owner has a set-up, since that
// may seed random data, which a restart keeps and the next run will not have.
func (r *run) askAfterSecondSetUp(ctx context.Context, first []*probe.Answer) ([]*probe.Answer, error) {
	if len(r.config.Setup) == 0 {
		return r.askSecondBoot(ctx, first)
	}
	r.client.Stop()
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
	return fresh.askSecondBoot(ctx, first)
}

// clockTick is long enough for a time that is given in seconds to move.
const clockTick = 1100 * time.Millisecond

// askSecondBoot asks for the same answers three times, so that a counter shows
// that it counts, and the last time a tick later, so that a clock does too.
func (r *run) askSecondBoot(ctx context.Context, first []*probe.Answer) ([]*probe.Answer, error) {
	r.client.Stop()
	var second []*probe.Answer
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
			a, err := r.client.Ask(ctx, before.Request)
			if err != nil {
				return nil, err
			}
			second = append(second, a)
		}
	}
	return second, nil
}
