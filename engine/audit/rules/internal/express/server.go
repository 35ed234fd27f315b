// Package express reads an Express app as Express itself would build it: its
// middleware and routes, from all files, in the order in which a request meets them.
package express

import (
	"slices"
	"strings"

	"reprobe/engine/audit/rules/internal/flow"
	"reprobe/engine/source/syntax"
)

// Server is one app made by express() that is not mounted in another.
type Server struct {
	// Creation is the call of express().
	Creation syntax.Node
	Layers   []*Layer
	// Middleware and Routes are the Layers of each kind.
	Middleware, Routes []*Layer
	// TooLarge says that the Layers are incomplete, since there are more than MaxPaths paths.
	TooLarge bool
	paths    int
	trail    *trail
}

// Layer is one route, one middleware, or the place where a router is mounted.
type Layer struct {
	// Call is app.use(...), router.get(...) or the like.
	Call syntax.Node
	// Method is a route's, in lower case, and otherwise empty.
	Method string
	// Paths are complete, with flow.Unknown for any part that could not be worked out.
	Paths []string
	// Path is the expression that spells the layer's own part of them, if there is one.
	Path syntax.Node
	// Handlers are evaluated, and Written has each as it stands in the call.
	Handlers, Written []syntax.Node
	// OnApp says that it is added to the app itself, and Prefixed that it lies
	// in a router which is mounted under a path.
	OnApp, Prefixed bool
	// Unread marks a router that could not be followed. It stands for its routes, with the Method "all".
	Unread bool
	// Index is its place in the Server's Layers.
	Index int

	trail *trail
	// mount is where the layer's router is mounted.
	mount *Layer
}

// Behind gives a test of whether every request for a route first passes through
// one of the layers. It does not slow down when each router has a layer of its own.
func Behind(layers []*Layer) func(route *Layer) bool {
	byStem := map[string][]*Layer{}
	for _, layer := range layers {
		for _, path := range layer.Paths {
			if wild := strings.IndexAny(path, ":*"); wild >= 0 {
				path = path[:strings.LastIndexByte(path[:wild], '/')]
			}
			stem := strings.TrimSuffix(path, "/")
			byStem[stem] = append(byStem[stem], layer)
		}
	}
	return func(route *Layer) bool {
		covers := func(layer *Layer) bool { return layer.Index < route.Index && layer.Spans(route) }
		stem := route.Paths[0]
		for !slices.ContainsFunc(byStem[stem], covers) {
			if stem == "" {
				return false
			}
			stem = stem[:strings.LastIndexByte(stem, '/')]
		}
		return true
	}
}

// Spans says whether each of the route's paths lies under one of the layer's.
func (l *Layer) Spans(route *Layer) bool {
	for _, path := range route.Paths {
		if !slices.ContainsFunc(l.Paths, func(prefix string) bool { return under(prefix, path) }) {
			return false
		}
	}
	return true
}

func under(prefix, path string) bool {
	segments := Segments(path)
	for i, wanted := range Segments(prefix) {
		switch {
		case strings.Contains(wanted, "*"):
			return true
		case i >= len(segments), wanted != segments[i] && wanted[0] != ':':
			return false
		}
	}
	return true
}

// Segments splits a path at its slashes.
func Segments(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}

// Having lists the middleware whose handler passes the test.
func (s *Server) Having(test func(handler syntax.Node) bool) []*Layer {
	var layers []*Layer
	for _, layer := range s.Middleware {
		if slices.ContainsFunc(layer.Handlers, test) {
			layers = append(layers, layer)
		}
	}
	return layers
}

// Uncovered lists the routes that a request reaches without meeting a handler that passes the test.
func (s *Server) Uncovered(test func(handler syntax.Node) bool) []*Layer {
	guarded := Behind(s.Having(test))
	var open []*Layer
	for _, route := range s.Routes {
		before := route.Handlers[:max(len(route.Handlers)-1, 0)]
		if !guarded(route) && !slices.ContainsFunc(before, test) {
			open = append(open, route)
		}
	}
	return open
}

// Servers finds the app's servers. It begins to read at the entry files, in their order.
func Servers(code *flow.Code, entries []*syntax.File) []*Server {
	w := newWalker(code)
	w.run(entries)
	var servers []*Server
	for _, r := range w.order {
		if r.isApp && !r.mounted {
			server := &Server{Creation: r.creation, trail: r.trail}
			w.flatten(server, r, nil, nil)
			servers = append(servers, server)
		}
	}
	// An app without routes beside one that has them only redirects or serves files.
	if routed := slices.DeleteFunc(slices.Clone(servers), func(s *Server) bool { return len(s.Routes) == 0 }); len(routed) > 0 {
		return routed
	}
	return servers
}

// MaxPaths bounds routers that are mounted in each other many times over.
const MaxPaths = 500_000

func (w *walker) flatten(server *Server, r *router, mount *Layer, above []*router) {
	if slices.Contains(above, r) {
		return
	}
	prefixes := []string{""}
	if mount != nil {
		prefixes = mount.Paths
	}
	for _, e := range r.entries {
		if server.paths += len(prefixes) * len(e.paths); server.paths > MaxPaths {
			server.TooLarge = true
			return
		}
		layer := &Layer{
			Call: e.call, Method: e.method, Path: e.path, Handlers: e.handlers, Written: e.written, trail: e.trail, mount: mount,
			Paths: join(prefixes, e.paths), OnApp: len(above) == 0, Prefixed: len(Segments(prefixes[0])) > 0, Index: len(server.Layers),
		}
		server.Layers = append(server.Layers, layer)
		switch {
		case e.method != "":
			server.Routes = append(server.Routes, layer)
		case e.router != nil:
			w.flatten(server, e.router, layer, append(above, r))
		case e.unread && (!e.opaque || !w.hasStrays()):
			layer.Method, layer.Unread = "all", true
			server.Routes = append(server.Routes, layer)
		case e.opaque:
			// Routers that no mount names are taken to be those that a scan of a folder loads.
			for _, stray := range w.order {
				if !stray.isApp && !stray.mounted {
					stray.mounted, w.scanned = true, true
					w.flatten(server, stray, layer, append(above, r))
				}
			}
		default:
			server.Middleware = append(server.Middleware, layer)
		}
	}
}

// hasStrays says whether there are routers for a scan of a folder to load.
func (w *walker) hasStrays() bool {
	return w.scanned || slices.ContainsFunc(w.order, func(r *router) bool { return !r.isApp && !r.mounted })
}

func join(prefixes, paths []string) []string {
	var joined []string
	for _, prefix := range prefixes {
		for _, path := range paths {
			joined = append(joined, "/"+strings.Join(Segments(prefix+"/"+path), "/"))
		}
	}
	return joined
}
