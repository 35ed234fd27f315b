package eval

import (
	"strings"

	"reprobe/engine/source/syntax"
)

// truth says whether a value counts as true, and whether that is known.
func truth(v Value) (holds, known bool) {
	switch v := v.(type) {
	case Bool:
		return bool(v), true
	case Nothing:
		return false, true
	case Number:
		return v != 0, true
	case Text:
		return v.S != "", v.Known() && !v.Guessed
	case *List:
		return true, len(v.Items) > 0
	case *Object:
		return true, len(v.keys) > 0 || v.Class != nil
	case *Function, *Class, Regexp:
		return true, true
	}
	return false, false
}

func (m *Machine) evalOperator(n syntax.Node, s *scope) Value {
	operator := n.Field("operator").Kind()
	switch n.Kind() {
	case "not_operator":
		return not(m.eval(n.Child(0), s))
	case "unary_expression", "unary_operator":
		return m.unary(operator, m.eval(n.Child(0), s), n)
	case "update_expression":
		m.bind(n.Child(0), m.binary(operator[:min(len(operator), 1)], m.eval(n.Child(0), s), Number(1), n), s, nil)
		return nil
	case "comparison_operator":
		operator = n.Field("operators").Kind()
	}
	assigns := n.Is("augmented_assignment", "augmented_assignment_expression")
	if assigns {
		operator = strings.TrimSuffix(operator, "=")
	}
	v := m.eval(n.Child(0), s)
	switch operator {
	case "&&", "and", "||", "or", "??":
		v = m.logical(operator, v, n.Child(1), s)
	default:
		v = m.binary(operator, v, m.eval(n.Child(1), s), n)
	}
	if assigns {
		m.bind(n.Child(0), v, s, nil)
	}
	return v
}

func (m *Machine) logical(operator string, left Value, right syntax.Node, s *scope) Value {
	isAnd := operator == "&&" || operator == "and"
	holds, known := truth(left)
	if operator == "??" && known {
		holds = left != (Nothing{})
	}
	if known && holds != isAnd {
		return left
	}
	other := m.eval(right, s)
	switch {
	case known:
		return other
	case isAnd && conditionOf(left) == unknownCondition && other != (Bool(false)):
		if condition := conditionOf(other); condition != unknownCondition {
			return unknownCondition.and(condition)
		}
		return guess(other)
	case isAnd:
		return not(anyOf(not(left), not(other)))
	case conditionOf(left) != unknownCondition || conditionOf(other) != unknownCondition:
		return anyOf(left, other)
	case weight(left) >= textWeight:
		return left
	}
	return either(left, other)
}

func not(v Value) Value {
	if holds, known := truth(v); known {
		return Bool(!holds)
	}
	if condition := conditionOf(v); condition != unknownCondition {
		return condition.not()
	}
	return nil
}

func anyOf(a, b Value) Value {
	for _, pair := range [][2]Value{{a, b}, {b, a}} {
		if holds, known := truth(pair[0]); known && holds {
			return Bool(true)
		} else if known {
			return pair[1]
		}
	}
	if conditionOf(a) == unknownCondition && conditionOf(b) == unknownCondition {
		return nil
	}
	return conditionOf(a).or(conditionOf(b))
}

func (m *Machine) unary(operator string, v Value, n syntax.Node) Value {
	switch number, isNumber := v.(Number); {
	case operator == "!":
		return not(v)
	case operator == "-" && isNumber:
		return -number
	case operator == "+":
		return m.Call(&Outside{Name: "Number"}, &Call{Node: n, Args: []Value{v}})
	case operator == "typeof":
		return typeOf(v)
	}
	return nil
}

func typeOf(v Value) Value {
	switch v.(type) {
	case Text:
		return Text{S: "string"}
	case *Function, *Class:
		return Text{S: "function"}
	case *Object, *List:
		return Text{S: "object"}
	case Nothing:
		return Text{S: "undefined"}
	}
	return nil
}

func (m *Machine) binary(operator string, a, b Value, n syntax.Node) Value {
	x, isNumber := a.(Number)
	y, bothNumbers := b.(Number)
	bothNumbers = bothNumbers && isNumber
	switch operator {
	case "===", "==", "is":
		return equal(a, b)
	case "!==", "!=", "is not":
		return not(equal(a, b))
	case "in":
		return m.contains(b, a)
	case "not in":
		return not(m.contains(b, a))
	case "+":
		if bothNumbers {
			return x + y
		}
		if list, ok := a.(*List); ok {
			return m.listMethod(list, "concat", &Call{Args: []Value{b}})
		}
		if list, ok := b.(*List); ok {
			return m.listMethod(&List{[]Value{nil}}, "concat", &Call{Args: []Value{list}})
		}
		return concatenate(a, b, n.Child(0), n.Child(1))
	case "%":
		if format, ok := a.(Text); ok {
			return fillIn(format, percentField, &Call{Node: n, Args: Items(b)})
		}
	case "/":
		if dir, ok := a.(filePath); ok {
			return dir.Call("joinpath", &Call{Args: []Value{b}})
		}
	case "|":
		if b == (Nothing{}) {
			return a // the type `int | None`
		}
	}
	if !bothNumbers {
		return nil
	}
	switch operator {
	case "-":
		return x - y
	case "<":
		return Bool(x < y)
	case "<=":
		return Bool(x <= y)
	case ">":
		return Bool(x > y)
	case ">=":
		return Bool(x >= y)
	}
	return nil
}

func concatenate(a, b Value, left, right syntax.Node) Value {
	if joiner, ok := a.(Joiner); ok {
		return joiner.Join(b, true)
	}
	if joiner, ok := b.(Joiner); ok {
		return joiner.Join(a, false)
	}
	_, aIsText := a.(Text)
	if _, bIsText := b.(Text); !aIsText && !bIsText {
		return nil
	}
	return TextOf(a, left).Plus(TextOf(b, right))
}

func equal(a, b Value) Value {
	for _, pair := range [][2]Value{{a, b}, {b, a}} {
		if condition := conditionOf(pair[0]); condition != unknownCondition && pair[1] == Bool(true) {
			return condition
		} else if condition != unknownCondition && pair[1] == (Nothing{}) {
			return condition.not()
		}
		if compared, ok := pair[0].(Compared); ok {
			return compared.Equals(pair[1])
		}
	}
	if isSettled(a) && isSettled(b) {
		return Bool(a == b)
	}
	return nil
}

func isSettled(v Value) bool {
	_, known := truth(v)
	return known
}

// contains answers `in`, includes and has.
func (m *Machine) contains(container, item Value) Value {
	key, known := StringOf(item)
	switch container := container.(type) {
	case *List:
		var found Value = Bool(false)
		for _, other := range container.Items {
			found = anyOf(found, equal(item, other))
		}
		m.steps += len(container.Items)
		return found
	case *Object:
		if known && (container.Has(key) || !container.open && container.Class == nil) {
			return Bool(container.Has(key))
		}
	case Text:
		if known && isSettled(container) {
			return Bool(strings.Contains(container.S, key))
		}
	case Host:
		return container.Call("has", &Call{Args: []Value{item}})
	}
	return nil
}
