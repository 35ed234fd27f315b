package code

import "slices"

var (
	variables = []string{"identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern"}
	// Patterns are the kinds of node that take a value apart.
	Patterns = []string{"object_pattern", "array_pattern", "pattern_list", "tuple_pattern", "list_pattern"}
)

// IsVariable says whether n is a name that stands for a value.
func IsVariable(n Node) bool {
	return n.Is(variables...) && n.FieldName() != "attribute" && (n.FieldName() != "name" || !n.Parent().Is("keyword_argument"))
}

// Variables are the names in n, in order.
func Variables(n Node) []Node {
	var found []Node
	for name := range n.Find(variables...) {
		if IsVariable(name) {
			found = append(found, name)
		}
	}
	return found
}

// Mentions says whether a variable of that name appears in n.
func Mentions(n Node, name string) bool {
	return slices.ContainsFunc(Variables(n), func(v Node) bool { return v.Text() == name })
}

// Assigned is the expression that a declarator or an assignment gives.
func Assigned(binder Node) Node {
	if binder.Is("variable_declarator", "named_expression") {
		return binder.Field("value")
	}
	if binder.Is(Assignments...) {
		return binder.Field("right")
	}
	return Node{}
}

// Target is the variable, pattern or access to which n is assigned.
func Target(n Node) Node {
	if parent := Outer(n).Parent(); n.Exists() && Assigned(parent) == Outer(n) {
		return First(parent.Field("name"), parent.Field("left"))
	}
	return Node{}
}

// Binder is what gives a name its value at this place: a declarator, an
// assignment, a loop, or the function of which it is a parameter. There is
// none where the name is only read.
func Binder(name Node) Node {
	for n := name; n.Exists(); n = n.Parent() {
		parent, field := n.Parent(), n.FieldName()
		switch {
		case parent.Is("formal_parameters", "parameters", "lambda_parameters", "as_pattern_target"):
			return parent.Parent()
		case parent.Is(Patterns...), parent.Is("rest_pattern", "list_splat_pattern", "dictionary_splat_pattern"),
			parent.Is("pair_pattern") && field == "value",
			parent.Is("assignment_pattern", "object_assignment_pattern") && field == "left",
			parent.Is("required_parameter", "optional_parameter") && field == "pattern",
			parent.Is("default_parameter", "typed_default_parameter") && field == "name",
			parent.Is("typed_parameter") && field != "type":
			continue
		case field == "left" && (parent.Is(Assignments...) || parent.Is("for_statement", "for_in_statement", "for_in_clause")),
			field == "parameter", field == "name" && !parent.Is("keyword_argument", "export_specifier"):
			return parent
		}
		break
	}
	return Node{}
}

// Occurrences lists where a variable is given a value and where it is read.
func Occurrences(name Node) (writes, reads []Node) {
	binding := name.Declaration()
	if !binding.Exists() {
		return nil, nil
	}
	writes = []Node{binding.Name}
	for _, use := range binding.Uses() {
		if Binder(use).Exists() {
			writes = append(writes, use)
		} else {
			reads = append(reads, use)
		}
	}
	return writes, reads
}

// Reads lists where a variable is read.
func Reads(name Node) []Node {
	_, reads := Occurrences(name)
	return reads
}

// VisibleAt says whether every variable in n means the same just before a statement.
func VisibleAt(n, statement Node) bool {
	for _, name := range Variables(n) {
		declared := name.Declaration().Name
		if !declared.Exists() || n != declared && n.Contains(declared) {
			continue
		}
		later := declared.Function() == statement.Function() && declared.Start() >= statement.Start()
		if later || statement.Parent().Lookup(name.Text()).Name != declared {
			return false
		}
	}
	return true
}
