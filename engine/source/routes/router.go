package routes

import (
	"slices"
	"strings"

	"reprobe/engine/report"
	"reprobe/engine/source/routes/internal/eval"
	"reprobe/engine/source/syntax"
)

// router is anything that holds routes: an app, a router, a blueprint or a plugin.
type router struct {
	finder    *finder
	framework string
	prefix    eval.Text
	// isApp says that it is served from the root unless something mounts it.
	isApp bool
	// assumed marks one that was not seen being made, only passed as a parameter.
	assumed bool
	served  bool

	declarations []declaration
	mounts       []mount
	// middleware applies to what is declared after it, and hooks to everything.
	middleware []middleware
	hooks      []eval.Value
	properties map[string]eval.Value
}

type declaration struct {
	methods []string
	path    eval.Text
	site    syntax.Node
	// chain is the route's own middleware, and then its handler.
	chain      []eval.Value
	middleware []middleware
	// handler and params are set where the chain does not tell them.
	handler syntax.Node
	params  []Param
	// branch is set for a hand-written router.
	branch Branch
}

// mount is a place where a router is mounted.
type mount struct {
	parent *router
	prefix eval.Text
	// replaces says that prefix stands instead of the router's own.
	replaces   bool
	middleware []middleware
}

type middleware struct {
	// under is the path that it is limited to, if any.
	under string
	value eval.Value
}

// handle is a router as the program holds it.
type handle struct {
	*router
	// base goes before each path that is declared through this handle.
	base    eval.Text
	methods routerMethods
}

// routerMethods is how a framework's routers answer their methods.
type routerMethods func(h *handle, method string, c *eval.Call) eval.Value

func (f *finder) newRouter(framework string, methods routerMethods) *handle {
	r := &router{finder: f, framework: framework}
	f.routers = append(f.routers, r)
	f.machine.Progress()
	return &handle{router: r, methods: methods}
}

func (f *finder) newApp(framework string, methods routerMethods) *handle {
	app := f.newRouter(framework, methods)
	app.isApp = true
	return app
}

func (h *handle) Call(method string, c *eval.Call) eval.Value {
	if property, ok := h.properties[method]; ok {
		return h.finder.machine.Call(property, c)
	}
	if method == "listen" || method == "fire" {
		h.served = true
	}
	if h.methods == nil {
		return nil
	}
	return h.methods(h, method, c)
}

func (h *handle) Get(name string) eval.Value {
	switch name {
	case "fetch":
		h.served = true
	case "router", "urls", "default":
		if _, isSet := h.properties[name]; !isSet {
			return h
		}
	}
	if verbOf(name) != "" || name == "use" {
		return detached{h, name}
	}
	return h.properties[name]
}

// Or lets both of two routers be mounted, where a condition picks one.
func (h *handle) Or(other eval.Value) eval.Value {
	second, ok := handleOf(other)
	if !ok || h.isApp || second.isApp || h.prefix.S+second.prefix.S != "" && len(h.declarations)*len(second.declarations) == 0 {
		return nil
	}
	both := h.finder.newRouter(h.framework, h.methods)
	both.mount(h, eval.Text{})
	both.mount(second, eval.Text{})
	return both
}

// detached is a router's method that is taken as a value.
type detached struct {
	handle *handle
	method string
}

func (detached) Get(string) eval.Value { return nil }

func (d detached) Call(how string, c *eval.Call) eval.Value {
	switch how {
	case "bind":
		return d
	case "call":
		c = &eval.Call{Node: c.Node, Args: c.From(1)}
	case "apply":
		c = &eval.Call{Node: c.Node, Args: eval.Items(c.Arg(1))}
	}
	return d.handle.Call(d.method, c)
}

func (h *handle) Set(name string, v eval.Value) {
	if h.properties == nil {
		h.properties = map[string]eval.Value{}
	}
	// A wrapped app.get still declares what it did.
	if verbOf(name) == "" && name != "use" && name != "route" {
		h.properties[name] = v
	}
}

func handleOf(v eval.Value) (*handle, bool) {
	h, ok := eval.Inner(v).(*handle)
	return h, ok
}

// maxDeclarations is per router, and far above what any app has.
const maxDeclarations = 200_000

// declare adds a route for each of the paths that a value holds.
func (h *handle) declare(methods []string, paths eval.Value, c *eval.Call, chain ...eval.Value) {
	for _, path := range pathsOf(paths, c.Node.Argument(0)) {
		h.add(declaration{methods: methods, path: path, site: c.Node, chain: eval.Items(&eval.List{Items: chain})})
	}
}

func (h *handle) add(d declaration) {
	if len(h.declarations) == maxDeclarations {
		h.finder.cutShort = true
		return
	}
	d.path, d.middleware = h.join(h.base, d.path), h.middleware
	h.declarations = append(h.declarations, d)
	h.finder.machine.Progress()
}

// mount puts a router under this one, behind this one's middleware so far and any more.
func (h *handle) mount(child *handle, prefix eval.Text, more ...eval.Value) *mount {
	before := slices.Clip(h.middleware)
	for _, value := range more {
		before = append(before, middleware{value: value})
	}
	child.mounts = append(child.mounts, mount{parent: h.router, prefix: h.join(h.base, prefix), middleware: before})
	h.finder.machine.Progress()
	return &child.mounts[len(child.mounts)-1]
}

// join puts a path after a prefix, as the framework does.
func (r *router) join(prefix, path eval.Text) eval.Text {
	switch {
	case r.framework == "django", prefix.S == "", path.S == "":
	case path.S == "/" && r.framework != "flask" && r.framework != "fastapi":
		path.S = ""
	default:
		prefix.S, path.S = strings.TrimRight(prefix.S, "/"), "/"+strings.TrimLeft(path.S, "/")
	}
	return prefix.Plus(path)
}

// declareVerb answers router.get(path, ...handlers) and its like, and says whether the call was one.
func (h *handle) declareVerb(method string, c *eval.Call) bool {
	verb := verbOf(method)
	if method == eval.UnknownMethod {
		verb = report.AnyMethod
	}
	if verb == "" || len(c.Args) < 2 || h.assumed && !slices.ContainsFunc(c.From(1), mayHandle) && !isPathText(c.Arg(0)) {
		return false
	}
	h.declare([]string{verb}, c.Arg(0), c, c.From(1)...)
	return true
}
