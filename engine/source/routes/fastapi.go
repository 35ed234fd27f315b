package routes

import (
	"cmp"
	"slices"
	"strings"

	"reprobe/engine/source/routes/internal/eval"
	"reprobe/engine/source/syntax"
)

func isFastAPI(v *eval.Outside) bool {
	return v != nil && v.From == nil && (v.Package == "fastapi" || v.Package == "starlette")
}

func fastAPICall(f *finder, callee *eval.Outside, c *eval.Call) eval.Value {
	name := callee.Last()
	if !isFastAPI(callee) || !slices.Contains([]string{"FastAPI", "Starlette", "APIRouter", "Router", "Route", "APIRoute", "Mount"}, name) {
		return nil
	}
	h := f.newRouter("fastapi", fastAPIMethods)
	h.isApp = name == "FastAPI" || name == "Starlette"
	h.prefix, h.hooks = prefixOf(c.Keyword("prefix"), c.Node.Keyword("prefix")), eval.Items(c.Keyword("dependencies"))
	children := c.Keyword("routes")
	switch name {
	case "Route", "APIRoute":
		fastAPIMethods(h, "add_route", c)
	case "Mount":
		h.prefix, children = eval.TextOf(c.Arg(0, "path"), c.Node.Argument(0)), c.Arg(1, "app", "routes")
	}
	for _, item := range eval.Items(children) {
		if child, ok := handleOf(item); ok {
			h.mount(child, eval.Text{})
		}
	}
	return h
}

func fastAPIMethods(h *handle, method string, c *eval.Call) eval.Value {
	declare := func(methods []string, endpoint eval.Value) {
		if _, isClass := endpoint.(*eval.Class); isClass {
			h.declareView(c.Arg(0, "path"), endpoint, eval.Nothing{}, c)
		} else {
			h.declare(methods, c.Arg(0, "path"), c, c.Keyword("dependencies"), endpoint)
		}
	}
	switch method {
	case "include_router":
		if child, ok := handleOf(c.Arg(0, "router")); ok {
			h.mount(child, prefixOf(c.Keyword("prefix"), c.Node.Keyword("prefix")), eval.Items(c.Keyword("dependencies"))...)
		}
	case "mount":
		if child, ok := handleOf(c.Arg(1, "app")); ok {
			h.mount(child, eval.TextOf(c.Arg(0, "path"), c.Node.Argument(0)))
		}
	case "add_api_route", "add_route":
		declare(methodsOf(c.Keyword("methods"), "GET"), c.Arg(1, "endpoint", "route"))
	case "api_route", "route":
		return decorator(func(endpoint eval.Value) { declare(methodsOf(c.Keyword("methods"), "GET"), endpoint) })
	case "middleware":
		return decorator(func(function eval.Value) { h.hooks = append(h.hooks, function) })
	default:
		if slices.Contains(httpMethods, method) {
			return decorator(func(endpoint eval.Value) { declare([]string{verbOf(method)}, endpoint) })
		}
	}
	return nil
}

var fastAPIPlaces = map[string]string{"Query": InQuery, "Path": InPath, "Header": InHeader, "Cookie": InCookie}

// fastAPIArguments reads the parameters that a function's signature asks for, and gives what it is called with.
func (f *finder) fastAPIArguments(function *eval.Function) []eval.Value {
	var args []eval.Value
	for _, parameter := range function.Parameters() {
		annotation, marker := splitAnnotation(f.machine.Evaluate(function, parameter.Type))
		if fallback, _ := f.machine.Evaluate(function, parameter.Default).(*eval.Outside); isFastAPI(fallback) && fallback.Call != nil {
			marker = fallback
		}
		args = append(args, f.fastAPIArgument(parameter, annotation, marker))
	}
	return args
}

// splitAnnotation takes a type out of Annotated and Optional, and finds the Query(...) or Depends(...) beside it.
func splitAnnotation(annotation eval.Value) (bare eval.Value, marker *eval.Outside) {
	for {
		generic, ok := annotation.(*eval.Outside)
		if !ok || generic.Call == nil || !slices.Contains([]string{"Annotated", "Optional", "Union"}, generic.Last()) {
			return annotation, marker
		}
		for _, extra := range generic.Call.From(1) {
			if outside, _ := extra.(*eval.Outside); isFastAPI(outside) && outside.Call != nil {
				marker = outside
			}
		}
		annotation = generic.Call.Arg(0)
	}
}

func (f *finder) fastAPIArgument(parameter syntax.Parameter, annotation eval.Value, marker *eval.Outside) eval.Value {
	outside, _ := annotation.(*eval.Outside)
	name, in := parameter.Name, InQuery
	switch {
	case parameter.Rest, name == "self", name == "call_next":
		return nil
	case marker == nil && (isFastAPI(outside) && outside.Last() == "Request" || name == "request" && annotation == nil):
		return &request{finder: f}
	case marker == nil && parameter.Type.Exists() && !isScalar(annotation):
		return nil
	case marker == nil:
	case marker.Last() == "Depends" || marker.Last() == "Security":
		dependency := marker.Call.Arg(0, "dependency")
		if dependency == (eval.Nothing{}) {
			dependency = annotation
		}
		f.readDependency(dependency)
		return nil
	default:
		if in = fastAPIPlaces[marker.Last()]; in == InHeader {
			name = strings.ReplaceAll(name, "_", "-")
		}
		alias, _ := eval.StringOf(marker.Call.Keyword("alias"))
		name = cmp.Or(alias, name)
	}
	if _, isClass := annotation.(*eval.Class); in == "" || isClass && !isScalar(annotation) {
		f.readSchema(annotation, in)
		return nil
	}
	return f.input(name, in).convert(schemaType(annotation))
}

// isScalar says whether FastAPI takes a parameter of a type from the query, and not from the body.
func isScalar(annotation eval.Value) bool {
	switch annotation := annotation.(type) {
	case *eval.Class:
		return slices.ContainsFunc(annotation.OutsideBases(), func(base *eval.Outside) bool { return base.Package == "enum" })
	case *eval.Outside:
		return schemaType(annotation) != "" ||
			slices.Contains([]string{"str", "Literal", "EmailStr", "constr", "time", "timedelta"}, annotation.Last())
	}
	return false
}

func (f *finder) readDependency(dependency eval.Value) {
	switch v := dependency.(type) {
	case *eval.Function:
		f.reading.include(f.readFunction("fastapi", v))
	case *eval.Class:
		if constructor, ok := f.machine.Get(f.machine.Instance(v), "__init__").(*eval.Function); ok {
			f.readDependency(constructor)
		} else {
			f.readSchema(v, InQuery)
		}
	case *eval.Object:
		if call, ok := f.machine.Get(v, "__call__").(*eval.Function); ok {
			f.readDependency(call)
		}
	case *eval.Outside:
		if !isFastAPI(v) || v.Call == nil {
			return
		}
		name, _ := eval.StringOf(v.Call.Keyword("name"))
		switch scheme := v.Last(); {
		case scheme == "Depends", scheme == "Security":
			f.readDependency(v.Call.Arg(0, "dependency"))
		case strings.HasPrefix(scheme, "APIKey") && name != "":
			f.input(name, fastAPIPlaces[strings.TrimPrefix(scheme, "APIKey")])
		case strings.HasSuffix(scheme, "Bearer"), scheme == "HTTPBasic":
			f.input("authorization", InHeader)
		}
	}
}
