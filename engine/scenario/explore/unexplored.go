package explore

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/report"
	"reprobe/engine/scenario/execute"
)

// protocols are known by an endpoint's usual path, or by how it answers.
var protocols = []struct {
	name         string
	path, answer *regexp.Regexp
}{
	{
		"GraphQL",
		regexp.MustCompile(`(?i)/(graphql|gql)/?$`),
		regexp.MustCompile(`"message": ?"Must provide query string|GRAPHQL_(PARSE|VALIDATION)_FAILED`),
	},
	{"tRPC", regexp.MustCompile(`(?i)/trpc(/[:*][^/]*)?/?$`), regexp.MustCompile(`No (\S+-)?procedure (found )?on path`)},
	{"RPC", regexp.MustCompile(`(?i)/(json|xml)?-?rpc/?$`), regexp.MustCompile(`^\s*\{[^{]*"jsonrpc": ?"|<(\w+:Envelope|methodResponse)\b`)},
}

// protocolOf names the protocol of a route that is an endpoint, and is empty for any other.
func (e *explorer) protocolOf(route report.Route) string {
	var exchanges []*execute.Exchange
	if i := slices.IndexFunc(e.rows, func(r *row) bool { return r.Name() == route.Name() }); i >= 0 {
		exchanges = firstOf(e.rows[i].exchanges, 2)
	}
	for _, protocol := range protocols {
		answers := func(x *execute.Exchange) bool { return protocol.answer.Match(firstOf(x.Body, keptText)) }
		if protocol.path.MatchString(route.Path) || slices.ContainsFunc(exchanges, answers) {
			return protocol.name
		}
	}
	return ""
}

// withUnexplored admits what one row of the table would hide: the operations of an
// endpoint, and the handlers for other versions and hosts.
func (e *explorer) withUnexplored(table []report.Route) []report.Route {
	for i, route := range table {
		if protocol := e.protocolOf(route); protocol != "" {
			table[i] = asEndpoint(route, protocol)
		}
	}
	for _, endpoint := range e.plan.Endpoints {
		if slices.ContainsFunc(table, func(route report.Route) bool { return route.Protocol == endpoint.Protocol }) {
			continue
		}
		if i := slices.IndexFunc(table, func(route report.Route) bool { return strings.TrimRight(route.Path, "/") == endpoint.Path }); i >= 0 {
			table[i] = asEndpoint(table[i], endpoint.Protocol)
			continue
		}
		route := report.Route{Method: report.AnyMethod, Path: endpoint.Path, Sources: []report.Source{report.FromSource}}
		if listed(e.policy.Exclude, route.Method, route.Path) {
			route.State, route.Reason = report.Unprobed, report.ReasonExcluded
		}
		table = append(table, asEndpoint(route, endpoint.Protocol))
	}
	return append(table, e.unrunVariants(table)...)
}

func asEndpoint(route report.Route, protocol string) report.Route {
	if route.Protocol = protocol; route.Reason != report.ReasonExcluded {
		route.State, route.Reason, route.Accepted = report.Unprobed, report.ReasonNotExplored, false
		route.Detail = "Reprobe does not run " + protocol + " operations"
	}
	return route
}

// unrunVariants gives each a row of its own, named so that it stands apart from the one that ran.
func (e *explorer) unrunVariants(table []report.Route) []report.Route {
	var rows []report.Route
	count := map[string]int{}
	for _, variant := range e.executor.UnrunVariants() {
		route := variant.Route.Route
		if !slices.ContainsFunc(table, func(ran report.Route) bool { return ran.Name() == route.Name() && ran.Accepted }) {
			continue
		}
		count[route.Name()]++
		route.Path += " (" + cmp.Or(variant.Label, fmt.Sprint("handler ", count[route.Name()]+1)) + ")"
		route.State, route.Reason = report.Unprobed, report.ReasonNotExplored
		route.Detail = "no request reached this handler; declare one with the `headers` of its version or host"
		rows = append(rows, route)
	}
	return rows
}
