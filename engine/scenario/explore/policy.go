package explore

import (
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/config"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/source/routes"
)

var parameter = regexp.MustCompile(`:\w+\??`)

// stoppingVerbs name the routes that end the server, which is no crash.
var stoppingVerbs = []string{"shutdown", "restart", "reboot", "kill", "terminate"}

// policy is what the contract and the owner allow to be sent.
type policy struct {
	config.Config
	writes bool
}

// forbidsRoute gives the first reason, if any, why no request may go to a route.
func (p policy) forbidsRoute(route routes.Route) (report.Reason, string) {
	switch {
	case route.Reason == report.ReasonUnresolved:
		return route.Reason, route.Detail
	case listed(p.Exclude, route.Method, route.Path):
		return report.ReasonExcluded, ""
	case !route.TakesGet() && !p.writes:
		return report.ReasonMethod, ""
	}
	return p.forbidsVerb(route.Method, parameter.ReplaceAllString(route.Path, ""), route.Path)
}

// forbidsRequest does the same for one request to a route.
func (p policy) forbidsRequest(sent scenario.Step, pattern string) (report.Reason, string) {
	switch {
	case listed(p.Exclude, sent.Method, sent.Path()):
		return report.ReasonExcluded, ""
	case sent.Method != "GET" && !p.writes:
		return report.ReasonMethod, ""
	}
	return p.forbidsVerb(sent.Method, sent.Route, pattern, sent.Path(), sent.Route)
}

func (p policy) forbidsVerb(method, text string, names ...string) (report.Reason, string) {
	verb := scenario.ChangingVerb(text)
	if p.writes {
		verb = scenario.FindWord(text, stoppingVerbs...)
	}
	if verb == "" || slices.ContainsFunc(names, func(name string) bool { return listed(p.Allow, method, name) }) {
		return "", ""
	}
	return report.ReasonChangesData, fmt.Sprintf("it says %q; list it under `allow` to fire it", verb)
}

// listed says whether a path, or a route's pattern, is among an owner's patterns.
// Routers ignore case, escapes and doubled slashes, so it does too.
func listed(patterns []string, method, name string) bool {
	if plain, err := url.PathUnescape(name); err == nil {
		name = plain
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		expression := regexp.QuoteMeta(path.Clean("/" + routes.Normalize("", strings.TrimPrefix(pattern, method+" "))))
		expression = parameter.ReplaceAllString(strings.ReplaceAll(expression, `\*`, ".*"), "[^/]+")
		matches, _ := regexp.MatchString("(?i)^"+expression+"$", path.Clean("/"+name))
		return matches
	})
}

// Allows says whether the contract and the owner let a path be read.
func Allows(cfg config.Config, target string) bool {
	reason, _ := policy{Config: cfg}.forbidsRequest(scenario.Get("", target), "")
	return reason == ""
}

// Unsent is the route table of an app that never served.
func Unsent(cfg config.Config, writes bool, declared []routes.Route) []report.Route {
	var table []report.Route
	for _, route := range declared {
		r := row{Route: route, skipped: report.ReasonNotReached}
		r.forbidden, r.detail = policy{cfg, writes}.forbidsRoute(route)
		if r.forbidden == "" {
			r.detail = "the app never served"
		}
		table = append(table, r.state())
	}
	return table
}

// forbids says why a request may not go to a row, if it may not.
func (e *explorer) forbids(r *row, sent scenario.Step) (report.Reason, string) {
	if r.forbidden != "" {
		return r.forbidden, r.detail
	}
	if reason, detail := e.policy.forbidsRequest(sent, r.Path); reason != "" {
		return reason, detail
	}
	// A value may spell the path of another route, to which nothing may be sent.
	if slices.ContainsFunc(e.closedRows, func(other *row) bool { return other.takes(sent.Method, sent.Path()) }) {
		if other := e.rowFor(sent.Method, sent.Path(), false); other != nil && other.forbidden != "" {
			return other.forbidden, other.detail
		}
	}
	return "", ""
}
