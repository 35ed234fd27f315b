package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"

	"reprobe/engine/check/expect"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/explore"
	"reprobe/engine/secret"
)

// player sends an owner's scenarios, as far as the contract and the config allow.
type player struct {
	executor *execute.Executor
	explored *explore.Result
	readOnly bool
}

func (r *run) player() *player { return &player{r.executor, r.explored, r.report.ReadOnly != ""} }

// played is one script as a version of the app took it.
type played struct {
	script    expect.Script
	exchanges []*execute.Exchange
	// values holds what had been captured after each step.
	values []map[string]any
	// transcript is nil when nothing was sent.
	transcript *execute.Transcript
}

// playFlows runs each declared flow from fresh data. A crash in one is the run's like any other.
func (r *run) playFlows(ctx context.Context) error {
	c := r.checks
	c.player, c.access = r.player(), r.explored.Access()
	scripts := c.set.Scripts()
	if len(scripts) > 0 {
		r.begin(report.PhaseProbe, "Running "+report.Count(len(scripts), "declared scenario"))
	}
	for _, script := range scripts {
		p, err := c.player.play(ctx, nil, script, nil)
		if err != nil {
			return err
		}
		if c.played = append(c.played, p); p.transcript != nil {
			r.explored.Add(p.transcript)
		}
	}
	return nil
}

// defaultActor sends a step that names nobody.
func (p *player) defaultActor() string {
	if _, defined := p.executor.Actor(scenario.User); defined {
		return scenario.User
	}
	return scenario.Anonymous
}

// play stops at the first step that may not be sent. onStep, which may be nil, is told after each.
func (p *player) play(ctx context.Context, version execute.Version, script expect.Script, onStep func(played)) (played, error) {
	result := played{script: script}
	refuse := func(step scenario.Step, why string) {
		result.exchanges = append(result.exchanges, &execute.Exchange{Step: step, Sent: step, Unsent: why})
		result.values = append(result.values, nil)
	}
	if p.readOnly && slices.ContainsFunc(script.Steps, func(step scenario.Step) bool { return step.Method != http.MethodGet }) {
		refuse(script.Steps[0], "it sends more than GET, and this run is read-only")
		return result, nil
	}
	session, err := p.executor.Begin(ctx, version)
	if err != nil {
		return result, err
	}
	for _, step := range script.Steps {
		step.As = cmp.Or(step.As, p.defaultActor())
		// An actor's own values may be part of the path that must be admitted.
		for _, actor := range p.executor.Actors() {
			if slices.ContainsFunc(step.Uses(), func(name string) bool { return expect.ActorOf(name) == actor.Name }) {
				session.LogIn(ctx, actor.Name)
			}
		}
		filled := step.Fill(session.Transcript().Values)
		admitted, refusal := p.explored.Admit(scenario.Scenario{filled})
		if refusal != "" {
			refuse(filled, refusal)
			break
		}
		step.Intent = admitted[0].Intent
		result.exchanges = append(result.exchanges, session.Send(ctx, step))
		if result.values = append(result.values, maps.Clone(session.Transcript().Values)); onStep != nil {
			onStep(result)
		}
	}
	result.transcript = session.End(ctx)
	return result, ctx.Err()
}

func (p played) answers() []expect.Answer {
	answers := make([]expect.Answer, len(p.exchanges))
	for i, x := range p.exchanges {
		answers[i] = actorsAnswer(x)
		answers[i].Script, answers[i].Values = p.script.Key, p.values[i]
		// Without an account, a refusal says nothing of what the flow is about.
		if p.script.Steps[i].As == "" && x.Step.As == scenario.Anonymous && x.Miss == report.ReasonNeedsLogin {
			answers[i].Unreached = "it asked for a login, and this run has no account"
		}
	}
	return answers
}

// actorsAnswer takes a refusal for an answer, whether or not a handler gave it.
func actorsAnswer(x *execute.Exchange) expect.Answer {
	a := answerOf(x)
	a.Sent, a.Accepted, a.AskedForLogin = x.Sent, x.Accepted(), x.Status != 0 && x.RefusesLogin()
	switch isRefusal := slices.Contains([]report.Reason{report.ReasonNeedsLogin, report.ReasonNeedsBody, report.ReasonNotServed}, x.Miss); {
	case x.Limited():
		a.Unreached = "a rate limiter answered"
	case isRefusal && x.Status >= 300 && !x.Environment:
		a.Unreached = ""
	}
	return a
}

// TryFlow runs one flow on a fresh copy of the app in dir, and tells what it has after each step.
func TryFlow(
	ctx context.Context,
	dir string,
	options Options,
	flow *expect.Declaration,
	progress report.Progress,
	tell func(expect.FlowResult),
) error {
	options.NoEdges = true
	tried := false
	result, err := perform(ctx, dir, options, progress, func(r *run) error {
		r.checks.set = flow.Set()
		return r.steps(ctx, r.checkActors, r.copyApp, r.install, r.boot, r.explore, func(ctx context.Context) error {
			r.begin(report.PhaseProbe, "Sending the flow's steps")
			show := func(p played) { tell(secret.Masked(r.masker, flow.Result(p.answers(), r.masker.Values()))) }
			p, err := r.player().play(ctx, nil, flow.Script(), show)
			if tried = err == nil; tried {
				show(p)
			}
			return err
		})
	})
	if err == nil && !tried {
		return errors.New(result.Report.Cause)
	}
	return err
}

func (r *run) checkActors(context.Context) error {
	return r.checks.set.CheckActors(slices.Sorted(maps.Keys(r.config.Actors)))
}
