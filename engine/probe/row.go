package probe

import (
	"net/http"
	"slices"
	"strings"

	"reprobe/engine/report"
	"reprobe/engine/source/routes"
)

// row is one route, and what has been fired at it.
type row struct {
	routes.Route
	// forbidden is why nothing may be fired at it.
	forbidden report.Reason
	// skipped is why the requests that were thought of for it were not fired.
	skipped report.Reason
	detail  string
	answers []*Answer
	links   int
}

func (r *row) pathParams() []routes.Param {
	return slices.DeleteFunc(slices.Clone(r.Params), func(p routes.Param) bool { return p.In != routes.InPath })
}

// isFallback says that the route takes any path at all, so that a link to it shows nothing.
func (r *row) isFallback() bool {
	params := r.pathParams()
	return len(params) == 1 && params[0].Wildcard && strings.Count(strings.Trim(r.Path, "/"), "/") == 0 &&
		strings.IndexAny(r.Path, ":*") <= 1
}

func (r *row) isLinkOnly() bool { return slices.Equal(r.Sources, []report.Source{report.FromLink}) }

// isOnlyTheFrontDoor says that the row stands for our first request to "/", which nothing declares or links to.
func (r *row) isOnlyTheFrontDoor() bool { return r.Path == "/" && r.isLinkOnly() && r.links == 0 }

// isDeadLink says that only a link spoke of the path, and the app does not have it.
func (r *row) isDeadLink() bool {
	return r.isLinkOnly() && !r.isOnlyTheFrontDoor() && len(r.answers) > 0 && !slices.ContainsFunc(r.answers, func(a *Answer) bool {
		return a.Status != http.StatusNotFound || a.Miss != report.ReasonNotServed || a.Failed()
	})
}

var missOrder = []report.Reason{report.ReasonNeedsParameter, report.ReasonNeedsLogin, report.ReasonNotServed, report.ReasonNotReached}

// state gives the row as it now stands. A clean answer to a made-up value is no coverage.
func (r *row) state() report.Route {
	route := r.Route.Route
	route.State, route.Reason, route.Detail = report.Unprobed, "", ""
	var misses []*Answer
	for _, a := range r.answers {
		if a.Edge && !a.Failed() {
			continue
		}
		route.Probes = append(route.Probes, a.probe())
		if a.Miss == "" {
			route.State = report.Probed
		} else {
			misses = append(misses, a)
		}
	}
	switch {
	case route.State == report.Probed:
	case r.forbidden != "":
		route.Reason, route.Detail = r.forbidden, r.detail
	case len(misses) > 0:
		first := slices.MinFunc(misses, func(a, b *Answer) int { return slices.Index(missOrder, a.Miss) - slices.Index(missOrder, b.Miss) })
		route.Reason, route.Detail = first.Miss, first.MissDetail
	case r.skipped != "":
		route.Reason, route.Detail = r.skipped, r.detail
	default:
		route.Reason, route.Detail = report.ReasonNeedsParameter, r.wants()
	}
	return route
}

func (r *row) wants() string {
	if r.isFallback() {
		return "a fallback that takes any path is no coverage"
	}
	var names []string
	for _, p := range r.pathParams() {
		names = append(names, "`"+p.Name+"`")
	}
	return "no value for " + strings.Join(names, ", ") + "; give one under `params`"
}

// fixedPrefix is the part of the path ahead of the segment with its first parameter.
func (r *row) fixedPrefix() string {
	path := strings.ToLower(r.Path)
	if i := strings.IndexAny(path, ":*%"); i >= 0 {
		return path[:max(strings.LastIndex(path[:i], "/"), 0)]
	}
	return strings.TrimRight(path, "/")
}

// specificity ranks the rows that fit one path.
func (r *row) specificity(path string) int {
	if r.Path == path {
		return len(path) + 2
	}
	return len(parameter.ReplaceAllString(strings.ReplaceAll(r.Path, "*", ""), ""))
}
