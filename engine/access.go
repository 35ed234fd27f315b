package engine

import (
	"context"
	"slices"

	"reprobe/engine/check/expect"
	"reprobe/engine/report"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/explore"
)

func (c *checks) accessAnswers(access []explore.Asked) []expect.Answer {
	answers := make([]expect.Answer, len(access))
	for i, asked := range access {
		a := actorsAnswer(asked.Exchange)
		a.Request.Method, a.Request.As = asked.Sent.Method, asked.Actor
		a.Access = &expect.Access{ByDefault: asked.Actor == c.player.defaultActor(), UsersRecord: asked.UsersRecord, ForStrangers: asked.ForStrangers}
		answers[i] = a
	}
	return answers
}

// askAgain sends a version the requests that declarations of access rest on, each after all that led up to it.
func (c *checks) askAgain(ctx context.Context, version execute.Version) ([]explore.Asked, error) {
	var declared []explore.Asked
	lengths := map[*execute.Transcript]int{}
	for i, a := range c.accessAnswers(c.access) {
		if asked := c.access[i]; c.set.RestsOn(a) {
			declared, lengths[asked.Transcript] = append(declared, asked), max(lengths[asked.Transcript], asked.Position+1)
		}
	}
	again := map[*execute.Transcript]*execute.Transcript{}
	for i, asked := range declared {
		if first := asked.Transcript; again[first] == nil {
			var err error
			if again[first], err = c.player.executor.Run(ctx, version, first.Scenario()[:lengths[first]], execute.Detail{}); err != nil {
				return nil, err
			}
		}
		declared[i].Exchange = again[asked.Transcript].Exchanges[asked.Position]
	}
	return declared, nil
}

// describeAccess says in the report who got in where, and what of that looks wrong.
func (r *run) describeAccess() {
	if r.checks.player == nil {
		return
	}
	access := r.checks.accessAnswers(r.checks.access)
	for _, a := range access {
		i := slices.IndexFunc(r.report.Routes, func(route report.Route) bool { return route.Name() == a.Route })
		if i < 0 || a.Admission() == "" {
			continue
		}
		route := &r.report.Routes[i]
		if route.Admitted == nil {
			route.Admitted = map[string]bool{}
		}
		route.Admitted[a.Request.As] = a.Admission() == expect.Allowed
	}
	var accepted []expect.Answer
	for _, transcript := range r.explored.Transcripts {
		for _, x := range slices.Concat(transcript.Logins, transcript.Exchanges) {
			if x.Accepted() && !x.Step.Intent.Varied && !r.checks.Generated(x.Target()) {
				accepted = append(accepted, answerOf(x))
			}
		}
	}
	r.report.Questions = append(r.checks.set.AccessQuestions(access), expect.PasswordQuestions(accepted)...)
}
