package inputs

import (
	"strings"

	"reprobe/engine/source/syntax"
)

func (r *reader) evalOperator(n syntax.Node, s *scope) value {
	switch n.Kind() {
	case "not_operator":
		return negate(r.eval(n.Child(0), s))
	case "unary_expression", "unary_operator":
		return r.unary(n.Field("operator").Text(), r.eval(n.Field("argument"), s))
	case "binary_expression", "binary_operator", "boolean_operator":
		return r.evalBinary(n, s)
	case "comparison_operator":
		return r.evalComparisons(n, s)
	case "ternary_expression":
		return r.evalChoice(n.Child(0), n.Child(1), n.Child(2), s)
	case "conditional_expression":
		return r.evalChoice(n.Child(1), n.Child(0), n.Child(2), s)
	}
	var last value
	for child := range n.Each() {
		last = r.eval(child, s)
	}
	if n.Is("expression_statement", "sequence_expression", "computed_property_name") {
		return last
	}
	return nil
}

func (r *reader) unary(operator string, v value) value {
	p, isPlace := v.(*place)
	number, isNumber := v.(float64)
	switch {
	case operator == "!":
		return negate(v)
	case operator == "typeof" && isPlace:
		return kindOf{p}
	case operator == "+" && isPlace:
		return r.hint(p, Shape{Type: Number})
	case operator == "-" && isNumber:
		return -number
	}
	return nil
}

func (r *reader) evalBinary(n syntax.Node, s *scope) value {
	operator, left := n.Field("operator").Text(), r.eval(n.Field("left"), s)
	switch operator {
	case "&&", "and", "||", "or", "??":
		isAnd := operator == "&&" || operator == "and"
		if left == !isAnd {
			return left
		}
		var right value
		r.guarded(nil, func() bool {
			right = r.eval(n.Field("right"), s)
			return false
		})
		if left == isAnd {
			return right
		}
		return r.logical(n, left, isAnd, right)
	case "==", "===", "!=", "!==", "<", "<=", ">", ">=", "in", "instanceof":
		return r.compare(left, operator, r.eval(n.Field("right"), s))
	}
	return r.arithmetic(left, operator, r.eval(n.Field("right"), s))
}

func (r *reader) logical(n syntax.Node, left value, isAnd bool, right value) value {
	_, leftTests := left.(*test)
	_, rightTests := right.(*test)
	p, leftIsPlace := left.(*place)
	switch {
	case right == !isAnd && isCondition(n):
		return right
	case !fromRequest(left, 0) && !fromRequest(right, 0):
		if isAnd || isCondition(n) {
			return nil
		}
		return prefer(left, right)
	case isAnd && (leftTests || rightTests || isCondition(n)):
		return testOf(left).and(testOf(right))
	case leftTests || rightTests || isCondition(n):
		return testOf(left).or(testOf(right))
	case isAnd:
		return prefer(right, left)
	case leftIsPlace:
		r.fallBack(p, right)
	}
	return prefer(left, right)
}

// isCondition says whether only an expression's truth is used.
func isCondition(n syntax.Node) bool {
	for n.Parent().Is("parenthesized_expression", "boolean_operator") || n.Parent().Is("binary_expression") && n.Parent().HasToken("||") ||
		n.Parent().HasToken("&&") {
		n = n.Parent()
	}
	return n.FieldName() == "condition" || n.Parent().Is("not_operator", "if_clause") || n.Parent().HasToken("!")
}

// evalComparisons reads Python's chain, as in 1 <= nights <= 60.
func (r *reader) evalComparisons(n syntax.Node, s *scope) value {
	operands := n.Children()
	left := r.eval(n.Child(0), s)
	var results []value
	for i := 1; i < len(operands); i++ {
		operator := strings.Join(strings.Fields(string(n.File().Source[operands[i-1].End():operands[i].Start()])), " ")
		right := r.eval(operands[i], s)
		results, left = append(results, r.compare(left, operator, right)), right
	}
	if len(results) == 1 {
		return results[0]
	}
	return everyOf(results)
}

func (r *reader) evalChoice(condition, then, otherwise syntax.Node, s *scope) value {
	decided := r.eval(condition, s)
	switch decided {
	case true:
		return r.eval(then, s)
	case false:
		return r.eval(otherwise, s)
	}
	r.consider(testOf(decided))
	var a, b value
	r.guarded(nil, func() bool {
		a, b = r.eval(then, s), r.eval(otherwise, s)
		return false
	})
	if TypeOf(a) != "" && !fromRequest(b, 0) {
		return nil
	}
	return prefer(a, b)
}

func (r *reader) arithmetic(left value, operator string, right value) value {
	if left == (rawBody{}) || right == (rawBody{}) {
		return rawBody{}
	}
	for _, operand := range []value{left, right} {
		if p, ok := operand.(*place); ok && (operator == "*" || operator == "/" || operator == "-") {
			r.hint(p, Shape{Type: Number})
		}
	}
	switch a := left.(type) {
	case string:
		if b, ok := right.(string); ok && operator == "+" && len(a)+len(b) < maxText {
			return a + b
		}
	case float64:
		if b, ok := right.(float64); ok && operator == "*" {
			return a * b
		}
	case *list:
		if b, ok := right.(*list); ok && operator == "+" && len(a.items)+len(b.items) < maxItems {
			return &list{append(append([]value{}, a.items...), b.items...)}
		}
	case *place:
		// Only a sum with a number shows that it is one.
		if _, ok := right.(float64); ok {
			r.hint(a, Shape{Type: Number})
		}
	}
	return nil
}
