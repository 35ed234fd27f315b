package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"reprobe/engine/check/compare"
	"reprobe/engine/host/launch"
	"reprobe/engine/report"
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
	for _, route := range t.Live {
		if !isAmong(t.live, route.Name()) {
			lost = append(lost, route.Name()+" is no longer a route")
		}
	}
	return lost
}

// guard runs every scenario that was explored, and names what the patch breaks. It counts the requests that it compared.
func (t *trial) guard(ctx context.Context) (changed []string, guarded int, err error) {
	for _, explored := range t.Explored {
		answered := slices.DeleteFunc(slices.Clone(explored.Exchanges), func(x *execute.Exchange) bool { return !x.Answered() })
		if guarded += len(answered); len(answered) == 0 {
			continue
		}
		if changed, err = t.changesIn(ctx, explored, answered); err != nil || len(changed) > 0 {
			return changed, guarded, err
		}
	}
	for _, m := range t.mended {
		if route := m.answer.Route; m.refusesEarlier() && !t.accepting[route] {
			changed = append(changed, route+" no longer accepts any request")
		}
	}
	return changed, guarded, nil
}

// changesIn runs the steps of an explored scenario that were answered, and names those that now are in another way.
func (t *trial) changesIn(ctx context.Context, explored *execute.Transcript, kept []*execute.Exchange) ([]string, error) {
	for round := 1; len(kept) > 0; round++ {
		reference, err := t.reference(ctx, explored, kept)
		if err != nil {
			return nil, err
		}
		patched, err := reference.Run(ctx, t.Executor, t.changes)
		if err != nil {
			return nil, err
		}
		for i, x := range patched.Exchanges {
			t.after[kept[i]], t.reachedHandler = x, t.reachedHandler || x.Miss == "" && x.Status != 0
			t.accepting[x.Route] = t.accepting[x.Route] || x.Accepted()
		}
		// A bad value that is now refused is no longer stored, which later answers would show.
		stored := map[*execute.Exchange]bool{}
		for _, change := range reference.Differences(patched) {
			x := patched.Exchanges[change.Position]
			if change.Before.Accepted && !x.Sent.Reads() && isRefusal(x) && (t.allows(change, patched) || t.mendsFlow(reference, change, x)) {
				stored[kept[change.Position]] = true
			}
		}
		if len(stored) == 0 || round == maxRounds {
			return t.confirm(ctx, reference, nil, patched, func(change compare.Change) bool {
				x := patched.Exchanges[change.Position]
				isDocument := change.Kind != DataChanged && change.Before.Status == x.Status && t.Checks.Generated(x.Target())
				return isDocument || t.allows(change, patched) || t.corrects(change, x) || t.mendsFlow(reference, change, x)
			})
		}
		kept = slices.DeleteFunc(slices.Clone(kept), func(x *execute.Exchange) bool { return stored[x] })
	}
	return nil, nil
}

// reference takes what the exploration saw, unless a step that is left out may have written.
func (t *trial) reference(ctx context.Context, explored *execute.Transcript, kept []*execute.Exchange) (*Reference, error) {
	reference := NewReference(kept)
	key := reference.Steps.Key()
	if known := t.references[key]; known != nil {
		return known, nil
	}
	isLeftOut := func(x *execute.Exchange) bool { return !x.Sent.Reads() && x.Unsent == "" && !slices.Contains(kept, x) }
	isWhole := !slices.ContainsFunc(explored.Exchanges[:kept[len(kept)-1].Position], isLeftOut)
	if isWhole {
		reference.addAnswers(kept, t.Copy.Root())
	} else if err := reference.Sample(ctx, t.Executor, nil); err != nil {
		return nil, notThePatchsFault(err)
	}
	t.references[key] = reference
	return reference, nil
}

// confirm runs the reference's version again while anything differs. Coming after the
// patched boot, that shows up even a clock that moves only once a second.
func (t *trial) confirm(
	ctx context.Context,
	reference *Reference,
	version execute.Version,
	patched *Outcome,
	allowed func(compare.Change) bool,
) ([]string, error) {
	for control := 0; ; control++ {
		changes := slices.DeleteFunc(reference.Differences(patched), allowed)
		// The exploration does not read the data.
		lacksData := len(reference.Data) == 0 && (len(tablesOf(patched.data...)) > 0 || !reference.Steps.Reads())
		mayVary := slices.ContainsFunc(changes, func(c compare.Change) bool { return !patched.Exchanges[c.Position].Failed() })
		if control == controlRuns || !mayVary && !lacksData {
			var texts []string
			for _, change := range changes {
				if !slices.Contains(texts, change.Text) && len(texts) < maxRegressions {
					texts = append(texts, change.Text)
				}
			}
			return texts, nil
		}
		if err := reference.Sample(ctx, t.Executor, version); err != nil {
			return nil, notThePatchsFault(err)
		}
	}
}

// errNoControl ends a trial in which the code as given did not boot again.
var errNoControl = errors.New("the unpatched app did not come back after a restart, so there is nothing to compare with")

func notThePatchsFault(err error) error {
	if _, cannotBoot := errors.AsType[*launch.SetupError](err); cannotBoot {
		return errNoControl
	}
	return err
}

// conclude gives the ruling on a patch that has mended its crashes. The checks that cost boots come last.
func (t *trial) conclude(ctx context.Context) (Ruling, error) {
	changed, guarded, err := t.guard(ctx)
	if err != nil {
		return Ruling{}, err
	}
	answers, broken := t.brokenChecks(ctx)
	failing, err := t.Rules(ctx, t.changes)
	if err = errors.Join(ctx.Err(), err); err != nil {
		return Ruling{}, err
	}
	if why := t.stillBroken(answers); why != "" && len(changed) == 0 {
		return unresolved("%s", why), nil
	}
	subject := "the crash is gone"
	if len(t.mended) == 0 {
		subject = "the expectation holds"
	}
	regressed := slices.Concat(t.lostRoutes(), changed, broken, failing, t.changedSeeds(), t.newWaysIn())
	for _, check := range []func(context.Context) ([]string, error){t.openedAccess, t.soundRecords, t.additions} {
		if len(regressed) > 0 {
			break
		}
		if regressed, err = check(ctx); err != nil {
			return Ruling{}, err
		}
	}
	if len(regressed) > 0 {
		reason := subject + ", but the patch breaks something else: "
		if t.stillBroken(answers) != "" {
			reason = "the patch breaks something else: "
		}
		return Ruling{Outcome: report.Blocked, Reason: reason + regressed[0], Regressed: regressed}, nil
	}
	mended := map[string]bool{}
	for _, m := range t.mended {
		mended[m.Key()] = true
	}
	handler := "its handler still runs"
	if i := slices.IndexFunc(t.mended, mend.refusesEarlier); i >= 0 {
		handler = "the " + t.mended[i].answer.Route + " that led to it is refused"
	}
	return Ruling{
		Outcome: report.Resolved, Mended: mended, Answers: answers, ReachedHandler: t.reachedHandler,
		Reason: fmt.Sprintf("after a restart %s, %s, and %s that answered before answer the same%s",
			subject, handler, report.Count(guarded, "request"), t.exceptions()),
	}, nil
}

// exceptions admits the answers that were allowed to change.
func (t *trial) exceptions() string {
	refused := 0
	for before, after := range t.after {
		if before.Accepted() && isRefusal(after) {
			refused++
		}
	}
	switch {
	case len(t.corrected) > 0:
		return ", but for those that the broken expectation is about"
	case refused > 0:
		return fmt.Sprintf(", but for %s like the one that crashed, now refused", report.Count(refused, "request"))
	}
	return ""
}
