package verify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"reprobe/engine/host/launch"
	"reprobe/engine/probe"
	"reprobe/engine/report"
)

// controlRepeats is how often the unpatched app is asked again for an answer that seems to have changed.
const controlRepeats = 4

// guarded lists the requests that answered before the patch.
func (v *Verifier) guarded() []*probe.Answer {
	return slices.DeleteFunc(slices.Clone(v.Answers), func(a *probe.Answer) bool { return !a.Answered() })
}

func (t *trial) askAgain(ctx context.Context) error {
	for _, before := range t.guarded() {
		a, err := t.Client.Ask(ctx, before.Request)
		if err == nil && a.Status == 404 && before.Status != 404 && before.FollowID() {
			a, err = t.Client.Ask(ctx, before.Request)
		}
		if err != nil {
			return err
		}
		t.after[before.Key()] = a
	}
	return t.Client.Settle(ctx)
}

func (t *trial) lostRoutes() []string {
	var lost []string
	live := t.Client.LiveRoutes()
	for _, route := range t.Live {
		if !isAmong(live, route.Name()) {
			lost = append(lost, route.Name()+" is no longer a route")
		}
	}
	return lost
}

// guard gives the ruling on a patch that has mended its crashes.
func (t *trial) guard(ctx context.Context, mended map[string]bool, lost []string) (Ruling, error) {
	// The checks come first, while the patched app is still the one that runs.
	answers, broken := t.brokenChecks(ctx, mended)
	changed, err := t.changedAnswers(ctx)
	if err != nil {
		return Ruling{}, err
	}
	failing, err := t.Rules(ctx, t.changes)
	if err = errors.Join(ctx.Err(), err); err != nil {
		return Ruling{}, err
	}
	if regressed := slices.Concat(changed, lost, broken, failing); len(regressed) > 0 {
		return Ruling{Outcome: report.Blocked, Reason: "the crash is gone, but the patch breaks something else: " + regressed[0], Regressed: regressed}, nil
	}
	return Ruling{
		Outcome: report.Resolved, Mended: mended, Answers: answers,
		ReachedHandler: slices.ContainsFunc(slices.Collect(maps.Values(t.after)), func(a *probe.Answer) bool { return a.Miss == "" || len(a.Trace.Steps) == 0 }),
		Reason: fmt.Sprintf("after a restart the crash is gone, its handler still runs, and %s that answered before answer the same",
			report.Count(len(t.guarded()), "request")),
	}, nil
}

func (t *trial) changedAnswers(ctx context.Context) ([]string, error) {
	differs := func(before *probe.Answer) bool { return t.change(before) != "" }
	suspects := slices.DeleteFunc(t.guarded(), func(before *probe.Answer) bool { return !differs(before) })
	if slices.ContainsFunc(suspects, func(before *probe.Answer) bool { return !t.after[before.Key()].Failed() }) {
		if err := t.control(ctx, suspects); err != nil {
			return nil, err
		}
	}
	var changed []string
	for _, before := range suspects {
		if change := t.change(before); change != "" {
			changed = append(changed, change)
		}
	}
	return changed, nil
}

func (t *trial) change(before *probe.Answer) string {
	after := t.after[before.Key()]
	if t.Checks.Generated(before.Target) && after.Status == before.Status && !after.Failed() {
		return ""
	}
	root := t.Copy.Root()
	return Change(before.Target, append([]Sample{SampleOf(before, root)}, t.controls[before.Key()]...), after, root)
}

// control asks the code as given once more. Coming after the patched boot, it
// shows up even a clock that moves only once a second.
func (t *trial) control(ctx context.Context, suspects []*probe.Answer) error {
	t.Client.Use(nil)
	if t.controls == nil {
		t.controls = map[string][]Sample{}
	}
	for _, before := range slices.Concat(t.guarded(), slices.Repeat(suspects, controlRepeats)) {
		a, err := t.Client.Ask(ctx, before.Request)
		var obstacle *launch.Obstacle
		if errors.As(err, &obstacle) {
			return nil
		} else if err != nil {
			return err
		}
		// An answer that only a repeat gets says nothing of what the first one should be.
		if isRepeat := len(t.controls[before.Key()]) > 0; a.Answered() && (!isRepeat || a.Status == before.Status) {
			t.controls[before.Key()] = append(t.controls[before.Key()], SampleOf(a, t.Copy.Root()))
		}
	}
	return nil
}

// brokenChecks names the declared answers that held before, or concern a mended request, and do not hold now.
func (t *trial) brokenChecks(ctx context.Context, mended map[string]bool) (report.Answers, []string) {
	held := map[string]bool{}
	for _, check := range t.Checks.Before(t.Answers).Checks {
		held[check.ID] = check.State == report.CheckHeld
	}
	patched, repaired := slices.Clone(t.Answers), map[string]bool{}
	for i, before := range patched {
		if after := t.after[before.Key()]; after != nil {
			asked := *after
			asked.Request = before.Request
			patched[i] = &asked
			repaired[before.Target] = repaired[before.Target] || mended[before.Key()]
		}
	}
	answers, broken := t.Checks.After(ctx, patched)
	for _, check := range answers.Checks {
		if check.State != report.CheckHeld && (held[check.ID] || repaired[check.Request]) {
			broken = append(broken, check.Message)
		}
	}
	return answers, broken
}
