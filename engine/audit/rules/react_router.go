package rules

import (
	"context"
	"path"
	"slices"
	"strings"

	"reprobe/engine/audit/rules/internal/flow"
	"reprobe/engine/source/syntax"
)

var catchAllRoute = rule{
	title:       "The router has a catch-all route",
	explanation: "Without one, a mistyped or stale link gives an empty page or the router's own error screen.",
	advice:      "Add a last route for the path * that shows a page saying that nothing was found.",
	reads:       source,
	check:       checkCatchAll,
	fix:         addCatchAll,
}

var routerPackages = []string{"react-router", "react-router-dom", "wouter"}

func (a *app) routerTag(element syntax.Node) string {
	if pkg, name := a.code.Origin(tagOf(element)); slices.Contains(routerPackages, pkg) {
		return name
	}
	return ""
}

// routeTables lists where routes are declared: <Routes>, <Switch>, and what is passed to a router's factory.
func (a *app) routeTables() (tables []syntax.Node) {
	for _, call := range a.code.CallsInto(routerPackages...) {
		_, name := a.code.Origin(call.Callee())
		if table := a.code.Value(call.Argument(0)); name == "useRoutes" || strings.HasPrefix(name, "create") && strings.HasSuffix(name, "Router") {
			if table.IsCall() {
				table = a.code.Value(table.Argument(0))
			}
			if table.Exists() {
				tables = append(tables, table)
			}
		}
	}
	for _, file := range a.code.Own {
		if a.code.Imports(file, routerPackages...) {
			for element := range file.Root().Find("jsx_element") {
				if tag := a.routerTag(element); tag == "Routes" || tag == "Switch" {
					tables = append(tables, element)
				}
			}
		}
	}
	return tables
}

func (a *app) isCatchAll(path syntax.Node) bool {
	text := a.code.Spell(path)
	return text == "*" || text == "/*" || strings.HasPrefix(text, "/:") && strings.HasSuffix(text, "*")
}

// catchesAll looks for the catch-all through the routes that add nothing to the path.
func (a *app) catchesAll(n syntax.Node, inSwitch bool, depth int) bool {
	var path syntax.Node
	var inner []syntax.Node
	switch n = a.code.Value(n); {
	case depth > 12:
	case n.Is("array", "spread_element"):
		inner = n.Children()
	case n.Is("object"):
		path, inner = a.code.Option(n, "path"), []syntax.Node{a.code.Option(n, "children")}
	case n.Is(elementKinds...):
		path, inner = attributeOf(n, "path"), contentOf(n)
		tag := a.routerTag(n)
		if inSwitch && !path.Exists() && (tag == "Route" || tag == "Redirect" && !attributeOf(n, "from").Exists()) {
			return true
		}
		inSwitch = tag == "Switch"
	case flow.Name(n.Callee()) == "map":
		inner = []syntax.Node{n.Receiver()}
	}
	if text := a.code.Spell(path); path.Exists() && text != "/" && text != "" {
		return a.isCatchAll(path)
	}
	return slices.ContainsFunc(inner, func(child syntax.Node) bool { return a.catchesAll(child, inSwitch, depth+1) })
}

func (a *app) tanstackRouters() []syntax.Node {
	return slices.DeleteFunc(
		a.code.CallsInto("@tanstack/react-router"),
		func(call syntax.Node) bool { return flow.Name(call.Callee()) != "createRouter" },
	)
}

func checkCatchAll(_ context.Context, a *app) appResult {
	if routers := a.tanstackRouters(); len(routers) > 0 {
		if flow.Any(a.code.Find("pair"), func(pair syntax.Node) bool {
			key, call := pair.Field("key").Key(), pair.Parent().Parent().Parent()
			return key == "defaultNotFoundComponent" || key == "notFoundRoute" ||
				key == "notFoundComponent" && strings.HasPrefix(call.Callee().Text(), "createRootRoute")
		}) {
			return appResult{}
		}
		return fails(at(routers[0], "the router has no defaultNotFoundComponent, and its root route no notFoundComponent"))
	}
	tables := a.routeTables()
	if len(tables) == 0 {
		for _, file := range a.code.Own {
			if a.code.Imports(file, routerPackages...) {
				return fails(inFile(file.Path, 1, "the app uses a router, and its table of routes could not be found").inDoubt())
			}
		}
		return skips("the app has no router")
	}
	outer := a.outermost(tables)
	if slices.ContainsFunc(outer, func(table syntax.Node) bool { return a.catchesAll(table, false, 0) }) {
		return appResult{}
	}
	return fails(at(outer[0], "no route here has the path *"))
}

// outermost drops each table that another one's file leads to, since it only sees a part of the paths.
func (a *app) outermost(tables []syntax.Node) []syntax.Node {
	outer := slices.DeleteFunc(slices.Clone(tables), func(table syntax.Node) bool {
		above := a.graph.Needing(table.File())
		return slices.ContainsFunc(tables, func(other syntax.Node) bool { return other.File() != table.File() && above[other.File()] })
	})
	if len(outer) == 0 {
		return tables
	}
	return outer
}

func addCatchAll(d *draft, found []finding) error {
	table := found[0].node
	file := table.File()
	page := "<h1>Page not found</h1>"
	if !strings.HasSuffix(path.Ext(file.Path), "x") {
		page = written(file, "'Page not found'")
	}
	if options := d.code.Value(table.Argument(0)); table.IsCall() && options.Is("object") {
		d.addEntry(options, "defaultNotFoundComponent: () => "+page)
		return nil
	}
	if outer := d.outermost(d.routeTables()); len(outer) > 1 {
		var candidates []string
		for _, other := range outer {
			candidates = append(candidates, other.Location())
		}
		return choice("it is not settled which table of routes is the outermost", candidates)
	}
	route := `<Route path="*" element={` + page + `} />`
	switch content := contentOf(table); {
	case table.Is("array"):
		d.addEntry(table, written(file, "{ path: '*', element: %s }", page))
	case len(content) == 0 || freshName(file, "Route") == "Route":
		return leave("the routes at %s are not listed there", table.Location())
	default:
		if d.routerTag(table) == "Switch" {
			route = "<Route>" + page + "</Route>"
		}
		last := content[len(content)-1]
		if last.Parent() != table {
			last = last.Parent()
		}
		d.splice(file.Path, last.End(), last.End(), d.separator(last)+route)
	}
	return nil
}

// addEntry puts an item at the end of an array or an object.
func (d *draft) addEntry(list syntax.Node, entry string) {
	items := list.Children()
	if len(items) == 0 {
		d.splice(list.File().Path, list.Start()+1, list.Start()+1, entry)
		return
	}
	last := items[len(items)-1]
	d.splice(list.File().Path, last.End(), last.End(), ","+d.separator(last)+entry)
}

// separator is a new line if the node begins one, and otherwise a space.
func (d *draft) separator(n syntax.Node) string {
	if start, indent := lineStart(d.text(n.File().Path), startOf(n)); start+len(indent) == startOf(n) {
		return "\n" + indent
	}
	return " "
}
