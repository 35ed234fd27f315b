package differential

import (
	"cmp"
	"slices"

	"reprobe/engine/check/crash"
	"reprobe/engine/report"
	"reprobe/engine/report/comparison"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/source/routes"
)

// intermittentRounds is how many boots of the other side must stay clean of a crash that comes only now and then.
const intermittentRounds = 5

// compareCrashes replays each crash that only one side showed on the other.
func (c *comparer) compareCrashes() error {
	for _, f := range c.Head.Findings {
		if c.Base.hasCrash(f) {
			c.Known = append(c.Known, f.Crash)
			continue
		}
		before, err := c.replay(c.Base, c.Head, f)
		switch {
		case err != nil:
			return err
		case before.Failed():
			c.Known = append(c.Known, f.Crash)
		case f.Crash.Reproduced == 0:
			c.Doubts = append(c.Doubts, f.Crash.Route+" crashed once with the change, and not when that was tried again.")
		default:
			was := before.Outcome()
			if c.added[routes.Shape(f.Crash.Route)] {
				was = "no such route"
			}
			c.addCrash(comparison.NewCrash, f.Crash, was, crashText(f.Crash)).At = cmp.Or(
				f.Crash.At,
				c.Head.byShape[routes.Shape(f.Crash.Route)].DeclaredAt,
			)
		}
	}
	for _, f := range c.Base.Findings {
		if c.Head.hasCrash(f) || c.removed[routes.Shape(f.Crash.Route)] || !f.Dependable() {
			continue
		}
		after, err := c.replay(c.Head, c.Base, f)
		switch {
		case err != nil:
			return err
		case after.Answered():
			c.addCrash(comparison.CrashFixed, f.Crash, crashText(f.Crash), after.Outcome())
		case after.Failed() && !slices.ContainsFunc(c.Known, func(known report.Crash) bool { return known.Route == f.Crash.Route }):
			c.Known = append(c.Known, f.Crash)
		}
	}
	return nil
}

// hasCrash asks for the same route too, since a new route may well run into an old fault.
func (s *Side) hasCrash(f crash.Finding) bool {
	return slices.ContainsFunc(s.Findings, func(own crash.Finding) bool {
		return own.Crash.Fingerprint == f.Crash.Fingerprint && routes.Shape(own.Crash.Route) == routes.Shape(f.Crash.Route)
	})
}

// replay gives the answer of a side to a crash of owner's: one that failed, if any did.
func (c *comparer) replay(on, owner *Side, f crash.Finding) (*execute.Exchange, error) {
	c.OnPhase(report.PhaseVerify, "Replaying "+f.Crash.Name()+" on the other side")
	for round := 1; ; round++ {
		answers, err := crash.Replay(c.ctx, on.Executor, nil, on.adopt(owner, f.Crash.Scenario()), 1)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(answers, (*execute.Exchange).Failed); i >= 0 {
			return answers[i], nil
		}
		if f.Dependable() || round == intermittentRounds {
			return answers[0], nil
		}
	}
}

func (c *comparer) addCrash(kind comparison.Kind, found report.Crash, before, after string) *comparison.Change {
	c.Changes = append(c.Changes, comparison.Change{
		ID: comparison.NewID(kind, found.Fingerprint), Kind: kind, Route: found.Route, AlsoAt: found.AlsoAt, Steps: found.Scenario(),
		Before: c.shown(before), After: c.shown(after),
	})
	return &c.Changes[len(c.Changes)-1]
}

func crashText(found report.Crash) string {
	if found.Error == "" {
		return found.Cause
	}
	return "crashed: " + found.Error
}

// isReported says that a failure is the fault of the app's surroundings, or has the cause of a new crash that is listed.
func (c *comparer) isReported(seen sighting) bool {
	now := c.Head.Examiner.Diagnose(seen.head[seen.position].Exchange)
	if now.Environment != "" {
		doubt := seen.route() + " failed with the change because the app's environment is not ready."
		if !slices.Contains(c.Doubts, doubt) {
			c.Doubts = append(c.Doubts, doubt)
		}
		return true
	}
	return slices.ContainsFunc(c.Head.Findings, func(f crash.Finding) bool {
		isAlike := f.SameCause(now) || now.Error.Type == "" && (f.Crash.Route == seen.route() || slices.Contains(f.Crash.AlsoAt, seen.route()))
		id := comparison.NewID(comparison.NewCrash, f.Crash.Fingerprint)
		return isAlike && slices.ContainsFunc(c.Changes, func(change comparison.Change) bool { return change.ID == id })
	})
}
