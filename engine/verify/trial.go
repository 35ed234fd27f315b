package verify

import (
	"context"
	"fmt"
	"slices"

	"reprobe/engine/check/crash"
	"reprobe/engine/host/workspace"
	"reprobe/engine/probe"
	"reprobe/engine/report"
	"reprobe/engine/source/routes"
)

// trial is the life of the app with one patch.
type trial struct {
	*Verifier
	changes workspace.Changes
	// examiner and declared are those of the patched code.
	examiner crash.Examiner
	declared []routes.Route
	// after holds the patched app's answers, by the Key of the request.
	after map[string]*probe.Answer
}

func newTrial(v *Verifier, changes workspace.Changes) *trial {
	project := v.Project.With(changes)
	declared, _ := routes.FromApp(project, v.Client.Locator().Dir)
	return &trial{
		Verifier: v, changes: changes, declared: declared,
		examiner: crash.NewExaminer(v.Client, project, declared),
		after:    map[string]*probe.Answer{},
	}
}

func (t *trial) run(ctx context.Context, claimed, others []crash.Finding) (Ruling, error) {
	t.Client.Use(t.changes)
	// The first crash's boot also serves the regression guard, ahead of the
	// replays that would move the app's counters.
	first, err := t.Client.Alone(ctx, claimed[0].Request)
	if err != nil {
		return Ruling{}, err
	}
	if ruling, refused := t.refuse(claimed[0], first); refused {
		return ruling, nil
	}
	lost := t.lostRoutes()
	if err := t.askAgain(ctx); err != nil {
		return Ruling{}, err
	}
	if ruling, refused, err := t.confirm(ctx, claimed[0], first); refused || err != nil {
		return ruling, err
	}
	mended := map[string]bool{claimed[0].Request.Key(): true}
	for _, f := range claimed[1:] {
		if ruling, refused, err := t.try(ctx, f); refused || err != nil {
			return ruling, err
		}
		mended[f.Request.Key()] = true
	}
	for _, f := range others {
		if !mayBeMended(f, claimed) {
			continue
		}
		_, refused, err := t.try(ctx, f)
		if err != nil {
			return Ruling{}, err
		}
		if !refused {
			mended[f.Request.Key()] = true
		}
	}
	return t.guard(ctx, mended, lost)
}

// mayBeMended spares a boot or a time-out for a crash that the patch has no bearing on.
func mayBeMended(f crash.Finding, claimed []crash.Finding) bool {
	return f.Dependable() && (f.Crash.Kind == report.CrashStatus || slices.ContainsFunc(claimed, func(c crash.Finding) bool {
		return c.Crash.Fingerprint == f.Crash.Fingerprint || c.Crash.Route == f.Crash.Route
	}))
}

// try asks the running app first, and spends a boot only on a crash that seems to be gone.
func (t *trial) try(ctx context.Context, f crash.Finding) (ruling Ruling, refused bool, err error) {
	a, err := t.Client.Repeat(ctx, f.Request, true)
	if err == nil && (a.Limited() || !a.Failed() && !t.mendedAlone[f.Request.Key()]) {
		a, err = t.Client.Alone(ctx, f.Request)
	}
	if err != nil {
		return Ruling{}, false, err
	}
	if ruling, refused := t.refuse(f, a); refused {
		return ruling, true, nil
	}
	return t.confirm(ctx, f, a)
}

// confirm repeats a request that has answered once: one crash outweighs the passes.
func (t *trial) confirm(ctx context.Context, f crash.Finding, first *probe.Answer) (ruling Ruling, refused bool, err error) {
	answers, err := crash.ReplayMore(ctx, t.Client, f.Request, []*probe.Answer{first}, (*probe.Answer).Failed)
	if err != nil {
		return Ruling{}, false, err
	}
	if last := answers[len(answers)-1]; last.Failed() {
		return unresolved("%s answered once, and then %s", f.Crash.Request, last.Outcome()), true, nil
	}
	for _, request := range f.Also {
		a, err := t.Client.Repeat(ctx, request, true)
		if err == nil && a.Limited() {
			a, err = t.Client.Alone(ctx, request)
		}
		if err != nil {
			return Ruling{}, false, err
		}
		if a.Failed() {
			ruling, _ := t.refuse(f, a)
			return ruling, true, nil
		}
	}
	t.after[f.Request.Key()] = first
	return Ruling{}, false, nil
}

// refuse says why one answer of the patched app is no fix for the crash, if it is none.
func (t *trial) refuse(f crash.Finding, a *probe.Answer) (Ruling, bool) {
	if a.Failed() || a.Status >= 500 {
		now := t.examiner.Diagnose(a)
		if now.Environment != "" {
			return Ruling{Outcome: report.Blocked, Reason: fmt.Sprintf("%s now fails for its environment, so the fix cannot be seen: %s", a.Target, now.Environment)}, true
		}
		ruling := unresolved("%s", "it still crashes: "+now.Crash.Cause)
		if now.Crash.Fingerprint != f.Crash.Fingerprint && now.Error.Title() != f.Error.Title() {
			ruling.Moved = &now
		}
		return ruling, true
	}
	for _, check := range []func(crash.Finding, *probe.Answer) string{t.notReached, t.stillEscapes, t.locked, t.workReplaced, t.swallowed} {
		if why := check(f, a); why != "" {
			return unresolved("%s answers %d, but %s", a.Target, a.Status, why), true
		}
	}
	return Ruling{}, false
}
