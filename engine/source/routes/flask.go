package routes

import (
	"slices"
	"strings"

	"reprobe/engine/source/routes/internal/eval"
)

func flaskCall(f *finder, callee *eval.Outside, c *eval.Call) eval.Value {
	isFlask := callee.From == nil && slices.Contains([]string{"flask", "quart", "apiflask", "flask_smorest", "flask_openapi3"}, callee.Package)
	switch name := callee.Last(); {
	case !isFlask:
	case name == "Flask", name == "Quart", name == "APIFlask", name == "OpenAPI":
		app := f.newApp("flask", flaskMethods)
		app.Set("config", &flaskConfig{machine: f.machine})
		return app
	case name == "Blueprint", name == "APIBlueprint":
		const urlPrefixPosition = 5
		h := f.newRouter("flask", flaskMethods)
		h.prefix = prefixOf(c.Arg(urlPrefixPosition, "url_prefix"), c.Node.Keyword("url_prefix"))
		return h
	}
	return nil
}

func flaskMethods(h *handle, method string, c *eval.Call) eval.Value {
	switch method {
	case "register_blueprint":
		if child, ok := handleOf(c.Arg(0, "blueprint")); ok {
			prefix := c.Keyword("url_prefix")
			h.mount(child, prefixOf(prefix, c.Node.Keyword("url_prefix"))).replaces = prefix != eval.Nothing{}
		}
	case "add_url_rule":
		h.declareView(c.Arg(0, "rule"), c.Arg(2, "view_func"), c.Keyword("methods"), c)
	case "route":
		return decorator(func(view eval.Value) { h.declareView(c.Arg(0, "rule"), view, c.Keyword("methods"), c) })
	case "get", "post", "put", "patch", "delete":
		return decorator(func(view eval.Value) { h.declareView(c.Arg(0, "rule"), view, eval.Text{S: method}, c) })
	case "before_request":
		h.hooks = append(h.hooks, c.Arg(0))
	case "arguments", "input":
		if location, _ := eval.StringOf(c.Keyword("location")); PlaceNamed(location) != "" {
			return h.finder.schemaDecorator(c.Arg(0), PlaceNamed(location))
		}
	}
	return nil
}

// declareView declares a function, or each method of a class that is a view.
func (h *handle) declareView(rule, view, methods eval.Value, c *eval.Call) {
	class := viewClass(view)
	if class == nil {
		h.declare(methodsOf(methods, "GET"), rule, c, view)
		return
	}
	m := h.finder.machine
	if methods == (eval.Nothing{}) {
		if listed, ok := m.Get(class, "methods").(*eval.List); ok {
			methods = listed
		}
	}
	allowed, declared := methodsOf(methods), false
	for _, name := range httpMethods {
		verb := strings.ToUpper(name)
		if _, defined := m.Get(class, name).(*eval.Function); defined && (allowed == nil || slices.Contains(allowed, verb)) {
			h.declare([]string{verb}, rule, c, m.Get(m.Instance(class), name))
			declared = true
		}
	}
	if !declared {
		h.declare(methodsOf(methods, "GET"), rule, c, m.Get(m.Instance(class), "dispatch_request"))
	}
}

// viewClass gives the class of a view that is a class, or is made by its as_view, perhaps within a decorator.
func viewClass(view eval.Value) *eval.Class {
	for range 4 {
		switch v := view.(type) {
		case *eval.Class:
			return v
		case *eval.Outside:
			if v.Call != nil {
				view = v.Call.Arg(0)
			}
		}
	}
	return nil
}

// flaskConfig is app.config, which is where a prefix is often kept.
type flaskConfig struct {
	machine *eval.Machine
	// sources are the objects that it was filled from, the latest last.
	sources []eval.Value
}

func (config *flaskConfig) Get(name string) eval.Value {
	for _, source := range slices.Backward(config.sources) {
		if _, isConfig := source.(*flaskConfig); isConfig {
			continue // it may lead back to this one
		}
		if text, ok := config.machine.Get(source, name).(eval.Text); ok {
			return eval.Text{S: text.S, Guessed: true}
		}
	}
	return nil
}

func (config *flaskConfig) Set(name string, v eval.Value) {
	config.sources = append(config.sources, eval.ObjectOf([]string{name}, v))
}

func (config *flaskConfig) Call(method string, c *eval.Call) eval.Value {
	name, isName := eval.StringOf(c.Arg(0))
	switch {
	case method == "get" && config.Get(name) != nil:
		return config.Get(name)
	case method == "get":
		return config.machine.Setting(name, c.Arg(1))
	case method == "from_object" && isName:
		config.sources = append(config.sources, config.machine.ImportByName(c))
	case method == "from_object", method == "from_mapping", method == "update":
		config.sources = append(config.sources, c.Arg(0), c.Keywords)
	}
	return nil
}
