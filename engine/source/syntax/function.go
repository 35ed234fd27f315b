package syntax

import (
	"cmp"
	"iter"
	"slices"
)

var functionKinds = []string{
	"arrow_function", "function_expression", "function", "function_declaration", "method_definition",
	"generator_function", "generator_function_declaration", "function_definition", "lambda",
}

// IsFunction says whether the node is a function, a method, an arrow or a lambda.
func (n Node) IsFunction() bool { return n.Is(functionKinds...) }

// IsClass says whether the node is a class.
func (n Node) IsClass() bool {
	return n.Is("class", "class_declaration", "abstract_class_declaration", "class_definition")
}

// Bases lists the expressions that a class extends.
func (n Node) Bases() []Node {
	if n.file.IsPython() {
		return n.Field("superclasses").Children()
	}
	base := n.ChildOf("class_heritage").Child(0)
	if base.Is("extends_clause") {
		base = base.Child(0)
	}
	if !base.Exists() || base.Is("implements_clause") {
		return nil
	}
	return []Node{base}
}

// MemberName is the name that a method, a field or an assignment in a class's body declares.
func (n Node) MemberName() string {
	name := cmp.Or(n.Field("name"), n.Field("property"), n.Field("left"))
	return cmp.Or(name.Key(), name.Text())
}

// Blocks are the kinds of node that hold statements.
var Blocks = []string{"statement_block", "block", "program", "module", "switch_case", "switch_default"}

// Statements are those of a block or an else, or the one statement that stands in place of a block.
func (n Node) Statements() []Node {
	switch {
	case n.Is("else_clause"):
		return n.Child(0).Statements()
	case n.Is(Blocks...):
		return n.Children()
	case n.Exists():
		return []Node{n}
	}
	return nil
}

// Function is the nearest function that encloses the node.
func (n Node) Function() Node { return n.Ancestor(functionKinds...) }

// FunctionName is the name by which a function is called: its own, or the last
// name of what it is assigned to. It is empty for one that has neither.
func (n Node) FunctionName() string {
	name := n.naming()
	_, member := name.Member()
	return cmp.Or(member, name.Key(), name.Text())
}

// naming is a function's name, or the variable, key or member that it is assigned to.
func (n Node) naming() Node {
	holder := n.Parent()
	for holder.Exists() && holder.Unwrap() == n {
		holder = holder.Parent()
	}
	if !holder.Is("pair", "variable_declarator", "public_field_definition", "field_definition", "assignment_expression", "assignment") {
		holder = Node{}
	}
	return cmp.Or(n.Field("name"), holder.Field("name"), holder.Field("key"), holder.Field("left"), holder.Field("property"))
}

// Label tells a function from others wherever it moves to: by its whole name,
// or else by the call that it is passed to, such as app.get(/orders).
func (n Node) Label() string {
	if name := n.naming(); name.Exists() {
		return name.Text()
	}
	call := n.Parent().Parent()
	path, _ := call.Argument(0).Literal()
	return call.Callee().Dotted() + "(" + path + ")"
}

// Parameter is one parameter of a function.
type Parameter struct {
	// Node is the whole of it, with its type, default and decorators.
	Node Node
	// Pattern is its identifier or destructuring pattern. Name is empty for the latter.
	Pattern Node
	Name    string
	// Type is the annotation, without its colon.
	Type    Node
	Default Node
	// Rest marks ...rest, *args and **kwargs.
	Rest bool
}

// Parameters lists a function's parameters, Python's self included.
func (n Node) Parameters() []Parameter {
	if only := n.Field("parameter"); only.Exists() {
		return []Parameter{parameterOf(only)}
	}
	var parameters []Parameter
	for child := range n.Field("parameters").Each() {
		if !child.Is("keyword_separator", "positional_separator", "decorator") && !child.Field("pattern").Is("this") {
			parameters = append(parameters, parameterOf(child))
		}
	}
	return parameters
}

func parameterOf(n Node) Parameter {
	p := Parameter{Node: n, Pattern: n, Type: n.Field("type").Child(0)}
	switch n.Kind() {
	case "required_parameter", "optional_parameter":
		p.Pattern, p.Default = n.Field("pattern"), n.Field("value")
	case "assignment_pattern":
		p.Pattern, p.Default = n.Field("left"), n.Field("right")
	case "default_parameter", "typed_default_parameter":
		p.Pattern, p.Default = n.Field("name"), n.Field("value")
	case "typed_parameter":
		p.Pattern = n.Child(0)
	}
	if p.Pattern.Is("rest_pattern", "list_splat_pattern", "dictionary_splat_pattern") {
		p.Pattern, p.Rest = p.Pattern.Child(0), true
	}
	if p.Pattern.Is("identifier") {
		p.Name = p.Pattern.Text()
	}
	return p
}

// FindOwn is Find over the descendants that do not lie in a nested function.
func (n Node) FindOwn(kinds ...string) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		if !n.Exists() {
			return
		}
		for i := n.index + 1; i < n.data().after; i++ {
			at := Node{n.file, i}
			if at.Is(kinds...) && !yield(at) {
				return
			}
			if at.IsFunction() {
				i = at.data().after - 1
			}
		}
	}
}

// Returns lists the expressions that a function returns.
func (n Node) Returns() []Node {
	if body := n.Field("body"); body.Exists() && !body.Is("statement_block", "block") {
		return []Node{body}
	}
	var results []Node
	for statement := range n.FindOwn("return_statement") {
		if result := statement.Child(0); result.Exists() {
			results = append(results, result)
		}
	}
	return results
}

// Decorators lists the expressions that decorate a class, a function, a method
// or a parameter, from the top down and without their @.
func (n Node) Decorators() []Node {
	var decorators []Node
	collect := func(holder Node) {
		for child := range holder.Each() {
			if child.Is("decorator") {
				decorators = append(decorators, child.Child(0))
			}
		}
	}
	switch parent := n.Parent(); {
	case parent.Is("decorated_definition", "export_statement"):
		collect(parent)
	case parent.Is("class_body"):
		// TypeScript's grammar puts a method's decorators beside it.
		for at := n.previous(); at.Is("decorator", "comment"); at = at.previous() {
			if at.Is("decorator") {
				decorators = append(decorators, at.Child(0))
			}
		}
		slices.Reverse(decorators)
	}
	collect(n)
	return decorators
}

// previous is the sibling before the node.
func (n Node) previous() Node {
	parent := n.Parent()
	if !parent.Exists() || n.index == parent.index+1 {
		return Node{}
	}
	at := Node{n.file, n.index - 1}
	for at.Parent() != parent {
		at = at.Parent()
	}
	return at
}
