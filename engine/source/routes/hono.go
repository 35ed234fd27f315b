package routes

import (
	"slices"

	"reprobe/engine/source/routes/internal/eval"
)

func honoCall(f *finder, callee *eval.Outside, c *eval.Call) eval.Value {
	fromFactory := callee.From.Is("hono/factory", "createFactory", "Factory")
	switch {
	case callee.Is("hono", "Hono"), callee.Is("hono/tiny", "Hono"), callee.Is("hono/quick", "Hono"),
		callee.Is("@hono/zod-openapi", "OpenAPIHono"), fromFactory && callee.Name == "createApp":
		app := f.newApp("hono", honoMethods)
		if file := c.Node.File(); file != nil {
			f.honoApps[app.router], _ = f.project.DependsOn(file.Path, "hono")
		}
		return app
	case fromFactory && callee.Name == "createHandlers":
		return &eval.List{Items: c.Args}
	case callee.Is("@hono/zod-openapi", "createRoute", "$"):
		return c.Arg(0)
	case callee.Is("@hono/node-server", "serve"), callee.Name == "handle":
		if app, ok := handleOf(c.Arg(0)); ok {
			app.served = true
		}
	}
	return nil
}

func honoMethods(h *handle, method string, c *eval.Call) eval.Value {
	switch method {
	case "basePath":
		return &handle{h.router, h.join(h.base, eval.TextOf(c.Arg(0), c.Node.Argument(0))), honoMethods}
	case "route":
		if child, ok := handleOf(c.Arg(1)); ok {
			h.mount(child, eval.TextOf(c.Arg(0), c.Node.Argument(0)))
		}
	case "use":
		h.use(c)
	case "on":
		h.declare(methodsOf(c.Arg(0)), c.Arg(1), c, c.From(2)...)
	case "doc", "doc31":
		h.declare([]string{"GET"}, c.Arg(0), c)
	case "openapi":
		h.declareOpenAPI(c)
	case "onError", "notFound":
	default:
		if verbOf(method) == "" && method != eval.UnknownMethod {
			return nil
		}
		h.declareHonoVerb(method, c)
	}
	return h
}

// declareHonoVerb lets a chained call leave out the path of the one before it.
func (h *handle) declareHonoVerb(method string, c *eval.Call) {
	if mayBePath(c.Arg(0), c.Node.Argument(0)) && len(c.Args) > 1 {
		h.declareVerb(method, c)
	} else if last := len(h.declarations) - 1; last >= 0 && slices.ContainsFunc(c.Args, mayHandle) {
		whole := handle{router: h.router}
		whole.declare([]string{verbOf(method)}, h.declarations[last].path, c, c.Args...)
	}
}

func (h *handle) declareOpenAPI(c *eval.Call) {
	get := h.finder.machine.Get
	config := c.Arg(0)
	path := eval.TextOf(get(config, "path"), c.Node.Argument(0))
	path.S = braceParam.ReplaceAllString(path.S, ":$1")
	h.declare(methodsOf(get(config, "method"), "ALL"), path, c, get(config, "request"), get(config, "middleware"), c.Arg(1))
}

// finishHono sorts apps from routers, which Hono makes alike. Once one is seen to be
// served, another in its package that mounts none is served only where it is mounted.
func finishHono(f *finder) {
	served, mounting := map[string]bool{}, map[*router]bool{}
	for r, pkg := range f.honoApps {
		served[pkg] = served[pkg] || r.served
		for _, m := range r.mounts {
			mounting[m.parent] = true
		}
	}
	for r, pkg := range f.honoApps {
		r.isApp = r.served || mounting[r] || !served[pkg]
	}
}
