package engine

import (
	"context"
	"fmt"
	"slices"

	"reprobe/engine/check/expect"
	"reprobe/engine/probe"
	"reprobe/engine/report"
	"reprobe/engine/source/routes"
)

func (r *run) findRoutes(ctx context.Context) error {
	r.begin(report.PhaseRoutes, "Finding routes")
	r.live = r.client.LiveRoutes()
	known := routes.Merge(r.declared, r.live)
	for _, problem := range r.checks.readDocument(ctx, r, known) {
		r.doubt(report.DoubtOpenAPI, problem)
	}
	documented, examples := documentedRoutes(r.checks.document)
	r.survey = probe.NewSurvey(r.client, probe.Plan{
		Routes:   routes.Merge(known, documented),
		Examples: examples,
		OnRoute:  func(route report.Route) { r.tell(report.Event{Kind: report.EventRoute, Route: &route}) },
	})
	return nil
}

var parameterTypes = map[string]string{"integer": "int", "number": "float", "boolean": "bool"}

// documentedRoutes also gives the example values for what a route cannot be asked without.
func documentedRoutes(document *expect.Document) (documented []routes.Route, examples map[string]probe.Examples) {
	examples = map[string]probe.Examples{}
	for _, operation := range document.Routes() {
		route := routes.New("", operation.Method, operation.Path, report.FromOpenAPI)
		route.DeclaredAt = operation.DeclaredAt
		given := probe.Examples{Path: make([]string, len(route.Params)), Query: map[string]string{}}
		for _, p := range operation.Params {
			position := slices.IndexFunc(route.Params, func(q routes.Param) bool { return q.In == p.In && q.Name == p.Name })
			if position < 0 {
				route.Params = append(route.Params, routes.Param{Name: p.Name, In: p.In, Type: parameterTypes[p.Type]})
			}
			switch {
			case len(p.Examples) == 0:
			case p.In == routes.InPath && position >= 0 && position < len(given.Path):
				given.Path[position] = p.Examples[0]
			case p.In == routes.InQuery && p.Required:
				given.Query[p.Name] = p.Examples[0]
			}
		}
		if route.TakesGet() {
			examples[probe.Shape(route.Path)] = given
		}
		documented = append(documented, route)
	}
	return documented, examples
}

func (r *run) probe(ctx context.Context) error {
	r.begin(report.PhaseProbe, "Probing "+report.Count(len(r.survey.Routes()), "route"))
	if err := r.checks.fireDeclared(ctx, r.survey); err != nil {
		return err
	}
	if err := r.survey.Run(ctx); err != nil {
		return err
	}
	if r.options.Edges {
		r.begin(report.PhaseProbe, "Probing with made-up values")
		edges, err := r.survey.Edges(ctx)
		if err != nil {
			return err
		}
		r.report.Edges = &edges
	}
	if err := r.askRechecks(ctx); err != nil {
		return err
	}
	if err := r.survey.Finish(ctx); err != nil {
		return err
	}
	r.weighSurvey()
	return nil
}

// weighSurvey records what the route table cannot show.
func (r *run) weighSurvey() {
	if why := r.survey.Stopped(); why != "" {
		r.doubt(report.DoubtIncomplete, why)
	}
	gets, locked := 0, 0
	for _, route := range r.survey.Routes() {
		if route.TakesGet() {
			gets++
		}
		if route.Reason == report.ReasonNeedsLogin {
			locked++
		}
	}
	if locked > 0 && locked*2 <= gets && r.config.Login == nil {
		r.report.Help = append(r.report.Help, fmt.Sprintf("Declare `login` or `headers` in .reprobe/config.yaml to reach the %s behind a login.", report.Count(locked, "route")))
	}
	// A handler that checks the login itself has run, and has shown as little.
	if turnedAway := r.survey.TurnedAway(); turnedAway*2 > gets && locked*2 <= gets {
		r.doubt(report.DoubtIncomplete, fmt.Sprintf("%d of %s only asked for a login; declare `login` or `headers` in .reprobe/config.yaml.", turnedAway, report.Count(gets, "GET route")))
	}
}
