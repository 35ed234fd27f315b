package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"reprobe/engine/check/crash"
	"reprobe/engine/host/workspace"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/minimize"
	"reprobe/engine/source/routes"
)

// writeRepeats is how often the write that crashed is sent to the patched app.
const writeRepeats = 3

// trial is the life of the app with one patch.
type trial struct {
	*Verifier
	changes workspace.Changes
	// examiner and declared are those of the patched code.
	examiner crash.Examiner
	declared []routes.Route
	live     []routes.Route
	// unclaimed are the crashes that the patch need not mend, and mended those that it has been seen to.
	unclaimed []crash.Finding
	mended    []mend
	// wanted are the broken checks that it must meet. corrected holds, by a broken check's id, a change that was put down to it.
	wanted    []report.Check
	corrected map[string][]string
	// accepting holds the routes at which it has accepted a request.
	accepting map[string]bool
	// after holds the patched app's answer to each exchange of the code as given.
	after map[*execute.Exchange]*execute.Exchange
	// reachedHandler says that some request got past all middleware.
	reachedHandler bool
}

func newTrial(v *Verifier, changes workspace.Changes) *trial {
	project := v.Project.With(changes)
	declared, _ := routes.FromApp(project, v.Executor.Locator().Dir)
	return &trial{
		Verifier: v, changes: changes, declared: declared,
		examiner: crash.NewExaminer(v.Executor, changes, project, declared),
		after:    map[*execute.Exchange]*execute.Exchange{}, corrected: map[string][]string{}, accepting: map[string]bool{},
	}
}

func (t *trial) run(ctx context.Context, claimed, others []crash.Finding) (Ruling, error) {
	if _, err := t.Executor.Begin(ctx, t.changes); err != nil {
		return Ruling{}, err
	}
	t.unclaimed, t.live = others, t.Executor.LiveRoutes()
	for _, f := range claimed {
		if ruling, refused, err := t.try(ctx, f); refused || err != nil {
			return ruling, err
		}
	}
	hopeful, err := t.screen(ctx, others, claimed)
	if err != nil {
		return Ruling{}, err
	}
	for _, f := range hopeful {
		if _, _, err := t.try(ctx, f); err != nil {
			return Ruling{}, err
		}
	}
	return t.conclude(ctx)
}

// screen gives the other crashes that the patch may have mended too. It asks for all that only read
// on one boot, and spares a boot or a time-out for one that the patch has no bearing on.
func (t *trial) screen(ctx context.Context, others, claimed []crash.Finding) (hopeful []crash.Finding, err error) {
	var reads scenario.Scenario
	lasts := map[string]int{}
	for _, f := range others {
		isNear := slices.ContainsFunc(claimed, func(c crash.Finding) bool { return c.Crash.Route == f.Crash.Route })
		isPatched := slices.ContainsFunc(f.Crash.Frames, func(frame report.Frame) bool { return frame.App && t.changes[frame.File] != nil })
		switch {
		case !f.Dependable():
		case f.Crash.Kind == report.CrashStatus && f.Crash.Steps.Reads():
			reads = append(reads, f.Crash.Steps...)
			lasts[f.Key()] = len(reads) - 1
		case isNear || isPatched && f.Crash.Kind != report.CrashHang:
			hopeful = append(hopeful, f)
		}
	}
	if len(reads) == 0 {
		return hopeful, nil
	}
	screened, err := t.Executor.Run(ctx, t.changes, reads, execute.Detail{})
	for _, f := range others {
		if last, asked := lasts[f.Key()]; asked && err == nil && !screened.Exchanges[last].Failed() {
			hopeful = append(hopeful, f)
		}
	}
	return hopeful, err
}

// try runs a crash's scenario on the patched app, and repeats its last step: one crash outweighs the passes.
func (t *trial) try(ctx context.Context, f crash.Finding) (ruling Ruling, refused bool, err error) {
	answers, err := crash.Replay(ctx, t.Executor, t.changes, f.Crash.Steps, writeRepeats)
	if err != nil {
		return Ruling{}, false, err
	}
	first := answers[0]
	for _, earlier := range first.Transcript.Exchanges[:first.Position] {
		if t.isNewFailure(earlier, f) {
			return t.stillCrashes(f, earlier), true, nil
		}
	}
	answer := cmp.Or(refusedEarlier(f, first), first)
	if answer == first || first.Failed() {
		if ruling, refused := t.refuse(f, first); refused {
			return ruling, true, nil
		}
	} else if why := cmp.Or(t.stillEscapes(f, answer), t.singlesOut(f, answer)); why != "" {
		return unresolved("%s answers %d, but %s", answer.Sent, answer.Status, why), true, nil
	}
	if i := slices.IndexFunc(answers, func(x *execute.Exchange) bool { return t.isNewFailure(x, f) }); i >= 0 {
		return unresolved("%s answered once, and then %s", first.Sent, answers[i].Outcome()), true, nil
	}
	if other, err := t.withOtherValues(ctx, f); err != nil {
		return Ruling{}, false, err
	} else if other != nil && t.isNewFailure(other, f) {
		return t.stillCrashes(f, other), true, nil
	}
	if ruling, refused, err := t.tryOthersOfCause(ctx, f); refused || err != nil {
		return ruling, refused, err
	}
	if why, err := t.wrongWrite(ctx, f, answer); why != "" || err != nil {
		return unresolved("%s answers %d, but %s", answer.Sent, answer.Status, why), true, err
	}
	t.mended, t.reachedHandler = append(t.mended, t.newMend(f, answer)), t.reachedHandler || first.Miss == "" || len(first.Trace.Steps) == 0
	for _, read := range t.Reads {
		if read.Failed() && read.Sent.Key() == first.Sent.Key() || read.Failed() && read.Step.Key() == f.Crash.Steps.Last().Key() {
			t.after[read] = first
		}
	}
	return Ruling{}, false, nil
}

// tryOthersOfCause sends the other requests that failed for the same cause.
func (t *trial) tryOthersOfCause(ctx context.Context, f crash.Finding) (ruling Ruling, refused bool, err error) {
	var transcripts []*execute.Transcript
	positions := map[*execute.Transcript][]int{}
	for _, x := range f.Also {
		if positions[x.Transcript] == nil {
			transcripts = append(transcripts, x.Transcript)
		}
		positions[x.Transcript] = append(positions[x.Transcript], x.Position)
	}
	for _, before := range transcripts {
		steps := before.Scenario()[:slices.Max(positions[before])+1]
		if !f.NeedsState {
			steps = minimize.Select(steps, positions[before]...)
		}
		again, err := t.Executor.Run(ctx, t.changes, steps, execute.Detail{})
		if err != nil {
			return Ruling{}, false, err
		}
		for _, x := range again.Exchanges {
			if t.isNewFailure(x, f) {
				return t.stillCrashes(f, x), true, nil
			}
			isOfCause := slices.ContainsFunc(f.Also, func(old *execute.Exchange) bool { return old.Step.Key() == x.Step.Key() })
			if why := cmp.Or(t.letsIn(f, x), t.acceptsNonsense(f, x)); isOfCause && !f.NeedsState && why != "" {
				return unresolved("%s answers %d, but %s", x.Sent, x.Status, why), true, nil
			}
			for _, read := range t.Reads {
				if read.Failed() && read.Step.Key() == x.Step.Key() && t.after[read] == nil {
					t.after[read] = x
				}
			}
		}
	}
	return Ruling{}, false, nil
}

// isNewFailure leaves out a crash that the code as given has too, and that is not the one being judged.
func (t *trial) isNewFailure(x *execute.Exchange, judged crash.Finding) bool {
	if !x.Failed() {
		return false
	}
	now := t.examiner.Diagnose(x)
	return !slices.ContainsFunc(t.unclaimed, func(other crash.Finding) bool {
		return other.Key() != judged.Key() && (other.Crash.Fingerprint == now.Crash.Fingerprint ||
			slices.ContainsFunc(append(slices.Clip(other.Also), other.Exchange), func(old *execute.Exchange) bool { return old.Step.Key() == x.Step.Key() }))
	})
}

// refuse says why one answer of the patched app is no fix for the crash, if it is none.
func (t *trial) refuse(f crash.Finding, a *execute.Exchange) (Ruling, bool) {
	switch {
	case a.Unsent != "" || a.StoppedBySeal():
		return Ruling{
			Outcome: report.Blocked,
			Reason:  fmt.Sprintf("the fix cannot be seen: with the patch, %s %s", a.Sent, cmp.Or(a.MissDetail, a.Outcome())),
		}, true
	case a.Failed() || a.Status >= 500:
		return t.stillCrashes(f, a), true
	}
	for _, check := range []func(crash.Finding, *execute.Exchange) string{
		t.notReached, t.stillEscapes, t.locked, t.workReplaced, t.swallowed,
		t.letsIn, t.blamesTheClient, t.singlesOut, t.sortsAbsentFirst, t.acceptsNonsense,
	} {
		if why := check(f, a); why != "" {
			return unresolved("%s answers %d, but %s", a.Sent, a.Status, why), true
		}
	}
	return Ruling{}, false
}

func (t *trial) stillCrashes(f crash.Finding, a *execute.Exchange) Ruling {
	now := t.examiner.Diagnose(a)
	if now.Environment != "" {
		return Ruling{
			Outcome: report.Blocked,
			Reason:  fmt.Sprintf("%s now fails for its environment, so the fix cannot be seen: %s", a.Sent, now.Environment),
		}
	}
	ruling := unresolved("%s", "it still crashes: "+now.Crash.Cause)
	if now.Crash.Fingerprint != f.Crash.Fingerprint && now.Error.Title() != f.Error.Title() {
		ruling.Moved = &now
	}
	return ruling
}
