package flow

import "reprobe/engine/source/syntax"

// maxIngredients ends the search through a value that half of the app contributes to.
const maxIngredients = 2000

// Ingredients lists the expressions that a value may be made from, through
// variables, settings, calls and their callers. What only chooses between
// branches is no ingredient, nor is a branch that production does not take.
func (c *Code) Ingredients(n syntax.Node) []syntax.Node {
	s := &search{Code: c, seen: map[syntax.Node]bool{}}
	s.visit(n)
	return s.found
}

type search struct {
	*Code
	seen  map[syntax.Node]bool
	found []syntax.Node
}

func (s *search) visit(nodes ...syntax.Node) {
	for _, n := range nodes {
		if n = s.Resolve(n); n.Exists() && !s.seen[n] && len(s.found) < maxIngredients && !s.OffInProduction(n) {
			s.seen[n] = true
			s.found = append(s.found, n)
			s.open(n)
		}
	}
}

func (s *search) open(n syntax.Node) {
	switch object, name := n.Member(); {
	case object.Exists():
		s.member(n, s.Value(object), name)
	case n.Is("identifier", "shorthand_property_identifier"):
		s.binding(n.Declaration())
	case n.IsCall():
		s.call(n)
	case n.IsFunction():
		// A callback decides by all that it reads.
		for read := range n.Field("body").Find("identifier", "member_expression") {
			if read.FieldName() != "object" || read.Parent().FieldName() == "function" {
				s.visit(read)
			}
		}
	case n.Is("ternary_expression"):
		s.visit(n.Field("consequence"), n.Field("alternative"))
	case n.Is("pair"):
		s.visit(n.Field("value"))
	case n.Is("binary_expression", "unary_expression", "template_string", "template_substitution", "array", "object", "spread_element"):
		s.visit(n.Children()...)
	}
}

func (s *search) member(n, owner syntax.Node, name string) {
	switch value := s.Value(n); {
	case value != n:
		s.visit(value)
	case owner.Is("program"):
		s.binding(owner.Lookup(name))
	case owner.Is("object") && name != "":
		for entry := range owner.Each() {
			if entry.Is("spread_element") {
				s.visit(entry)
			}
		}
	default:
		s.visit(owner)
	}
}

func (s *search) binding(b syntax.Binding) {
	switch b.Kind {
	case syntax.BoundImport:
		if file := s.File(s.Locate(b.Name.File(), b.Import.Module)); file != nil {
			if exported := file.Root().Lookup(b.Import.Name); exported.Kind == syntax.BoundVariable {
				s.binding(exported)
			}
		}
	case syntax.BoundParameter:
		s.arguments(b)
	case syntax.BoundVariable, syntax.BoundElement:
		if value := s.Value(b.Name); len(b.Path) > 0 && value != b.Name {
			s.visit(value)
		} else {
			s.visit(b.Value)
		}
		if pattern := b.Name.Parent(); pattern.Is("object_assignment_pattern", "assignment_pattern") {
			s.visit(pattern.Field("right"))
		}
	}
	if b.Reassigned {
		for _, use := range b.Uses() {
			if use.FieldName() == "left" && use.Parent().Is("assignment_expression") {
				s.visit(use.Parent().Field("right"))
			}
		}
	}
}

// arguments visits what callers pass for a parameter.
func (s *search) arguments(b syntax.Binding) {
	function := b.Scope
	name := function.Field("name").Text()
	if holder := function.Parent(); name == "" {
		name = holder.Field("name").Text() + holder.Field("key").Key() + Name(holder.Field("left"))
	}
	callee := function
	if name == "constructor" {
		callee = function.Parent().Parent()
		name = callee.Field("name").Text()
	}
	for i, parameter := range function.Parameters() {
		if !parameter.Pattern.Contains(b.Name) {
			continue
		}
		s.visit(parameter.Default)
		for _, call := range s.Calls(name) {
			if name != "" && s.Value(call.Callee()) == callee {
				s.visit(call.Argument(i))
			}
		}
	}
}

func (s *search) call(call syntax.Node) {
	// app.get('port') reads what app.set('port', ...) wrote.
	if key, ok := call.Argument(0).Literal(); ok && Name(call.Callee()) == "get" && len(call.Arguments()) == 1 {
		for _, setter := range s.Calls("set") {
			if name, _ := setter.Argument(0).Literal(); name == key {
				s.visit(setter.Argument(1))
			}
		}
		s.visit(call.Receiver())
		return
	}
	if function := s.Value(call.Callee()); function.IsFunction() {
		s.visit(function.Returns()...)
	}
	s.visit(call.Receiver())
	s.visit(call.Arguments()...)
}

// Literals picks the strings out of a value's ingredients.
func (c *Code) Literals(n syntax.Node) []syntax.Node {
	var literals []syntax.Node
	for _, ingredient := range c.Ingredients(n) {
		if ingredient.IsString() {
			literals = append(literals, ingredient)
		}
	}
	return literals
}
