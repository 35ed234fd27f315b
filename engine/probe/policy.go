package probe

import (
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/config"
	"reprobe/engine/report"
	"reprobe/engine/source/routes"
)

var changingVerbs = strings.Fields(`activate approve cancel clear deactivate del delete destroy disable drop enable erase
	flush kill logoff logout migrate purge reboot refresh remove reset restart revoke rollback shutdown signout
	terminate toggle truncate unsubscribe update wipe`)

var (
	word      = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
	acronym   = regexp.MustCompile(`([A-Z]+)([A-Z][a-z])`)
	parameter = regexp.MustCompile(`:\w+\??`)
)

// changingVerb gives the first whole word of a path or query that says it changes data.
func changingVerb(target string) string {
	if plain, err := url.QueryUnescape(target); err == nil {
		target = plain
	}
	words := word.FindAllString(acronym.ReplaceAllString(target, "$1 $2"), -1)
	for i, w := range words {
		spellings := []string{w}
		// log-out and signOut are one word too.
		if i+1 < len(words) {
			spellings = append(spellings, w+words[i+1])
		}
		for _, spelling := range spellings {
			if verb := strings.ToLower(spelling); slices.Contains(changingVerbs, verb) {
				return verb
			}
		}
	}
	return ""
}

// policy is what the contract and the owner allow to be fired.
type policy struct{ config.Config }

// forbidsRoute gives the first reason, if any, why no request may go to a route.
func (p policy) forbidsRoute(route routes.Route) (report.Reason, string) {
	switch {
	case route.Reason == report.ReasonUnresolved:
		return route.Reason, route.Detail
	case listed(p.Exclude, route.Path):
		return report.ReasonExcluded, ""
	case !route.TakesGet():
		return report.ReasonMethod, ""
	}
	return p.forbidsVerb(parameter.ReplaceAllString(route.Path, ""), route.Path)
}

// forbidsTarget does the same for one request to a route.
func (p policy) forbidsTarget(target, pattern string) (report.Reason, string) {
	if listed(p.Exclude, pathOf(target)) {
		return report.ReasonExcluded, ""
	}
	return p.forbidsVerb(target, pattern, pathOf(target), target)
}

func (p policy) forbidsVerb(text string, names ...string) (report.Reason, string) {
	verb := changingVerb(text)
	if verb == "" || slices.ContainsFunc(names, func(name string) bool { return listed(p.Allow, name) }) {
		return "", ""
	}
	return report.ReasonChangesData, fmt.Sprintf("it says %q; list it under `allow` to fire it", verb)
}

// listed says whether a path, or a route's pattern, is among an owner's patterns.
// Routers ignore case, escapes and doubled slashes, so it does too.
func listed(patterns []string, name string) bool {
	if plain, err := url.PathUnescape(name); err == nil {
		name = plain
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		expression := regexp.QuoteMeta(path.Clean("/" + routes.Normalize("", strings.TrimPrefix(pattern, "GET "))))
		expression = parameter.ReplaceAllString(strings.ReplaceAll(expression, `\*`, ".*"), "[^/]+")
		matches, _ := regexp.MatchString("(?i)^"+expression+"$", path.Clean("/"+name))
		return matches
	})
}

// Allows says whether the contract and the owner let a request be fired.
func Allows(cfg config.Config, target string) bool {
	reason, _ := policy{cfg}.forbidsTarget(target, "")
	return reason == ""
}

// Unfired is the route table of an app that never served.
func Unfired(cfg config.Config, declared []routes.Route) []report.Route {
	var table []report.Route
	for _, route := range declared {
		r := row{Route: route, skipped: report.ReasonNotReached}
		r.forbidden, r.detail = policy{cfg}.forbidsRoute(route)
		if r.forbidden == "" {
			r.detail = "the app never served"
		}
		table = append(table, r.state())
	}
	return table
}
