package flow

import (
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/source/syntax"
)

// Samples lists the values that the app's source gives to a field of that name.
func (t *Tracer) Samples(key string) []syntax.Node {
	var values []node
	for n := range t.All("pair", "keyword_argument", "assignment_expression", "assignment") {
		if value := code.Assigned(n); value.Exists() && code.Key(n.Field("left")) == key {
			values = append(values, value)
		} else if code.Key(n) == key {
			values = append(values, code.Value(n))
		}
	}
	return values
}

// Records lists the literals in the source of which a value is one. It is
// empty when the data comes from elsewhere.
func (t *Tracer) Records(n syntax.Node) []syntax.Node { return t.records(n, maxDerivation) }

func (t *Tracer) records(n node, budget int) []node {
	origin := t.Trace(n)
	source := t.Project.Resolve(origin.Node)
	switch {
	case budget == 0 || !n.Exists():
		return nil
	case source.Is(code.Objects...) || source.Is("array", "list"):
		return []node{source}
	case origin.Kind == Computed && code.IsCall(source, "filter", "slice", "sort", "sorted", "list", "values", "items", "entries", "reverse"):
		if receiver := code.Receiver(source); receiver.Exists() && receiver.Text() != "Object" {
			return t.records(receiver, budget-1)
		}
		return t.records(source.Argument(0), budget-1)
	case source.Is(code.Comprehensions...) && code.IsVariable(source.Field("body")):
		return t.records(source.ChildOf("for_in_clause").Field("right"), budget-1)
	}
	var members []node
	for _, owner := range t.records(origin.Owner, budget-1) {
		parts := owner.Children()
		if origin.Kind == Field {
			parts = []node{owner.Property(origin.Key)}
		}
		for _, part := range parts {
			if member := t.Project.Resolve(code.Value(part)); member.Is(code.Objects...) || member.Is("array", "list") {
				members = append(members, member)
			}
		}
	}
	return members
}

// Fallback is the constant that the app uses elsewhere when a field of that name is absent.
func (t *Tracer) Fallback(key string) string {
	for n := range t.All("binary_expression", "boolean_operator", "call") {
		var value node
		if name, _ := n.Argument(0).Literal(); code.IsCall(n, "get") && name == key {
			value = n.Argument(1)
		} else if n.IsFallback() && t.Trace(n.Field("left")).Key == key {
			value = n.Field("right")
		}
		if value.Exists() && !code.IsNothing(value) && len(code.Variables(value)) == 0 {
			return value.Text()
		}
	}
	return ""
}

// Shape is the sort of container that a value is.
type Shape int

// The shapes. The zero value is one that could not be told.
const (
	List Shape = iota + 1
	Object
	Text
)

// Empty spells the empty value of a shape, given the spelling of an empty string.
func (s Shape) Empty(quotes string) string {
	return map[Shape]string{List: "[]", Object: "{}", Text: quotes}[s]
}

var methodShapes = map[Shape]string{
	List: "map filter forEach reduce flatMap flat some every find findIndex sort toSorted reverse push unshift splice append extend insert",
	Text: "trim trimStart trimEnd toLowerCase toUpperCase toLocaleLowerCase split startsWith endsWith replace replaceAll substring substr charAt " +
		"match padStart padEnd localeCompare normalize lower upper strip lstrip rstrip title capitalize casefold startswith endswith splitlines " +
		"removeprefix removesuffix encode partition rsplit isdigit",
	Object: "items keys values get setdefault update",
}

// ShapeOfUse tells a value's shape from what is done with it at this place.
func ShapeOfUse(n syntax.Node) Shape {
	access, parent, call := code.AccessOn(n), code.Outer(n).Parent(), code.CallTaking(n)
	for shape, methods := range methodShapes {
		if code.CallOf(access).Exists() && slices.Contains(strings.Fields(methods), code.Key(access)) {
			return shape
		}
	}
	switch {
	case code.Key(access) == "join" && !code.IsPython(n), code.Target(n).Is("array_pattern"),
		parent.Is("for_in_statement", "for_statement", "for_in_clause") && code.Outer(n).FieldName() == "right" && !parent.HasToken("in") == !code.IsPython(n),
		parent.Is("spread_element") && !parent.Parent().Is("object"), parent.Is("list_splat"),
		code.Named(call, "sum", "sorted", "list", "set", "enumerate", "reversed", "zip", "any", "all", "tuple", "extend"),
		code.Named(call, "join") && code.Receiver(call).IsString():
		return List
	case code.Named(call, "keys", "entries", "values") && code.Receiver(call).Text() == "Object",
		parent.Is("dictionary_splat"), n.Is("object_pattern"), code.Target(n).Is("object_pattern"):
		return Object
	}
	return 0
}

// ShapeOfLiteral is the shape of a list, object or string that is written out.
func ShapeOfLiteral(n syntax.Node) Shape {
	switch {
	case n.Is(code.Lists...):
		return List
	case n.Is(code.Objects...):
		return Object
	case n.IsString():
		return Text
	}
	return 0
}

// Holders lists the places to which a value flows unchanged: through variables and out of helpers.
func (t *Tracer) Holders(n syntax.Node) []syntax.Node {
	holders := []node{n}
	for i := 0; i < len(holders) && len(holders) < maxReach; i++ {
		var next []node
		if target := code.Target(holders[i]); code.IsVariable(target) {
			next = code.Reads(target)
		} else if code.IsResult(holders[i]) {
			next = t.Callers(holders[i].Function())
		} else {
			next = t.receivedByCallback(holders[i])
		}
		for _, holder := range next {
			if !slices.Contains(holders, holder) {
				holders = append(holders, holder)
			}
		}
	}
	return holders
}

// receivedByCallback follows the value in callback(null, value) to where the caller's callback reads it.
func (t *Tracer) receivedByCallback(value node) []node {
	call := code.CallTaking(value)
	parameter := call.Callee().Declaration().Name
	helper := code.Binder(parameter)
	for i, p := range helper.Parameters() {
		if p.Pattern == parameter {
			return code.Reads(code.Param(t.Caller(helper).Argument(i), slices.Index(call.Arguments(), value)))
		}
	}
	return nil
}
