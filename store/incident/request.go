package incident

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/secret"
)

// maxPendingRequests bounds what an incident replays, but for the first request of each route.
const maxPendingRequests = 20

// PendingRequest is a request that crashed, and that a run has yet to clear.
type PendingRequest struct {
	report.Recheck
	// Edge says that it holds a made-up value.
	Edge bool `json:"edge,omitempty"`
	// NoRecord says that it holds no id which the app or its owner gave, and so none that can go stale.
	NoRecord bool `json:"noRecord,omitempty"`
}

func requestOf(crash report.Crash) report.Recheck {
	request := report.Recheck{Request: crash.Request, Headers: crash.Headers, Steps: crash.Steps, Route: crash.Route, Error: crash.Error}
	// Without steps it would be replayed as a GET.
	if crash.Name() != "GET "+crash.Request {
		request.Steps = crash.Scenario()
	}
	return request
}

func methodOf(request report.Recheck) string {
	if len(request.Steps) == 0 {
		return http.MethodGet
	}
	return request.Steps.Last().Method
}

// Label names the request in a sentence.
func (p PendingRequest) Label() string {
	return report.Crash{Method: methodOf(p.Recheck), Request: p.Request}.Label()
}

func isOneGet(request report.Recheck) bool {
	return len(request.Steps) <= 1 && methodOf(request) == http.MethodGet
}

// sameRequest also compares headers and steps, since without them a request may not crash.
// One that was stored without steps is a GET by anybody.
func sameRequest(a, b report.Recheck) bool {
	if len(a.Steps) > 0 && len(b.Steps) > 0 {
		return a.Steps.Key() == b.Steps.Key()
	}
	return isOneGet(a) && isOneGet(b) && a.Request == b.Request && maps.Equal(a.Headers, b.Headers)
}

// alsoRequests are the further requests of a crash that can be replayed: of a longer scenario only the last path is known.
func alsoRequests(crash report.Crash) (requests []report.Recheck) {
	for _, also := range crash.Also {
		request := report.Recheck{Request: strings.TrimPrefix(also, "GET "), Error: crash.Error}
		if !isOneGet(requestOf(crash)) || !strings.HasPrefix(request.Request, "/") {
			continue
		}
		if len(crash.Steps) > 0 {
			request.Steps = scenario.Scenario{scenario.Get(crash.Steps[0].As, request.Request)}
		}
		requests = append(requests, request)
	}
	return requests
}

// isProbeOf says that a probe sent all of a request.
func isProbeOf(probe report.Probe, request report.Recheck) bool {
	sameActor := probe.As == "" || len(request.Steps) == 0 || probe.As == request.Steps[0].Actor()
	return isOneGet(request) && cmp.Or(probe.Method, http.MethodGet) == http.MethodGet && sameActor &&
		probe.Request == request.Request && len(request.Headers) == 0
}

func indexOfRequest(list []report.Recheck, wanted report.Recheck) int {
	return slices.IndexFunc(list, func(r report.Recheck) bool { return sameRequest(r, wanted) })
}

func indexOfPending(list []PendingRequest, wanted report.Recheck) int {
	return slices.IndexFunc(list, func(p PendingRequest) bool { return sameRequest(p.Recheck, wanted) })
}

// crashingRequests lists the requests of some of a report's crashes.
func crashingRequests(crashes []report.Crash, r *report.Report) (requests []PendingRequest) {
	add := func(request report.Recheck, edge bool) {
		if indexOfPending(requests, request) < 0 {
			requests = append(requests, PendingRequest{request, edge, namesNoRecord(request, edge) || edge && !pathSucceeded(r, request)})
		}
	}
	for _, crash := range crashes {
		add(requestOf(crash), crash.Edge)
	}
	for _, crash := range crashes {
		for _, request := range alsoRequests(crash) {
			request.Route = routeThatCrashed(r, request)
			add(request, true)
		}
	}
	return requests
}

// routeThatCrashed is empty, which stands for any handler, unless the report names exactly one route.
func routeThatCrashed(r *report.Report, request report.Recheck) (name string) {
	for _, route := range r.Routes {
		if slices.ContainsFunc(route.Probes, func(p report.Probe) bool { return isProbeOf(p, request) && p.Result == report.ProbeCrashed }) {
			if name != "" {
				return ""
			}
			name = route.Name()
		}
	}
	return name
}

// namesNoRecord is false for an edge request with a query or a header, whose path may hold a real id.
func namesNoRecord(request report.Recheck, edge bool) bool {
	// Steps that find or make their own record do so anew in each replay.
	if n := len(request.Steps); n > 0 && strings.Contains(request.Steps[n-1].Path(), "{{") {
		return true
	}
	_, routePath, _ := strings.Cut(request.Route, " ")
	path := withoutQuery(request.Request)
	if edge {
		return path == routePath || path == request.Request && len(request.Headers) == 0
	}
	return request.Request == routePath
}

func pathSucceeded(r *report.Report, request report.Recheck) bool {
	return slices.ContainsFunc(
		successes(r, request.Route),
		func(p report.Probe) bool { return withoutQuery(p.Request) == withoutQuery(request.Request) },
	)
}

func withoutQuery(request string) string {
	path, _, _ := strings.Cut(request, "?")
	return path
}

// successes lists the ordinary requests that a route's handler answered with a 2xx.
func successes(r *report.Report, routeName string) []report.Probe {
	i := slices.IndexFunc(r.Routes, func(route report.Route) bool { return route.Name() == routeName })
	// A Django view was stored as a route for any method, and only its GET was sent.
	if path, isForAny := strings.CutPrefix(routeName, report.AnyMethod+" "); i < 0 && isForAny {
		return successes(r, "GET "+path)
	}
	if i < 0 && strings.Contains(routeName, secret.Mask) {
		i = secret.MaskedRoute(routeName, r.Routes)
	}
	if i < 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.Routes[i].Probes), func(p report.Probe) bool {
		return p.Result != report.ProbeAnswered || p.Status/100 != 2
	})
}

// pendingRequests gives the requests that crash now, and the earlier ones of
// other routes that this run did not clear: not reaching one proves nothing.
func pendingRequests(earlier []PendingRequest, crashes []report.Crash, r *report.Report) []PendingRequest {
	pending := crashingRequests(crashes, r)
	for _, old := range earlier {
		superseded := slices.ContainsFunc(crashes, func(c report.Crash) bool {
			return c.Route == old.Route && methodOf(requestOf(c)) == methodOf(old.Recheck)
		})
		if i := indexOfPending(pending, old.Recheck); i >= 0 {
			// A run marks what it only replayed as made up, whatever it first was.
			pending[i].Edge, pending[i].NoRecord = pending[i].Edge && old.Edge, pending[i].NoRecord && old.NoRecord
		} else if !superseded && old.replayIn(r).Result != report.RecheckCleared {
			pending = append(pending, old)
		}
	}
	var kept []PendingRequest
	routes := map[string]bool{}
	for _, request := range pending {
		if len(kept) < maxPendingRequests || !routes[request.Route] {
			kept, routes[request.Route] = append(kept, request), true
		}
	}
	return kept
}
