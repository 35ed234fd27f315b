package routes

import (
	"cmp"
	"slices"
	"strings"

	"reprobe/engine/report"
	"reprobe/engine/source/routes/internal/eval"
	"reprobe/engine/source/syntax"
)

// certainty is how well the way from an app to a router is known.
type certainty int

const (
	unmounted certainty = iota
	assumed
	mounted
)

// placement is one place at which a router is served.
type placement struct {
	prefix     eval.Text
	middleware []middleware
	certainty  certainty
}

const maxPlacements = 1_000

// placements follows a router's mounts up to the apps. The router's own prefix is included.
func (r *router) placements(known map[*router][]placement) []placement {
	if places, ok := known[r]; ok {
		return places
	}
	known[r] = nil // a router that is mounted within itself adds nothing there
	var places []placement
	for _, m := range r.mounts {
		for _, above := range m.parent.placements(known) {
			prefix := m.parent.join(above.prefix, m.prefix)
			if !m.replaces {
				prefix = r.join(prefix, r.prefix)
			}
			if len(places) == maxPlacements {
				r.finder.cutShort = true
				break
			}
			places = append(places, placement{prefix, slices.Concat(applying(m.middleware, m.prefix), above.middleware), above.certainty})
		}
	}
	if len(places) == 0 || r.served {
		places = append(places, placement{prefix: r.prefix, certainty: r.certaintyAsRoot()})
	}
	for i := range places {
		for _, hook := range r.hooks {
			places[i].middleware = append(places[i].middleware, middleware{value: hook})
		}
	}
	known[r] = places
	return places
}

func (r *router) certaintyAsRoot() certainty {
	switch {
	case !r.isApp:
		return unmounted
	case r.assumed:
		return assumed
	}
	return mounted
}

// applying gives the middleware that a path passes through.
func applying(all []middleware, path eval.Text) []middleware {
	var kept []middleware
	for _, m := range all {
		if strings.HasPrefix(path.S+"/", strings.TrimRight(m.under, "/*")+"/") || m.under == "" {
			kept = append(kept, middleware{value: m.value})
		}
	}
	return kept
}

// routes lists each declaration at each place where its router is served, and
// the frameworks that declared any. Code may have been evaluated several times,
// so only the most certain accounts of a declaration are kept.
func (f *finder) routes() ([]Route, map[string]bool) {
	type account struct {
		*router
		*declaration
		placement
		path eval.Text
	}
	var accounts []account
	best, known := map[syntax.Node]certainty{}, map[*router][]placement{}
	for _, r := range f.routers {
		for i := range r.declarations {
			d := &r.declarations[i]
			for _, place := range r.placements(known) {
				a := account{r, d, place, r.join(place.prefix, d.path)}
				accounts, best[d.site] = append(accounts, a), max(best[d.site], a.certainty)
			}
		}
	}
	var found []Route
	used := map[string]bool{}
	for _, a := range accounts {
		if a.certainty == best[a.site] {
			found = append(found, f.routesOf(a.framework, a.declaration, a.path, a.placement)...)
			if a.framework != "" {
				used[a.framework] = true
			}
		}
	}
	return found, used
}

func (f *finder) routesOf(framework string, d *declaration, path eval.Text, place placement) []Route {
	var route Route
	switch {
	case place.certainty == unmounted:
		route = unresolved("", unknownPrefix+readablePath(framework, path), "nothing was seen to mount its router on an app")
	case !path.Known():
		route = unresolved("", readablePath(framework, path), "its path depends on a value that only the running app has")
	default:
		route = New(framework, "", path.S, report.FromSource)
		route.guessed = path.Guessed || place.certainty == assumed
	}
	route.declaration, route.DeclaredAt = d.site, locationOf(d.site)
	route.Handler = cmp.Or(d.handler, f.handlerNode(d))
	before := slices.Concat(applying(d.middleware, d.path), place.middleware)
	route.Code = codeOf(framework, d, before)
	for _, param := range slices.Concat(d.params, f.paramsOf(framework, d.chain, before)) {
		route.addRead(param, framework)
	}
	// Where only a few can be tried, the query's come before the many headers that a helper may read.
	places := []string{InPath, InQuery, InHeader, InCookie}
	slices.SortStableFunc(route.Params, func(a, b Param) int { return slices.Index(places, a.In) - slices.Index(places, b.In) })
	var routes []Route
	for _, method := range d.methods {
		route.Method = method
		routes = append(routes, route)
	}
	return routes
}

// addRead adds a parameter that the code reads. The path alone says which path parameters there are.
func (r *Route) addRead(param Param, framework string) {
	inPath := slices.ContainsFunc(r.Params, func(p Param) bool { return p.In == InPath && p.Name == param.Name })
	// These two hand path and query parameters over in the same way.
	if inPath && param.In == InQuery && (framework == "fastapi" || framework == "next") {
		param.In = InPath
	}
	if inPath || param.In != InPath {
		r.Params = addParam(r.Params, param)
	}
}

func unresolved(method, path, detail string) Route {
	return Route{Route: report.Route{
		Method: method, Path: path, Sources: []report.Source{report.FromSource}, Reason: report.ReasonUnresolved, Detail: detail,
	}}
}

// readablePath normalizes what is known of a path, and writes the rest as <expression>.
func readablePath(framework string, path eval.Text) string {
	const placeholder = "~unknown~"
	holes, text := path.WithoutHoles(placeholder)
	normal := Normalize(framework, text)
	if strings.HasPrefix(text, placeholder) {
		normal = normal[1:]
	}
	for _, hole := range holes {
		normal = strings.Replace(normal, placeholder, "<"+hole+">", 1)
	}
	return normal
}

// locationOf places a call in a chain on the line of its own method, as a stack trace does.
func locationOf(site syntax.Node) string {
	return cmp.Or(site.Callee().Field("property"), site).Location()
}
