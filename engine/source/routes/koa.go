package routes

import "reprobe/engine/source/routes/internal/eval"

func koaCall(f *finder, callee *eval.Outside, c *eval.Call) eval.Value {
	switch {
	case callee.Is("koa", ""):
		return f.newApp("koa", koaMethods)
	case callee.Is("koa-router", "", "Router"), callee.Is("@koa/router", "", "Router"):
		h := f.newRouter("koa", koaMethods)
		h.prefix = prefixOf(f.machine.Get(c.Arg(0), "prefix"), c.Node.Argument(0).Property("prefix"))
		return h
	case callee.Is("koa-mount", ""), callee.Is("koa-compose", ""), callee.Is("koa-combine-routers", ""):
		h := f.newRouter("koa", koaMethods)
		h.use(c)
		return h
	case callee.Is("koa-route", callee.Name) && verbOf(callee.Name) != "":
		h := f.newRouter("koa", koaMethods)
		h.declareVerb(callee.Name, c)
		return h
	}
	return nil
}

func koaMethods(h *handle, method string, c *eval.Call) eval.Value {
	// A route may have a name before its path.
	if _, named := c.Arg(1).(eval.Text); named && len(c.Args) > 2 {
		c = &eval.Call{Node: c.Node, Args: c.From(1)}
	}
	switch {
	case method == "use":
		h.use(c)
	case method == "prefix":
		h.prefix = prefixOf(c.Arg(0), c.Node.Argument(0))
	case method == "register":
		h.declare(methodsOf(c.Arg(1)), c.Arg(0), c, c.Arg(2))
	case h.declareVerb(method, c), method == "routes", method == "middleware", method == "callback", method == "":
	default:
		return nil
	}
	return h
}
