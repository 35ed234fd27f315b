package inputs

import (
	"cmp"
	"slices"
	"strings"

	"reprobe/engine/source/syntax"
)

func (r *reader) construct(of class, c *call) value {
	if members := r.constants(of); len(members) > 0 {
		if p, ok := c.arg(0).(*place); ok {
			r.insist(holds(p, Shape{Enum: members}).ifTrue)
		}
		return c.arg(0)
	}
	if m := r.models().declaredBy[of.node]; m != nil {
		for _, arg := range c.all() {
			r.store(m, arg, true)
		}
		return m
	}
	instance := &object{class: of.node}
	for _, name := range []string{"constructor", "__init__"} {
		if constructor, ok := r.classMember(of.node, instance, name, 0).(*closure); ok {
			if isWorthCalling(constructor, c) {
				r.invoke(constructor, c)
			}
			return instance
		}
	}
	if c.keywords != nil && len(c.keywords.spread) > 0 { // Item(**data)
		r.declare(c.keywords.spread[0], r.classShape(of.node, 0))
		return c.keywords.spread[0]
	}
	return instance
}

// classMember gives a method, a field's value, or an instance of the class with which a field is injected.
func (r *reader) classMember(of syntax.Node, this value, name string, depth int) value {
	if !of.Exists() || depth > maxDepth || r.spent() {
		return nil
	}
	for _, member := range membersOf(of) {
		switch {
		case member.MemberName() == name && member.IsFunction():
			return &closure{node: member, scope: newScope(nil, nil), this: this}
		case member.MemberName() == name:
			return prefer(r.injected(member, member.Field("type").Child(0)), r.global(cmp.Or(member.Field("value"), member.Field("right"))))
		case member.MemberName() == "constructor":
			for _, parameter := range member.Parameters() {
				if parameter.Name == name {
					return r.injected(parameter.Node, parameter.Type)
				}
			}
		}
	}
	for _, base := range of.Bases() {
		if parent := r.project.Resolve(base); parent.IsClass() {
			if v := r.classMember(parent, this, name, depth+1); v != nil {
				return v
			}
		}
	}
	if name == "request" && of.File().IsPython() {
		return request{}
	}
	return nil
}

// injected gives what a typed member holds: a service of the app, or the repository of a model.
func (r *reader) injected(member, annotation syntax.Node) value {
	if of := r.project.Resolve(annotation); of.IsClass() {
		return &object{class: of}
	}
	if m := r.models().named(annotation.Field("type_arguments").Child(0).Text()); m != nil {
		return m
	}
	for _, decorator := range member.Decorators() {
		if m := r.models().named(strings.TrimSuffix(decorator.Argument(0).Text(), ".name")); m != nil {
			return m
		}
	}
	return nil
}

// membersOf lists the fields and methods of a class, an interface or an object type.
func membersOf(of syntax.Node) []syntax.Node {
	members := cmp.Or(of.Field("body"), of).Children()
	for i, member := range members {
		if member.Is("expression_statement") {
			members[i] = member.Child(0)
		} else if member.Is("decorated_definition") {
			members[i] = member.Field("definition")
		}
	}
	return members
}

// enumMembers gives the values of a Python enum, or nil for any other class.
func (r *reader) enumMembers(of syntax.Node) *list {
	isEnum := func(base syntax.Node) bool {
		return strings.HasSuffix(base.Text(), "Enum") || strings.HasSuffix(base.Text(), "Choices")
	}
	if !of.File().IsPython() || !slices.ContainsFunc(of.Bases(), isEnum) {
		return nil
	}
	members := &list{}
	for _, member := range membersOf(of) {
		if values := itemsOf(r.global(member.Field("right"))); member.Is("assignment") && len(values) > 0 {
			members.items = append(members.items, values[0])
		}
	}
	return members
}

// evalEnum reads a TypeScript enum.
func (r *reader) evalEnum(n syntax.Node) value {
	members := &object{}
	for i, member := range membersOf(n) {
		if member.Is("enum_assignment") {
			members.set(member.MemberName(), r.global(member.Field("value")))
		} else {
			members.set(member.Key(), float64(i))
		}
	}
	return members
}
