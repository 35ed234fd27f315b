package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"reprobe/engine/check/crash"
	"reprobe/engine/host/history"
	"reprobe/engine/host/launch"
	"reprobe/engine/report"
	"reprobe/engine/report/comparison"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/source/routes"
)

// try replays the crash at a commit, which gets its own dependencies and services.
func (b *bisector) try(ctx context.Context, commit string) (history.Result, error) {
	b.begin(report.PhaseVerify, fmt.Sprintf("Trying %.10s", commit))
	result, detail, err := b.replayAt(ctx, commit)
	if setupErr, is := errors.AsType[*launch.SetupError](err); is {
		result, detail, err = history.Skipped, setupErr.Cause, nil
	} else if _, isTheCommits := errors.AsType[*report.InputError](err); isTheCommits || errors.Is(err, history.ErrAbsent) {
		result, detail, err = history.Skipped, err.Error(), nil
	}
	b.found.Trials = append(b.found.Trials, comparison.Trial{Commit: commit, Result: string(result), Detail: detail})
	return result, errors.Join(err, ctx.Err())
}

func (b *bisector) replayAt(ctx context.Context, commit string) (result history.Result, detail string, err error) {
	dir, remove, err := b.repository.Export(ctx, commit)
	if err != nil {
		return "", "", err
	}
	defer remove()
	past, err := b.pastRun(dir, nil)
	if err != nil {
		return "", "", err
	}
	defer past.cleanUp()
	if err := past.steps(ctx, past.copyApp, past.install, past.boot); err != nil {
		return "", "", err
	}
	steps := slices.Clone(b.finding.Crash.Scenario())
	if past.report.ReadOnly != "" && !steps.Reads() {
		return history.Skipped, "it could not be sealed, and the crash takes a write", nil
	}
	for _, actor := range b.executor.Actors() {
		if _, isItsOwn := past.executor.Actor(actor.Name); !isItsOwn {
			past.executor.Define(actor)
		}
	}
	known := routes.Merge(past.declared, past.executor.LiveRoutes())
	find := func(name string) int {
		return slices.IndexFunc(known, func(route routes.Route) bool {
			return routes.Covers(route.Name(), name) || routes.Covers(name, route.Name())
		})
	}
	for i, step := range steps {
		if j := find(step.Intent.Route); j >= 0 {
			steps[i].Intent.Route = known[j].Name()
		}
	}
	answers, err := crash.Replay(ctx, past.executor, nil, steps, 1)
	if err != nil {
		return "", "", err
	}
	result, detail = b.weigh(past, answers, len(known) == 0 || find(b.finding.Crash.Route) >= 0)
	return result, detail, nil
}

// weigh calls a commit good only when the crash had its chance there, or its route did not exist yet.
func (b *bisector) weigh(past *run, answers []*execute.Exchange, hasRoute bool) (history.Result, string) {
	if i := slices.IndexFunc(answers, (*execute.Exchange).Failed); i >= 0 {
		now, sought := past.examiner().Diagnose(answers[i]), b.finding
		switch {
		case now.Environment != "":
			return history.Skipped, now.Environment
		case now.Error.Type != "" && sought.Error.Type != "" && now.Error.Type != sought.Error.Type:
			return history.Skipped, "it crashes in another way: " + now.Crash.Error
		default:
			return history.Bad, "it " + answers[i].Outcome()
		}
	}
	last := answers[0]
	if !hasRoute && !last.Accepted() {
		return history.Good, "it does not have the route"
	}
	sought := b.finding.Exchange
	for i, x := range last.Transcript.Exchanges[:last.Position] {
		wasRefused := sought.Position == last.Position && !sought.Transcript.Exchanges[i].Accepted()
		if !x.Accepted() && !wasRefused {
			return history.Skipped, "an earlier step, " + x.Sent.String() + ", " + x.Outcome()
		}
	}
	if !last.Answered() {
		return history.Skipped, "it " + last.Outcome()
	}
	return history.Good, "it " + last.Outcome()
}
