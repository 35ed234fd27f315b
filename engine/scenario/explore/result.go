package explore

import (
	"slices"

	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
)

// Result is what an exploration saw.
type Result struct {
	// Transcripts hold every request, in order.
	Transcripts []*execute.Transcript
	// Reads are the plain GETs of the data as they stood after set-up, one for each request. They include the
	// owner's, also where one could not be sent.
	Reads []*execute.Exchange
	// Edges counts the requests that were wrong on purpose.
	Edges report.Edges
	// LoginFailures says why each login that the owner declared did not work.
	LoginFailures []string
	// NoAccount says why Reprobe has no account of its own, in an app that has a login.
	NoAccount string

	explorer *explorer
}

// Stopped says why the exploration was cut short, if it was.
func (r *Result) Stopped() string { return r.explorer.stopped }

// Reader is who sends a request that names no actor: the owner's login, or else nobody.
func (r *Result) Reader() string { return r.explorer.declaredActor }

// Routes gives the route table, as it stands once each failure has been examined.
func (r *Result) Routes() []report.Route {
	var table []report.Route
	for _, row := range r.explorer.rows {
		state := row.state()
		if row.isOnlyTheFrontDoor() && state.State != report.Probed || row.isDeadLink() {
			continue
		}
		table = append(table, state)
	}
	return r.explorer.withUnexplored(table)
}

// Accepted gives, for each route and method, the request that showed how to use it.
func (r *Result) Accepted() []*execute.Exchange {
	var accepted []*execute.Exchange
	for _, op := range r.explorer.operations {
		if op.accepted != nil {
			accepted = append(accepted, op.accepted)
		}
	}
	return accepted
}

// DeadLinks lists the paths that the app links to and does not have. They are no routes.
func (r *Result) DeadLinks() []string {
	var paths []string
	for _, row := range r.explorer.rows {
		if row.isDeadLink() {
			paths = append(paths, row.Path)
		}
	}
	return paths
}

// Locked counts the GET routes whose every answer asked for a login, whether or not their handler ran.
func (r *Result) Locked() int {
	count := 0
	for _, row := range r.explorer.rows {
		plain := slices.DeleteFunc(
			slices.Clone(row.exchanges),
			func(x *execute.Exchange) bool { return x.Step.Intent.Varied || x.Step.Method != "GET" },
		)
		if len(plain) > 0 && !row.isOnlyTheFrontDoor() && !slices.ContainsFunc(plain, func(x *execute.Exchange) bool { return !x.RefusesLogin() }) {
			count++
		}
	}
	return count
}

// Admit names the route of each step of a scenario from elsewhere, or says why it may not be sent.
func (r *Result) Admit(steps scenario.Scenario) (admitted scenario.Scenario, refusal string) {
	e := r.explorer
	for _, step := range steps {
		row := e.rowFor(step.Method, step.Path(), true)
		if row == nil {
			return nil, "no route takes " + step.String() + " any more"
		}
		if reason, _ := e.forbids(row, step); reason != "" {
			return nil, reason.Meaning()
		}
		if _, known := e.executor.Actor(step.Actor()); !known && !scenario.IsAnonymous(step.Actor()) {
			return nil, "this run has no account for " + step.Actor()
		}
		step.Intent.Route = row.Name()
		step.Intent.Existing = slices.ContainsFunc(
			r.Reads,
			func(x *execute.Exchange) bool { return x.Step.Intent.Existing && x.Target() == step.Route },
		)
		admitted = append(admitted, step)
	}
	return admitted, ""
}
