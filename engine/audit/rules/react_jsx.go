package rules

import "reprobe/engine/source/syntax"

var elementKinds = []string{"jsx_element", "jsx_self_closing_element", "jsx_fragment"}

// openingOf gives the part of an element that holds its name and attributes.
func openingOf(element syntax.Node) syntax.Node {
	if element.Is("jsx_element") {
		return element.ChildOf("jsx_opening_element")
	}
	return element
}

func tagOf(element syntax.Node) syntax.Node { return openingOf(element).Field("name") }

// attributeOf gives the expression or string that an element's attribute is set to.
func attributeOf(element syntax.Node, name string) syntax.Node {
	for attribute := range openingOf(element).Each() {
		if attribute.Is("jsx_attribute") && attribute.Child(0).Text() == name {
			if value := attribute.Child(1); !value.Is("jsx_expression") {
				return value
			}
			return attribute.Child(1).Child(0)
		}
	}
	return syntax.Node{}
}

// contentOf lists the elements and expressions between an element's tags.
func contentOf(element syntax.Node) (content []syntax.Node) {
	for child := range element.Each() {
		if child.Is(elementKinds...) {
			content = append(content, child)
		} else if child.Is("jsx_expression") && child.Child(0).Exists() {
			content = append(content, child.Child(0))
		}
	}
	return content
}
