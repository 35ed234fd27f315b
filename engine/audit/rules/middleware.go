package rules

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"reprobe/engine/audit/rules/internal/express"
	"reprobe/engine/audit/rules/internal/flow"
	"reprobe/engine/source/syntax"
)

// eachServer makes a checker of a test on one Express server.
func eachServer(check func(*app, *express.Server) []finding) func(context.Context, *app) appResult {
	return func(_ context.Context, a *app) (result appResult) {
		for _, s := range a.servers() {
			result.findings = append(result.findings, check(a, s)...)
		}
		return result
	}
}

// mendEachServer makes a fix of an edit to each server that fails the test.
func mendEachServer(check func(*app, *express.Server) []finding, mend func(*draft, *express.Server) error) func(*draft, []finding) error {
	return func(d *draft, _ []finding) error {
		for _, s := range d.servers() {
			if !anyFault(check(d.app, s)) {
				continue
			}
			if err := mend(d, s); err != nil {
				return err
			}
		}
		return nil
	}
}

// callsBehind gives the call that made a handler, or else those that the handler itself makes.
func (a *app) callsBehind(handler syntax.Node) []syntax.Node {
	switch {
	case handler.IsCall():
		return []syntax.Node{handler}
	case handler.Is("ternary_expression"):
		return slices.DeleteFunc(a.code.Ingredients(handler), func(n syntax.Node) bool { return !n.IsCall() })
	case handler.IsFunction():
		var calls []syntax.Node
		for call := range a.code.Reach(handler, "call_expression") {
			// In helmet()(req, res, next), what is called is itself made by a call.
			if made := a.code.Value(call.Callee()); made.IsCall() {
				calls = append(calls, made)
			}
		}
		return calls
	}
	return nil
}

// madeBy gives a test for a handler that one of the packages made.
func (a *app) madeBy(packages ...string) func(syntax.Node) bool {
	return remembered(func(handler syntax.Node) bool {
		return slices.ContainsFunc(a.callsBehind(handler), func(call syntax.Node) bool {
			return slices.Contains(packages, a.code.Package(call.Callee()))
		})
	})
}

// remembered spares a test the handlers that many routes share. It is for one goroutine.
func remembered(test func(syntax.Node) bool) func(syntax.Node) bool {
	known := map[syntax.Node]bool{}
	return func(n syntax.Node) bool {
		if _, seen := known[n]; !seen {
			known[n] = test(n)
		}
		return known[n]
	}
}

// headerSetBy gives the value to which a call sets a header of the answer, if it does.
func (a *app) headerSetBy(call syntax.Node, header string) syntax.Node {
	if !slices.Contains(headerMethods, flow.Name(call.Callee())) {
		return syntax.Node{}
	}
	if name, _ := a.code.StringValue(call.Argument(0)); strings.EqualFold(name, header) {
		return call.Argument(1)
	}
	for _, argument := range call.Arguments() {
		for entry := range a.code.Value(argument).Each() {
			if entry.Is("pair") && strings.EqualFold(entry.Field("key").Key(), header) {
				return entry.Field("value")
			}
		}
	}
	return syntax.Node{}
}

var headerMethods = []string{"setHeader", "header", "set", "append", "writeHead"}

// valuesOfHeader lists what a handler sets a header to in production, other than nothing.
func (a *app) valuesOfHeader(handler syntax.Node, header string) (values []syntax.Node) {
	if !handler.IsFunction() {
		return nil
	}
	for call := range a.code.Reach(handler, "call_expression") {
		if value := a.headerSetBy(call, header); value.Exists() && !a.code.OffInProduction(call) && strings.TrimSpace(a.code.Spell(value)) != "" {
			values = append(values, value)
		}
	}
	return values
}

// spot is a place beside a statement where something can be added to the app.
type spot struct {
	statement syntax.Node
	// app is how the app is spelled there.
	app   string
	after bool
}

func (s spot) file() *syntax.File { return s.statement.File() }

func (d *draft) put(s spot, code string) {
	if s.after {
		d.insertAfter(s.statement, code)
	} else {
		d.insertBefore(s.statement, code)
	}
}

// beside gives the spot next to a layer of the app itself, outside any condition or loop around it.
func beside(layer *express.Layer, after bool) (spot, error) {
	receiver := layer.Call.Receiver()
	for receiver.IsCall() {
		receiver = receiver.Receiver()
	}
	statement, err := statementOf(layer.Call)
	declared := receiver.Declaration().Name
	for at := layer.Call; at.Exists() && !at.Contains(declared); at = at.Parent() {
		isCallback := at.IsFunction() && flow.Name(at.Parent().Parent().Callee()) == "forEach"
		if isCallback {
			at = at.Parent()
		} else if at.IsFunction() {
			break
		}
		if at.Parent().Is("program", "statement_block") {
			statement, err = at, nil
		}
	}
	if err == nil && receiver.Dotted() == "" {
		err = leave("the app has no name at %s", layer.Call.Location())
	}
	return spot{statement, receiver.Text(), after}, err
}

// atStart gives the spot ahead of all that the server has.
func atStart(s *express.Server) (spot, error) {
	holder := s.Creation.Ancestor("variable_declarator", "assignment_expression")
	if statement, err := statementOf(s.Creation); err == nil && statement.Contains(holder) && holder.Function() == s.Creation.Function() {
		return spot{statement, holder.Field("name").Text() + holder.Field("left").Text(), true}, nil
	}
	if len(s.Layers) > 0 {
		return beside(s.Layers[0], false)
	}
	return spot{}, leave("the app that is made at %s has no name", s.Creation.Location())
}

// afterHeaders gives the spot behind helmet, or else the start.
func (a *app) afterHeaders(s *express.Server) (spot, error) {
	for _, layer := range s.Having(a.isHelmet()) {
		if layer.OnApp && (len(s.Routes) == 0 || layer.Index < s.Routes[0].Index) {
			return beside(layer, true)
		}
	}
	return atStart(s)
}

// beforeRoutes gives the spot behind the app's first middleware and ahead of its
// first route, other than those that hosts probe.
func (a *app) beforeRoutes(s *express.Server) (spot, error) {
	for _, route := range s.Routes {
		if !isOperational(route) {
			return beside(onApp(s, route), false)
		}
	}
	return a.afterHeaders(s)
}

// onApp gives the layer of the app itself through which a request reaches a layer.
func onApp(s *express.Server, layer *express.Layer) *express.Layer {
	for !layer.OnApp {
		layer = s.Layers[layer.Index-1]
	}
	return layer
}

func routeName(route *express.Layer) string {
	if route.Unread {
		return "what is mounted at " + route.Paths[0]
	}
	return strings.ToUpper(route.Method) + " " + route.Paths[0]
}

func notFollowed(route *express.Layer) error {
	return fmt.Errorf("what answers at %s could not be followed to its source", route.Call.Location())
}

// uncovered reports the first of the routes that something should cover.
func uncovered(routes []*express.Layer, what string) []finding {
	switch len(routes) {
	case 0:
		return nil
	case 1:
		return []finding{at(routes[0].Call, "%s is not behind %s", routeName(routes[0]), what)}
	}
	return []finding{at(routes[0].Call, "%s and %d more are not behind %s", routeName(routes[0]), len(routes)-1, what)}
}

// guarded reports where a middleware that passes the test is missing, or comes too late for a route that needs it.
func guarded(s *express.Server, what string, test func(syntax.Node) bool, exempt func(*express.Layer) bool) []finding {
	open := s.Uncovered(test)
	if len(s.Having(test)) == 0 && len(open) == len(s.Routes) &&
		!slices.ContainsFunc(open, func(route *express.Layer) bool { return !exempt(route) }) {
		return []finding{at(s.Creation, "the app lacks %s", what)}
	}
	return uncovered(slices.DeleteFunc(open, exempt), what)
}

func noRoute(*express.Layer) bool { return false }
