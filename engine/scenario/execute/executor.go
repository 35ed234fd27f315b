// Package execute runs scenarios on an app, each from the checkpoint. It is the
// only code that sends the app a request.
package execute

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"reprobe/engine/check/stack"
	"reprobe/engine/host/app"
	"reprobe/engine/host/witness"
	"reprobe/engine/host/workspace"
	"reprobe/engine/scenario"
	"reprobe/engine/source/routes"
)

const (
	defaultRequestTimeout   = 10 * time.Second
	compilingRequestTimeout = 90 * time.Second
)

// Version is the app with these changes. Nil is the app as given.
type Version = workspace.Changes

// Options are the same for every scenario of a run.
type Options struct {
	// Headers go with every request, whoever sends it.
	Headers map[string]string
	// Timeout is how long a request may go unanswered; zero means the default.
	Timeout time.Duration
	// Declared lists the source's routes, which the first boot waits a moment for.
	Declared []routes.Route
	// Declares says whether the owner expects a request to get that status. It may be nil.
	Declares func(sent scenario.Step, status int) bool
	// OnSecret is told of each token and cookie that a login earns. It may be nil.
	OnSecret func(values ...string)
	// AllowsHosts says that reads may reach some outside host, which must wait until a write's work is over.
	AllowsHosts bool
}

// Detail says what a transcript holds beside answers and exceptions that escape. Each costs time.
type Detail struct {
	// Caught adds the errors that the app catches itself.
	Caught bool
	Lines  bool
	Data   bool
}

// Executor has at most one boot of its app at a time. A boot that fails is a
// *launch.SetupError from whichever method needed it.
type Executor struct {
	app     *app.App
	options Options
	actors  []scenario.Actor
	session *Session
	table   table
	// fallbackIsFatal is set for an app that does not survive a path which it does not have.
	fallbackIsFatal bool
	// suspected holds the routes with an answer that only their caught errors can explain.
	suspected map[string]bool

	requests int
	reached  map[string]bool
	limits   []string
}

// New makes an executor that has booted nothing yet. The caller must Stop it.
func New(a *app.App, options Options) *Executor {
	timeout := defaultRequestTimeout
	if a.CompilesOnRequest() {
		timeout = compilingRequestTimeout
	}
	options.Timeout = cmp.Or(options.Timeout, timeout)
	return &Executor{
		app: a, options: options, reached: map[string]bool{}, suspected: map[string]bool{},
		table: table{awaited: options.Declared, ran: map[string]bool{}},
	}
}

// Run sends each step to a fresh boot of the version, and waits for the work that they leave behind.
func (e *Executor) Run(ctx context.Context, version Version, steps scenario.Scenario, detail Detail) (*Transcript, error) {
	s, err := e.Begin(ctx, version)
	if err != nil {
		return nil, err
	}
	s.Detail = detail
	for i, step := range steps {
		x := s.Send(ctx, step)
		// Reads leave nothing that a restart would lose.
		if x.Limited() && i > 0 && steps[:i+1].Reads() {
			if err := s.restart(ctx); err != nil {
				return nil, err
			}
			s.transcript.Exchanges = s.transcript.Exchanges[:i]
			s.Send(ctx, step)
		}
	}
	return s.End(ctx), ctx.Err()
}

// Begin starts a scenario whose steps are decided one by one. It ends the one before.
func (e *Executor) Begin(ctx context.Context, version Version) (*Session, error) {
	if e.isServing(version) && !e.session.used {
		return e.session, nil
	}
	e.Stop()
	s := &Session{executor: e, version: version, transcript: &Transcript{Values: map[string]any{}, Lines: witness.Lines{}}}
	if err := s.restart(ctx); err != nil {
		return nil, err
	}
	e.session = s
	return s, ctx.Err()
}

// Fetch reads a document that the version serves, as part of no scenario.
func (e *Executor) Fetch(ctx context.Context, version Version, step scenario.Step) (*Exchange, error) {
	if !e.isServing(version) {
		if _, err := e.Begin(ctx, version); err != nil {
			return nil, err
		}
	}
	x := &Exchange{Step: step, Transcript: e.session.transcript}
	e.session.send(ctx, x)
	return x, ctx.Err()
}

func (e *Executor) isServing(version Version) bool {
	return e.session != nil && e.session.Alive() && reflect.DeepEqual(e.session.version, version)
}

// Stop ends the app.
func (e *Executor) Stop() {
	if e.session != nil {
		e.session.stop()
	}
}

// Define adds actors, each in place of any that has its name. A step whose actor
// is not defined is sent as the anonymous one is, with cookies of its own.
func (e *Executor) Define(actors ...scenario.Actor) {
	for _, actor := range actors {
		e.Forget(actor.Name)
		e.actors = append(e.actors, actor)
	}
}

// Forget takes an actor away.
func (e *Executor) Forget(name string) {
	e.actors = slices.DeleteFunc(e.actors, func(a scenario.Actor) bool { return a.Name == name })
}

// Actor finds one that was defined.
func (e *Executor) Actor(name string) (scenario.Actor, bool) {
	i := slices.IndexFunc(e.actors, func(a scenario.Actor) bool { return a.Name == name })
	if i < 0 {
		return scenario.Actor{Name: name}, false
	}
	return e.actors[i], true
}

// Actors lists all that were defined.
func (e *Executor) Actors() []scenario.Actor { return slices.Clone(e.actors) }

// Headers are those that go with every request.
func (e *Executor) Headers() map[string]string { return e.options.Headers }

// App is what the executor boots.
func (e *Executor) App() *app.App { return e.app }

// Requests counts those that were sent.
func (e *Executor) Requests() int { return e.requests }

// Reached lists each host and port that a stopped boot tried to connect to.
func (e *Executor) Reached() []string { return slices.Sorted(maps.Keys(e.reached)) }

// Limits names each bound that was hit.
func (e *Executor) Limits() []string { return e.limits }

// Locator reads the app's stacks.
func (e *Executor) Locator() stack.Locator { return e.app.Locator() }

// Timeout is how long a request may go unanswered.
func (e *Executor) Timeout() time.Duration { return e.options.Timeout }

// HitLimit records a bound that the report must name.
func (e *Executor) HitLimit(text string) {
	if !slices.Contains(e.limits, text) {
		e.limits = append(e.limits, text)
	}
}
