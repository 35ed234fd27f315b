package repair

import (
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
)

// storedJSON mends the parsing of a stored text that is blank, or in one record broken.
func storedJSON(c *crashContext) []fix {
	// JSON.parse(null) gives null, and the crash comes at its first use.
	for _, value := range c.absent() {
		if source := c.Trace(value).Node; isJSONParser(c, source.Callee()) && c.says("null") {
			return unparsedJSON(c, source)
		}
	}
	if !c.is("JSONDecodeError") && !c.says("JSON") {
		return nil
	}
	parsers := keep(c.near("call", "call_expression"), func(call node) bool {
		return isJSONParser(c, call.Callee()) || code.IsCall(call, "map") && isJSONParser(c, call.Argument(0))
	})
	return c.each(c.pinned(parsers), unparsedJSON)
}

func isJSONParser(c *crashContext, n node) bool {
	pkg, name := c.Project.Origin(n)
	return n.Dotted() == "JSON.parse" || pkg == "json" && (name == "loads" || name == "load")
}

func unparsedJSON(c *crashContext, call node) []fix {
	text := call.Argument(0)
	if !text.Exists() {
		return nil
	}
	if code.Named(call, "map") {
		return skipBlankLines(c, code.Receiver(call), node{})
	}
	origin := c.Trace(text)
	if _, fromRequest := c.Derived(text); fromRequest || c.says("[object ") || readsUnknownField(c, text) {
		return alreadyParsed(c, call)
	}
	blank := c.says("Unexpected end of JSON", `"undefined" is not`, "token u in", "not NoneType", "of null", "is null") ||
		c.says("Expecting value") && c.says("column 1 ")
	if origin.Kind == flow.Element && blank && isLines(c, origin.Owner) {
		return skipBlankLines(c, origin.Owner, text)
	}
	empty, style := emptyJSON(c, call, origin.Key), edit.StyleOf(call)
	if readsFile(c, text) {
		// A store that is broken must not pass for an empty one: the next write would replace it.
		return attempt("Read an empty file as "+empty+".", "An empty file is a store that nothing was written to yet.", func(p *edit.Patch) bool {
			if code.Named(call, "load") {
				p.Replace(call, call.Callee().Text()+"s("+text.Text()+".read().strip() or "+style.Quote(empty)+")")
			} else {
				p.Wrap(text, "", style.ByLanguage(" || ", ".strip() or ")+style.Quote(empty))
			}
			return blank && empty != style.Null
		})
	}
	assumes := "A record without usable " + brief(text) + " is still worth showing, with " + empty + " in its place."
	settles := func(p *edit.Patch) bool { return empty != style.Null || c.nulling(p).optional(call) }
	return slices.Concat(
		attempt("Use "+empty+" when "+brief(text)+" is blank.", assumes, func(p *edit.Patch) bool {
			if style.Python {
				p.Loosen(call, "", " if "+text.Text()+" else "+empty)
			} else {
				p.Loosen(call, text.Text()+" ? ", " : "+empty)
			}
			return blank && code.IsPlain(text) && settles(p)
		}),
		attempt("Use "+empty+" when "+brief(text)+" is not JSON, and log it.", assumes, func(p *edit.Patch) bool {
			p.Replace(call, tolerantParser(p, call, origin.Key, "(TypeError, ValueError)", empty))
			return origin.Kind != flow.Computed && !code.HasWord(origin.Key, "permission role acl scope rule") && settles(p)
		}),
	)
}

// alreadyParsed mends a column that holds an object in some records and its JSON in others.
func alreadyParsed(c *crashContext, call node) []fix {
	text := call.Argument(0)
	if !c.says("[object Object]") || !code.IsPlain(text) {
		return nil
	}
	return always("Parse "+brief(text)+" only when it is a string.", "Some records hold the value already parsed.", func(p *edit.Patch) {
		p.Loosen(call, "typeof "+text.Text()+" === "+edit.StyleOf(call).Quote("string")+" ? ", " : "+text.Text())
	})
}

func readsFile(c *crashContext, text node) bool {
	source := c.Trace(text).Node
	for code.IsCall(source, "toString", "trim", "strip") {
		source = c.Trace(code.Receiver(source)).Node
	}
	return code.IsCall(source, "readFileSync", "readFile", "read", "read_text", "open")
}

func isLines(c *crashContext, collection node) bool {
	return code.IsCall(c.Trace(collection).Node, "split", "splitlines", "readlines", "open")
}

func skipBlankLines(c *crashContext, lines, line node) []fix {
	return attempt("Skip blank lines.", "The text holds one JSON value on each line, and a blank line holds none.", func(p *edit.Patch) bool {
		switch loop := lines.Parent(); {
		case !code.IsPython(lines):
			p.Wrap(lines, "", ".filter((line) => line.trim())")
		case loop.Is("for_in_clause"):
			p.Wrap(loop, "", " if "+loop.Field("left").Text()+".strip()")
		case loop.Is("for_statement"):
			p.Before(loop.Field("body").Child(0), edit.StyleOf(line).If("not "+loop.Field("left").Text()+".strip()", "continue")...)
		}
		return isLines(c, lines)
	})
}

// emptyJSON is the empty value of the shape that the parsed text has: by the other records, or by its use.
func emptyJSON(c *crashContext, parsed node, key string) string {
	for _, sample := range c.Samples(key) {
		if text, _ := sample.Literal(); key != "" && (strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{")) {
			return map[byte]string{'[': "[]", '{': "{}"}[text[0]]
		}
	}
	if shape := shapeByUse(c, parsed); shape == flow.List || shape == flow.Object {
		return shape.Empty("")
	}
	return edit.StyleOf(parsed).Null
}

// shapeByUse tells a list from an object by what the app does with a value, wherever it flows.
func shapeByUse(c *crashContext, value node) flow.Shape {
	var hint flow.Shape
	for _, holder := range c.Holders(value) {
		access := code.AccessOn(holder)
		annotation := code.First(code.Outer(holder).Parent().Field("type"), code.Outer(holder).Child(1))
		if code.IsResult(holder) {
			annotation = code.First(holder.Function().Field("return_type"), annotation)
		}
		switch shape := flow.ShapeOfUse(holder); {
		case shape != 0:
			return shape
		case code.Has(annotation, "array_type") || code.Named(access, "length", "slice", "concat") || code.Index(access).Is("slice"),
			code.IsPython(holder) && annotation.Is("type") && code.HasWord(annotation.Text(), "list"):
			return flow.List
		case access.Exists() && !code.CallOf(access).Exists() && !code.Index(access).Is(code.Numbers...),
			code.Outer(holder).Parent().Is("spread_element"):
			hint = flow.Object
		case hint == 0 && code.IsCall(code.CallTaking(holder), "len"):
			hint = flow.List
		}
	}
	return hint
}

// tolerantParser defines a helper that makes a parser's call, logs a failure
// and gives a fallback. It returns the call of that helper.
func tolerantParser(p *edit.Patch, call node, noun, class, fallback string) string {
	style, text := edit.StyleOf(call), call.Argument(0)
	name := code.FreeName(call, append([]string{"parse"}, code.Words(noun)...)...)
	arguments := append([]string{"text"}, texts(call.Field("arguments").Children()[1:])...)
	parse := call.Callee().Text() + "(" + strings.Join(arguments, ", ") + ")"
	switch {
	case style.Python:
		log := p.ImportModule(call, "logging") + ".warning(" + style.Quote("unreadable "+noun+": %s") + ", error)"
		p.Define(call, "def "+name+"(text):", "\ttry:", "\t\treturn "+parse, "\texcept "+class+" as error:", "\t\t"+log, "\t\treturn "+fallback)
	default:
		parameter := "text"
		if call.File().IsTypeScript() {
			parameter = "text: string"
		}
		log := "console.warn(" + style.Quote("unreadable "+noun+":") + ", error)" + style.Semicolon
		p.Define(
			call,
			"function "+name+"("+parameter+") {",
			"\ttry {",
			"\t\t"+style.Return(parse),
			"\t} catch (error) {",
			"\t\t"+log,
			"\t\t"+style.Return(fallback),
			"\t}",
			"}",
		)
	}
	return name + "(" + text.Text() + ")"
}

func texts(nodes []node) []string {
	all := make([]string, len(nodes))
	for i, n := range nodes {
		all[i] = n.Text()
	}
	return all
}
