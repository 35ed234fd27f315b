package code

import "slices"

// Classes are the kinds of node that define a class.
var Classes = []string{"class_declaration", "abstract_class_declaration", "class", "class_definition"}

// Scope is the function that holds n, or else its file.
func Scope(n Node) Node {
	if !n.Exists() {
		return n
	}
	return First(n.Function(), n.File().Root())
}

// IsResult says whether its function returns n.
func IsResult(n Node) bool {
	n = Outer(n)
	return n.Parent().Is("return_statement") || n.Parent().IsFunction() && n.FieldName() == "body"
}

var iterators = []string{
	"map", "flatMap", "forEach", "filter", "find", "findIndex", "findLast", "some", "every",
	"reduce", "sort", "toSorted", "sorted", "max", "min",
}

// Iterated is the collection whose elements a call hands to the callback.
func Iterated(callback Node) Node {
	call := CallTaking(callback)
	switch {
	case !Named(call, iterators...):
		return Node{}
	case Receiver(call).Exists():
		return Receiver(call)
	case call.Argument(0) == Outer(callback):
		return call.Argument(1)
	}
	return call.Argument(0)
}

// Param is the name or pattern of one parameter, without its type and default.
func Param(fn Node, i int) Node {
	if params := fn.Parameters(); i >= 0 && i < len(params) {
		return params[i].Pattern
	}
	return Node{}
}

// ParamNamed is the first parameter that has one of these names.
func ParamNamed(fn Node, names ...string) Node {
	for _, p := range fn.Parameters() {
		if slices.Contains(names, p.Name) {
			return p.Pattern
		}
	}
	return Node{}
}
