package repair

import (
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
)

var refusedHeader = regexp.MustCompile(`header content \["(.*?)"\]|for header "(.*?)"`)

// header is one place at which the app sets a header of its answer.
type header struct {
	name string
	// setter is the call, assignment or pair.
	setter, value node
}

// badHeader mends a header whose value HTTP cannot carry.
func badHeader(c *crashContext) []fix {
	var mend func(*crashContext, header) []fix
	switch {
	case c.says("Invalid character in header", "to a ByteString", "is an invalid header value", "'latin-1' codec can't encode", "must not contain newline", "can't contain newlines", "Invalid HTTP header value", "Illegal header value"):
		mend = encodeHeader
	case c.says(`Invalid value "undefined" for header`, "'NoneType' object has no attribute 'encode'") && !failsInApp(c):
		mend = omitHeader
	case c.says("object has no attribute 'encode'") && !failsInApp(c):
		mend = stringifyHeader
	default:
		return nil
	}
	var fixes []fix
	for _, h := range headersSet(c) {
		if name := c.quoted(refusedHeader); name == "" || strings.EqualFold(name, h.name) {
			fixes = append(fixes, mend(c, h)...)
		}
	}
	return fixes
}

func failsInApp(c *crashContext) bool { return len(c.crash.Frames) > 0 && c.crash.Frames[0].App }

// headersSet lists the headers that the request may have set to something computed.
func headersSet(c *crashContext) []header {
	var found []header
	for _, n := range c.InReach("call", "call_expression", "pair", "assignment") {
		h := header{code.Key(n), n, code.Value(n)}
		switch {
		case code.IsCall(n, "setHeader", "set", "header", "append", "add"):
			h.name, _ = c.Project.StringValue(n.Argument(0))
			h.value = n.Argument(1)
		case n.Is("assignment") && n.Field("left").Is("subscript"):
			h.name, h.value = code.Key(n.Field("left")), n.Field("right")
		}
		isHeader := strings.Contains(h.name, "-") || slices.Contains([]string{"location", "etag", "link", "refresh"}, strings.ToLower(h.name))
		if h.value = h.value.Unwrap(); isHeader && len(code.Variables(h.value)) > 0 {
			found = append(found, h)
		}
	}
	return found
}

const percentEncode = `.replace(/[^\x20-\x7e]+/g, encodeURIComponent)`

func encodeHeader(c *crashContext, h header) []fix {
	style := edit.StyleOf(h.value)
	if strings.EqualFold(h.name, "Content-Disposition") {
		if fixes := encodeFileName(c, h); len(fixes) > 0 {
			return fixes
		}
	}
	return always(
		"Percent-encode what the "+h.name+" header cannot carry.",
		"Readers of the header can decode it; plain ASCII values stay as they are.",
		func(p *edit.Patch) {
			switch {
			case style.Python:
				p.Wrap(
					h.value,
					p.Import(h.value, "urllib.parse", "quote")+"(",
					", safe="+p.ImportModule(h.value, "string")+".punctuation + "+style.Quote(" ")+")",
				)
			case h.value.IsString():
				p.Wrap(h.value, "", percentEncode)
			default:
				p.Wrap(h.value, "String(", ")"+percentEncode)
			}
		},
	)
}

var dispositionForm = regexp.MustCompile(`^(attachment|inline);\s*filename=\\?"?([^";]*?)\\?"?$`)

// encodeFileName gives the name in both forms of RFC 6266: plain for old clients, and UTF-8.
func encodeFileName(c *crashContext, h header) []fix {
	value, style := c.Trace(h.value).Node, edit.StyleOf(h.value)
	const slot = "\x00"
	form, parts := "", []node{}
	for _, piece := range concatenated(value) {
		if !piece.IsString() {
			form, parts = form+slot, append(parts, piece)
		}
		for _, part := range piece.StringParts() {
			if form += part.Text; part.Expression.Exists() {
				form, parts = form+slot, append(parts, part.Expression)
			}
		}
	}
	match, statement := dispositionForm.FindStringSubmatch(form), code.Statement(value)
	if match == nil || len(parts) == 0 || !code.VisibleAt(value, statement) {
		return nil
	}
	name := match[2]
	for _, part := range parts {
		name = strings.Replace(name, slot, style.ByLanguage("${", "{")+part.Text()+"}", 1)
	}
	return always(
		"Send the file's name in ASCII, and beside it in UTF-8.",
		"Clients that know `filename*` use the full name, and others the plain one.",
		func(p *edit.Patch) {
			var lines []string
			full := parts[0].Text()
			if match[2] != slot || !code.IsVariable(parts[0]) && (style.Python || !code.IsPlain(parts[0])) {
				text := "`" + name + "`"
				if match[2] == slot {
					text = full
				} else if style.Python && strings.Contains(name, `"`) {
					text = "f'" + name + "'"
				} else if style.Python {
					text = `f"` + name + `"`
				}
				full = code.FreeName(statement, "download", "name")
				lines = append(lines, style.Declare(full, text))
			}
			plain := code.FreeName(statement, "ascii", "name")
			if style.Python {
				lines = append(
					lines,
					style.Declare(plain, p.ImportModule(value, "re")+".sub(r"+style.Quote("[^ -~]")+", "+style.Quote("_")+", "+full+")"),
				)
				p.Replace(
					value,
					`f"`+match[1]+`; filename=\"{`+plain+`}\"; filename*=UTF-8''{`+p.Import(value, "urllib.parse", "quote")+"("+full+`)}"`,
				)
			} else {
				lines = append(lines, style.Declare(plain, full+`.replace(/[^\x20-\x7e]/g, `+style.Quote("_")+")"))
				p.Replace(value, "`"+match[1]+`; filename="${`+plain+`}"; filename*=UTF-8''${encodeURIComponent(`+full+")}`")
			}
			p.Before(statement, lines...)
		},
	)
}

// concatenated are the operands of a + b + c.
func concatenated(n node) []node {
	if code.Operator(n) == "+" && n.Is(code.Binaries...) {
		return append(concatenated(n.Field("left")), n.Field("right"))
	}
	return []node{n}
}

func omitHeader(c *crashContext, h header) []fix {
	style, statement := edit.StyleOf(h.value), code.Statement(h.setter)
	present := h.value.Text() + style.ByLanguage(" !== undefined", " is not None")
	return attempt("Leave out the "+h.name+" header when it has no value.", "The header is optional.", func(p *edit.Patch) bool {
		switch {
		case h.setter.Is("pair") && style.Python:
			p.Wrap(h.setter, "**({", "} if "+present+" else {})")
		case h.setter.Is("pair"):
			p.Wrap(h.setter, "...("+present+" && { ", " })")
		case statement.Child(0) != h.setter || code.Receiver(h.setter).IsCall():
			return false
		case style.Python:
			p.Nest(statement, []string{"if " + present + ":"}, nil)
		default:
			p.Wrap(statement, "if ("+present+") ", "")
		}
		return code.IsPlain(h.value) && !h.value.IsString() && !readsUnknownField(c, h.value)
	})
}

func stringifyHeader(c *crashContext, h header) []fix {
	return attempt("Send the "+h.name+" header as text.", "Its value is a number.", func(p *edit.Patch) bool {
		p.Wrap(h.value, "str(", ")")
		return !h.value.IsString() && !code.IsCall(h.value, "str") && !c.says("'list'", "'dict'")
	})
}
