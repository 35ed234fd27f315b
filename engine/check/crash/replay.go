package crash

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"reprobe/engine/host/launch"
	"reprobe/engine/host/witness"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/minimize"
)

// readReplays is how often a last step that only reads is sent on one boot. That is
// cheap, and enough to unmask a crash that comes by chance.
const readReplays = 10

// writeReplays is how often a write is sent on one boot. One that crashes each time is spared another boot.
const writeReplays = 2

// Replay runs a scenario from the checkpoint, and sends its last step again: a read several
// times, and a write as often as asked. It gives the answers to that step which count.
func Replay(
	ctx context.Context,
	executor *execute.Executor,
	version execute.Version,
	steps scenario.Scenario,
	writes int,
) ([]*execute.Exchange, error) {
	last, times := steps.Last(), writes
	if last.Reads() {
		times = readReplays
	}
	session, err := executor.Begin(ctx, version)
	if err != nil {
		return nil, err
	}
	for _, step := range steps[:len(steps)-1] {
		session.Send(ctx, step)
	}
	session.Detail.Caught = true
	answers := []*execute.Exchange{session.Send(ctx, last)}
	// What the first leaves behind must be over before the next is sent, or a death would have two suspects.
	for session.End(ctx); len(answers) < times && session.Alive() && !answers[0].Truncated; {
		session.Detail.Caught = !answers[0].Failed()
		x := session.Send(ctx, last)
		if x.Limited() || x.Unsent != "" {
			break
		}
		answers = append(answers, x)
	}
	session.End(ctx)
	return answers, ctx.Err()
}

// ownSteps gives an exchange's step, after those that it takes its values from.
func ownSteps(x *execute.Exchange) scenario.Scenario {
	return minimize.Tidy(minimize.Select(x.Transcript.Scenario(), x.Position))
}

// replayer looks for the shortest scenario that crashes as one exchange did.
type replayer struct {
	Examiner
	ctx  context.Context
	seen Finding
	// deadline ends the search.
	deadline time.Time
	// runs holds the answers to the last step of each scenario that was tried.
	runs map[string][]*execute.Exchange
}

// replay stops early at a cause that is among the known.
func (e Examiner) replay(ctx context.Context, seen Finding, known []Finding, patience time.Duration) (Finding, error) {
	r := &replayer{Examiner: e, ctx: ctx, seen: seen, deadline: time.Now().Add(patience), runs: map[string][]*execute.Exchange{}}
	found, err := r.reproduce(known)
	// It is then known neither to be steady nor to be intermittent.
	if _, cannotBoot := errors.AsType[*launch.SetupError](err); cannotBoot || errors.Is(err, minimize.ErrOutOfTime) {
		seen.Crash.Steps, seen.Undecided = ownSteps(seen.Exchange), !cannotBoot && seen.Exchange.Failure().Unconfirmed
		return seen, nil
	}
	return found, err
}

func (r *replayer) reproduce(known []Finding) (Finding, error) {
	own := ownSteps(r.seen.Exchange)
	steps, err := r.shortest(own)
	if err != nil {
		return r.seen, err
	}
	answers := r.runs[steps.Key()]
	found := r.seen
	if i := slices.IndexFunc(answers, r.crashesAlike); i >= 0 {
		found = r.Diagnose(answers[i])
	} else if r.seen.Exchange.Failure().Unconfirmed {
		found.cleared = true
		return found, nil
	}
	if found.Environment != "" || indexOfCause(known, found) >= 0 {
		return found, nil
	}
	// A write may be answered otherwise for what its first try left behind, so only a fresh boot can speak against it.
	if !steps.Last().Reads() && !r.crashesAlike(answers[len(answers)-1]) {
		answers = answers[:1]
	}
	if len(answers) == 1 {
		again, err := Replay(r.ctx, r.Executor, r.Version, steps, 1)
		if err != nil {
			return found, err
		}
		answers = append(slices.Clip(answers), again...)
	}
	c := &found.Crash
	c.Steps, c.Replays, found.NeedsState = steps, len(answers), len(steps) > len(own)
	c.Edge = slices.ContainsFunc(steps, func(step scenario.Step) bool { return step.Intent.Varied })
	for _, x := range answers {
		if x.Failed() {
			c.Reproduced++
		}
	}
	if c.Intermittent = c.Reproduced < c.Replays; c.Intermittent {
		c.Cause += fmt.Sprintf(" It is intermittent: it came back in %d of %s.", c.Reproduced, report.Count(c.Replays, "replay"))
	}
	return found, nil
}

// shortest gives a scenario that has been run. Where none crashes again, that is own.
func (r *replayer) shortest(own scenario.Scenario) (scenario.Scenario, error) {
	x := r.seen.Exchange
	if plain := minimize.Tidy(minimize.Inline(minimize.Select(x.Transcript.Scenario(), x.Position), x.Transcript.Values)); own.Reads() {
		if held, err := r.holds(plain); held || err != nil {
			return plain, err
		}
	}
	held, err := r.holds(own)
	if err != nil {
		return nil, err
	}
	// The same answer with nothing behind it needs no search.
	if again := r.runs[own.Key()][0]; !held && x.Failure().Unconfirmed && again.ShowsSameSign(x) {
		return own, nil
	}
	steps := own
	if repeats := r.runs[own.Key()][1:]; !held && own.Last().Reads() && slices.ContainsFunc(repeats, r.crashesAlike) {
		// It takes the same read twice, or it comes by chance.
		if !slices.ContainsFunc(repeats, func(x *execute.Exchange) bool { return !x.Failed() }) {
			steps = append(slices.Clip(own), own.Last())
			r.runs[steps.Key()] = repeats
		}
		return steps, nil
	}
	if !held {
		before := x.Transcript.Exchanges[:x.Position+1]
		likely := func(i int) bool { return before[i].MayHaveWritten() }
		steps, held, err = minimize.Shortest(x.Transcript.Scenario()[:x.Position+1], likely, minimize.Until(r.deadline, r.holds))
		if errors.Is(err, minimize.ErrOutOfTime) {
			r.Executor.HitLimit("The search for the shortest steps at " + r.seen.Crash.Route + " ran out of time.")
			if held {
				err = nil
			}
		}
		if !held || err != nil {
			return own, err
		}
		steps = minimize.Tidy(steps)
	}
	plain := minimize.Tidy(minimize.Inline(steps, r.runs[steps.Key()][0].Transcript.Values))
	if held, err := r.holds(plain); held || err != nil {
		return plain, err
	}
	return steps, nil
}

func (r *replayer) holds(steps scenario.Scenario) (bool, error) {
	steps = minimize.Tidy(steps)
	if r.runs[steps.Key()] == nil {
		answers, err := Replay(r.ctx, r.Executor, r.Version, steps, writeReplays)
		if err != nil {
			return false, err
		}
		r.runs[steps.Key()] = answers
	}
	return r.crashesAlike(r.runs[steps.Key()][0]), nil
}

// crashesAlike allows for a replay's seeing an error that the app had caught unseen.
func (r *replayer) crashesAlike(x *execute.Exchange) bool {
	if !x.Failed() {
		return false
	}
	now := r.Diagnose(x)
	isUnwatched := r.seen.Error.Type == "" || r.seen.Error.How == witness.Logged || r.seen.Error.Status >= 500 || r.seen.Error.How == "" ||
		r.seen.Error.How == witness.Caught && !r.seen.Exchange.Trace.Watched
	return now.SameCause(r.seen) || isUnwatched && now.Crash.Kind == r.seen.Crash.Kind && now.Crash.Route == r.seen.Crash.Route
}
