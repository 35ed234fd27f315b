package execute

import (
	"context"
	"slices"
	"strings"
	"time"

	"reprobe/engine/check/stack"
	"reprobe/engine/host/app"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/source/routes"
)

// table is the router of the latest boot, as the witness sees it.
type table struct {
	live  []liveRoute
	byKey map[string][]liveRoute
	names map[string]bool
	// awaited lists the source's routes, until the first boot has been waited for.
	awaited []routes.Route
	// full is the size to which live grows, in an app that may mount routes late.
	full int
	// ran holds the key of each route whose handler has run, on any boot.
	ran map[string]bool
}

type liveRoute struct {
	routes.Route
	key, framework, variant string
	builtin, hasOneHandler  bool
}

// LiveRoutes lists the app's own routes as the latest boot's router has them.
func (e *Executor) LiveRoutes() []routes.Route { return e.table.own() }

// LiveFrameworks names the frameworks that the witness found.
func (e *Executor) LiveFrameworks() []string {
	var names []string
	for _, live := range e.table.live {
		if !slices.Contains(names, live.framework) {
			names = append(names, live.framework)
		}
	}
	return names
}

// BuiltinRoutes lists the GET routes that a framework serves by itself, such as its API document.
func (e *Executor) BuiltinRoutes() []routes.Route {
	var builtin []routes.Route
	for _, live := range e.table.live {
		if live.builtin && live.TakesGet() {
			builtin = append(builtin, live.Route)
		}
	}
	return builtin
}

// Variant is one of several handlers for the same method and path, such as that of a version or a host.
type Variant struct {
	routes.Route
	// Label names the version or host, where the framework says.
	Label string
}

// UnrunVariants lists the handlers that never ran, of the routes of which another did.
func (e *Executor) UnrunVariants() []Variant {
	t, ran := &e.table, map[string]bool{}
	for _, live := range t.live {
		ran[live.Name()] = ran[live.Name()] || t.ran[live.key]
	}
	var unrun []Variant
	for _, live := range t.live {
		// Django takes the first of two patterns, which is how an app replaces a library's view.
		if ran[live.Name()] && !t.ran[live.key] && !live.builtin && live.framework != "django" {
			unrun = append(unrun, Variant{live.Route, live.variant})
		}
	}
	return unrun
}

func (t *table) noteRan(key string) { t.ran[key] = true }

// awaitsItsHandler says that a route's one handler has never run, so that no cache can hold its answer.
func (t *table) awaitsItsHandler(name string) bool {
	return slices.ContainsFunc(t.live, func(live liveRoute) bool {
		return live.hasOneHandler && !t.ran[live.key] && live.Name() == name
	})
}

func (t *table) own() []routes.Route {
	var own []routes.Route
	for _, live := range t.live {
		if !live.builtin {
			own = append(own, live.Route)
		}
	}
	return routes.Merge(own)
}

func (t *table) read(process *app.Process, locator stack.Locator) {
	t.live, t.byKey, t.names = nil, map[string][]liveRoute{}, map[string]bool{}
	gets := map[string]bool{}
	for _, row := range process.Table.Routes {
		route := routes.New(row.Framework, row.Method, row.Path, report.FromLive)
		route.DeclaredAt = stack.At(locator.Site(row.Site))
		if route.TakesGet() {
			gets[strings.TrimRight(route.Path, "/")] = true
		}
		t.live = append(t.live, liveRoute{route, row.Key, row.Framework, row.Variant, row.Builtin, row.HasOneHandler})
	}
	// Frameworks add a HEAD to each GET, and CORS plugins an OPTIONS to everything.
	t.live = slices.DeleteFunc(t.live, func(live liveRoute) bool {
		return live.Method == "HEAD" && gets[strings.TrimRight(live.Path, "/")] || live.Method == "OPTIONS" && live.DeclaredAt == ""
	})
	for _, live := range t.live {
		t.byKey[live.key], t.names[live.Name()] = append(t.byKey[live.key], live), true
	}
}

// routesOf names the live routes with that key which take the request. One handler may serve several paths.
func (t *table) routesOf(key string, sent scenario.Step) []string {
	var all, fitting []string
	for _, live := range t.byKey[key] {
		if live.Method != sent.Method && live.Method != report.AnyMethod {
			continue
		}
		all = append(all, live.Name())
		if _, fits := live.Match(sent.Path()); fits {
			fitting = append(fitting, live.Name())
		}
	}
	if len(fitting) > 0 {
		return fitting
	}
	return all
}

const (
	// lateRoutesWait is how long the first boot may take to mount what its source declares.
	lateRoutesWait = time.Second
	lateRoutesPoll = 25 * time.Millisecond
)

// mountsWhileServing lists the frameworks that take new routes after they have begun to listen.
var mountsWhileServing = []string{"express", "koa", "hono"}

// load reads the table of a new boot. Some apps listen first, and mount routes once they
// have connected or imported something. The first boot may have won that race by luck,
// so each later one is waited for until it has as many routes.
func (t *table) load(ctx context.Context, process *app.Process, locator stack.Locator) {
	t.read(process, locator)
	poll := func(patience time.Duration, done func() bool) {
		for deadline := time.Now().Add(patience); !done() && time.Now().Before(deadline) && ctx.Err() == nil; {
			time.Sleep(lateRoutesPoll)
			process.RefreshTable(ctx)
			t.read(process, locator)
		}
	}
	if t.full > 0 {
		poll(3*lateRoutesWait, func() bool { return len(t.live) >= t.full })
	} else if len(t.live) > 0 && len(t.awaited) > 0 && slices.Contains(mountsWhileServing, t.live[0].framework) {
		poll(lateRoutesWait, t.servesAllAwaited)
		t.full = len(t.live)
	}
	t.awaited = nil
}

func (t *table) servesAllAwaited() bool {
	return !slices.ContainsFunc(routes.Merge(t.awaited, t.own()), func(route routes.Route) bool {
		return route.Reason != report.ReasonUnresolved && !slices.Contains(route.Sources, report.FromLive)
	})
}
