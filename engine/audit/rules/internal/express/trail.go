package express

import (
	"slices"

	"reprobe/engine/audit/rules/internal/flow"
	"reprobe/engine/source/syntax"
)

// trail is a call of the app's start-up, with the calls that led to it.
type trail struct {
	call   syntax.Node
	caller *trail
}

func (t *trail) conditions(code *flow.Code) (found []flow.Condition) {
	for ; t != nil; t = t.caller {
		found = append(found, code.Conditions(t.call, syntax.Node{})...)
	}
	return found
}

// Conditions lists what must hold at start-up for a layer to be added, beyond what the server itself needs.
func (s *Server) Conditions(code *flow.Code, layer *Layer) (found []flow.Condition) {
	for ; layer != nil; layer = layer.mount {
		found = append(found, layer.trail.conditions(code)...)
	}
	given := s.trail.conditions(code)
	return slices.DeleteFunc(found, func(condition flow.Condition) bool { return slices.Contains(given, condition) })
}
