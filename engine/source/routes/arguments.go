package routes

import (
	"slices"
	"strings"

	"reprobe/engine/report"
	"reprobe/engine/source/routes/internal/eval"
	"reprobe/engine/source/syntax"
)

// pathsOf reads a path, a regular expression, or a list of them.
func pathsOf(v eval.Value, from syntax.Node) []eval.Text {
	if v == (eval.Nothing{}) {
		v = nil
	}
	var paths []eval.Text
	for _, item := range eval.Items(v) {
		if source, ok := item.(eval.Regexp); ok {
			paths = append(paths, eval.Text{S: parseRegexp(string(source)).tidy().express()})
		} else {
			paths = append(paths, eval.TextOf(item, from))
		}
	}
	return paths
}

// prefixOf reads a prefix that may be left out.
func prefixOf(v eval.Value, from syntax.Node) eval.Text {
	if v == (eval.Nothing{}) {
		return eval.Text{}
	}
	return eval.TextOf(v, from)
}

var httpMethods = []string{"get", "post", "put", "patch", "delete", "head", "options", "trace"}

// verbOf gives the method that a router's function of that name declares, or "".
func verbOf(name string) string {
	switch {
	case name == "del":
		return "DELETE"
	case name == "all":
		return report.AnyMethod
	case slices.Contains(httpMethods, name):
		return strings.ToUpper(name)
	}
	return ""
}

// methodsOf reads a method or a list of them. One that is not known could be any.
func methodsOf(v eval.Value, otherwise ...string) []string {
	var methods []string
	for _, item := range eval.Items(v) {
		method, known := eval.StringOf(item)
		if constant, ok := item.(*eval.Outside); ok && constant.Call == nil {
			method, known = constant.Last(), verbOf(strings.ToLower(constant.Last())) != ""
		}
		if !known {
			return []string{report.AnyMethod}
		}
		methods = append(methods, strings.ToUpper(method))
	}
	if methods == nil {
		return otherwise
	}
	return methods
}

func mayHandle(v eval.Value) bool { return handlerOf(v) != nil }

func isPathText(v eval.Value) bool {
	text, ok := v.(eval.Text)
	return ok && (strings.HasPrefix(text.S, "/") || text.S == "*")
}

// decorator gives a Python decorator that hands what it decorates to a model, and leaves it as it is.
func decorator(use func(decorated eval.Value)) eval.Value {
	return &eval.Native{Run: func(c *eval.Call) eval.Value {
		use(c.Arg(0))
		return c.Arg(0)
	}}
}
