package routes

import (
	"slices"
	"strings"

	"reprobe/engine/source/routes/internal/eval"
)

// request stands in for a request, a context that holds one, or a parsed URL, in any framework.
type request struct {
	finder *finder
	// isContext marks Hono's context, whose get and header are not about the request.
	isContext bool
}

// PlaceNamed says where in a request the part that frameworks call by a name is, or gives "".
func PlaceNamed(name string) string {
	switch name {
	case "query", "args", "values", "GET", "query_params", "searchParams", "querystring":
		return InQuery
	case "params", "param", "view_args", "path_params":
		return InPath
	case "headers", "header":
		return InHeader
	case "cookies", "cookie", "signedCookies", "COOKIES":
		return InCookie
	}
	return ""
}

func (r *request) Get(name string) eval.Value {
	switch name {
	case "req", "request", "raw", "nextUrl", "URL":
		return &request{finder: r.finder}
	case "url", "originalUrl", "pathname", "path", "href":
		return urlText{finder: r.finder}
	case "search":
		return &bag{r.finder, InQuery}
	case "method":
		return methodText{r.finder}
	case "META":
		return &bag{r.finder, djangoMeta}
	}
	if in := PlaceNamed(name); in != "" {
		return &bag{r.finder, in}
	}
	return nil
}

func (r *request) Call(method string, c *eval.Call) eval.Value {
	in := PlaceNamed(strings.Replace(method, "queries", "query", 1))
	if method == "get" || method == "getHeader" {
		in = InHeader
	}
	switch {
	case r.isContext || in == "":
		return nil
	case len(c.Args) == 0:
		return &bag{r.finder, in}
	}
	return (&bag{r.finder, in}).Call("get", c)
}

// bag is all of a request's query, headers, cookies or path parameters.
type bag struct {
	finder *finder
	in     string
}

// djangoMeta holds headers under names such as HTTP_X_TOKEN.
const djangoMeta = "META"

// Copied makes {...req.query} stand for the query too.
func (*bag) Copied() {}

func (b *bag) Get(name string) eval.Value {
	if b.in != djangoMeta {
		return b.finder.input(name, b.in)
	}
	if header, ok := strings.CutPrefix(name, "HTTP_"); ok {
		return b.finder.input(strings.ReplaceAll(header, "_", "-"), InHeader)
	}
	return nil
}

func (b *bag) Call(method string, c *eval.Call) eval.Value {
	if slices.Contains([]string{"to_dict", "dict", "copy", "slice", "substring", "entries", "items", "lists"}, method) {
		return b
	}
	name, known := eval.StringOf(c.Arg(0, "key"))
	if !known || !slices.Contains([]string{"get", "getAll", "getlist", "has", "pop", "hasOwnProperty"}, method) {
		return nil
	}
	found := b.Get(name)
	if in, ok := found.(*input); ok {
		in.convert(schemaType(c.Arg(2, "type")))
	}
	return found
}

// input is one value from the request. It stays itself through conversions, so that each is seen.
type input struct {
	Param
	// under is what was assumed where it was read.
	under *eval.Assumption
	// segment, or else group, places a value that was cut from the path by hand. They count from 1.
	segment, group int
}

func (f *finder) input(name, in string) *input {
	if in == InHeader {
		name = strings.ToLower(name)
	}
	return f.note(&input{Param: Param{Name: name, In: in}})
}

func (f *finder) note(in *input) *input {
	in.under = f.machine.Assumed()
	f.reading.inputs = append(f.reading.inputs, in)
	return in
}

func (in *input) isPositional() bool { return in.segment > 0 || in.group > 0 }

func (in *input) convert(kind string) *input {
	if in.Type == "" {
		in.Type = kind
	}
	return in
}

func (in *input) Get(name string) eval.Value {
	if name == "value" {
		return in // Next's cookies
	}
	return nil
}

func (in *input) Call(method string, _ *eval.Call) eval.Value {
	if slices.Contains([]string{"trim", "strip", "toString", "toLowerCase", "lower"}, method) {
		return in
	}
	return nil
}

func (in *input) Named(variable string) {
	if in.Name == "" && len(variable) > 1 && !slices.Contains([]string{"body", "data", "payload", "value", "text"}, variable) {
		in.Name = variable
	}
}

func (in *input) Equals(other eval.Value) eval.Value {
	if text, _ := eval.StringOf(other); text == "true" || text == "false" {
		in.convert("bool")
	}
	return nil
}

var conversions = map[string]string{
	"parseInt": "int", "BigInt": "int", "int": "int", "parseFloat": "float", "Number": "float", "float": "float", "Decimal": "float",
	"UUID": "uuid", "Date": "date", "fromisoformat": "date", "strptime": "date", "isoparse": "date", "parseISO": "date",
	"dayjs": "date", "moment": "date", "loads": "json",
}

// requestCall answers a library's function that is given part of the request.
func (f *finder) requestCall(callee *eval.Outside, c *eval.Call) eval.Value {
	name := callee.Last()
	if name == "" {
		name = callee.Package
	}
	first := c.Arg(0)
	if cut, ok := first.(segment); ok {
		first = cut.input
	}
	switch argument := first.(type) {
	case *input:
		switch {
		case callee.Name == "JSON.parse":
			return argument.convert("json")
		case callee.Name == "Date.parse":
			return argument.convert("date")
		case conversions[name] != "":
			return argument.convert(conversions[name])
		}
	case urlText:
		if name == "URL" || name == "parse" && callee.Package == "url" {
			return &request{finder: f}
		}
	case *request:
		if cookie, known := eval.StringOf(c.Arg(1)); known && name == "getCookie" {
			return f.input(cookie, InCookie)
		} else if name == "parseurl" {
			return argument
		}
	case *bag:
		if name == "pick" {
			for _, key := range eval.Items(&eval.List{Items: c.From(1)}) {
				argument.Call("get", &eval.Call{Args: []eval.Value{key}})
			}
		}
		if name == "URLSearchParams" || strings.HasSuffix(strings.ToLower(name), "dict") ||
			slices.Contains([]string{"querystring", "qs"}, callee.Package) {
			return argument
		}
		f.readSchema(callee.From, argument.in) // schema.parse(req.query)
	}
	if callee.Is("next/headers", "headers", "cookies") {
		return &bag{f, PlaceNamed(name)}
	}
	return nil
}
