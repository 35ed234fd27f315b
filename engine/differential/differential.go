// Package differential runs the scenarios of two versions of an app on both, and
// gives each difference that comes back, by the shortest scenario that shows it.
package differential

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"reprobe/engine/check/compare"
	"reprobe/engine/check/exercised"
	"reprobe/engine/host/launch"
	"reprobe/engine/host/witness"
	"reprobe/engine/prose"
	"reprobe/engine/report"
	"reprobe/engine/report/comparison"
	"reprobe/engine/source/routes"
)

// Plan is two versions that have been explored, and what was edited between them.
type Plan struct {
	Base, Head *Side
	Change     *exercised.Change
	// Twin sets the base up once more. It is nil if no set-up gave the base any data.
	Twin func() (*Side, error)
	// Mask hides secrets in a text, which must be done before it is cut.
	Mask    func(text string) string
	OnPhase func(phase report.Phase, text string)
}

// Result is what differs, unmasked.
type Result struct {
	Changes []comparison.Change
	Known   []report.Crash
	// Compared counts the head's routes that answered the same request on both sides.
	Compared      int
	Lines         comparison.Lines
	Doubts, Notes []string
}

type comparer struct {
	Plan
	Result
	ctx   context.Context
	noise compare.Noise
	seen  exercised.Seen
	// added and removed hold the shapes of the routes that only one side has.
	added, removed map[string]bool
	// answered and accepted hold the shapes of the routes that did so on both sides.
	answered, accepted map[string]bool
	suspects           []*suspect
	twins              []*Side
	// replays counts the scenarios that were run to confirm and to shorten.
	replays int
	// soleLines holds, by its id, the changed line of each change whose steps ran no other.
	soleLines map[string]string
}

// Run compares the sides. One that stops booting leaves a doubt, and is no error.
func Run(ctx context.Context, plan Plan) (*Result, error) {
	c := &comparer{
		Plan: plan, ctx: ctx, noise: compare.Noise{}, answered: map[string]bool{}, accepted: map[string]bool{}, soleLines: map[string]string{},
		seen: exercised.Seen{Executable: witness.Lines{}, AtBoot: witness.Lines{}, Serving: witness.Lines{}},
	}
	c.Base.prepare()
	c.Head.prepare()
	c.added, c.removed = c.Head.routesNotIn(c.Base), c.Base.routesNotIn(c.Head)
	for _, step := range []func() error{c.crossScenarios, c.compareCrashes, c.confirmSuspects} {
		err := step()
		if setupErr, is := errors.AsType[*launch.SetupError](err); is && ctx.Err() == nil {
			c.Doubts = append(c.Doubts, "The app did not come back after a restart: "+setupErr.Cause)
		} else if err != nil {
			return nil, err
		}
	}
	c.compareRoutes()
	c.countCompared()
	c.Lines = c.Change.Measure(c.seen)
	if len(c.Change.Files()) > 0 && len(c.seen.Executable) == 0 {
		c.Doubts = append(c.Doubts, "It cannot be seen which lines of this app run, so it is unknown whether the change did.")
	}
	return &c.Result, ctx.Err()
}

// Both does two things at once, and gives the errors of both.
func Both(one, other func() error) error {
	var errs [2]error
	var group sync.WaitGroup
	for i, work := range []func() error{one, other} {
		group.Go(func() {
			defer report.CatchPanic(&errs[i])
			errs[i] = work()
		})
	}
	group.Wait()
	return errors.Join(errs[:]...)
}

const longestShown = 240

func (c *comparer) shown(text string) string { return prose.Line(c.Mask(text), longestShown) }

// countCompared doubts a route that the base accepted a request at, and that was never seen to do the same for the head.
func (c *comparer) countCompared() {
	explained := map[string]bool{}
	for _, change := range c.Changes {
		for _, route := range append([]string{change.Route}, change.AlsoAt...) {
			explained[routes.Shape(route)] = explained[routes.Shape(route)] || change.Kind.Outcome() == comparison.Regressed
		}
	}
	var missed []string
	for _, route := range c.Head.Routes {
		shape := routes.Shape(route.Name())
		before := c.Base.byShape[shape]
		switch {
		case c.accepted[shape] || c.answered[shape] && !before.Accepted && route.State == report.Probed:
			c.Compared++
		case explained[shape] && c.answered[shape]:
			c.Compared++
		case before.Accepted && !explained[shape] && (!route.Accepted || c.closed(route.Name())):
			missed = append(missed, route.Name())
		}
	}
	if len(missed) > 0 {
		c.Doubts = append(c.Doubts, report.Count(len(missed), "route")+" that the base answered could not be compared: "+
			strings.Join(missed[:min(len(missed), 5)], ", ")+".")
	}
}

// closed says that a route is among those where somebody who got in is now refused.
func (c *comparer) closed(route string) bool {
	return slices.ContainsFunc(c.Changes, func(change comparison.Change) bool {
		return change.Kind == comparison.AccessClosed && (change.Route == route || slices.Contains(change.AlsoAt, route))
	})
}
