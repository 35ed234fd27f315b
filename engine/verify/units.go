package verify

import (
	"slices"
	"strings"

	"reprobe/engine/check/crash"
	"reprobe/engine/source/syntax"
)

// unit is a function that took part in a crash, before the patch and after it.
type unit struct {
	before, after syntax.Node
	// answers says that it is the handler or middleware, whose result is the answer.
	answers bool
}

// unitsOf lists the handler of a crash, and the named functions on its stack.
func (t *trial) unitsOf(f crash.Finding) []unit {
	var units []unit
	if handler := routeNamed(t.Declared, f.Crash.Route).Handler; handler.IsFunction() {
		units = append(units, unit{handler, routeNamed(t.declared, f.Crash.Route).Handler, true})
	}
	for _, frame := range f.Crash.Frames {
		function := wholeFunction(t.Project.NodeAt(frame.File, frame.Line, frame.Column))
		if function.Exists() && !slices.ContainsFunc(units, func(u unit) bool { return u.before == function }) {
			units = append(units, unit{function, counterpart(function, t.examiner.Project), takesResponse(function)})
		}
	}
	return units
}

// wholeFunction gives the function around a node, counting callbacks as part of their caller.
func wholeFunction(n syntax.Node) syntax.Node {
	function := n
	if !n.IsFunction() {
		function = n.Function()
	}
	for isCallback(function) {
		function = function.Function()
	}
	return function
}

func isCallback(function syntax.Node) bool {
	return function.Function().Exists() && function.FunctionName() == "" && !takesResponse(function)
}

// counterpart finds a function again in the patched code, by its name or by the call that mounts it.
func counterpart(function syntax.Node, patched *syntax.Project) syntax.Node {
	file := patched.File(function.File().Path)
	if file == nil {
		return syntax.Node{}
	}
	alike := func(in *syntax.File) []syntax.Node {
		var found []syntax.Node
		for n := range in.Root().Find(functionKinds...) {
			if n.Label() == function.Label() {
				found = append(found, n)
			}
		}
		return found
	}
	before, after := alike(function.File()), alike(file)
	if i := slices.Index(before, function); i >= 0 && len(before) == len(after) {
		return after[i]
	}
	return syntax.Node{}
}

var functionKinds = []string{
	"function_declaration", "function_expression", "function", "arrow_function", "method_definition",
	"generator_function", "generator_function_declaration", "function_definition", "lambda",
}

var responseNames = []string{"res", "response", "resp", "reply", "ctx", "c"}

func takesResponse(function syntax.Node) bool {
	parameters := function.Parameters()
	return slices.ContainsFunc(parameters, func(p syntax.Parameter) bool {
		name := strings.TrimPrefix(p.Name, "_")
		return name == "req" || name == "ctx" || name == "request" || len(parameters) > 1 && (name == "res" || name == "reply")
	})
}
