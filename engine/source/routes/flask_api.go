package routes

import (
	"slices"
	"strings"

	"reprobe/engine/source/routes/internal/eval"
)

// flaskAPICall models Flask-RESTful, Flask-RESTX and flask-smorest.
func flaskAPICall(f *finder, callee *eval.Outside, c *eval.Call) eval.Value {
	if callee.From != nil || !slices.Contains([]string{"flask_restful", "flask_restx", "flask_restplus", "flask_smorest"}, callee.Package) {
		return nil
	}
	switch callee.Last() {
	case "Api":
		api := f.newRouter("flask", flaskAPIMethods)
		api.prefix = prefixOf(c.Keyword("prefix"), c.Node.Keyword("prefix"))
		flaskAPIMethods(api, "init_app", c)
		return api
	case "Namespace":
		return f.newNamespace(c)
	case "RequestParser":
		return &requestParser{finder: f}
	}
	return nil
}

func (f *finder) newNamespace(c *eval.Call) *handle {
	h := f.newRouter("flask", flaskAPIMethods)
	h.prefix = eval.Text{S: "/"}.Plus(eval.TextOf(c.Arg(0, "name"), c.Node.Argument(0)))
	if path := c.Arg(2, "path"); path != (eval.Nothing{}) {
		h.prefix = eval.TextOf(path, c.Node.Keyword("path"))
	}
	h.prefix.S = strings.TrimRight(h.prefix.S, "/")
	return h
}

func flaskAPIMethods(h *handle, method string, c *eval.Call) eval.Value {
	switch method {
	case "init_app":
		if app, ok := handleOf(c.Arg(0, "app")); ok {
			app.mount(h, eval.Text{})
		}
	case "namespace":
		namespace := h.finder.newNamespace(c)
		h.mount(namespace, eval.Text{})
		return namespace
	case "add_namespace":
		if namespace, ok := handleOf(c.Arg(0, "ns")); ok {
			path := c.Arg(1, "path")
			h.mount(namespace, prefixOf(path, c.Node.Keyword("path"))).replaces = path != eval.Nothing{}
		}
	case "add_resource":
		h.declareView(&eval.List{Items: c.From(1)}, c.Arg(0), c.Keyword("methods"), c)
	case "route", "resource":
		return decorator(func(class eval.Value) { h.declareView(&eval.List{Items: c.Args}, class, c.Keyword("methods"), c) })
	case "register_blueprint":
		return flaskMethods(h, method, c)
	case "parser":
		return &requestParser{finder: h.finder}
	}
	return nil
}

// requestParser is a reqparse.RequestParser, whose arguments are read when it parses.
type requestParser struct {
	finder    *finder
	arguments []Param
}

func (*requestParser) Get(string) eval.Value { return nil }

func (p *requestParser) Call(method string, c *eval.Call) eval.Value {
	switch method {
	case "add_argument":
		name, known := eval.StringOf(c.Arg(0, "name"))
		in := InQuery
		if locations := eval.Items(c.Keyword("location")); len(locations) > 0 {
			location, _ := eval.StringOf(locations[0])
			in = PlaceNamed(location)
		}
		if known && in != "" {
			p.arguments = append(p.arguments, Param{Name: name, In: in, Type: schemaType(c.Keyword("type"))})
		}
	case "copy":
		return &requestParser{p.finder, slices.Clone(p.arguments)}
	case "parse_args":
		for _, argument := range p.arguments {
			p.finder.input(argument.Name, argument.In).convert(argument.Type)
		}
		return nil
	}
	return p
}
