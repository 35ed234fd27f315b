package engine

import (
	"context"
	"slices"
	"time"

	"reprobe/engine/expect"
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
	second, err := r.askSecondBoot(ctx, first)
	if err == nil {
		r.drafts = expect.Drafts(plain(first), plain(second), r.checks.set, r.secrets())
	}
	return err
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
