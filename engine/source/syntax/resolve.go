package syntax

import (
	"strconv"
	"strings"
)

// maxResolveSteps ends the search through names that are defined by each other.
const maxResolveSteps = 400

// Resolve follows an identifier or a member through scopes, imports, exports,
// object literals and classes to what defines it: an expression, a function, a
// class, or a file's root for a module. Calls are not followed. Where the trail
// ends (a parameter, a reassigned variable, an outside package), it gives the
// last expression on it, which may be n itself, unwrapped.
func (p *Project) Resolve(n Node) Node {
	return (&resolver{Project: p}).follow(n).node
}

// Origin gives the outside package and the dotted name within it that an
// expression stands for, or two empty strings. The name is empty for the package
// itself and for its default export. A Node package is as imported, less "node:"
// ("fs/promises"); a Python package is the top one, so that os.path.join is
// ("os", "path.join") however it was imported. Calls are not followed: for what
// made a value, ask for the Origin of p.Resolve(n).Callee().
func (p *Project) Origin(n Node) (pkg, name string) {
	found := (&resolver{Project: p}).follow(n)
	return found.pkg, found.name
}

// StringValue gives the value of a string made of literals and constants.
func (p *Project) StringValue(n Node) (string, bool) {
	return (&resolver{Project: p}).stringValue(n)
}

// meaning is what an expression stands for.
type meaning struct {
	node Node
	// module is the path of one of the project's modules.
	module string
	// pkg and name are set for something from outside the project.
	pkg, name string
}

func (m meaning) exists() bool { return m.node.Exists() || m.module != "" || m.pkg != "" }

type resolver struct {
	*Project
	steps int
}

func (r *resolver) spent() bool {
	r.steps++
	return r.steps > maxResolveSteps
}

func (r *resolver) follow(n Node) meaning {
	n = n.Unwrap()
	if !n.Exists() || r.spent() {
		return meaning{node: n}
	}
	found := r.step(n)
	if !found.node.Exists() {
		found.node = n
	}
	return found
}

func (r *resolver) step(n Node) meaning {
	if module, ok := n.required(); ok {
		return r.imported(n.file, Import{Module: module}, true)
	}
	if object, name := n.Member(); name != "" {
		if found := r.member(r.follow(object), name); found.exists() {
			return found
		}
		return r.assignedOnce(n)
	}
	switch n.Kind() {
	case "assignment_expression", "assignment":
		return r.follow(n.Field("right"))
	case "this":
		return meaning{node: n.Ancestor("class_body").Parent()}
	}
	if binding := n.Declaration(); binding.Exists() {
		return r.bound(binding)
	}
	if n.Is("identifier") && n.file.IsPython() {
		return r.starred(n.file, n.Text())
	}
	return meaning{}
}

func (r *resolver) bound(b Binding) meaning {
	switch {
	case b.Kind == BoundImport:
		return r.imported(b.Name.file, b.Import, false)
	case b.Kind == BoundDefinition:
		return meaning{node: b.Value}
	case b.Kind == BoundParameter && b.Name.file.IsPython() && (b.Name.Text() == "self" || b.Name.Text() == "cls"):
		return meaning{node: b.Scope.Ancestor("class_definition")}
	case b.Kind != BoundVariable || b.Reassigned:
		return meaning{}
	}
	found := r.follow(b.Value)
	for _, key := range b.Path {
		found = r.member(found, key)
	}
	return found
}

// assignedOnce finds the one value that a file gives to a member, as in `api.list = ...`.
func (r *resolver) assignedOnce(member Node) meaning {
	if values := member.file.scopes().assigned[member.Dotted()]; len(values) == 1 {
		return r.follow(values[0])
	}
	return meaning{}
}

func (r *resolver) member(of meaning, name string) meaning {
	switch n := of.node; {
	case name == "" || r.spent():
	case of.pkg != "" && of.name == "" && name == "default":
		return meaning{pkg: of.pkg}
	case of.pkg != "":
		return meaning{pkg: of.pkg, name: strings.TrimPrefix(of.name+"."+name, ".")}
	case of.module != "":
		return r.export(of.module, name)
	case n.Is("object", "dictionary"):
		return r.property(n, name)
	case n.Is("array", "list", "tuple", "expression_list"):
		if i, err := strconv.Atoi(name); err == nil {
			return r.follow(n.Child(i))
		}
	case n.IsClass(), n.Is("enum_declaration"):
		return r.classMember(n, name)
	case n.IsCall() && n.Callee().Dotted() == "Object.freeze":
		return r.member(r.follow(n.Argument(0)), name)
	case n.IsCall():
		if class := r.follow(n.Callee()).node; class.IsClass() {
			return r.classMember(class, name)
		}
	}
	return meaning{}
}

func (r *resolver) property(object Node, name string) meaning {
	if value := object.Property(name); value.Exists() {
		return r.follow(value)
	}
	for entry := range object.Each() {
		if entry.Is("spread_element", "dictionary_splat") {
			if found := r.member(r.follow(entry.Child(0)), name); found.exists() {
				return found
			}
		}
	}
	return meaning{}
}

func (r *resolver) classMember(class Node, name string) meaning {
	index := class.file.scopes()
	if binding := index.bindings[scopedName{class.index, name}]; binding != nil && class.file.IsPython() {
		return r.bound(*binding)
	}
	for entry := range class.Field("body").Each() {
		switch {
		case entry.Field("name").Key() != name && entry.Field("property").Key() != name:
		case entry.IsFunction():
			return meaning{node: entry}
		case entry.Field("value").Exists():
			return r.follow(entry.Field("value"))
		}
	}
	for _, base := range class.Bases() {
		if parent := r.follow(base); parent.node.IsClass() {
			if found := r.member(parent, name); found.exists() {
				return found
			}
		}
	}
	return meaning{}
}

func (r *resolver) stringValue(n Node) (string, bool) {
	n = r.follow(n).node
	parts := n.StringParts()
	if n.Is("binary_expression", "binary_operator") && n.HasToken("+") {
		parts = []StringPart{{Expression: n.Field("left")}, {Expression: n.Field("right")}}
	} else if !n.IsString() {
		return "", false
	}
	var value strings.Builder
	for _, part := range parts {
		if part.Expression.Exists() {
			text, ok := r.stringValue(part.Expression)
			if !ok || r.spent() {
				return "", false
			}
			value.WriteString(text)
		}
		value.WriteString(part.Text)
	}
	return value.String(), true
}
