// Package routes finds an app's routes in its source and in its answers, and
// merges them with what the live router and OpenAPI say.
package routes

import (
	"cmp"
	"slices"
	"strings"

	"reprobe/engine/report"
	"reprobe/engine/source/syntax"
)

// Route is a route with what is known of its code.
//
// In its Path, :name is a parameter, :name? an optional one, and * a wildcard
// that has no name. When Reason is report.ReasonUnresolved, Path is only for
// reading, and Detail says what could not be worked out.
type Route struct {
	report.Route
	// Handler is the route's last function, when the source shows it.
	Handler syntax.Node
	// Params lists the path's parameters in order, and then the others that the
	// handler or its middleware reads: query, header, cookie.
	Params []Param
	// Code is what else the source shows of how the route is served.
	Code Code

	// declaration is the call or decorator that declares the route.
	declaration syntax.Node
	// guessed marks a path that rests on the default of a setting.
	guessed bool
}

// Param is one value that a route takes from a request.
type Param struct {
	// Name is lower case for a header, and "*" for a wildcard that has none.
	Name string
	// In is InPath, InQuery, InHeader or InCookie.
	In string
	// Type is what the value is converted to: "int", "float", "bool", "uuid",
	// "date" or "json". It is empty for text, and when nothing shows it.
	Type string
	// Optional marks a path parameter that may be left out, and Wildcard one that may hold slashes.
	Optional, Wildcard bool
}

// Where a Param is sent.
const (
	InPath   = "path"
	InQuery  = "query"
	InHeader = "header"
	InCookie = "cookie"
)

// New makes a route from a path in a framework's own syntax, as Normalize reads
// it, and keeps in Params what that syntax says of each parameter.
func New(framework, method, raw string, source report.Source) Route {
	path := parsePath(framework, raw)
	if method = strings.ToUpper(method); method == "*" || method == "_ALL" || method == "ANY" {
		method = report.AnyMethod
	}
	return Route{
		Route:  report.Route{Method: method, Path: path.String(), Sources: []report.Source{source}},
		Params: path.params(),
	}
}

func (r *Route) isFrom(source report.Source) bool { return slices.Contains(r.Sources, source) }

func (r *Route) isUnresolved() bool { return r.Reason == report.ReasonUnresolved }

// addParam adds a parameter, or fills in what was not known of it.
func addParam(params []Param, param Param) []Param {
	i := slices.IndexFunc(params, func(p Param) bool { return p.Name == param.Name && p.In == param.In })
	if i < 0 {
		return append(params, param)
	}
	params[i].Type = cmp.Or(params[i].Type, param.Type)
	return params
}
