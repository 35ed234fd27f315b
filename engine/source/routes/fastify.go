package routes

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/source/routes/internal/eval"
	"reprobe/engine/source/syntax"
)

func fastifyCall(f *finder, callee *eval.Outside, c *eval.Call) eval.Value {
	switch {
	case callee.Is("fastify", "", "fastify", "Fastify"):
		return f.newApp("fastify", fastifyMethods)
	case callee.Is("fastify-plugin", "", "fastifyPlugin") && f.machine.Get(c.Arg(1), "encapsulate") == eval.Bool(true):
		return c.Arg(0)
	}
	return nil
}

var fastifyHooks = []string{"schema", "onRequest", "preParsing", "preValidation", "preHandler", "handler"}

func fastifyMethods(h *handle, method string, c *eval.Call) eval.Value {
	m := h.finder.machine
	switch method {
	case "register":
		options := c.Arg(1)
		h.register(c.Arg(0), prefixOption(m, options, c.Node.Argument(1)), options, c)
	case "route":
		h.declareFastifyRoute(c.Arg(0), c)
	case "addHook":
		h.hooks = append(h.hooks, c.Arg(1))
	case "decorate":
		name, _ := eval.StringOf(c.Arg(0))
		h.Set(name, c.Arg(1))
	case "after", "ready":
		m.Call(c.Arg(0), &eval.Call{Node: c.Node})
	case "withTypeProvider", "setErrorHandler", "setNotFoundHandler", "setValidatorCompiler", "setSerializerCompiler", "addSchema":
	default:
		args := c.Args
		if options, ok := c.Arg(1).(*eval.Object); ok {
			args = slices.Concat(args[:1], fastifyChain(options), c.From(2))
		}
		if !h.declareVerb(method, &eval.Call{Node: c.Node, Args: args}) {
			return nil
		}
	}
	return h
}

// prefixOption takes options that cannot be seen to have no prefix, as is usual when they are passed on.
func prefixOption(m *eval.Machine, options eval.Value, written syntax.Node) eval.Text {
	object, _ := options.(*eval.Object)
	if !object.Has("prefix") {
		return eval.Text{Guessed: object.Get("prefix") == nil || options == nil}
	}
	return prefixOf(m.Get(options, "prefix"), written.Property("prefix"))
}

func fastifyChain(options *eval.Object) []eval.Value {
	chain := []eval.Value{eval.Nothing{}}
	for _, name := range fastifyHooks {
		if options.Has(name) {
			chain = append(chain, options.Get(name))
		}
	}
	return chain
}

func (h *handle) declareFastifyRoute(v eval.Value, c *eval.Call) {
	options, _ := v.(*eval.Object)
	url := options.Get("url")
	if options.Has("path") && !options.Has("url") {
		url = options.Get("path")
	}
	h.declare(methodsOf(options.Get("method"), "ALL"), url, c, fastifyChain(options)...)
}

// register runs a plugin on an instance of its own, or on this one if fastify-plugin wraps it.
func (h *handle) register(plugin eval.Value, prefix eval.Text, options eval.Value, c *eval.Call) {
	plugin = eval.DefaultOf(plugin)
	instance := h
	outside, _ := plugin.(*eval.Outside)
	switch {
	case outside.Is("@fastify/autoload", "", "fastifyAutoload"), outside.Is("fastify-autoload", ""):
		h.autoload(options, c)
		return
	case outside.Is("fastify-plugin", "", "fastifyPlugin") && outside.Call != nil:
		plugin = outside.Call.Arg(0)
	case outside != nil:
		return
	default:
		instance = h.finder.newRouter("fastify", fastifyMethods)
		instance.properties = maps.Clone(h.properties)
		h.mount(instance, prefix)
	}
	if options == (eval.Nothing{}) {
		options = eval.ObjectOf(nil)
	}
	if route, ok := plugin.(*eval.Object); ok && route.Has("method") {
		instance.declareFastifyRoute(route, c)
	} else {
		h.finder.machine.Call(plugin, &eval.Call{Node: c.Node, Args: []eval.Value{instance, options, nil}})
	}
}

// autoloader registers each plugin in a folder, as @fastify/autoload does.
type autoloader struct {
	*handle
	config eval.Value
	call   *eval.Call
}

func (h *handle) autoload(config eval.Value, c *eval.Call) {
	if dir, ok := eval.StringOf(h.finder.machine.Get(config, "dir")); ok {
		autoloader{h, config, c}.loadFolder(eval.ProjectPath(dir), "")
	}
}

var (
	indexFile     = regexp.MustCompile(`^index\.[cm]?[jt]s$`)
	autohooksFile = regexp.MustCompile(`^[_.]?auto_?hooks\.`)
	folderParam   = regexp.MustCompile(`^_|__`)
)

func (a autoloader) loadFolder(dir, prefix string) {
	m := a.finder.machine
	names := m.Folder(dir)
	hasIndex := slices.ContainsFunc(names, indexFile.MatchString)
	for _, name := range names {
		file := path.Join(dir, name)
		switch {
		case a.ignores(name), autohooksFile.MatchString(name):
		case a.finder.project.File(file) == nil && m.Get(a.config, "dirNameRoutePrefix") == eval.Bool(false):
			a.loadFolder(file, prefix)
		case a.finder.project.File(file) == nil:
			if m.Get(a.config, "routeParams") == eval.Bool(true) {
				name = folderParam.ReplaceAllString(name, ":")
			}
			a.loadFolder(file, prefix+"/"+name)
		case !hasIndex || indexFile.MatchString(name):
			a.loadFile(m.Module(file), eval.Text{S: prefix})
		}
	}
}

func (a autoloader) ignores(name string) bool {
	source, ok := a.finder.machine.Get(a.config, "ignorePattern").(eval.Regexp)
	matched, _ := regexp.MatchString(string(source), name)
	return ok && matched || strings.HasSuffix(name, ".py")
}

func (a autoloader) loadFile(exports eval.Value, prefix eval.Text) {
	m := a.finder.machine
	setting := func(name string) eval.Value {
		if v := m.Get(exports, name); v != nil && v != (eval.Nothing{}) {
			return v
		}
		return m.Get(eval.DefaultOf(exports), name)
	}
	options := m.Get(a.config, "options")
	base := prefixOption(m, options, a.call.Node.Argument(1).Property("options"))
	if own, ok := setting("autoPrefix").(eval.Text); ok {
		prefix = own
	}
	if own, ok := m.Get(setting("autoConfig"), "prefix").(eval.Text); ok && base.S == "" {
		base = own
	}
	if prefix = a.join(base, prefix); setting("autoload") == eval.Bool(false) {
		return
	}
	if override, ok := setting("prefixOverride").(eval.Text); ok {
		prefix = override
	}
	a.register(exports, prefix, options, a.call)
}
