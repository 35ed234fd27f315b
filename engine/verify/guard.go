package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"reprobe/engine/check/compare"
	"reprobe/engine/check/crash"
	"reprobe/engine/host/launch"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
)

const (
	// controlRuns is how often the unpatched app is run again for answers that seem to have changed.
	controlRuns = 3
	// maxRounds bounds the runs of one scenario without the bad values that the patch has begun to refuse.
	maxRounds = 3
	// maxRegressions is as many as a ruling lists.
	maxRegressions = 20
)

func (t *trial) lostRoutes() []string {
	var lost []string
	live := t.Executor.LiveRoutes()
	for _, route := range t.Live {
		if !isAmong(live, route.Name()) {
			lost = append(lost, route.Name()+" is no longer a route")
		}
	}
	return lost
}

// guard gives the ruling on a patch that has mended its crashes.
func (t *trial) guard(ctx context.Context, lost []string) (Ruling, error) {
	var changed []string
	guarded := 0
	for _, explored := range t.Explored {
		answered := slices.DeleteFunc(slices.Clone(explored.Exchanges), func(x *execute.Exchange) bool { return !x.Answered() })
		if guarded += len(answered); len(answered) == 0 || len(changed) > 0 {
			continue
		}
		var err error
		if changed, err = t.changesIn(ctx, explored, answered); err != nil {
			return Ruling{}, err
		}
	}
	answers, broken := t.brokenChecks(ctx)
	failing, err := t.Rules(ctx, t.changes)
	if err = errors.Join(ctx.Err(), err); err != nil {
		return Ruling{}, err
	}
	if regressed := slices.Concat(lost, changed, broken, failing); len(regressed) > 0 {
		return Ruling{Outcome: report.Blocked, Reason: "the crash is gone, but the patch breaks something else: " + regressed[0], Regressed: regressed}, nil
	}
	mended := map[string]bool{}
	for _, f := range t.mended {
		mended[f.Key()] = true
	}
	return Ruling{
		Outcome: report.Resolved, Mended: mended, Answers: answers, ReachedHandler: t.reachedHandler,
		Reason: fmt.Sprintf("after a restart the crash is gone, its handler still runs, and %s that answered before answer the same",
			report.Count(guarded, "request")),
	}, nil
}

// changesIn runs the steps of an explored scenario that were answered, and names those that now are in another way.
func (t *trial) changesIn(ctx context.Context, explored *execute.Transcript, kept []*execute.Exchange) ([]string, error) {
	for round := 1; ; round++ {
		baseline, err := t.baseline(ctx, explored, kept)
		if err != nil {
			return nil, err
		}
		patched, err := t.Executor.Run(ctx, t.changes, baseline.Steps, execute.Detail{})
		if err != nil {
			return nil, err
		}
		for i, x := range patched.Exchanges {
			t.after[kept[i]], t.reachedHandler = x, t.reachedHandler || x.Miss == "" && x.Status != 0
		}
		// A bad value that is now refused is no longer stored, which later answers would show.
		stored := map[*execute.Exchange]bool{}
		for _, change := range baseline.Changes(patched.Exchanges, t.Copy.Root()) {
			if x := patched.Exchanges[change.Position]; t.refusesBadValue(x) && change.Before.Accepted && !x.Sent.Reads() {
				stored[kept[change.Position]] = true
			}
		}
		if len(stored) == 0 || round == maxRounds {
			return t.confirmChanges(ctx, baseline, patched)
		}
		kept = slices.DeleteFunc(slices.Clone(kept), func(x *execute.Exchange) bool { return stored[x] })
	}
}

// baseline takes what the exploration saw, unless a step that is left out may have written.
func (t *trial) baseline(ctx context.Context, explored *execute.Transcript, kept []*execute.Exchange) (*compare.Baseline, error) {
	baseline := compare.NewBaseline(kept, t.Copy.Root())
	key := baseline.Steps.Key()
	if known := t.baselines[key]; known != nil {
		return known, nil
	}
	last := kept[len(kept)-1].Position
	if slices.ContainsFunc(explored.Exchanges[:last], func(x *execute.Exchange) bool { return !x.Sent.Reads() && x.Unsent == "" && !slices.Contains(kept, x) }) {
		again, err := t.Executor.Run(ctx, nil, baseline.Steps, execute.Detail{})
		if err != nil {
			return nil, notThePatchsFault(err)
		}
		baseline = compare.NewBaseline(again.Exchanges, t.Copy.Root())
	}
	if t.baselines == nil {
		t.baselines = map[string]*compare.Baseline{}
	}
	t.baselines[key] = baseline
	return baseline, nil
}

// confirmChanges runs the code as given again while anything differs. Coming after the
// patched boot, that shows up even a clock that moves only once a second.
func (t *trial) confirmChanges(ctx context.Context, baseline *compare.Baseline, patched *execute.Transcript) ([]string, error) {
	for control := 0; ; control++ {
		changes := slices.DeleteFunc(baseline.Changes(patched.Exchanges, t.Copy.Root()), func(change compare.Change) bool {
			x := patched.Exchanges[change.Position]
			return t.refusesBadValue(x) || change.Kind == compare.ValueChanged && t.Checks.Generated(x.Target())
		})
		if control == controlRuns || !slices.ContainsFunc(changes, func(c compare.Change) bool { return c.Kind != compare.NewCrash }) {
			var texts []string
			for _, change := range changes {
				if !slices.Contains(texts, change.Text) && len(texts) < maxRegressions {
					texts = append(texts, change.Text)
				}
			}
			return texts, nil
		}
		again, err := t.Executor.Run(ctx, nil, baseline.Steps, execute.Detail{})
		if err != nil {
			return nil, notThePatchsFault(err)
		}
		baseline.Add(again.Exchanges, t.Copy.Root())
	}
}

// errNoControl ends a trial in which the code as given did not boot again.
var errNoControl = errors.New("the unpatched app did not come back after a restart, so there is nothing to compare with")

func notThePatchsFault(err error) error {
	if _, cannotBoot := errors.AsType[*launch.Obstacle](err); cannotBoot {
		return errNoControl
	}
	return err
}

// refusesBadValue says that a request which was wrong on purpose is turned away by a route of a mended crash.
func (t *trial) refusesBadValue(x *execute.Exchange) bool {
	return x.Step.Intent.Varied && x.Answered() && x.Status/100 == 4 && !x.RefusesLogin() && slices.ContainsFunc(t.mended, func(f crash.Finding) bool {
		return slices.Contains(f.Crash.AlsoAt, x.Route) || slices.ContainsFunc(f.Crash.Steps, func(step scenario.Step) bool { return step.Intent.Route == x.Route })
	})
}

// brokenChecks names the declared answers that held before, or concern a mended request, and do not hold now.
func (t *trial) brokenChecks(ctx context.Context) (report.Answers, []string) {
	held := map[string]bool{}
	for _, check := range t.Checks.Before(t.Reads).Checks {
		held[check.ID] = check.State == report.CheckHeld
	}
	patched, repaired := slices.Clone(t.Reads), map[string]bool{}
	for i, before := range patched {
		if after := t.after[before]; after != nil {
			asked := *after
			asked.Sent = before.Sent
			patched[i], repaired[before.Target()] = &asked, repaired[before.Target()] || before.Failed() && !after.Failed()
		}
	}
	answers, broken := t.Checks.After(ctx, t.changes, patched)
	for _, check := range answers.Checks {
		if check.State != report.CheckHeld && (held[check.ID] || repaired[check.Request]) {
			broken = append(broken, check.Message)
		}
	}
	return answers, broken
}
