package repair

import (
	"regexp"
	"slices"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/flow"
)

var (
	readOfNothing = regexp.MustCompile(
		`of (?:undefined|null) \((?:reading|setting) '(.*)'\)|property '(.*)' of (?:undefined|null)|'NoneType' object has no attribute '(\w+)'`,
	)
	destructured  = regexp.MustCompile(`Cannot destructure property '(\w+)'`)
	missingKey    = regexp.MustCompile(`KeyError: "?'(.*?)'`)
	nothingPassed = regexp.MustCompile(`NoneType|\bNone\b|\b(undefined|null)\b|argument must be str`)
)

// absent lists the expressions that the error says may have been undefined, null or None.
func (c *crashContext) absent() []node {
	var suspects []node
	switch property := c.quoted(readOfNothing); {
	case c.says("not iterable", "Symbol.iterator", "can only join an iterable", "Spread syntax"):
		if !c.says("object is not iterable") || c.says("NoneType") {
			suspects = iteratedValues(c)
		}
	case property != "":
		for _, access := range c.pinned(keep(c.near(code.Accesses...), func(n node) bool {
			return reads(n, property) && (isWritten(n) || !c.says("(setting '"))
		})) {
			suspects = append(suspects, code.Owner(access))
		}
		if len(suspects) == 0 {
			suspects = append(takenApart(c, property), failedOperands(c)...)
		}
	case c.says("'NoneType' object is not subscriptable", "'NoneType' object does not support item"):
		for _, access := range c.pinned(c.near("subscript")) {
			suspects = append(suspects, code.Owner(access))
		}
	case c.says("Cannot destructure"):
		suspects = takenApart(c, c.quoted(destructured))
	case c.says("is not a function", "'NoneType' object is not callable"):
		for _, call := range c.pinned(c.near(code.Calls...)) {
			if c.Trace(call.Callee()).Kind == flow.Lookup {
				suspects = append(suspects, call.Callee())
			}
		}
	case nothingPassed.MatchString(c.crash.Error):
		suspects = failedOperands(c)
	}
	return keep(suspects, func(n node) bool { return n.Exists() && !isChecked(n) })
}

func reads(access node, property string) bool {
	if access.ChildOf("optional_chain").Exists() {
		return false
	}
	index := code.Index(access)
	computed := index.Exists() && !index.IsString() && !index.Is(code.Numbers...) && !code.IsPython(access)
	return code.Key(access) == property || index.Text() == property || computed && !code.CallOf(access).Exists() && !isMethodName(property)
}

func isMethodName(name string) bool {
	return slices.Contains([]string{"length", "map", "push", "filter", "forEach", "join", "split", "trim"}, name)
}

func iteratedValues(c *crashContext) []node {
	var values []node
	for _, n := range c.near("for_in_statement", "for_statement", "for_in_clause", "spread_element", "list_splat", "array_pattern", "pattern_list", "comparison_operator", "call", "call_expression", "new_expression") {
		switch {
		case n.Is(code.Patterns...):
			values = append(values, code.Assigned(n.Parent()))
		case n.Is("comparison_operator"):
			values = append(values, n.Child(1))
		case n.IsCall() && flow.ShapeOfUse(n.Argument(0)) == flow.List, code.IsCall(n, "from", "all", "max", "min"):
			values = append(values, n.Argument(0))
		case n.Is("spread_element", "list_splat"):
			values = append(values, n.Child(0))
		case n.Is("for_in_clause") || n.Field("right").Exists() && (c.file == nil || n.Line() == c.line):
			values = append(values, n.Field("right"))
		}
	}
	if named := keep(values, func(n node) bool { return n.Exists() && c.says(": "+n.Text()+" is not") }); len(named) > 0 {
		return named
	}
	return values
}

// takenApart lists the values from which a pattern takes that key.
func takenApart(c *crashContext, key string) []node {
	var values []node
	for _, pattern := range c.near("object_pattern") {
		for _, part := range pattern.Children() {
			if code.Key(code.First(part.Field("left"), part)) != key {
				continue
			}
			value := code.Assigned(pattern.Parent())
			if pattern.Parent().Is("pair_pattern") {
				value = pattern
			} else if trail := c.Trace(pattern).Trail; !value.Exists() && len(trail) > 1 {
				value = trail[1]
			}
			values = append(values, value)
		}
	}
	return values
}

// failedOperands are what the failing call or operator was given.
func failedOperands(c *crashContext) []node {
	var values []node
	if c.says("operand", "not supported between", "concatenate", "'in' operator", "multiply sequence") {
		for _, operation := range c.pinned(c.near("binary_expression", "binary_operator", "comparison_operator", "augmented_assignment")) {
			values = append(values, operation.Children()...)
		}
		for _, call := range c.failedCalls() {
			values = append(values, code.First(call.Keyword("key"), call.Argument(0)).Field("body"))
		}
		return values
	}
	for _, call := range c.failedCalls() {
		for _, argument := range call.Field("arguments").Children() {
			values = append(values, code.Value(argument))
			if argument.Is("dictionary_splat") {
				values = append(values, argument.Child(0))
			}
		}
	}
	for _, text := range c.near("string") {
		values = append(values, code.Substitutions(text)...)
	}
	return values
}

// isChecked says whether the code tests a value for itself before it gets here.
func isChecked(value node) bool {
	for n := value; n.Exists() && !n.IsFunction(); n = n.Parent() {
		test := code.Condition(n.Parent()).Unwrap()
		if operator := code.Operator(n.Parent()); operator == "&&" || operator == "and" {
			test = n.Parent().Field("left")
		}
		if !test.Contains(value) && n.FieldName() != "alternative" && (test.Text() == value.Text() || test.Text() == value.Text()+" is not None") {
			return true
		}
	}
	return false
}

// missedKeys lists the subscripts that may have raised Python's KeyError.
func (c *crashContext) missedKeys() []node {
	if !c.is("KeyError", "MultiValueDictKeyError", "BadRequestKeyError") {
		return nil
	}
	key := c.quoted(missingKey)
	subscripts := keep(c.near("subscript"), func(n node) bool { return code.Target(code.Assigned(n.Parent())) != n })
	if named := keep(subscripts, func(n node) bool { return key != "" && sameName(code.Key(n), key) }); len(named) > 0 {
		return c.pinned(named)
	}
	return c.pinned(keep(subscripts, func(n node) bool { return code.Key(n) == "" }))
}

// sameName takes HTTP_X_TOKEN and X-Token for one name.
func sameName(a, b string) bool {
	words := func(name string) []string {
		return slices.DeleteFunc(code.Words(name), func(word string) bool { return word == "http" })
	}
	return a == b || a != "" && slices.Equal(words(a), words(b))
}
