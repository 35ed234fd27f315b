package engine

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"reprobe/engine/check/crash"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/secret"
	"reprobe/engine/source/routes"
	"reprobe/engine/verify"
)

const (
	// intermittentRounds is how many boots must stay clean for a crash that came only now and then.
	intermittentRounds = 3
	recheckedWrites    = 2
)

// recheck replays the scenario of each earlier crash. One that still crashes is a crash of this run.
func (r *run) recheck(ctx context.Context) error {
	for _, earlier := range r.options.Recheck {
		replayed, err := r.replayEarlier(ctx, r.masker.Restore(earlier, r.routeTable()))
		if err != nil {
			return err
		}
		earlier.Result, earlier.Status, earlier.Detail = replayed.Result, replayed.Status, replayed.Detail
		r.report.Rechecks = append(r.report.Rechecks, earlier)
	}
	return nil
}

// admit gives the scenario of an earlier crash, or why it cannot be run now.
func (r *run) admit(earlier report.Recheck) (steps scenario.Scenario, refusal string) {
	if steps = earlier.Steps; len(steps) == 0 {
		step := scenario.Get(r.explored.Reader(), earlier.Request)
		step.Headers = earlier.Headers
		steps = scenario.Scenario{step}
	}
	if !strings.HasPrefix(steps.Last().Route, "/") || strings.Contains(steps.Key(), secret.Mask) {
		return nil, "the request cannot be made again as it was"
	}
	return r.explored.Admit(steps)
}

func (r *run) replayEarlier(ctx context.Context, earlier report.Recheck) (report.Recheck, error) {
	steps, refusal := r.admit(earlier)
	if refusal != "" {
		return report.Recheck{Result: report.RecheckNotChecked, Detail: refusal}, nil
	}
	rounds := 1
	if earlier.Intermittent {
		rounds = intermittentRounds
	}
	var answers []*execute.Exchange
	for ; rounds > 0 && !slices.ContainsFunc(answers, (*execute.Exchange).Failed); rounds-- {
		r.begin(report.PhaseReproduce, "Checking "+steps.Last().String()+" again")
		replays, err := crash.Replay(ctx, r.executor, nil, steps, recheckedWrites)
		if err == nil {
			err = r.examine(ctx, []*execute.Transcript{replays[0].Transcript})
		}
		if err != nil {
			return earlier, err
		}
		// A write that has been done may well be refused the second time.
		answers = append(
			answers,
			slices.DeleteFunc(replays, func(x *execute.Exchange) bool { return !x.Sent.Reads() && x.Position >= len(steps) && !x.Failed() })...)
	}
	result, detail := r.weighReplays(answers, earlier)
	if result == report.RecheckCleared {
		return report.Recheck{Result: result, Status: answers[0].Status, Detail: detail}, nil
	}
	return report.Recheck{Result: result, Detail: detail}, nil
}

func (r *run) weighReplays(answers []*execute.Exchange, earlier report.Recheck) (report.RecheckResult, string) {
	examiner := r.examiner()
	for _, a := range answers {
		// A bad body is rightly turned away ahead of the handler.
		isRefusedBody := !a.Sent.HasSafeMethod() && a.Invalid() && (slices.Contains(a.Matched, a.Route) || a.Sent.SendText != "")
		switch {
		case a.Environment || a.StoppedBySeal():
			return report.RecheckNotChecked, "its environment is not ready"
		case a.Failed():
			return report.RecheckCrashed, "it " + a.Outcome()
		case a.Unsent != "":
			return report.RecheckNotChecked, "it " + a.Outcome()
		case a.Miss != "" && !isRefusedBody || a.Status >= 500 || earlier.Route != "" && !routes.Covers(earlier.Route, a.Route):
			return report.RecheckNotChecked, "it " + a.Outcome() + ", but not from the handler that crashed"
		}
		if how := verify.Hidden(examiner, r.declared, earlier.Error, a); how != "" {
			return report.RecheckNotChecked, "it " + a.Outcome() + ", but " + how
		}
	}
	// The crash may have needed what an earlier step no longer stores.
	for _, x := range answers[0].Transcript.Exchanges[:answers[0].Position] {
		if !x.Accepted() && !x.Invalid() && x.Status != http.StatusConflict {
			return report.RecheckNotChecked, "an earlier step, " + x.Sent.String() + ", " + x.Outcome()
		}
	}
	return report.RecheckCleared, fmt.Sprintf("its handler ran and answered %d, %d times over", answers[0].Status, len(answers))
}
