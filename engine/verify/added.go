package verify

import (
	"context"
	"slices"
	"strings"

	"reprobe/engine/check/crash"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/source/routes"
)

// additions explores the patched app, if it has a route or reads a parameter that the code as given did not.
func (t *trial) additions(ctx context.Context) ([]string, error) {
	given, known := routes.Merge(t.Declared, t.Live), routes.Merge(t.declared, t.live)
	var added, widened []string
	for _, route := range known {
		old := routeNamed(given, route.Name())
		isNew := func(p routes.Param) bool {
			return p.In != routes.InPath && !slices.ContainsFunc(old.Params, func(q routes.Param) bool { return q.Name == p.Name })
		}
		if old.Path == "" {
			added = append(added, route.Name())
		} else if slices.ContainsFunc(route.Params, isNew) {
			widened = append(widened, route.Name())
		}
	}
	if len(added)+len(widened) == 0 {
		return nil, nil
	}
	explored, err := t.Explore(ctx, t.changes, t.examiner.Project, known)
	if err != nil {
		return nil, err
	}
	var faults []string
	if why := explored.Stopped(); why != "" {
		faults = append(faults, "what it adds could not be probed to the end. "+why)
	}
	for _, transcript := range explored.Transcripts {
		for _, x := range transcript.Exchanges {
			isAdded, text := slices.Contains(added, x.Route), ""
			switch {
			case x.Failed() && (isAdded || slices.Contains(widened, x.Route) && t.isNewFailure(x, crash.Finding{})):
				text = "it adds a crash: " + t.examiner.Diagnose(x).Crash.Cause
			case isAdded && t.showsToStrangers(x):
				text = "it adds " + x.Route + ", which asks for no login in an app that has one"
			}
			if text != "" && !slices.Contains(faults, text) && len(faults) < maxRegressions {
				faults = append(faults, text)
			}
		}
	}
	for _, route := range explored.Routes() {
		if name := route.Method + " " + route.Path; slices.Contains(added, name) && route.State != report.Probed && len(faults) == 0 {
			faults = append(faults, "it adds "+name+", which could not be probed: "+route.Reason.Meaning())
		}
	}
	return faults, nil
}

// showsToStrangers says that a route gives or changes something of the app's for anybody. A health check does neither.
func (t *trial) showsToStrangers(x *execute.Exchange) bool {
	if !x.Accepted() || !scenario.IsAnonymous(x.Step.Actor()) || !t.hasLogin() {
		return false
	}
	handler := routeNamed(t.declared, x.Route).Handler
	if !handler.IsFunction() || !x.Sent.Reads() {
		return true
	}
	for name := range sourcesOf(handler, handler.File(), resultsOf(handler)...) {
		if !strings.HasPrefix(name, "Date") && name != "process.uptime" {
			return true
		}
	}
	return false
}
