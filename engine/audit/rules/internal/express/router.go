package express

import (
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/audit/rules/internal/flow"
	"reprobe/engine/source/syntax"
)

// router is an app or a Router, with what was added to it.
type router struct {
	creation       syntax.Node
	isApp, mounted bool
	entries        []entry
	trail          *trail
}

type entry struct {
	call, path        syntax.Node
	method            string
	paths             []string
	handlers, written []syntax.Node
	router            *router
	trail             *trail
	// opaque marks a mount of something that is only known at run time.
	opaque bool
	// unread marks a mount of what looks like a router, and could not be followed.
	unread bool
}

var methods = []string{"get", "post", "put", "patch", "delete", "options", "head", "all"}

func (w *walker) routerMadeBy(call syntax.Node) *router {
	if known := w.routers[call]; known != nil || !call.IsCall() {
		return known
	}
	pkg, name := w.Origin(call.Callee())
	isApp := pkg == "express" && name == ""
	if !isApp && (pkg != "express" || name != "Router") && pkg != "express-promise-router" {
		return nil
	}
	made := &router{creation: call, isApp: isApp, trail: w.trail}
	w.routers[call], w.order = made, append(w.order, made)
	return made
}

// target gives the router behind an expression, and the path of any route(path) in its chain.
func (w *walker) target(n syntax.Node) (r *router, path syntax.Node) {
	const longestChain = 500
	for range longestChain {
		n = w.Value(n)
		if r := w.routerMadeBy(n); r != nil || !n.Is("call_expression") {
			return r, path
		}
		switch name := flow.Name(n.Callee()); {
		case name == "route":
			path = n.Argument(0)
		case !slices.Contains(methods, name) && !slices.Contains([]string{"use", "set", "enable", "disable", "param"}, name):
			return nil, path
		}
		n = n.Receiver()
	}
	return nil, path
}

// register records a call that adds to a router, and says whether it was one.
func (w *walker) register(call syntax.Node) bool {
	method := flow.Name(call.Callee())
	if index := call.Callee().Field("index"); method == "" && index.Exists() {
		method = strings.ToLower(w.Spell(index))
	}
	if method != "use" && !slices.Contains(methods, method) {
		return false
	}
	r, path := w.target(call.Receiver())
	if r == nil {
		return false
	}
	arguments := call.Arguments()
	if !path.Exists() && len(arguments) > 0 && (method != "use" || len(arguments) > 1 && w.isPath(arguments[0])) {
		path, arguments = arguments[0], arguments[1:]
	}
	base := entry{call: call, path: path, paths: w.spellPaths(path), trail: w.trail}
	written := w.spread(arguments, 0)
	if method == "use" {
		for i, handler := range written {
			r.entries = append(r.entries, w.mount(base, handler, path.Exists() && i == len(written)-1))
		}
	} else if len(written) > 0 {
		base.method, base.written = method, written
		for _, handler := range written {
			base.handlers = append(base.handlers, w.Value(handler))
		}
		r.entries = append(r.entries, base)
	}
	return true
}

var (
	routerName     = regexp.MustCompile(`(?i)route[rs]|controller`)
	middlewareName = regexp.MustCompile(`(?i)auth|login|protect|guard|limit|middleware`)
)

// mount takes what it cannot follow for a router if its name says so, or if it has the last word on a path.
func (w *walker) mount(e entry, handler syntax.Node, endsPath bool) entry {
	value := w.Value(handler)
	e.written, e.handlers = []syntax.Node{handler}, []syntax.Node{value}
	if e.router, _ = w.target(value); e.router != nil {
		e.router.mounted = true
		return e
	}
	if !w.Followed(value) {
		name := handler.Dotted() + handler.Callee().Dotted() + handler.Argument(0).Text()
		e.unread = routerName.MatchString(name) || endsPath && !middlewareName.MatchString(name)
	}
	for value.Is("member_expression", "subscript_expression") {
		value = w.Value(value.Field("object"))
	}
	kind := value.Declaration().Kind
	e.opaque = kind == syntax.BoundElement || kind == syntax.BoundParameter ||
		value.IsCall() && (value.Callee().Is("import") || value.Callee().Text() == "require") && len(value.Imports()) == 0
	return e
}

// isPath tells the path in use(path, handler) from a first handler.
func (w *walker) isPath(n syntax.Node) bool {
	switch value := w.Value(n); {
	case value.Is("array"):
		return value.Child(0).Is("regex") || w.Value(value.Child(0)).IsString()
	case value.IsString(), value.Is("regex", "binary_expression"):
		return true
	case value.IsFunction(), value.IsCall():
		return value.Callee().Dotted() == "path.join"
	}
	name := strings.ToLower(flow.Name(n))
	return slices.ContainsFunc([]string{"path", "prefix", "base", "url", "mount"}, func(word string) bool { return strings.Contains(name, word) })
}

func (w *walker) spellPaths(path syntax.Node) []string {
	if !path.Exists() {
		return []string{""}
	}
	var paths []string
	for _, item := range w.spread([]syntax.Node{path}, 0) {
		if pattern := w.Value(item); pattern.Is("regex") {
			paths = append(paths, strings.NewReplacer(`\`, "", "^", "", "$", "").Replace(pattern.Field("pattern").Text()))
		} else {
			paths = append(paths, w.Spell(item))
		}
	}
	if paths == nil {
		return []string{flow.Unknown}
	}
	return paths
}

// spread opens the arrays among a call's arguments, as Express does.
func (w *walker) spread(arguments []syntax.Node, depth int) []syntax.Node {
	var flat []syntax.Node
	for _, argument := range arguments {
		if argument.Is("spread_element") {
			argument = argument.Child(0)
		}
		if value := w.Value(argument); value.Is("array") && depth < 4 {
			flat = append(flat, w.spread(value.Children(), depth+1)...)
		} else {
			flat = append(flat, argument)
		}
	}
	return flat
}
