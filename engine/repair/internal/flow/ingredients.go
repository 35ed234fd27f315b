package flow

import (
	"slices"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/source/syntax"
)

// Ingredients lists the inputs that a value may be made of, by any assignment or branch.
// A whole part of the request, such as its query, is an Input without a name.
// There are none if stored data may go into the value too, since either could then be at fault.
func (t *Tracer) Ingredients(n syntax.Node) []Input {
	var inputs []Input
	seen := map[node]bool{}
	for queue := []node{n}; len(queue) > 0 && len(seen) < maxSources; queue = queue[1:] {
		part := queue[0].Unwrap()
		if seen[part] || !part.Exists() {
			continue
		}
		seen[part] = true
		origin := t.Trace(part)
		input := Input{In: t.bag(part)}
		if derived, ok := t.Derived(part); ok && len(partsOf(origin.Node)) < 2 {
			input = derived.Input
		}
		switch {
		case input.In != "":
			if !slices.Contains(inputs, input) {
				inputs = append(inputs, input)
			}
		case origin.Kind == Field && t.isRequest(origin.Owner) && origin.Key == "body":
		case origin.Kind != Computed:
			return nil
		default:
			queue = append(queue, partsOf(origin.Node)...)
		}
		for _, holder := range origin.Trail {
			writes, _ := code.Occurrences(holder)
			for _, write := range writes {
				if len(writes) > 1 && write.Function() == holder.Function() && write.Start() < holder.Start() &&
					!code.Binder(write).Contains(holder) {
					queue = append(queue, write)
				}
			}
		}
	}
	return inputs
}

// partsOf are the values that an expression joins, chooses from or tidies.
func partsOf(n node) []node {
	switch {
	case n.Is(code.Choices...):
		return slices.DeleteFunc(n.Children(), func(part node) bool { return part == code.Condition(n) })
	case n.Is(code.Binaries...), n.Is(code.Objects...), n.Is("spread_element", "dictionary_splat"):
		return n.Children()
	case n.Is("pair"):
		return []node{code.Value(n)}
	case n.IsString():
		return code.Substitutions(n)
	case code.IsCall(n, conversions...):
		return n.Arguments()
	case n.IsCall() && ShapeOfUse(code.Receiver(n)) == Text:
		return []node{code.Receiver(n)}
	}
	return nil
}
