package differential

import (
	"context"
	"maps"
	"slices"

	"reprobe/engine/check/compare"
	"reprobe/engine/check/crash"
	"reprobe/engine/check/exercised"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/explore"
	"reprobe/engine/source/routes"
)

// Side is one version of the app, with a copy, dependencies and services of its own.
type Side struct {
	Executor *execute.Executor
	// Root is the folder of its copy.
	Root     string
	Explored *explore.Result
	Routes   []report.Route
	Examiner crash.Examiner
	Findings []crash.Finding
	// Declared names the actors whose login its owner wrote.
	Declared []string
	// Generated says that a path serves a document which is made from the code, such as OpenAPI's.
	Generated func(path string) bool

	actors  []scenario.Actor
	byShape map[string]report.Route
}

func (s *Side) prepare() {
	s.actors, s.byShape = s.Executor.Actors(), map[string]report.Route{}
	for _, route := range s.Routes {
		s.byShape[routes.Shape(route.Name())] = route
	}
}

// routesNotIn leaves out paths that are only linked to or asked for, which may hold an id, and routes that are not served.
func (s *Side) routesNotIn(other *Side) map[string]bool {
	only := map[string]bool{}
	for shape, route := range s.byShape {
		isDeclared := slices.Contains(route.Sources, report.FromLive) ||
			slices.Contains(route.Sources, report.FromSource) && route.Reason != report.ReasonUnresolved && route.Reason != report.ReasonNotServed
		theirs, has := other.byShape[shape]
		// The source may still declare a route whose router is no longer mounted.
		isDead := theirs.Reason == report.ReasonNotServed && !slices.Contains(theirs.Sources, report.FromLive) &&
			route.Reason != report.ReasonNotServed
		if isDeclared && (!has || isDead) {
			only[shape] = true
		}
	}
	return only
}

// adopt makes the side ready for a scenario of owner's: it takes the same accounts, and its own names for the routes.
func (s *Side) adopt(owner *Side, steps scenario.Scenario) scenario.Scenario {
	for _, actor := range s.Executor.Actors() {
		s.Executor.Forget(actor.Name)
	}
	s.Executor.Define(owner.actors...)
	for _, actor := range s.actors {
		if slices.Contains(s.Declared, actor.Name) && slices.Contains(owner.Declared, actor.Name) {
			s.Executor.Define(actor)
		}
	}
	steps = slices.Clone(steps)
	for i, step := range steps {
		if route, has := s.byShape[routes.Shape(step.Intent.Route)]; has {
			steps[i].Intent.Route = route.Name()
		}
	}
	return steps
}

// play runs a scenario of owner's. With seen, it also records the lines that ran, and those of the last step alone.
func (s *Side) play(ctx context.Context, owner *Side, steps scenario.Scenario, seen *exercised.Seen) (*execute.Transcript, error) {
	steps = s.adopt(owner, steps)
	session, err := s.Executor.Begin(ctx, nil)
	if err != nil {
		return nil, err
	}
	if seen != nil {
		exercised.Add(seen.AtBoot, session.TakeLines(ctx))
		clear(session.Transcript().Lines)
	}
	for i, step := range steps {
		if seen != nil && i == len(steps)-1 {
			session.LogIn(ctx, step.Actor())
			session.TakeLines(ctx)
			session.Detail.Lines = true
		}
		session.Send(ctx, step)
	}
	t := session.End(ctx)
	if seen != nil {
		session.TakeLines(ctx)
		exercised.Add(seen.Serving, t.Lines)
		isNew := func(path string) bool { return seen.Executable[path] == nil }
		if len(seen.Executable) == 0 || slices.ContainsFunc(slices.Collect(maps.Keys(t.Lines)), isNew) {
			exercised.Add(seen.Executable, session.Executable(ctx))
		}
	}
	return t, ctx.Err()
}

// pair is what each side answered to one scenario.
type pair struct {
	owner      *Side
	steps      scenario.Scenario
	base, head []compare.Answer
	// reruns are further runs of the same steps, which all that was seen in this one share.
	reruns []*pair
	// noise is what varies between those. It counts for these steps alone, or chance in a long list would hide what a short one shows.
	noise compare.Noise
}

func (c *comparer) answersOf(s *Side, t *execute.Transcript) []compare.Answer {
	return compare.AnswersOf(t, s.Root, func(path string) bool { return c.Base.Generated(path) || c.Head.Generated(path) })
}

// playBoth runs a scenario on both sides at once, so that they also see the same clock.
func (c *comparer) playBoth(owner *Side, steps scenario.Scenario, withLines bool) (*pair, error) {
	var base, head *execute.Transcript
	var seen *exercised.Seen
	if withLines {
		seen = &c.seen
	}
	err := Both(
		func() (err error) { base, err = c.Base.play(c.ctx, owner, steps, nil); return err },
		func() (err error) { head, err = c.Head.play(c.ctx, owner, steps, seen); return err },
	)
	if err != nil {
		return nil, err
	}
	return &pair{owner: owner, steps: steps, base: c.answersOf(c.Base, base), head: c.answersOf(c.Head, head), noise: compare.Noise{}}, nil
}
