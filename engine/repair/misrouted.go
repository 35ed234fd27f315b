package repair

import (
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
)

// misrouted leaves the order of routes to the owner.
func misrouted(c *crashContext) []fix {
	if !isMisrouted(c) {
		return nil
	}
	return ask(c.crash.Route+" took "+c.crash.Request+", which has a route of its own.", "Should that route be declared first?")
}

// isMisrouted says whether a route such as /users/:id took a request that the same file
// declares a route for, such as /users/me. Refusing the "id" would hide that their order is wrong.
func isMisrouted(c *crashContext) bool {
	path, _, _ := strings.Cut(c.crash.Request, "?")
	asked, taker := segmentsOf(path), segmentsOf(c.crash.Route[max(strings.IndexByte(c.crash.Route, '/'), 0):])
	for _, place := range append([]node{c.Handler}, c.References(c.Handler)...) {
		if !place.Exists() || len(asked) != len(taker) {
			continue
		}
		for call := range place.File().Root().Find(code.Calls...) {
			declares := code.Named(call, "route", "path") ||
				code.Named(call, "get", "Get") && (call.Argument(1).Exists() || call.Parent().Is("decorator"))
			literal, _ := call.Argument(0).Literal()
			from := len(asked) - len(segmentsOf(literal))
			if declares && from >= 0 && slices.Equal(asked[from:], segmentsOf(literal)) && !slices.Equal(asked[from:], taker[from:]) &&
				(strings.Contains(literal, "/") || call.Parent().Is("decorator")) {
				return true
			}
		}
	}
	return false
}

func segmentsOf(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}
