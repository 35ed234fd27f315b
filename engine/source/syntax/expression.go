package syntax

import "cmp"

// Unwrap looks through what does not change a value: parentheses, await and TypeScript's casts.
func (n Node) Unwrap() Node {
	for {
		switch {
		case n.Is("parenthesized_expression", "await_expression", "await", "as_expression", "satisfies_expression", "non_null_expression"):
			n = n.Child(0)
		case n.Is("type_assertion"):
			n = n.Child(1)
		default:
			return n
		}
	}
}

// IsCall says whether the node is a call, with or without `new`.
func (n Node) IsCall() bool { return n.Is("call_expression", "new_expression", "call") }

// Callee is what a call calls, unwrapped.
func (n Node) Callee() Node {
	switch {
	case n.Is("new_expression"):
		return n.Field("constructor").Unwrap()
	case n.IsCall():
		return n.Field("function").Unwrap()
	}
	return Node{}
}

// Arguments are a call's positional arguments, spread ones included.
func (n Node) Arguments() []Node {
	list := n.Field("arguments")
	if !list.Is("arguments", "argument_list") {
		if list.Exists() {
			return []Node{list} // a tagged template, or a lone generator
		}
		return nil
	}
	var arguments []Node
	for argument := range list.Each() {
		if !argument.Is("keyword_argument", "dictionary_splat") {
			arguments = append(arguments, argument)
		}
	}
	return arguments
}

// Argument is one of Arguments, by position.
func (n Node) Argument(i int) Node {
	if arguments := n.Arguments(); i >= 0 && i < len(arguments) {
		return arguments[i]
	}
	return Node{}
}

// Keyword is the value of a Python call's keyword argument.
func (n Node) Keyword(name string) Node {
	for argument := range n.Field("arguments").Each() {
		if argument.Is("keyword_argument") && argument.Field("name").Text() == name {
			return argument.Field("value")
		}
	}
	return Node{}
}

// Member splits `a.b` or `a["b"]` into the unwrapped a and the name b. The name
// is empty for a computed key, and the object is none for any other node.
func (n Node) Member() (object Node, name string) {
	switch n.Kind() {
	case "member_expression":
		return n.Field("object").Unwrap(), n.Field("property").Text()
	case "attribute":
		return n.Field("object").Unwrap(), n.Field("attribute").Text()
	case "subscript_expression":
		name, _ = n.Field("index").Literal()
		return n.Field("object").Unwrap(), name
	case "subscript":
		name, _ = n.Field("subscript").Literal()
		return n.Field("value").Unwrap(), name
	}
	return Node{}, ""
}

// Receiver is the a of a.b().
func (n Node) Receiver() Node {
	object, _ := n.Callee().Member()
	return object
}

// ChainRoot is the name at which a chain of accesses and calls begins.
func (n Node) ChainRoot() Node {
	n = n.Unwrap()
	object, _ := n.Member()
	if next := cmp.Or(object, n.Callee()); next.Exists() {
		return next.ChainRoot()
	}
	return n
}

// IsFallback says whether the node is a || b, a ?? b or a or b.
func (n Node) IsFallback() bool {
	return n.Is("binary_expression", "boolean_operator") && (n.HasToken("||") || n.HasToken("??") || n.HasToken("or"))
}

// Dotted spells a chain of names, such as "req.query.page", whatever its
// spacing, casts or `?.`. It is empty for any other expression.
func (n Node) Dotted() string {
	n = n.Unwrap()
	if n.Is("identifier", "this", "shorthand_property_identifier") {
		return n.Text()
	}
	if object, name := n.Member(); name != "" {
		if head := object.Dotted(); head != "" {
			return head + "." + name
		}
	}
	return ""
}

// Key is the name that a key of an object, a dict or a pattern spells. It is empty when computed.
func (n Node) Key() string {
	if n.Is(
		"property_identifier",
		"private_property_identifier",
		"shorthand_property_identifier",
		"shorthand_property_identifier_pattern",
		"number",
	) {
		return n.Text()
	}
	key, _ := n.Literal()
	return key
}

// Property is what an object literal or a dict holds under a name: a value, a
// shorthand identifier or a method. Spreads are not followed.
func (n Node) Property(name string) Node {
	var found Node
	if n = n.Unwrap(); !n.Is("object", "dictionary") {
		return found
	}
	for entry := range n.Each() {
		switch {
		case entry.Is("pair") && entry.Field("key").Key() == name:
			found = entry.Field("value")
		case entry.Is("shorthand_property_identifier") && entry.Text() == name,
			entry.Is("method_definition") && entry.Field("name").Key() == name:
			found = entry
		}
	}
	return found
}
