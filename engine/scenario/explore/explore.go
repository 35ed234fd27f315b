// Package explore decides which scenarios to run, from an app's routes, what is
// known of their inputs, and what earlier requests were answered. The same app
// gets the same scenarios on every run.
package explore

import (
	"cmp"
	"context"
	"time"

	"reprobe/engine/config"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/source/inputs"
	"reprobe/engine/source/routes"
)

// Plan is what is known of an app before anything is sent.
type Plan struct {
	Config  config.Config
	Version execute.Version
	Routes  []routes.Route
	// Documented holds what an OpenAPI document says of each route, by the Shape of its name.
	Documented map[string]inputs.Request
	// FromSource gives what a route's code shows of its inputs.
	FromSource func(routes.Route) inputs.Request
	// Requests are the owner's GETs, which are sent first. Declares says whether the owner expects one to get a status.
	Requests []scenario.Step
	Declares func(sent scenario.Step, status int) bool
	// Writes allows every method, and Edges values that are wrong on purpose.
	Writes, Edges bool
	// Endpoints are the APIs that the source serves behind one path each.
	Endpoints []routes.Endpoint
	// Seeds are texts that may hold the login of an account which the app comes with.
	Seeds func() []string
	// Favours says which routes, by name, matter most. It may be nil.
	Favours func(route string) bool

	// OnRoute is told each time that a row changes, OnPhase what is being done, and OnSecret of each token that is seen.
	OnRoute  func(report.Route)
	OnPhase  func(text string)
	OnSecret func(values ...string)
}

// explorer is one exploration. Its first error ends it: nothing more is sent, so no step need check for one.
type explorer struct {
	ctx      context.Context
	executor *execute.Executor
	plan     Plan
	policy   policy
	err      error
	began    time.Time
	isLate   bool
	// stopped is why no more can be sent.
	stopped string

	rows []*row
	// closedRows are those to which nothing may be sent.
	closedRows []*row
	operations []*operation
	result     Result

	sender
	reader
	stock
	accounts
	// serial tells apart the values of one request from those of all others.
	serial int
	// lines holds each line of the app that has run.
	lines map[string]map[int]bool
}

// Run explores a version of the app, whose declared actors the executor must know.
func Run(ctx context.Context, executor *execute.Executor, plan Plan) (*Result, error) {
	e := &explorer{
		ctx: ctx, executor: executor, plan: plan, policy: policy{plan.Config, plan.Writes}, began: time.Now(),
		sender: newSender(), reader: newReader(), stock: newStock(), accounts: newAccounts(), lines: map[string]map[int]bool{},
	}
	e.result.explorer = e
	for _, route := range plan.Routes {
		e.addRow(route)
	}
	e.assignRoles()

	e.tryDeclaredLogins()
	e.readFirst(e.mainActor)
	if plan.Writes {
		e.completeSetUp()
		e.makeAccounts()
		e.reachAll()
	}
	e.recordAccess()
	if end := e.experimentsEnd(); plan.Edges {
		e.reorder(end.Add(-time.Until(end) / 2))
		e.vary(end)
	} else {
		e.reorder(end)
	}
	if plan.Writes {
		e.removeListed()
		e.endAccounts()
		e.wipe()
	}
	e.endSession()
	return &e.result, cmp.Or(ctx.Err(), e.err)
}
