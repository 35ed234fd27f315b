package routes

import (
	"slices"

	"reprobe/engine/source/routes/internal/eval"
	"reprobe/engine/source/syntax"
)

func (f *finder) handlerNode(d *declaration) syntax.Node {
	for _, v := range slices.Backward(d.chain) {
		function := handlerOf(v)
		const errorHandlerArity = 4
		if function != nil && (function.Node.File().IsPython() || len(function.Parameters()) != errorHandlerArity || len(d.chain) == 1) {
			return function.Node
		} else if function == nil {
			break // what comes before the handler is middleware
		}
	}
	if last := f.project.Resolve(d.site.Argument(len(d.site.Arguments()) - 1)); last.IsFunction() {
		return last
	}
	return syntax.Node{}
}

// handlerOf gives the function that does a handler's work, through the wrappers around it.
func handlerOf(v eval.Value) *eval.Function {
	var found *eval.Function
	for range 8 {
		switch at := v.(type) {
		case *eval.Function:
			if found, v = at, at.Wrapped(); at.Wrapped() == nil {
				return found
			}
		case *eval.Outside:
			if at.Call == nil {
				return found
			}
			v = at.Call.Arg(len(at.Call.Args) - 1)
			if first, ok := at.Call.Arg(0).(*eval.Function); ok {
				v = first
			}
		}
	}
	return found
}

// preferAnswering gives a route that is declared several times the handler of the
// first declaration that does not pass the request on.
func preferAnswering(found []Route) {
	first := map[string]*Route{}
	for i := range found {
		if earlier := first[found[i].Name()]; earlier == nil {
			first[found[i].Name()] = &found[i]
		} else if !earlier.Handler.Exists() || callsNext(earlier.Handler) {
			earlier.Handler = found[i].Handler
		}
	}
}

func callsNext(function syntax.Node) bool {
	for call := range function.Find("call_expression") {
		if call.Callee().Text() == "next" && len(call.Arguments()) == 0 {
			return true
		}
	}
	return false
}
