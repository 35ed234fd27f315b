// Package code reads JavaScript, TypeScript and Python trees through one
// vocabulary, so that a repair is written once for all three.
package code

import (
	"slices"
	"strings"

	"reprobe/engine/source/syntax"
)

// Node is a place in a parsed file.
type Node = syntax.Node

// Kinds of node that the grammars name differently.
var (
	Calls    = []string{"call_expression", "new_expression", "call"}
	Accesses = []string{"member_expression", "subscript_expression", "attribute", "subscript"}
	Objects  = []string{"object", "dictionary"}
	Lists    = []string{"array", "list", "tuple", "list_comprehension"}
	Binaries = []string{"binary_expression", "binary_operator", "boolean_operator", "comparison_operator"}
	Choices  = []string{"ternary_expression", "conditional_expression"}
	Numbers  = []string{"number", "integer", "float"}
	Strings  = []string{"string", "template_string"}

	wrappers = []string{"parenthesized_expression", "non_null_expression", "as_expression", "satisfies_expression", "await_expression", "await"}
)

// IsPython says whether the node is in a Python file.
func IsPython(n Node) bool { return n.Exists() && n.File().Language == syntax.Python }

// Outer is the widest expression of which n is the unwrapped form.
func Outer(n Node) Node {
	for n.Parent().Is(wrappers...) && n.Parent().Child(0) == n {
		n = n.Parent()
	}
	return n
}

// IsAwaited says whether await stands before the expression.
func IsAwaited(n Node) bool {
	return Outer(n).Contains(n.Ancestor("await_expression", "await"))
}

// Owner is the a of a.b and a[b].
func Owner(n Node) Node {
	switch {
	case n.Is("subscript"):
		return n.Field("value")
	case n.Is(Accesses...):
		return n.Field("object")
	}
	return Node{}
}

// Index is the b of a[b].
func Index(n Node) Node { return First(n.Field("index"), n.Field("subscript")) }

// Property is the b of a.b.
func Property(n Node) Node { return First(n.Field("property"), n.Field("attribute")) }

// Key is the b of a.b and a["b"], or the name of a pair. It is empty when it is computed.
func Key(n Node) string {
	key := First(Property(n), n.Field("key"))
	switch {
	case n.Is("shorthand_property_identifier", "shorthand_property_identifier_pattern"):
		return n.Text()
	case n.Is("keyword_argument"):
		return n.Field("name").Text()
	case Property(n).Exists() || key.Is("property_identifier"):
		return key.Text()
	}
	text, _ := First(Index(n), key).Literal()
	return text
}

// Value is what a pair or keyword argument holds, and otherwise the node itself.
func Value(n Node) Node {
	if n.Is("pair", "keyword_argument") {
		return n.Field("value")
	}
	return n
}

// Name is the last name in an identifier, an access or a call.
func Name(n Node) string {
	switch n = n.Unwrap(); {
	case n.IsCall():
		return Name(n.Callee())
	case n.Is(Accesses...):
		return Key(n)
	case IsVariable(n) || n.Is("this", "type_identifier"):
		return n.Text()
	}
	return ""
}

// Named says whether the Name of n is one of these.
func Named(n Node, names ...string) bool { return slices.Contains(names, Name(n)) }

// IsCall says whether n calls something of one of these names.
func IsCall(n Node, names ...string) bool { return n.IsCall() && Named(n, names...) }

// Receiver is the a of a.b() as it is written, with any parentheses and casts, which a patch must keep.
func Receiver(call Node) Node { return Owner(call.Callee()) }

// CallTaking is the call to which n is an argument.
func CallTaking(n Node) Node {
	parent := Outer(n).Parent()
	if parent.Is("keyword_argument") {
		parent = parent.Parent()
	}
	if n.Is("generator_expression") && parent.Is("call") {
		return parent
	}
	if parent.Is("arguments", "argument_list") {
		return parent.Parent()
	}
	return Node{}
}

// AccessOn is the a.b or a[b] of which n is the a.
func AccessOn(n Node) Node {
	if outer := Outer(n); outer.Exists() && Owner(outer.Parent()) == outer {
		return outer.Parent()
	}
	return Node{}
}

// CallOf is the call of which n is the callee.
func CallOf(n Node) Node {
	if parent := Outer(n).Parent(); parent.IsCall() && parent.Callee() == n.Unwrap() {
		return parent
	}
	return Node{}
}

// Operator is the operator of a binary, unary or augmented expression.
func Operator(n Node) string { return First(n.Field("operator"), n.Field("operators")).Text() }

// Condition is the test of an if, a loop or a conditional expression.
func Condition(n Node) Node {
	if n.Is("conditional_expression") {
		return n.Child(1)
	}
	if n.Is("if_clause") {
		return n.Child(0)
	}
	return n.Field("condition")
}

// Substitutions are the expressions inside a template or an f-string.
func Substitutions(n Node) []Node {
	var found []Node
	for _, part := range n.Children() {
		if part.Is("template_substitution", "interpolation") {
			found = append(found, part.Child(0))
		}
	}
	return found
}

// IsNothing says whether n is null, undefined or None.
func IsNothing(n Node) bool { return n.Is("null", "undefined", "none") }

// IsPlain says whether evaluating n twice costs and changes nothing.
func IsPlain(n Node) bool {
	for call := range n.Find(Calls...) {
		if !Named(
			call,
			"get",
			"header",
			"query",
			"param",
			"len",
			"Number",
			"String",
			"str",
			"lower",
			"upper",
			"strip",
			"trim",
			"toLowerCase",
			"toUpperCase",
		) ||
			IsAwaited(call) {
			return false
		}
	}
	return !strings.Contains(n.Text(), "\n") && !Has(n, Comprehensions...)
}

// Grouped is n's text, in parentheses unless it can stand before a dot as it is.
func Grouped(n Node) string {
	if IsVariable(n) || n.Is(Accesses...) || n.IsCall() || n.Is(Strings...) || n.Is(Lists...) ||
		n.Is("parenthesized_expression", "non_null_expression", "this") {
		return n.Text()
	}
	return "(" + n.Text() + ")"
}

// First is the first of the nodes that exists.
func First(nodes ...Node) Node {
	for _, n := range nodes {
		if n.Exists() {
			return n
		}
	}
	return Node{}
}

// Has says whether anything of these kinds lies in n.
func Has(n Node, kinds ...string) bool {
	for range n.Find(kinds...) {
		return true
	}
	return false
}

// Sized is the x of x.length, x.size and len(x).
func Sized(n Node) Node {
	switch n = n.Unwrap(); {
	case n.Is("member_expression") && Named(n, "length", "size"):
		return Owner(n)
	case IsCall(n, "len"):
		return n.Argument(0)
	}
	return Node{}
}
