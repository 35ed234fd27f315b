package repair

import (
	"slices"

	"reprobe/engine/repair/internal/code"
)

// decidesSelection says whether a value goes into a test: one that picks records, or lets a caller in.
func decidesSelection(c *crashContext, value node) bool {
	seen := map[node]bool{}
	for queue := []node{value}; len(queue) > 0 && len(seen) < maxFollowed; queue = queue[1:] {
		n := queue[0]
		if seen[n] || !n.Exists() {
			continue
		}
		seen[n] = true
		outer, call := code.Outer(n), code.CallTaking(n)
		switch parent := outer.Parent(); {
		case parent.IsFallback() && !code.IsTested(parent), parent.Is(code.Choices...) && code.Condition(parent) != outer:
			queue = append(queue, parent)
		case code.IsTested(n):
			if n != value && !picksWording(n) {
				return true
			}
		case code.AccessOn(n).Exists(), code.CallOf(n).Exists(), parent.Is(code.Binaries...), parent.Is("spread_element"):
			queue = append(queue, parent)
		case parent.Is("for_in_clause"):
			queue = append(append(queue, parent.Parent()), code.Reads(parent.Field("left"))...)
		case parent.Is(code.Loops...):
			// A loop that can leave early is a search.
			if code.Has(parent, "if_statement") && code.Has(parent, code.Jumps...) {
				return true
			}
		case code.Named(call, "includes", "has", "indexOf", "set", "Set", "any", "all", "len", "list", "keys", "values") || code.Named(call, pureCalls...):
			queue = append(queue, call)
		case c.Callee(call).Exists():
			queue = append(queue, code.Reads(code.Param(c.Callee(call), slices.Index(call.Arguments(), outer)))...)
		case code.Target(n).Is("object_pattern"):
			for _, name := range code.Variables(code.Target(n)) {
				queue = append(queue, code.Reads(name)...)
			}
		case code.IsResult(n) && slices.ContainsFunc(c.References(n.Function()), func(use node) bool { return code.Named(code.CallTaking(use), "filter", "find") }),
			code.IsResult(n) && code.IsCall(code.CallTaking(n.Function()), "filter"):
			return true
		default:
			queue = append(queue, c.Holders(n)[1:]...)
		}
	}
	return false
}

const maxFollowed = 200

// picksWording says whether a test only chooses between two constant texts.
func picksWording(test node) bool {
	choice := code.Outer(test).Parent()
	return choice.Is(code.Choices...) && all(choice.Children(), func(part node) bool { return part.Contains(test) || part.IsString() })
}
