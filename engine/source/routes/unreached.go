package routes

import (
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/source/routes/internal/eval"
	"reprobe/engine/source/syntax"
)

// Some code that declares routes is called only by what cannot be seen: a
// command-line runner, a plugin loader, a callback. This file finds such code
// and makes the best of it.

var (
	routerName  = regexp.MustCompile(`(?i)(app|application|server|fastify|instance|router|routes?|api|bp|blueprint|ns)$`)
	starterName = regexp.MustCompile(`(?i)^(main|bootstrap|start|run|init)$|app$|server$|rout(es?|ers?)$`)
	makers      = []string{
		"express", "Router", "fastify", "Fastify", "Koa", "Hono", "OpenAPIHono", "createServer", "Flask", "Blueprint", "FastAPI",
		"APIRouter", "register_blueprint", "include_router", "add_url_rule", "add_api_route", "add_resource", "add_namespace", "setGlobalPrefix",
	}
	routerVerbs = []string{"use", "route", "register", "mount", "openapi", "api_route"}
)

// matters says whether code looks as if it makes an app or declares routes.
func (f *finder) matters(code syntax.Node) bool {
	if matters, known := f.mattering[code]; known {
		return matters
	}
	name := code.Field("name")
	if code.Parent().Is("variable_declarator") {
		name = code.Parent().Field("name")
	}
	matters := starterName.MatchString(name.Text())
	for call := range code.Find("call_expression", "new_expression", "call") {
		if matters = matters || mayDeclare(call); matters {
			break
		}
	}
	f.mattering[code] = matters
	return matters
}

func mayDeclare(call syntax.Node) bool {
	receiver, name := call.Callee().Member()
	switch {
	case !receiver.Exists():
		return slices.Contains(makers, call.Callee().Text())
	case slices.Contains(makers, name), receiver.Is("identifier") && receiver.Text() == "NestFactory":
		return true
	case name != "" && verbOf(name) == "" && !slices.Contains(routerVerbs, name):
		return false
	case call.Parent().Is("decorator"):
		return true
	}
	path, _ := call.Argument(0).Literal()
	return routerName.MatchString(receiver.Dotted()) || strings.HasPrefix(path, "/") && call.Argument(1).Exists()
}

var (
	appParameter = regexp.MustCompile(
		`^(app|application|server|fastify|instance)$|^(express\.)?(Express|Application)\b|^(Fastify\w*Instance|Flask|FastAPI|(OpenAPI)?Hono)\b`,
	)
	routerParameter = regexp.MustCompile(`(?i)^\w*router$|^(bp|blueprint|express\.Router)$`)
)

// assumeRouter gives an app or a router for a parameter whose name or type says that it is one.
func (f *finder) assumeRouter(parameter syntax.Parameter) eval.Value {
	isRouter := routerParameter.MatchString(parameter.Name) || routerParameter.MatchString(parameter.Type.Text())
	if !isRouter && !appParameter.MatchString(parameter.Name) && !appParameter.MatchString(parameter.Type.Text()) {
		return nil
	}
	file := parameter.Node.File()
	uses := func(pkg string) bool {
		_, listed := f.project.DependsOn(file.Path, pkg)
		return listed || f.imported[pkg]
	}
	var h *handle
	switch python := file.IsPython(); {
	case python && f.imported["fastapi"] && parameter.Type.Text() != "Flask":
		h = f.newRouter("fastapi", fastAPIMethods)
	case python && f.imported["flask"]:
		h = f.newRouter("flask", flaskMethods)
		if i := slices.IndexFunc(f.routers, func(r *router) bool { return r.isApp && r.framework == "flask" }); i >= 0 {
			h.properties = f.routers[i].properties // for its config
		}
	case python, uses("@nestjs/core"):
		return nil
	case parameter.Name == "fastify", uses("fastify") && !uses("express"):
		// A plugin that no app registers could be under any prefix, unless a runner makes the app.
		isRouter = slices.ContainsFunc(f.routers, func(r *router) bool { return r.framework == "fastify" && r.isApp && !r.assumed })
		h = f.newRouter("fastify", fastifyMethods)
	case uses("express"):
		h = f.newRouter("express", expressMethods)
	case uses("hono"):
		h = f.newRouter("hono", honoMethods)
	case uses("koa"):
		h = f.newRouter("koa", koaMethods)
	default:
		return nil
	}
	h.isApp, h.assumed = !isRouter, true
	return h
}

var (
	requestName = regexp.MustCompile(`^_*(req|request|ctx|context|c)$`)
	mockServers = regexp.MustCompile(`^(msw|miragejs|pretender|nock|fetch-mock|webpack-dev-server)\b`)
)

// stray keeps what reads as a route's declaration on something that is not known to be a router.
func (f *finder) stray(receiver eval.Value, method string, c *eval.Call) {
	verb := verbOf(method)
	outside, _ := receiver.(*eval.Outside)
	if outside != nil && mockServers.MatchString(outside.Package) {
		return
	}
	if h, ok := wrappedRouter(outside); ok && (verb != "" || method == "use") {
		h.Call(method, c)
		return
	}
	if decorated := c.Node.Parent().Parent().Field("definition"); c.Node.Parent().Is("decorator") && isPathText(c.Arg(0)) {
		if method == "route" || verb != "" {
			methods := methodsOf(c.Keyword("methods", "method"), strings.ToUpper(strings.Replace(method, "route", "get", 1)))
			f.newRouter("", nil).add(declaration{methods: methods, path: eval.TextOf(c.Arg(0), c.Node), site: c.Node, handler: decorated})
		}
		return
	}
	handler := handlerOf(c.Arg(len(c.Args) - 1))
	if verb == "" || handler == nil || len(c.Args) < 2 {
		return
	}
	object, _ := c.Node.Callee().Member()
	parameters := handler.Parameters()
	takesRequest := len(parameters) > 0 && requestName.MatchString(parameters[0].Name)
	if takesRequest && (isPathText(c.Arg(0)) || routerName.MatchString(object.Dotted())) {
		f.newRouter("", nil).declare([]string{verb}, c.Arg(0), c, c.From(1)...)
	}
}

// wrappedRouter gives the router that a library was handed, such as one that adds websockets to an app.
func wrappedRouter(wrapper *eval.Outside) (*handle, bool) {
	for at := wrapper; at != nil; at = at.From {
		if at.Call != nil {
			return handleOf(at.Call.Arg(0))
		}
	}
	return nil, false
}
