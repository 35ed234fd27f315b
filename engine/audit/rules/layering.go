package rules

import (
	"context"
	"path"
	"slices"
	"strings"

	"reprobe/engine/audit/rules/internal/express"
	"reprobe/engine/audit/rules/internal/flow"
	"reprobe/engine/source/syntax"
)

var noQueriesInHandlers = rule{
	title:       "Controllers and handlers make no database calls of their own",
	explanation: "A query inside a handler cannot be reused or tested without HTTP, and a change of schema must be hunted down in every route.",
	advice:      "Move each query into a function of a service or repository module that takes and returns plain values, and call that from the handler.",
	keep:        "The queries themselves, and the order in which they run.",
	reads:       server,
	check:       eachHandler(checkQueries),
}

var thinHandlers = rule{
	title:       "Handlers leave business logic to services",
	explanation: "Rules that live in a handler cannot be tested or reused without HTTP.",
	advice:      "Move the loops, branches and sums into a function of a service module that knows nothing of req and res; keep reading the request and answering in the handler.",
	keep:        "What is computed, for any input.",
	reads:       server,
	check:       eachHandler(checkThinness),
}

// findHandlers lists the functions that answer routes, and those in controller files that take a request.
func (a *app) findHandlers() (handlers []syntax.Node) {
	seen := map[syntax.Node]bool{}
	add := func(function syntax.Node) {
		if function.IsFunction() && !seen[function] {
			seen[function], handlers = true, append(handlers, function)
		}
	}
	for _, s := range a.servers() {
		for _, route := range s.Routes {
			last := len(route.Handlers) - 1
			// What asyncHandler(fn) gives only calls fn. A probe's query is its whole point.
			written := a.code.Resolve(route.Written[last])
			for _, function := range append(a.wrapped(written), route.Handlers[last]) {
				seen[function] = seen[function] || isOperational(route)
				add(function)
			}
		}
	}
	for _, function := range a.controllers() {
		add(function)
	}
	return handlers
}

// controllers lists the functions in controller files that take a request.
func (a *app) controllers() (functions []syntax.Node) {
	for _, file := range a.code.Own {
		if !inAny(file.Path, []string{"controller", "controllers"}) && !strings.Contains(strings.ToLower(path.Base(file.Path)), "controller") {
			continue
		}
		for function := range file.Root().Find("arrow_function", "function_expression", "function", "function_declaration", "method_definition") {
			if parameters := function.Parameters(); len(parameters) >= 2 && strings.HasPrefix(strings.TrimPrefix(parameters[1].Name, "_"), "res") {
				functions = append(functions, function)
			}
		}
	}
	return functions
}

// eachHandler makes a checker of a test on one handler. It passes only if the handlers were found.
func eachHandler(check func(*app, syntax.Node) []finding) func(context.Context, *app) appResult {
	return func(_ context.Context, a *app) (result appResult) {
		for _, handler := range a.handlers() {
			result.findings = append(result.findings, check(a, handler)...)
		}
		if len(result.findings) > 0 {
			return result
		}
		if route := a.unreadRoute(); route != nil {
			return cannotTell(notFollowed(route))
		}
		if len(a.handlers()) == 0 {
			return skips("no handler of the app's own was found, other than probes")
		}
		return result
	}
}

// unreadRoute gives the first route whose handler could not be followed, or nil.
func (a *app) unreadRoute() *express.Layer {
	for _, s := range a.servers() {
		for _, route := range s.Routes {
			last := len(route.Handlers) - 1
			if !isOperational(route) &&
				!slices.ContainsFunc(append(a.wrapped(a.code.Resolve(route.Written[last])), route.Handlers[last]), a.code.Followed) {
				return route
			}
		}
	}
	return nil
}

func (a *app) wrapped(call syntax.Node) (functions []syntax.Node) {
	for _, argument := range call.Arguments() {
		functions = append(functions, a.code.Value(argument))
	}
	return functions
}

func checkQueries(a *app, handler syntax.Node) (found []finding) {
	for call := range handler.Find("call_expression") {
		if a.isQuery(call) {
			found = append(found, at(call, "a handler calls the database itself"))
		}
	}
	return found
}

// A handler may check its input and choose a status; these bounds leave room for that.
const maxLogic, maxStatements = 2, 20

func checkThinness(_ *app, handler syntax.Node) []finding {
	if logic := logicIn(handler); logic > maxLogic {
		return []finding{at(handler, "this handler's loops, branches and sums weigh %d, where %d is the most", logic, maxLogic)}
	}
	statements := len(slices.Collect(handler.Find("expression_statement", "lexical_declaration", "variable_declaration")))
	if statements > maxStatements {
		return []finding{at(handler, "this handler has %d statements, where %d is the most", statements, maxStatements)}
	}
	return nil
}

// logicIn counts 2 for a loop, and 1 for a sum or for a branch that does more than answer.
func logicIn(handler syntax.Node) (weight int) {
	for n := range handler.Find("for_statement", "for_in_statement", "while_statement", "do_statement", "switch_statement",
		"if_statement", "call_expression", "binary_expression", "augmented_assignment_expression") {
		switch n.Kind() {
		case "if_statement":
			if !endsRequest(n.Field("consequence")) && !endsRequest(n.Field("alternative")) {
				weight++
			}
		case "call_expression":
			if name := flow.Name(n.Callee()); name == "reduce" || name == "forEach" {
				weight += 2
			}
		case "binary_expression", "augmented_assignment_expression":
			if isSum(n) && !isSum(n.Ancestor("binary_expression", "augmented_assignment_expression", "statement_block")) &&
				flow.Any(n.Find("identifier"), syntax.Node.Exists) {
				weight++
			}
		default:
			weight += 2
		}
	}
	return weight
}

func isSum(n syntax.Node) bool {
	return slices.Contains([]string{"*", "/", "-", "%", "**", "+=", "-=", "*=", "/="}, n.Field("operator").Kind())
}

func endsRequest(branch syntax.Node) bool {
	return flow.Any(branch.Find("return_statement", "throw_statement", "call_expression"), func(n syntax.Node) bool {
		return !n.IsCall() || slices.Contains([]string{"json", "send", "sendStatus", "end", "redirect", "render", "next"}, flow.Name(n.Callee()))
	})
}
