package flow

import (
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/source/routes"
	"reprobe/engine/source/syntax"
)

var (
	injectors = map[string]string{
		"Query":   "query",
		"Param":   "path",
		"Path":    "path",
		"Headers": "header",
		"Header":  "header",
		"Cookie":  "cookie",
		"Body":    "body",
		"Form":    "body",
	}
	urlFields = []string{"url", "originalUrl", "path"}
	// conversions give the same input in another form.
	conversions = []string{
		"Number", "String", "parseInt", "parseFloat", "BigInt", "Date", "URL", "decodeURIComponent", "decodeURI", "from", "parse",
		"int", "float", "str", "abs", "min", "max", "floor", "ceil", "round", "trunc", "list", "b64decode", "urlsafe_b64decode",
		"loads", "unquote", "Decimal", "atob", "exec", "basename",
	}
)

// placeNamed takes Django's META, which spells their names in its own way, for the headers.
func placeNamed(name string) string {
	if name == "META" {
		return routes.InHeader
	}
	return routes.PlaceNamed(name)
}

func (t *Tracer) isRequest(n node) bool {
	if n = n.Unwrap(); n.IsCall() {
		return false
	}
	if code.Named(n, "req", "request", "_req", "_request", "ctx") {
		return true
	}
	origin := t.Trace(n).Node
	fn := code.Binder(origin)
	isHandler := fn == t.Handler || code.ParamNamed(fn, "res", "reply", "response").Exists()
	return isHandler && fn.Exists() && !code.IsPython(fn) && code.Param(fn, 0) == origin || code.Named(origin, "req", "request")
}

// bag says which part of the request an expression holds, such as "query" for req.query.
func (t *Tracer) bag(n node) string { return t.bagWithin(n, maxDerivation) }

// bagWithin has a budget, since a value can be a copy of itself.
func (t *Tracer) bagWithin(n node, budget int) string {
	origin := t.Trace(n)
	source := origin.Node
	switch {
	case origin.Kind == Request || budget == 0:
		return ""
	case origin.Input.In != "":
		return origin.Input.In
	case t.isBody(n, min(budget, maxBodyHelpers)):
		return "body"
	case origin.Kind == Field && origin.Key == "searchParams":
		return "query"
	case origin.Kind == Field && t.isRequest(origin.Owner):
		return placeNamed(origin.Key)
	case origin.Kind == Field && origin.Key == "query" && code.IsCall(t.Trace(origin.Owner).Node, "parse"):
		return "query"
	case origin.Kind == Field && origin.Key == "params" && IsMethodHandler(code.Binder(t.Trace(origin.Owner).Node)):
		return "path"
	case origin.Kind == Field || !source.IsCall():
		return ""
	case code.Named(source, "URLSearchParams", "parse_qs") || code.Receiver(source).Text() == "querystring":
		return "query"
	case code.Named(source, "query", "param", "header") && t.isRequest(code.Receiver(source)):
		return placeNamed(code.Name(source))
	case code.Named(source, "items", "to_dict", "dict", "copy") && code.Receiver(source).Exists():
		return t.bagWithin(code.Receiver(source), budget-1)
	case code.Named(source, "fromEntries") || code.HasWord(code.Name(source), "dict"):
		return t.bagWithin(source.Argument(0), budget-1)
	}
	if pkg, name := t.Project.Origin(source.Callee()); pkg == "next/headers" {
		return placeNamed(name)
	}
	return ""
}

// getter reads calls such as req.get("x"), c.req.query("x") and request.args.get("x").
func (t *Tracer) getter(call node) (Input, bool) {
	receiver, method := code.Receiver(call), code.Name(call)
	if method == "getCookie" {
		name, ok := t.Project.StringValue(call.Argument(1))
		return Input{"cookie", name}, ok
	}
	name, named := t.Project.StringValue(call.Argument(0))
	switch {
	case !named || !receiver.Exists():
	case slices.Contains([]string{"get", "getlist", "getAll"}, method) && t.bag(receiver) != "":
		return Input{t.bag(receiver), name}, true
	case method == "get" && t.isRequest(receiver):
		return Input{"header", name}, true
	case placeNamed(method) != "" && t.isRequest(receiver):
		return Input{placeNamed(method), name}, true
	}
	return Input{}, false
}

// injected reads a parameter that the framework fills from the request.
func (t *Tracer) injected(fn node, p syntax.Parameter) (Origin, bool) {
	markers := append(p.Node.Decorators(), p.Default)
	annotation := p.Type
	if annotation.Is("type") {
		annotation = annotation.Child(0)
	}
	declared := t.Project.Resolve(annotation)
	whole := declared.IsClass() && !code.HasWord(declared.Field("superclasses").Text(), "enum") || code.HasWord(p.Type.Text(), "dict")
	if !declared.IsClass() && declared != annotation && code.IsPython(fn) {
		markers = slices.AppendSeq(markers, declared.Find("call"))
	}
	for _, marker := range slices.AppendSeq(markers, p.Type.Find("call")) {
		in := injectors[code.Name(marker)]
		switch name, named := code.First(marker.Keyword("alias"), marker.Argument(0)).Literal(); {
		case code.IsCall(marker, "Depends"):
			if provider := t.Function(marker.Argument(0)); provider.Exists() {
				return t.Trace(code.First(provider.Returns()...)), true
			}
			return Origin{}, true
		case in == "" || !marker.IsCall():
		case named && (!code.IsPython(fn) || marker.Keyword("alias").Exists()):
			return Origin{Kind: Request, Input: Input{in, name}}, true
		case !code.IsPython(fn) || in == "body" && whole:
			return Origin{Input: Input{In: in}}, true
		case in == "header":
			return Origin{Kind: Request, Input: Input{in, strings.ReplaceAll(p.Name, "_", "-")}}, true
		default:
			return Origin{Kind: Request, Input: Input{in, p.Name}}, true
		}
	}
	isView := t.IsRoute(fn) || code.ParamNamed(fn, "request").Exists() && len(t.Callers(fn)) == 0
	switch {
	case !code.IsPython(fn) || fn.Is("lambda") || slices.Contains([]string{"self", "request", "response"}, p.Name):
	case slices.Contains(t.PathParams, p.Name) && (isView || len(t.Callers(fn)) == 0):
		return Origin{Kind: Request, Input: Input{"path", p.Name}}, true
	case t.IsRoute(fn) && t.Uses("fastapi") && whole:
		return Origin{Input: Input{In: "body"}}, true
	case t.IsRoute(fn) && t.Uses("fastapi"):
		return Origin{Kind: Request, Input: Input{"query", p.Name}}, true
	}
	return Origin{}, false
}

const maxDerivation, maxBodyHelpers = 12, 4

// Derived finds the one input of which a value is a cut, cleaned or converted form.
func (t *Tracer) Derived(n syntax.Node) (Origin, bool) { return t.derived(n, maxDerivation) }

func (t *Tracer) derived(n node, budget int) (Origin, bool) {
	var trail []node
	for ; budget > 0; budget-- {
		origin := t.Trace(n)
		trail = append(trail, origin.Trail...)
		if origin.Kind == Request {
			origin.Trail = trail
			return origin, true
		}
		if n = t.madeFrom(origin, budget-1); !n.Exists() {
			break
		}
	}
	return Origin{}, false
}

func (t *Tracer) madeFrom(origin Origin, budget int) node {
	source := origin.Node
	switch {
	case code.IsCall(source, "match", "exec", "search", "fullmatch"):
		if _, cut := t.derived(code.Receiver(source), budget); !cut {
			return code.First(source.Argument(1), source.Argument(0))
		}
		return code.Receiver(source)
	case origin.Kind == Lookup:
		return node{}
	case origin.Owner.Exists():
		return origin.Owner
	case code.IsCall(source, conversions...) || source.Is(code.Binaries...) || source.Is("unary_expression", "unary_operator"):
		operands := source.Children()
		if source.IsCall() {
			operands = source.Arguments()
		}
		for _, operand := range operands {
			if len(t.Inputs(operand)) > 0 {
				return operand
			}
		}
	case source.IsString() && len(code.Substitutions(source)) == 1:
		return code.Substitutions(source)[0]
	case source.Is(code.Choices...):
		return code.First(source.Field("consequence"), source.Child(0))
	}
	return code.First(code.Receiver(source), code.Owner(source))
}

// Inputs lists the parts of the request that have any bearing on the expressions.
func (t *Tracer) Inputs(expressions ...syntax.Node) []Origin {
	var inputs []Origin
	t.Sources(expressions, func(origin Origin) {
		if origin.Kind == Request && !slices.ContainsFunc(inputs, func(o Origin) bool { return o.Input == origin.Input }) {
			inputs = append(inputs, origin)
		}
	})
	return inputs
}

const maxSources = 300

// Sources visits the origin of everything that goes into the expressions.
func (t *Tracer) Sources(expressions []syntax.Node, visit func(Origin)) {
	queue, seen := slices.Clone(expressions), map[node]bool{}
	for ; len(queue) > 0 && len(seen) < maxSources; queue = queue[1:] {
		n := queue[0]
		if seen[n] || !n.Exists() {
			continue
		}
		seen[n] = true
		if !code.IsVariable(n) && !n.IsCall() && !n.Is(code.Accesses...) && !n.Is(code.Patterns...) {
			if code.Owner(n.Parent()) == n && n.Is(code.Objects...) {
				continue
			}
			queue = append(queue, n.Children()...)
			continue
		}
		origin := t.Trace(n)
		visit(origin)
		switch source := origin.Node; {
		case origin.Kind == Request || t.bag(n) != "" || source.IsFunction() || source.IsClass():
		case origin.Kind != Computed:
			queue = append(append(queue, origin.Owner), origin.Selectors...)
		case source.IsCall():
			queue = append(queue, code.Receiver(source), source.Field("arguments"))
		default:
			queue = append(queue, source.Children()...)
		}
	}
}
