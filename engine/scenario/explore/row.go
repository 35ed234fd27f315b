package explore

import (
	"net/http"
	"slices"
	"strings"

	"reprobe/engine/report"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/source/routes"
)

// row is one route of the report, and what has been sent to it.
type row struct {
	routes.Route
	operations []*operation
	// forbidden is why nothing may be sent to it.
	forbidden report.Reason
	// skipped is why the requests that were thought of for it were not sent.
	skipped   report.Reason
	detail    string
	exchanges []*execute.Exchange
	access    map[string]int
	links     int
	// hasGivenValues says that its owner chose values for it, which may be mistyped.
	hasGivenValues bool
	// told holds the kinds of answer of which OnRoute has been told.
	told map[string]bool
}

func (e *explorer) addRow(route routes.Route) *row {
	r := &row{Route: route, access: map[string]int{}, told: map[string]bool{}}
	r.hasGivenValues = len(e.givenValues(r)) > 0
	r.forbidden, r.detail = e.policy.forbidsRoute(route)
	e.rows = append(e.rows, r)
	if r.forbidden != "" {
		e.closedRows = append(e.closedRows, r)
		e.plan.OnRoute(r.state())
		return r
	}
	if !r.TakesGet() {
		e.operationOf(r, r.Method)
		return r
	}
	// A route for any method is taken to be a page, and also its form's target if it reads a body.
	if e.operationOf(r, "GET"); r.Method == report.AnyMethod && e.plan.Writes && len(e.plan.FromSource(route).Body.Fields) > 0 {
		e.operationOf(r, "POST")
	}
	return r
}

// rowFor gives the most specific row that a request fits.
func (e *explorer) rowFor(method, path string, fallbackToo bool) *row {
	var best *row
	for _, r := range e.rows {
		if r.takes(method, path) && (fallbackToo || !r.isFallback()) && (best == nil || r.specificity(path) > best.specificity(path)) {
			best = r
		}
	}
	return best
}

func (r *row) takes(method, path string) bool {
	if r.Method != method && r.Method != report.AnyMethod || !strings.HasPrefix(strings.ToLower(path)+"/", r.fixedPrefix()) {
		return false
	}
	_, fits := r.Match(path)
	return fits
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
	return r.isLinkOnly() && !r.isOnlyTheFrontDoor() && len(r.exchanges) > 0 && !slices.ContainsFunc(r.exchanges, func(x *execute.Exchange) bool {
		return x.Status != http.StatusNotFound || x.Miss != report.ReasonNotServed || x.Failed()
	})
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
