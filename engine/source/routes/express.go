package routes

import (
	"cmp"
	"regexp"
	"slices"

	"reprobe/engine/source/routes/internal/eval"
	"reprobe/engine/source/syntax"
)

func expressCall(f *finder, callee *eval.Outside, _ *eval.Call) eval.Value {
	switch {
	case callee.Is("express", ""):
		return f.newApp("express", expressMethods)
	case callee.Is("express", "Router"),
		callee.Is("express-promise-router", ""),
		callee.Is("router", ""),
		callee.Is("express-async-router", "AsyncRouter"):
		return f.newRouter("express", expressMethods)
	}
	return nil
}

func expressMethods(h *handle, method string, c *eval.Call) eval.Value {
	switch {
	case method == "use":
		h.use(c)
	case method == "route":
		return &expressRoute{handle: h, paths: pathsOf(c.Arg(0), c.Node.Argument(0))}
	case method == "set" && len(c.Args) == 2:
		h.Set(settingKey(c), c.Arg(1))
	case method == "get" && len(c.Args) == 1:
		return h.Get(settingKey(c))
	case method == "param":
		h.hooks = append(h.hooks, c.From(1)...)
	case method == "all" && len(c.Args) > 1 && passesOn(c.Arg(len(c.Args)-1)):
		h.use(c)
	case method == "options" && len(c.Args) == 2 && isCORS(c.Arg(1)):
	case h.declareVerb(method, c), method == "disable", method == "enable", method == "engine":
	default:
		return nil
	}
	return h
}

// isCORS spots the preflight of the cors package, which is no route of the app's own.
func isCORS(v eval.Value) bool {
	outside, _ := v.(*eval.Outside)
	return outside.Is("cors", "")
}

func settingKey(c *eval.Call) string {
	name, _ := eval.StringOf(c.Arg(0))
	return "setting " + name
}

// passesOn says whether a function ends in a bare next(), which makes it middleware however it is declared.
func passesOn(v eval.Value) bool {
	function := handlerOf(v)
	if function == nil || len(function.Parameters()) != 3 {
		return false
	}
	statements := function.Node.Field("body").Children()
	if len(statements) == 0 {
		return false
	}
	last := statements[len(statements)-1].Child(0)
	return last.Callee().Text() == function.Parameters()[2].Name && len(last.Arguments()) == 0
}

// use answers use([path], ...middleware and routers) for Express, Koa and Hono.
func (h *handle) use(c *eval.Call) {
	prefixes, rest := []eval.Text{{}}, c.Args
	if len(rest) > 1 && mayBePath(rest[0], c.Node.Argument(0)) {
		prefixes, rest = pathsOf(rest[0], c.Node.Argument(0)), rest[1:]
	}
	for _, prefix := range prefixes {
		for _, item := range eval.Items(&eval.List{Items: rest}) {
			outside, _ := item.(*eval.Outside)
			child, ok := handleOf(eval.DefaultOf(item))
			if wrapped, isWrapped := wrappedRouter(outside); isWrapped && !wrapped.isApp {
				child, ok = wrapped, true
			}
			if ok {
				h.mount(child, prefix)
			} else if item != nil {
				h.middleware = append(h.middleware, middleware{h.join(h.base, prefix).S, item})
			}
		}
	}
}

var (
	pathWord       = regexp.MustCompile(`(?i)prefix|path|base|url|root|version|env\b|config|endpoint`)
	middlewareWord = regexp.MustCompile(
		`(?i)middleware|auth|guard|limit|valid|check|verify|require[A-Z]|protect|cors|parse|handler|passport|jwt|urlencoded`,
	)
)

// mayBePath tells a path from middleware, by its name where its value is not known.
func mayBePath(v eval.Value, written syntax.Node) bool {
	name := cmp.Or(written.Callee(), written).Text()
	switch v := v.(type) {
	case eval.Text, eval.Regexp:
		return true
	case *eval.List:
		return slices.ContainsFunc(v.Items, func(item eval.Value) bool { return isPathText(item) })
	case *eval.Outside:
		return pathWord.MatchString(name) && (v.Call == nil || !middlewareWord.MatchString(name))
	case nil, eval.Nothing:
		return pathWord.MatchString(name) || !middlewareWord.MatchString(name)
	}
	return false
}

// expressRoute is what router.route(path) gives.
type expressRoute struct {
	handle *handle
	paths  []eval.Text
	// shared is the middleware that all(...) put before each method.
	shared []eval.Value
	// alls is where those calls stand among the router's declarations.
	alls     []int
	hasVerbs bool
}

func (*expressRoute) Get(string) eval.Value { return nil }

// Call declares a method. An all(...) is a route only while no single method follows it.
func (r *expressRoute) Call(method string, c *eval.Call) eval.Value {
	verb := verbOf(method)
	if verb == "" || method == "all" && r.hasVerbs {
		return r
	}
	chain := slices.Concat(r.shared, eval.Items(&eval.List{Items: c.Args}))
	for _, i := range r.alls {
		r.handle.declarations[i].methods = nil
	}
	for _, path := range r.paths {
		r.handle.add(declaration{methods: []string{verb}, path: path, site: c.Node, chain: chain})
		if method == "all" {
			r.shared, r.alls = chain, append(r.alls, len(r.handle.declarations)-1)
		}
	}
	r.hasVerbs = method != "all"
	return r
}
