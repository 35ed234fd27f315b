package eval

import (
	"strconv"

	"reprobe/engine/source/syntax"
)

func (m *Machine) evalOr(n syntax.Node, s *scope, absent Value) Value {
	if !n.Exists() {
		return absent
	}
	return m.eval(n, s)
}

func (m *Machine) eval(n syntax.Node, s *scope) Value {
	if m.steps++; !n.Exists() || m.tooDeep() {
		return nil
	}
	m.nesting++
	defer func() { m.nesting-- }()
	switch n.Kind() {
	case "identifier", "shorthand_property_identifier", "type_identifier":
		if v, ok := s.lookup(n.Text()); ok {
			return v
		}
		return m.global(n)
	case "this":
		return s.value("this")
	case "string", "template_string", "concatenated_string":
		return m.evalString(n, s)
	case "number", "integer", "float":
		if number, err := strconv.ParseFloat(n.Text(), 64); err == nil {
			return Number(number)
		}
	case "true", "false":
		return Bool(n.Is("true"))
	case "null", "undefined", "none":
		return Nothing{}
	case "regex":
		return Regexp(n.Field("pattern").Text())
	case "member_expression", "attribute":
		if object, name := n.Member(); !object.Is("import") {
			return m.Get(m.eval(object, s), name)
		}
		return importMeta(n.File())
	case "meta_property":
		return importMeta(n.File())
	case "subscript_expression", "subscript":
		return m.evalSubscript(n, s)
	case "call_expression", "new_expression", "call":
		return m.evalCall(n, s)
	case "array", "list", "tuple", "set", "expression_list":
		return &List{m.evalItems(n.Children(), s)}
	case "object", "dictionary":
		return m.evalObject(n, s)
	case "list_comprehension", "set_comprehension", "generator_expression", "dictionary_comprehension":
		return m.evalComprehension(n, m.newScope(s, true))
	case "enum_declaration":
		return m.evalObject(n.Field("body"), s)
	case "assignment_expression", "assignment", "named_expression":
		return m.evalAssignment(n, s)
	case "binary_expression", "binary_operator", "boolean_operator", "comparison_operator", "unary_expression", "unary_operator",
		"not_operator", "augmented_assignment_expression", "augmented_assignment", "update_expression":
		return m.evalOperator(n, s)
	case "ternary_expression":
		return m.evalTernary(n.Field("condition"), n.Field("consequence"), n.Field("alternative"), s)
	case "conditional_expression":
		return m.evalTernary(n.Child(1), n.Child(0), n.Child(2), s)
	case "parenthesized_expression", "await_expression", "await", "as_expression", "satisfies_expression", "non_null_expression",
		"type", "union_type", "computed_property_name", "instantiation_expression":
		return m.eval(n.Child(0), s)
	case "generic_type":
		return m.subscribe(m.eval(n.Child(0), s), n, n.Child(1).Children(), s)
	case "type_assertion":
		return m.eval(n.Child(1), s)
	default:
		return m.evalOther(n, s)
	}
	return nil
}

func (m *Machine) evalOther(n syntax.Node, s *scope) Value {
	switch {
	case n.IsFunction():
		return m.function(n, s)
	case n.IsClass():
		return m.class(n, s)
	}
	var last Value
	for part := range n.Each() {
		last = m.eval(part, s)
	}
	if n.Is("sequence_expression") {
		return last
	}
	return nil
}

func (m *Machine) evalString(n syntax.Node, s *scope) Value {
	var whole Value = Text{}
	for _, part := range n.StringParts() {
		if part.Expression.Exists() {
			whole = concatenate(whole, m.eval(part.Expression, s), n, part.Expression)
		} else {
			whole = concatenate(whole, Text{S: part.Text}, n, n)
		}
	}
	return whole
}

func (m *Machine) evalItems(nodes []syntax.Node, s *scope) []Value {
	items := make([]Value, 0, len(nodes))
	for _, item := range nodes {
		if !item.Is("spread_element", "list_splat") {
			items = append(items, m.eval(item, s))
		} else if list, ok := m.eval(item.Child(0), s).(*List); ok && len(items)+len(list.Items) < maxItems {
			items = append(items, list.Items...)
			m.steps += len(list.Items)
		} else {
			items = append(items, nil)
		}
	}
	return items
}

func (m *Machine) key(n syntax.Node, s *scope) Value {
	if n.Is("property_identifier", "private_property_identifier") {
		return Text{S: n.Text()}
	}
	return m.eval(n, s)
}

func (m *Machine) evalObject(n syntax.Node, s *scope) Value {
	object := m.newObject()
	for entry := range n.Each() {
		switch entry.Kind() {
		case "pair":
			m.setIndex(object, m.key(entry.Field("key"), s), m.eval(entry.Field("value"), s))
		case "enum_assignment":
			m.setIndex(object, m.key(entry.Field("name"), s), m.eval(entry.Field("value"), s))
		case "method_definition":
			m.setIndex(object, m.key(entry.Field("name"), s), m.function(entry, s))
		case "spread_element", "dictionary_splat":
			object.spread(m.eval(entry.Child(0), s))
		default:
			object.set(entry.Text(), m.eval(entry, s))
		}
	}
	return object
}

func (m *Machine) evalComprehension(n syntax.Node, s *scope) Value {
	list, object, body := &List{}, m.newObject(), n.Field("body")
	m.comprehend(n.Children()[1:], s, func(s *scope) {
		if body.Is("pair") {
			m.setIndex(object, m.eval(body.Field("key"), s), m.eval(body.Field("value"), s))
		} else {
			list.Items = append(list.Items, m.eval(body, s))
		}
	})
	if body.Is("pair") {
		return object
	}
	return list
}

func (m *Machine) evalSubscript(n syntax.Node, s *scope) Value {
	object, subscript := m.eval(n.Child(0), s), subscriptOf(n)
	if subscript.Is("slice") {
		bounds := []Value{Number(0), Nothing{}}
		for bound := range subscript.Each() {
			bounds[min(bound.Start()-subscript.Start(), 1)] = m.eval(bound, s)
		}
		return m.method(object, "slice", &Call{Node: n, Args: bounds})
	}
	if generic, ok := object.(*Outside); ok && generic.Is(generic.Package, "Annotated", "Optional", "Union", "List", "list") {
		return m.subscribe(generic, n, n.Children()[1:], s)
	}
	return m.index(object, m.eval(subscript, s))
}

// subscribe gives a generic type with its arguments, such as Annotated[int, Query()], as if it were a call.
func (m *Machine) subscribe(generic Value, n syntax.Node, arguments []syntax.Node, s *scope) Value {
	if outside, ok := generic.(*Outside); ok {
		return &Outside{Package: outside.Package, Name: outside.Name, Call: &Call{Node: n, Args: m.evalItems(arguments, s)}}
	}
	return generic
}

func (m *Machine) evalAssignment(n syntax.Node, s *scope) Value {
	right := n.Field("right")
	if n.Is("named_expression") {
		right = n.Field("value")
	}
	v := m.eval(right, s)
	m.bind(n.Child(0), v, s, nil)
	return v
}

func (m *Machine) evalTernary(test, then, otherwise syntax.Node, s *scope) Value {
	value := m.eval(test, s)
	if holds, known := truth(value); known && !m.exploring {
		if holds {
			return m.eval(then, s)
		}
		return m.eval(otherwise, s)
	}
	var first, second Value
	m.maybe(func() flow {
		if then.Unwrap().IsCall() && len(then.Unwrap().Arguments()) > 1 {
			m.assume(conditionOf(value).whenTrue, test, then)
		}
		first = m.eval(then, s)
		return onward
	})
	m.maybe(func() flow { second = m.eval(otherwise, s); return onward })
	// The test is most often for a setting, and the last way the one without it.
	return either(second, first)
}
