package explore

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"reprobe/engine/prose"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/generate"
)

// The report keeps this many exchanges of a route, and this much of each body.
const (
	keptClean   = 15
	keptCrashed = 5
	keptBodies  = 3
	keptText    = 300
)

var missOrder = []report.Reason{
	report.ReasonNeedsNetwork, report.ReasonNeedsFolder, report.ReasonUnavailable, report.ReasonStillWaiting,
	report.ReasonNeedsBody, report.ReasonNeedsParameter, report.ReasonNeedsLogin, report.ReasonNotServed, report.ReasonNotReached,
}

// state gives the row as it now stands. A clean answer to a request that was wrong on purpose is no coverage.
func (r *row) state() report.Route {
	route := r.Route.Route
	route.State, route.Reason, route.Detail, route.Probes = report.Unprobed, "", "", r.probes()
	if len(r.access) > 0 {
		route.Access = maps.Clone(r.access)
	}
	ran, crashed := false, false
	for _, x := range r.exchanges {
		crashed = crashed || x.Failed() && x.Miss == "" && x.Route == r.Name()
		if x.Step.Intent.Varied {
			route.Varied++
			continue
		}
		route.Accepted = route.Accepted || x.Accepted() && x.Route == r.Name()
		reason, detail := r.missOf(x)
		ran = ran || reason == ""
		// Of equal reasons the last counts, since that try knew most.
		if reason != "" && (route.Reason == "" || slices.Index(missOrder, reason) <= slices.Index(missOrder, route.Reason)) {
			route.Reason, route.Detail = reason, detail
		}
	}
	stoppedBySeal := route.Reason == report.ReasonNeedsNetwork || route.Reason == report.ReasonNeedsFolder
	switch {
	case route.Accepted || crashed || ran && !stoppedBySeal && route.Reason != report.ReasonUnavailable && route.Reason != report.ReasonStillWaiting:
		route.State, route.Reason, route.Detail = report.Probed, "", ""
	case r.forbidden != "":
		route.Reason, route.Detail = r.forbidden, r.detail
	case route.Reason != "":
	case r.skipped != "":
		route.Reason, route.Detail = r.skipped, r.detail
	default:
		route.Reason, route.Detail = report.ReasonNeedsParameter, r.wants()
	}
	return route
}

// missOf says why an exchange is no coverage of the row, if it is none.
func (r *row) missOf(x *execute.Exchange) (report.Reason, string) {
	isWrite := !x.Sent.HasSafeMethod()
	switch {
	case x.Route != r.Name():
		return report.ReasonNotServed, x.Route + " took the request"
	case x.Failed() || x.Accepted():
		return x.Miss, x.MissDetail
	case isWrite && x.Invalid() && !x.RefusesLogin() && x.Miss != report.ReasonNeedsLogin && (x.Miss != report.ReasonNotServed || len(x.Matched) == 0):
		return report.ReasonNeedsBody, x.Outcome() + quoteComplaint(x)
	case x.Miss == report.ReasonNeedsLogin || isWrite && x.Miss == "" && x.RefusesLogin():
		return report.ReasonNeedsLogin, cmp.Or(x.MissDetail, x.Outcome()) + rightsHint(x)
	case x.Miss == "" && x.Status == http.StatusNotFound && (r.hasGivenValues || len(r.pathParams()) > 0 && !x.Step.Intent.Existing):
		return report.ReasonNeedsParameter, x.Target() + " answered 404; give a value that exists under `params`"
	}
	return x.Miss, x.MissDetail
}

func quoteComplaint(x *execute.Exchange) string {
	var texts []string
	for _, complaint := range generate.Complaints(x.Body, x.IsHTML()) {
		texts = append(texts, complaint.String())
	}
	if len(texts) == 0 {
		return ""
	}
	return ": " + prose.Line(strings.Join(texts, "; "), keptText)
}

func rightsHint(x *execute.Exchange) string {
	if scenario.IsAnonymous(x.Step.Actor()) {
		return ""
	}
	// Whether the login worked is not known here: an app may refuse one with a plain 200.
	return ", also after the login; check the login, or name an account that may use it under `actors`"
}

func (r *row) wants() string {
	if r.isFallback() {
		return "a fallback that takes any path is no coverage"
	}
	var names []string
	for _, p := range r.pathParams() {
		names = append(names, "`"+p.Name+"`")
	}
	if len(names) == 0 {
		return "no request could be made for it"
	}
	return "no value for " + strings.Join(names, ", ") + "; give one under `params`"
}

// probes keeps enough for a reader to see what was tried: the first requests that differ, and those that crashed.
func (r *row) probes() []report.Probe {
	var probes []report.Probe
	seen, clean, crashed := map[string]bool{}, 0, 0
	for _, x := range r.exchanges {
		key := fmt.Sprint(scenario.Shown(x.Step.Actor()), x.Sent.String(), x.Status, x.Accepted())
		switch {
		case seen[key], x.Failed() && crashed == keptCrashed, !x.Failed() && (x.Step.Intent.Varied || clean == keptClean):
			continue
		case x.Failed():
			crashed++
		default:
			clean++
		}
		seen[key] = true
		probes = append(probes, probeOf(x, len(probes) < keptBodies || x.Failed() || !x.Sent.HasSafeMethod()))
	}
	return probes
}

func probeOf(x *execute.Exchange, withBodies bool) report.Probe {
	probe := report.Probe{
		As:      scenario.Shown(x.Step.Actor()),
		Method:  x.Sent.Method,
		Request: x.Target(),
		Status:  x.Status,
		Result:  report.ProbeAnswered,
	}
	switch {
	case x.Environment || x.StoppedBySeal():
		probe.Result = report.ProbeEnvironment
	case x.Failed():
		probe.Result = report.ProbeCrashed
	case x.Miss != "":
		probe.Result = report.ProbeMissed
	}
	if !withBodies {
		return probe
	}
	// As written, so that a placeholder stands where a token or a password was sent.
	if kind, body := execute.Encode(x.Step); !strings.HasPrefix(kind, "multipart/") {
		probe.Sent = prose.Line(generate.KeepPlaceholders(string(body)), keptText)
	}
	if kind := http.DetectContentType(x.Body); strings.HasPrefix(kind, "text/") && !x.IsHTML() {
		probe.Got = prose.Line(string(x.Body[:min(len(x.Body), 4*keptText)]), keptText)
	}
	return probe
}
