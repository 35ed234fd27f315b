package rules

import (
	"bytes"
	"slices"

	"reprobe/engine/audit/rules/internal/flow"
	"reprobe/engine/source/syntax"
)

var (
	// dumpsError names the functions that write out all of an error, with its stack.
	dumpsError = []string{"inspect", "format", "formatWithOptions", "serializeError", "serialize", "getOwnPropertyNames", "ownKeys"}
	// keepsStack names those that are known to leave it out.
	keepsStack = []string{
		"String",
		"Number",
		"Boolean",
		"stringify",
		"assign",
		"keys",
		"entries",
		"values",
		"isArray",
		"isError",
		"isBoom",
		"isHttpError",
	}
)

// sentBy lists all that a handler's answers may be made from in production.
func (a *app) sentBy(handler syntax.Node) (sent []syntax.Node) {
	var values []syntax.Node
	for _, answer := range a.answersIn(handler) {
		for call := answer; call.IsCall(); call = call.Receiver() {
			if flow.Name(call.Callee()) != "status" {
				values = append(values, call.Arguments()...)
			}
		}
	}
	for n := range a.code.Reach(handler, "assignment_expression", "call_expression") {
		setsHeader := slices.Contains(headerMethods, flow.Name(n.Callee())) && n.Receiver().Declaration().Kind == syntax.BoundParameter
		if n.Field("left").Is("member_expression", "subscript_expression") {
			values = append(values, n.Field("right"))
		} else if setsHeader || n.Callee().Dotted() == "Object.assign" {
			values = append(values, n.Arguments()...)
		}
	}
	for _, value := range values {
		for _, ingredient := range a.code.Ingredients(value) {
			if !slices.Contains(sent, ingredient) {
				sent = append(sent, ingredient)
			}
		}
	}
	return sent
}

// isError says whether a name stands for the whole error that a handler is given or has caught.
func (a *app) isError(handler, n syntax.Node) bool {
	parameters := handler.Parameters()
	return n.Unwrap().Is("identifier", "shorthand_property_identifier") && slices.ContainsFunc(a.code.Ingredients(n), func(source syntax.Node) bool {
		name := source.Declaration().Name
		whole := (source == n || source.FieldName() != "object") && len(source.Declaration().Path) == 0
		return whole && (name.Parent().Is("catch_clause") || len(parameters) == 4 && name.Exists() && parameters[0].Pattern.Contains(name))
	})
}

func (a *app) takesError(handler, call syntax.Node) bool {
	return !a.code.Value(call.Callee()).IsFunction() &&
		slices.ContainsFunc(call.Arguments(), func(n syntax.Node) bool { return a.isError(handler, n) })
}

// stackLeaks lists the reads of a stack that reach an answer in production.
func (a *app) stackLeaks(handler syntax.Node) (leaks []syntax.Node) {
	for _, n := range a.sentBy(handler) {
		_, export := a.code.Origin(n.Callee())
		dumps := slices.Contains(dumpsError, flow.Name(n.Callee())) || slices.Contains(dumpsError, export)
		switch outer := n.Parent().Parent(); {
		case flow.Name(n) == "stack", slices.Contains(n.Declaration().Path, "stack"):
			leaks = append(leaks, n)
		case !dumps || !a.takesError(handler, n):
		case flow.Name(outer.Callee()) == "stringify":
			leaks = append(leaks, outer)
		default:
			leaks = append(leaks, n)
		}
	}
	return leaks
}

// mayLeak finds where the whole error goes, on its way to an answer, into code that cannot be read.
func (a *app) mayLeak(handler syntax.Node) (found []finding) {
	renders := slices.ContainsFunc(a.answersIn(handler), func(call syntax.Node) bool { return flow.Name(call.Callee()) == "render" })
	for _, n := range a.sentBy(handler) {
		name := flow.Name(n.Callee())
		handed := n.IsCall() && a.takesError(handler, n) && !slices.Contains(keepsStack, name) && !a.code.Value(n.Callee()).IsClass()
		computed := n.Is("subscript_expression") && flow.Name(n) == "" && a.isError(handler, n.Field("object"))
		shown := renders && n.FieldName() != "object" && !n.Parent().Is("arguments") && a.isError(handler, n)
		if handed || computed || shown || name == "toJSON" && a.isError(handler, n.Receiver()) {
			found = append(found, unsure(n, "the whole error goes to code that cannot be read, which may send its stack trace").testable())
		}
	}
	return found
}

// leaksOfRoutes lists the stacks that handlers send by themselves, past the error handler.
func (a *app) leaksOfRoutes() (leaks []syntax.Node) {
	for _, handler := range a.handlers() {
		text := handler.File().Source[handler.Start():handler.End()]
		if !bytes.Contains(text, []byte("catch")) || !bytes.Contains(text, []byte("stack")) && !bytes.Contains(text, []byte("inspect")) {
			continue
		}
		for _, leak := range a.stackLeaks(handler) {
			if leak.IsCall() || a.isError(handler, leak.Field("object")) {
				leaks = append(leaks, leak)
			}
		}
	}
	return leaks
}
