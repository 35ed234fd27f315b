package syntax

import (
	"slices"
	"strconv"
)

// BindingKind says how a name came to be.
type BindingKind int

// The kinds of Binding. The zero value is a name that the file does not declare.
const (
	BoundVariable BindingKind = iota + 1
	BoundParameter
	// BoundDefinition is a function, a class, an enum or a type.
	BoundDefinition
	// BoundImport is an import statement; what require gives is a variable.
	BoundImport
	// BoundElement is a loop's variable, and its Value is what the loop runs over.
	BoundElement
	// BoundOther is a caught exception, or the name after Python's `as`.
	BoundOther
)

// Binding is the declaration of a name.
type Binding struct {
	Kind BindingKind
	// Name is the identifier that declares it, and Scope where it can be seen.
	Name, Scope Node
	// Value is the first value given to it, or the definition itself. It is none for a parameter.
	Value Node
	// Path is the keys by which destructuring takes it from Value or from its
	// parameter: positions as digits, "..." for a rest, "" for a computed key.
	Path []string
	// Reassigned says that it is given a value more than once.
	Reassigned bool
	Import     Import
}

// Exists is false for a name that the file does not declare.
func (b Binding) Exists() bool { return b.Kind != 0 }

// Declaration finds what declares an identifier, within its file.
func (n Node) Declaration() Binding {
	if !n.Is("identifier", "type_identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern") {
		return Binding{}
	}
	return n.Lookup(n.Text())
}

// Lookup finds what a name would mean if it were written at the node.
func (n Node) Lookup(name string) Binding {
	if !n.Exists() {
		return Binding{}
	}
	if binding := n.file.scopes().lookup(n, name); binding != nil {
		return *binding
	}
	return Binding{}
}

// Uses lists the identifiers that refer to the binding, all but its own Name.
func (b Binding) Uses() []Node {
	var uses []Node
	name := b.Name.Text()
	for n := range b.Scope.Find("identifier", "shorthand_property_identifier") {
		isLabel := n.FieldName() == "attribute" || n.FieldName() == "name" && n.Parent().Is("keyword_argument")
		if n != b.Name && !isLabel && n.Text() == name && n.Declaration().Name == b.Name {
			uses = append(uses, n)
		}
	}
	return uses
}

type scopedName struct {
	scope int32
	name  string
}

// scopeIndex holds a file's declarations. It is built on first use.
type scopeIndex struct {
	bindings map[scopedName]*Binding
	// assigned maps a dotted target, such as "exports.list", to the values given to it.
	assigned map[string][]Node
}

func (f *File) scopes() *scopeIndex {
	f.indexOnce.Do(func() {
		f.index = &scopeIndex{map[scopedName]*Binding{}, map[string][]Node{}}
		if f.IsPython() {
			f.index.readPython(f.Root())
		} else {
			f.index.readJavaScript(f.Root())
		}
	})
	return f.index
}

func (x *scopeIndex) lookup(from Node, name string) *Binding {
	inFunction := false
	for at, inner := from, (Node{}); at.Exists(); at, inner = at.Parent(), at {
		// A Python method does not see its class's names, nor a default its function's.
		hidden := at.Is("class_definition") && inFunction ||
			at.Is("function_definition") && inner.Is("parameters") && from.FieldName() != "name" && from.Parent() != inner && !isTypedName(from)
		if binding := x.bindings[scopedName{at.index, name}]; binding != nil && !hidden {
			return binding
		}
		inFunction = inFunction || at.IsFunction() && inner.FieldName() == "body"
	}
	return nil
}

func isTypedName(n Node) bool {
	return n.Parent().Is("typed_parameter", "list_splat_pattern", "dictionary_splat_pattern")
}

// declare binds each name of a pattern, as the template says.
func (x *scopeIndex) declare(pattern Node, template Binding) {
	eachName(pattern, nil, func(name Node, path []string) {
		key := scopedName{template.Scope.index, name.Text()}
		if earlier := x.bindings[key]; earlier != nil {
			earlier.give(template.Value, path)
			return
		}
		binding := template
		binding.Name, binding.Path = name, path
		x.bindings[key] = &binding
	})
}

// assign records an assignment to names that are declared elsewhere, or to a member.
func (x *scopeIndex) assign(target, value Node) {
	if object, _ := target.Member(); object.Exists() {
		if dotted := target.Dotted(); dotted != "" {
			x.assigned[dotted] = append(x.assigned[dotted], value)
		}
		return
	}
	eachName(target, nil, func(name Node, path []string) {
		if binding := x.lookup(name, name.Text()); binding != nil {
			binding.give(value, path)
		}
	})
}

func (b *Binding) give(value Node, path []string) {
	switch {
	case !value.Exists():
	case b.Kind == BoundVariable && !b.Value.Exists():
		b.Value, b.Path = value, path
	default:
		b.Reassigned = true
	}
}

// eachName visits the names that a pattern binds, with the keys that lead to each.
func eachName(pattern Node, path []string, visit func(name Node, path []string)) {
	under := func(key string) []string { return append(slices.Clip(path), key) }
	switch pattern.Kind() {
	case "identifier", "type_identifier":
		visit(pattern, path)
	case "shorthand_property_identifier_pattern":
		visit(pattern, under(pattern.Text()))
	case "pair_pattern":
		eachName(pattern.Field("value"), under(pattern.Field("key").Key()), visit)
	case "assignment_pattern", "object_assignment_pattern":
		eachName(pattern.Field("left"), path, visit)
	case "rest_pattern", "list_splat_pattern":
		eachName(pattern.Child(0), under("..."), visit)
	case "object_pattern", "as_pattern_target":
		for entry := range pattern.Each() {
			eachName(entry, path, visit)
		}
	case "array_pattern", "pattern_list", "tuple_pattern", "list_pattern", "tuple":
		for i, element := range pattern.Elements() {
			eachName(element, under(strconv.Itoa(i)), visit)
		}
	}
}

// Elements are the Children of a list or of its pattern, with none in each hole of `[, a]`.
func (n Node) Elements() []Node {
	var elements []Node
	end := n.Start()
	for child := range n.parts() {
		commas := 0
		for _, b := range n.file.Source[end:child.Start()] {
			if b == ',' {
				commas++
			}
		}
		if len(elements) > 0 {
			commas--
		}
		end = child.End()
		if child.named() && !child.Is("comment") {
			elements = append(append(elements, make([]Node, max(commas, 0))...), child)
		}
	}
	return elements
}
