package routes

import (
	"slices"

	"reprobe/engine/source/routes/internal/eval"
	"reprobe/engine/source/syntax"
)

// Code is the source through which a route's requests pass.
type Code struct {
	Framework string
	// Shared is the middleware of the routers above the route, and Own its own middleware and handler.
	Shared, Own []Stage
	Branch      Branch
}

// Stage is one middleware or handler. Either node may be none.
type Stage struct {
	Function syntax.Node
	// MadeBy is the call that gave it, such as upload.single("photo").
	MadeBy syntax.Node
}

// Branch is the part of a hand-written router that serves one route: Body runs when Test holds.
type Branch struct{ Listener, Test, Body syntax.Node }

func codeOf(framework string, d *declaration, before []middleware) Code {
	code := Code{Framework: framework, Branch: d.branch, Own: stagesOf(d.chain, 0)}
	for _, m := range before {
		code.Shared = append(code.Shared, stagesOf([]eval.Value{m.value}, 0)...)
	}
	return code
}

func stagesOf(values []eval.Value, depth int) []Stage {
	const maxDepth = 4
	if depth > maxDepth {
		return nil
	}
	var stages []Stage
	for _, v := range values {
		switch v := v.(type) {
		case *eval.Function:
			stage := Stage{Function: v.Node}
			if v.MadeBy != nil {
				stage.MadeBy = v.MadeBy.Node
			}
			stages = append(stages, stage)
		case *eval.Outside:
			if v.Call != nil {
				stages = slices.Concat(stages, []Stage{{MadeBy: v.Call.Node}}, stagesOf(v.Call.Args, depth+1))
			}
		case *eval.List:
			stages = append(stages, stagesOf(v.Items, depth+1)...)
		case *eval.Object:
			for _, hook := range []string{"preValidation", "preHandler"} {
				stages = append(stages, stagesOf([]eval.Value{v.Get(hook)}, depth+1)...)
			}
		}
	}
	return stages
}
