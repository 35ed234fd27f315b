package repair

import (
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
)

// blank stands for the empty string among defaults, since "" means that there is none.
const blank = "an empty string"

// defaultInput supplies the value for an input that callers may leave out.
func defaultInput(c *crashContext, use node, origin flow.Origin) []fix {
	value := inputDefault(c, use, origin.Input)
	if value == "" {
		return nil
	}
	return always(defaultSummary(origin.Input, value), defaultAssumption(origin.Input, value), func(p *edit.Patch) {
		source, style := origin.Node, edit.StyleOf(origin.Node)
		text := spellDefault(style, use, value)
		switch parameter := source.Parent(); {
		case !style.Python && origin.Input.In == "query" && flow.ShapeOfUse(use) == flow.Text && !use.File().IsTypeScript():
			// A parameter that is sent twice arrives as a list.
			p.Wrap(use, "String(", " ?? "+value+")")
		case style.Python && source.IsCall() && len(source.Field("arguments").Children()) == 1:
			p.AddArgument(source, text)
		case style.Python && source.IsCall() && len(source.Arguments()) == 1 && !source.Keyword("default").Exists():
			p.Wrap(source.Argument(0), "", ", "+text)
		case style.Python && code.IsNothing(parameter.Field("value")):
			p.Replace(parameter.Field("value"), text)
		case style.Python:
			p.Loosen(use, "", " or "+text)
		case source.Is("shorthand_property_identifier_pattern"):
			p.Wrap(source, "", " = "+text)
		case code.IsVariable(source):
			p.Loosen(use, "", " ?? "+text)
		default:
			p.Loosen(source, "", " ?? "+text)
		}
	})
}

// spellDefault quotes a number for code that goes on to treat it as text.
func spellDefault(style edit.Style, use node, value string) string {
	switch asText := flow.ShapeOfUse(use) == flow.Text || use.File().IsTypeScript(); {
	case value == blank:
		return style.QuoteAt(use, "")
	case asText && plainKey.MatchString(value):
		return style.ByLanguage("String(", "str(") + value + ")"
	case asText:
		return style.QuoteAt(use, value)
	}
	return value
}

// inputDefault is the value that an absent input evidently stands for, if there is one.
func inputDefault(c *crashContext, use node, input flow.Input) string {
	name := strings.Join(code.Words(input.Name), " ")
	is := func(names ...string) bool { return slices.Contains(names, name) }
	switch elsewhere := strings.Trim(c.Fallback(input.Name), `"'`); {
	case input.In == "query" && elsewhere != "" && strings.Trim(elsewhere, "0123456789") == "":
		return elsewhere
	case guardsAccess(code.Scope(use)) && input.In != "query":
		return ""
	case input.In == "header" && code.HasWord(name, "agent referer referrer forwarded origin match modified correlation trace request"),
		input.In == "header" && code.HasWord(name, "accept") && hasFallback(code.Scope(use)),
		(input.In == "cookie" || is("cookie")) && hasFallback(code.Scope(use)) && !code.HasWord(code.Scope(use).Text(), "sid"):
		return blank
	case input.In != "query":
		return ""
	case is("offset", "skip"):
		return "0"
	case is("page", "page number", "page no", "page num"):
		return firstPage(c, input)
	case isPageSize(input):
		return pageSize(use)
	}
	return ""
}

func isPageSize(input flow.Input) bool {
	return input.In == "query" && slices.Contains([]string{"limit", "perpage", "pagesize", "take"}, strings.Join(code.Words(input.Name), ""))
}

func askPageSize(input flow.Input) []fix {
	return ask(
		"The route fails without "+mention(input)+", and the app has no page size of its own.",
		"How long is a page by default, or must callers say?",
	)
}

// hasFallback says whether a function chooses a default somewhere, as for a language that it does not know.
func hasFallback(fn node) bool {
	return slices.ContainsFunc(
		slices.Collect(fn.Find("binary_expression", "boolean_operator", "call", "ternary_expression", "conditional_expression")),
		func(n node) bool {
			return n.IsFallback() || n.Is(code.Choices...) || code.IsCall(n, "get") && n.Argument(1).Exists()
		},
	)
}

// firstPage is 1, unless the code multiplies the page as it is and never takes 1 from it.
func firstPage(c *crashContext, input flow.Input) string {
	first := "1"
	for _, operation := range c.InReach("binary_expression", "binary_operator") {
		if origin, ok := c.Derived(operation.Field("left")); ok && origin.Input == input {
			switch code.Operator(operation) {
			case "-":
				return "1"
			case "*":
				first = "0"
			}
		}
	}
	return first
}

// pageSize names the file's constant for the size of a page, if it has one.
func pageSize(at node) string {
	for _, name := range code.Variables(at.File().Root()) {
		binding := name.Declaration()
		isSize := code.HasWord(name.Text(), "limit size") && code.HasWord(name.Text(), "page default") ||
			code.HasWord(name.Text(), "per") && code.HasWord(name.Text(), "page")
		if isSize && binding.Value.Is(code.Numbers...) && !binding.Name.Function().Exists() {
			return name.Text()
		}
	}
	return ""
}

func defaultSummary(input flow.Input, value string) string {
	return "Use " + value + " when " + mention(input) + " is missing."
}

func defaultAssumption(input flow.Input, value string) string {
	return "A caller who leaves out " + mention(input) + " means " + value + "."
}

// readWithDefault turns Python's a["b"] into a.get("b", value), or a.get("b").
func readWithDefault(p *edit.Patch, subscript node, value string) {
	if value != "" {
		value = ", " + value
	}
	p.Splice(subscript.File(), code.Owner(subscript).End(), subscript.End(), ".get("+code.Index(subscript).Text()+value+")")
}
