package engine

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"reprobe/engine/check/crash"
	"reprobe/engine/probe"
	"reprobe/engine/report"
	"reprobe/engine/secret"
	"reprobe/engine/verify"
)

// intermittentRounds is how many boots must stay clean for a crash that came only now and then.
const intermittentRounds = 3

// admit gives the request of an earlier crash, or why it cannot be fired now.
func (r *run) admit(earlier report.Recheck) (request probe.Request, refusal string) {
	earlier = r.masker.Restore(earlier, r.routeTable())
	// A clean answer to it is no coverage, since its value may have been made up.
	request = probe.Request{Target: earlier.Request, Header: http.Header{}, Edge: true}
	for name, value := range earlier.Headers {
		request.Header.Set(name, value)
	}
	if !strings.HasPrefix(request.Target, "/") || strings.Contains(request.Key(), secret.Mask) {
		return request, "the request cannot be made again as it was"
	}
	return r.survey.Admit(request)
}

// askRechecks fires with the survey, so that a request which still crashes is a crash of this run.
func (r *run) askRechecks(ctx context.Context) error {
	for _, earlier := range r.options.Recheck {
		if request, refusal := r.admit(earlier); refusal == "" {
			if _, err := r.survey.Request(ctx, request); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) recheck(ctx context.Context) error {
	for _, earlier := range r.options.Recheck {
		if err := r.replayEarlier(ctx, &earlier); err != nil {
			return err
		}
		r.report.Rechecks = append(r.report.Rechecks, earlier)
	}
	return nil
}

func (r *run) replayEarlier(ctx context.Context, earlier *report.Recheck) error {
	request, refusal := r.admit(*earlier)
	if refusal != "" {
		earlier.Result, earlier.Detail = report.RecheckNotChecked, refusal
		return nil
	}
	answers := slices.DeleteFunc(slices.Clone(r.survey.Answers()), func(a *probe.Answer) bool { return a.Key() != request.Key() })
	rounds := 1
	if earlier.Intermittent {
		rounds = intermittentRounds
	}
	for ; rounds > 0 && !slices.ContainsFunc(answers, (*probe.Answer).Failed); rounds-- {
		r.begin(report.PhaseReproduce, "Checking GET "+request.Target+" again")
		replays, err := crash.Replay(ctx, r.client, request, (*probe.Answer).Failed)
		if err != nil {
			return err
		}
		findings, err := r.examiner().Reproduce(ctx, replays, func(string) {})
		if err != nil {
			return err
		}
		r.keep(findings)
		answers = append(answers, replays...)
	}
	if earlier.Result, earlier.Detail = r.weighReplays(answers, r.masker.Restore(*earlier, r.routeTable())); earlier.Result == report.RecheckCleared {
		earlier.Status = answers[0].Status
	}
	return nil
}

func (r *run) weighReplays(answers []*probe.Answer, earlier report.Recheck) (report.RecheckResult, string) {
	examiner := r.examiner()
	for _, a := range answers {
		switch {
		case a.Environment:
			return report.RecheckNotChecked, "its environment is not ready"
		case a.Failed():
			return report.RecheckCrashed, "it " + a.Outcome()
		case a.Miss != "" || a.Status >= 500 || earlier.Route != "" && probe.Shape(a.Route) != probe.Shape(earlier.Route):
			return report.RecheckNotChecked, "it " + a.Outcome() + ", but not from the handler that crashed"
		}
		// The survey's own request knows where its id came from.
		if how := verify.Hidden(examiner, r.declared, earlier.Error, answers[0].Request, a); how != "" {
			return report.RecheckNotChecked, "it " + a.Outcome() + ", but " + how
		}
	}
	return report.RecheckCleared, fmt.Sprintf("its handler ran and answered %d, %d times over", answers[0].Status, len(answers))
}
