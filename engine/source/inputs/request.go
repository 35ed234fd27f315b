package inputs

import (
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/source/routes"
)

// method is the request's method, which is known.
type method string

// requestMember gives a part of the request, by any framework's name for it.
func (r *reader) requestMember(name string) value {
	switch name {
	case "req", "request", "raw", "nextUrl", "URL", "state", "locals":
		return request{}
	case "method":
		if r.method != "" {
			return r.method
		}
	case "body", "payload", "data":
		return r.see(r.body)
	case "json":
		return r.bodyAs(JSON)
	case "form", "POST":
		return r.bodyAs(Form)
	case "files", "FILES":
		return r.see(r.files)
	case "values":
		if r.method == "GET" {
			return r.query
		}
		return r.bodyAs(Form)
	case "url", "originalUrl":
		return &outside{name: requestURL}
	}
	if part := r.placeNamed(name); part != nil {
		return part
	}
	return r.attached.get(name)
}

// placeNamed gives the query, the path or the headers, and otherwise nil.
func (r *reader) placeNamed(name string) *place {
	switch routes.PlaceNamed(name) {
	case routes.InQuery:
		return r.query
	case routes.InPath:
		return r.path
	case routes.InHeader:
		return r.headers
	}
	return nil
}

const requestURL = "the request's URL"

func (r *reader) bodyAs(encoding Encoding) *place {
	// An app that takes JSON or else a form is sent JSON.
	if r.encoding != JSON {
		r.encoding = encoding
	}
	return r.see(r.body)
}

func (r *reader) requestCall(name string, c *call) value {
	switch name {
	case "json", "get_json":
		// Hono's context answers with json(value).
		if len(c.args) == 0 || c.node.File().IsPython() {
			body := r.bodyAs(JSON)
			r.annotate(body, c.node.Field("type_arguments").Child(0))
			return body
		}
	case "formData", "parseBody", "form":
		return r.bodyAs(Form)
	case "text", "get_data", "body":
		if len(c.args) == 0 {
			return rawBody{}
		}
	case "valid":
		return r.partNamed(c.text(0))
	case "query", "param", "header", "get":
		part := r.placeNamed(name)
		if part != nil && len(c.args) == 0 {
			return part
		} else if part != nil && len(c.args) == 1 {
			return r.placeMember(part, c.text(0))
		}
	case "file":
		r.upload("file", false)
	case "on", "once":
		if callback, ok := c.arg(1).(*closure); ok && c.text(0) != "error" {
			r.invoke(callback, &call{args: []value{rawBody{}}})
		}
		return request{}
	}
	return nil
}

// partNamed gives the part of the request that a validator is said to be for, or nil.
func (r *reader) partNamed(name string) value {
	switch name {
	case "json", "form", "body", "query", "params", "param", "headers":
		return r.requestMember(name)
	}
	return nil
}

func (r *reader) upload(name string, several bool) *place {
	p := r.see(r.files.field(name))
	if p.hinted.Type = File; several {
		p.checked = Shape{Type: Array, Items: &Shape{Type: File}}
	}
	return p
}

func (r *reader) placeMember(p *place, name string) value {
	switch {
	case name == "" || p.hinted.Type == File:
		return nil
	case name == "length":
		if p.parent != nil {
			return lengthOf{p}
		} else if p != r.body {
			return nil
		}
	case isIndex(name):
		return r.see(p.item())
	case p == r.files:
		return r.upload(name, false)
	case p == r.headers:
		name = strings.ToLower(name)
	case name == "value" && (len(p.checked.Enum) > 0), name == "data" && p.checked.Type == String:
		return p
	}
	return r.see(p.field(name))
}

var (
	textCleaners = strings.Fields("trim trimStart trimEnd toLowerCase toUpperCase normalize strip lstrip rstrip lower upper title casefold " +
		"capitalize replace replaceAll encode")
	textMethods  = strings.Fields("split substring substr charAt charCodeAt padStart padEnd localeCompare splitlines isprintable isspace")
	listMethods  = strings.Fields("map forEach filter every some find findIndex reduce flatMap sort join")
	copyMethods  = strings.Fields("to_dict dict model_dump copy toString slice valueOf decode")
	wordPatterns = regexp.MustCompile(`^is(digit|decimal|numeric|alpha|alnum)$`)
)

func (r *reader) placeCall(p *place, name string, c *call) value {
	switch {
	case slices.Contains(copyMethods, name):
		return p
	case slices.Contains(textCleaners, name):
		return r.hint(p, Shape{Type: String})
	case slices.Contains(textMethods, name):
		r.hint(p, Shape{Type: String})
	case slices.Contains(listMethods, name):
		return r.itemsCall(p, name, c)
	case wordPatterns.MatchString(name):
		return holds(p, kinds[strings.NewReplacer("decimal", "digit", "numeric", "digit").Replace(name[2:])])
	}
	switch name {
	case "get", "pop", "getlist", "getAll":
		return r.getField(p, name, c)
	case "has", "hasOwnProperty":
		return r.contains(p, c.arg(0))
	case "includes", "indexOf":
		if c.text(0) == "@" {
			return r.contains(p, "@")
		}
	case "startsWith", "startswith":
		if prefix, ok := prefer(r.member(c.arg(0), "0"), c.arg(0)).(string); ok && strings.HasPrefix(prefix, "http") {
			return holds(p, Shape{Type: String, Format: "uri", Pattern: "^" + regexp.QuoteMeta(prefix)})
		} else if ok {
			return matches(p, "^"+regexp.QuoteMeta(prefix))
		}
	case "endsWith", "endswith":
		if c.text(0) != "" {
			return matches(p, regexp.QuoteMeta(c.text(0))+"$")
		}
	case "match":
		expression, _ := c.arg(0).(pattern)
		return matches(r.hint(p, Shape{Type: String}), string(expression))
	case "toFixed":
		r.hint(p, Shape{Type: Number})
	case "arrayBuffer":
		r.hint(p, Shape{Type: File})
	case "items":
		return &list{[]value{&list{[]value{everyKey{p}, nil}}}}
	}
	return nil
}

// everyKey stands for each key of a place, in a loop over its items.
type everyKey struct{ *place }

func (r *reader) getField(p *place, method string, c *call) value {
	field, ok := r.placeMember(p, c.text(0)).(*place)
	if c.text(0) == "length" {
		field, ok = r.see(p.field("length")), true
	}
	if !ok {
		return nil
	}
	if converter, ok := c.keywords.get("type").(*outside); ok {
		r.hint(field, kinds[converter.name])
	}
	if method == "getlist" || method == "getAll" {
		r.hint(field, Shape{Type: Array})
	} else if fallback := prefer(c.arg(1), c.keywords.get("default")); fallback != nil {
		r.fallBack(field, fallback)
	}
	return field
}

func (r *reader) itemsCall(p *place, name string, c *call) value {
	if p == r.files {
		return nil
	}
	r.hint(p, Shape{Type: Array})
	var result value
	r.each(p, func(item value) {
		args := []value{item}
		if name == "reduce" {
			args = []value{nil, item}
		}
		if c.arg(0) != nil {
			result = r.call(c.arg(0), &call{args: args})
		}
	})
	if name == "filter" || name == "sort" {
		return p
	}
	return combine(name, []value{result})
}

// anchored spells out where Python's match and fullmatch hold a pattern.
func anchored(expression, method string, c *call) string {
	if !c.node.File().IsPython() || method == "search" {
		return expression
	} else if method != "match" && method != "fullmatch" {
		return ""
	}
	if method == "fullmatch" && strings.Contains(expression, "|") {
		expression = "(?:" + expression + ")"
	}
	expression = "^" + strings.TrimPrefix(expression, "^")
	if method == "fullmatch" {
		return strings.TrimSuffix(expression, "$") + "$"
	}
	return expression
}
