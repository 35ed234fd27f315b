package engine

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"reprobe/engine/check/expect"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/explore"
	"reprobe/engine/source/inputs"
	"reprobe/engine/source/routes"
)

func (r *run) explore(ctx context.Context) (err error) {
	r.begin(report.PhaseRoutes, "Finding routes")
	r.live = r.executor.LiveRoutes()
	known := routes.Merge(r.declared, r.live)
	for _, problem := range r.checks.readDocument(ctx, r, known) {
		r.doubt(report.DoubtOpenAPI, problem)
	}
	documented, documentedInputs := documentedRoutes(r.checks.document)
	known = routes.Merge(known, documented)

	r.begin(report.PhaseProbe, "Probing "+report.Count(len(known), "route"))
	r.explored, err = explore.Run(ctx, r.executor, explore.Plan{
		Config: r.config, Routes: known, Documented: documentedInputs,
		FromSource: func(route routes.Route) inputs.Request { return inputs.FromSource(r.project, route) },
		Requests:   append(r.checks.requests(), r.named...), Declares: r.checks.declares,
		Writes: r.report.ReadOnly == "", Edges: !r.options.NoEdges, Seeds: r.seeds, Favours: r.favours,
		Endpoints: routes.Endpoints(r.project, isTest.MatchString),
		OnRoute:   func(route report.Route) { r.tell(report.Event{Kind: report.EventRoute, Route: &route}) },
		OnPhase:   func(text string) { r.begin(report.PhaseProbe, text) },
		OnSecret:  r.masker.Add,
	})
	if err != nil {
		return err
	}
	if !r.options.NoEdges {
		r.report.Edges = &r.explored.Edges
	}
	r.weighExploration()
	r.weighRefusals()
	return nil
}

func documentedRoutes(document *expect.Document) (documented []routes.Route, takes map[string]inputs.Request) {
	takes = map[string]inputs.Request{}
	for _, operation := range document.Routes() {
		route := routes.New("", operation.Method, operation.Path, report.FromOpenAPI)
		route.DeclaredAt = operation.DeclaredAt
		request := operation.Inputs()
		// In the order of the path, since the code may have other names for them.
		inPath := make([]inputs.Field, len(route.Params))
		for i, p := range route.Params {
			if j := slices.IndexFunc(request.Path, func(f inputs.Field) bool { return f.Name == p.Name }); j >= 0 {
				inPath[i] = request.Path[j]
			}
		}
		request.Path = inPath
		documented, takes[routes.Shape(route.Name())] = append(documented, route), request
	}
	return documented, takes
}

// seeds gives the texts in which an account that the app comes with may be written: what its seeds
// are and printed, its settings, and its source.
func (r *run) seeds() []string {
	texts := []string{r.app.SeedText()}
	for _, name := range []string{".env", "../.env"} {
		settings, _ := os.ReadFile(filepath.Join(r.copy.Root(), filepath.Clean("/"+filepath.Join(r.plan.Dir, name))))
		texts = append(texts, string(settings))
	}
	for _, file := range r.project.Files() {
		if !isTest.MatchString(file.Path) && len(file.Source) < 200_000 {
			texts = append(texts, string(file.Source))
		}
	}
	return texts
}

var isTest = regexp.MustCompile(`(^|[/._])(tests?|spec|__tests__|e2e)([/._]|$)`)

// weighExploration records what the route table cannot show.
func (r *run) weighExploration() {
	for _, why := range append([]string{r.explored.Stopped(), r.explored.IneffectiveLogin()}, r.explored.LoginFailures...) {
		if why != "" {
			r.doubt(report.DoubtIncomplete, why)
		}
	}
	gets, lockedGets, locked := 0, 0, 0
	for _, route := range r.explored.Routes() {
		isLocked := route.Reason == report.ReasonNeedsLogin
		if route.TakesGet() {
			gets++
		}
		if isLocked {
			locked++
		}
		if isLocked && route.TakesGet() {
			lockedGets++
		}
	}
	_, hasUser := r.executor.Actor(scenario.User)
	rejected := r.explored.Locked()
	switch {
	case r.explored.NoAccount != "" && locked+rejected > 0:
		r.report.Help = append(r.report.Help, r.explored.NoAccount)
	case locked > 0 && !hasUser && r.config.Login == nil:
		r.report.Help = append(
			r.report.Help,
			fmt.Sprintf("Declare `login` or `headers` in .reprobe/config.yaml to reach the %s behind a login.", report.Count(locked, "route")),
		)
	}
	// A handler that checks the login itself has run, and has shown as little.
	if rejected*2 > gets && lockedGets*2 <= gets {
		r.doubt(
			report.DoubtIncomplete,
			fmt.Sprintf(
				"%d of %s only asked for a login; declare `login` or `headers` in .reprobe/config.yaml.",
				rejected,
				report.Count(gets, "GET route"),
			),
		)
	}
}
