package routes

import (
	"reprobe/engine/source/routes/internal/eval"
	"reprobe/engine/source/syntax"
)

// visitModule notes the controllers that a module leads to, and says whether all of its imports could be followed.
func (app *nestApp) visitModule(module eval.Value, depth int) (complete bool) {
	const maxDepth = 100
	m := app.finder.machine
	complete = true
	readMetadata := func(metadata eval.Value, owner *eval.Class) {
		for _, item := range eval.Items(m.Get(metadata, "controllers")) {
			if controller, ok := item.(*eval.Class); ok {
				app.controllers[controller] = owner
			} else {
				complete = false
			}
		}
		for _, imported := range eval.Items(m.Get(metadata, "imports")) {
			complete = depth < maxDepth && app.visitModule(imported, depth+1) && complete
		}
	}
	switch module := module.(type) {
	case *eval.Class:
		if _, seen := app.modules[module]; !seen {
			app.modules[module] = eval.Text{}
			app.finder.nestDecorators(module, module.Node, func(_ string, c *eval.Call, _ syntax.Node) { readMetadata(c.Arg(0), module) })
		}
	case *eval.Object:
		owner, _ := module.Get("module").(*eval.Class)
		readMetadata(module, owner)
		return owner != nil && app.visitModule(owner, depth+1) && complete
	case *eval.Outside:
		switch {
		case module.Call == nil:
		case module.Last() == "forwardRef":
			return app.visitModule(m.Call(module.Call.Arg(0), &eval.Call{}), depth+1)
		case module.Name == "RouterModule.register", module.Name == "RouterModule.forRoutes":
			app.routeModules(module.Call.Arg(0), eval.Text{}, depth)
		case module.Package == "":
			return app.visitModule(module.Call.Arg(0), depth+1) // an inherited forRoot
		}
	default:
		return false
	}
	return complete
}

func (app *nestApp) routeModules(routes eval.Value, prefix eval.Text, depth int) {
	const maxDepth = 110
	for _, item := range eval.Items(routes) {
		path, module := prefix, item
		if route, ok := item.(*eval.Object); ok && depth < maxDepth {
			path, module = slashed(prefix, prefixOf(route.Get("path"), syntax.Node{})), route.Get("module")
			app.routeModules(route.Get("children"), path, depth+1)
		}
		if class, ok := module.(*eval.Class); ok {
			app.visitModule(class, depth+1)
			app.modules[class] = path
		}
	}
}
