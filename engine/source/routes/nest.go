package routes

import (
	"slices"
	"strings"

	"reprobe/engine/source/routes/internal/eval"
	"reprobe/engine/source/syntax"
)

// nestApp is what NestFactory.create gives.
type nestApp struct {
	finder   *finder
	root     eval.Value
	listens  bool
	prefix   eval.Text
	excluded []eval.Value
	// versioning is the options of enableVersioning, if versions go in the path.
	versioning eval.Value

	// modules maps each module that the root reaches to its path from RouterModule.
	modules     map[*eval.Class]eval.Text
	controllers map[*eval.Class]*eval.Class
}

func nestCall(f *finder, callee *eval.Outside, c *eval.Call) eval.Value {
	if !callee.Is("@nestjs/core", "NestFactory.create") {
		return nil
	}
	app := &nestApp{finder: f, root: c.Arg(0)}
	f.nestApps = append(f.nestApps, app)
	return app
}

func (*nestApp) Get(string) eval.Value { return nil }

func (app *nestApp) Call(method string, c *eval.Call) eval.Value {
	m := app.finder.machine
	switch method {
	case "setGlobalPrefix":
		app.prefix, app.excluded = prefixOf(c.Arg(0), c.Node.Argument(0)), eval.Items(m.Get(c.Arg(1), "exclude"))
	case "enableVersioning":
		if kind, ok := m.Get(c.Arg(0), "type").(*eval.Outside); !ok || kind.Last() == "URI" {
			app.versioning = c.Arg(0)
		}
	case "listen":
		app.listens = true
	case "get", "select":
		return nestConfig{app.finder}
	}
	if strings.HasPrefix(method, "get") {
		return nil
	}
	return app
}

// nestDecorators gives the values of a class's, a method's or a parameter's decorators, by name.
func (f *finder) nestDecorators(owner eval.Value, decorated syntax.Node, visit func(name string, c *eval.Call, site syntax.Node)) {
	for _, site := range decorated.Decorators() {
		for pending := []eval.Value{f.machine.Evaluate(owner, site)}; len(pending) > 0; pending = pending[1:] {
			value, _ := pending[0].(*eval.Outside)
			switch {
			case value == nil || value.Call == nil || !strings.HasPrefix(value.Package, "@nestjs/common"):
			case value.Name == "applyDecorators":
				pending = append(pending, value.Call.Args...)
			default:
				visit(value.Last(), value.Call, site)
			}
		}
	}
}

func finishNest(f *finder) {
	// Scripts make apps too, to reach their services, and never listen.
	apps := slices.DeleteFunc(slices.Clone(f.nestApps), func(app *nestApp) bool { return !app.listens })
	if len(apps) == 0 {
		apps = f.nestApps
	}
	if len(apps) == 0 && f.imported["@nestjs/common"] {
		apps = []*nestApp{{finder: f, prefix: eval.Text{Guessed: true}}}
	}
	for _, app := range apps {
		app.modules, app.controllers = map[*eval.Class]eval.Text{}, map[*eval.Class]*eval.Class{}
		complete := app.visitModule(app.root, 0)
		for _, class := range f.classes {
			f.nestDecorators(class, class.Node, func(name string, c *eval.Call, _ syntax.Node) {
				if name == "Controller" {
					h := f.newRouter("nest", nil)
					// Where some modules could not be followed, a controller is likely in one of them.
					_, reached := app.controllers[class]
					h.isApp, h.assumed = reached || !complete, !reached
					app.declareController(h, class, c)
				}
			})
		}
	}
}

// slashed joins the parts of a path as Nest does, whatever slashes they have.
func slashed(parts ...eval.Text) eval.Text {
	var joined eval.Text
	for _, part := range parts {
		if part.S = strings.Trim(part.S, "/"); part.S != "" {
			part.S = "/" + part.S
		}
		joined = joined.Plus(part)
	}
	return joined
}

func nestPaths(v eval.Value, c *eval.Call) []eval.Text {
	if v == (eval.Nothing{}) {
		return []eval.Text{{}}
	}
	return pathsOf(v, c.Node.Argument(0))
}

func (app *nestApp) declareController(h *handle, class *eval.Class, controller *eval.Call) {
	f := app.finder
	paths, version := controller.Arg(0), eval.Value(eval.Nothing{})
	if options, ok := paths.(*eval.Object); ok {
		paths, version = options.Get("path"), options.Get("version")
	}
	var bases []eval.Text
	for _, path := range nestPaths(paths, controller) {
		bases = append(bases, slashed(app.modules[app.controllers[class]], path))
	}
	var seen []string
	for _, ancestor := range class.Lineage() {
		for _, name := range ancestor.Members() {
			if method, ok := f.machine.Get(f.machine.Instance(class), name).(*eval.Function); ok && !slices.Contains(seen, name) {
				seen = append(seen, name)
				app.declareMethod(h, method, bases, version)
			}
		}
	}
}

func (app *nestApp) declareMethod(h *handle, method *eval.Function, bases []eval.Text, version eval.Value) {
	f := app.finder
	f.nestDecorators(method, method.Node, func(name string, c *eval.Call, _ syntax.Node) {
		if name == "Version" {
			version = c.Arg(0)
		}
	})
	f.nestDecorators(method, method.Node, func(name string, c *eval.Call, site syntax.Node) {
		verb := verbOf(strings.Replace(strings.ToLower(name), "sse", "get", 1))
		if verb == "" {
			return
		}
		params := f.nestParams(method)
		for _, base := range bases {
			for _, own := range nestPaths(c.Arg(0), c) {
				for _, versioned := range app.versions(version) {
					path := slashed(base, own)
					path = slashed(app.prefixFor(verb, path), versioned, path)
					h.add(declaration{methods: []string{verb}, path: path, site: site, handler: method.Node, params: params})
				}
			}
		}
	})
}

func (app *nestApp) versions(version eval.Value) []eval.Text {
	m := app.finder.machine
	if version == (eval.Nothing{}) {
		version = m.Get(app.versioning, "defaultVersion")
	}
	if app.versioning == nil || version == (eval.Nothing{}) {
		return []eval.Text{{}}
	}
	prefix := eval.Text{S: "v"}
	switch option := m.Get(app.versioning, "prefix").(type) {
	case eval.Text:
		prefix = option
	case eval.Bool:
		prefix.S = ""
	}
	var versions []eval.Text
	for _, item := range eval.Items(version) {
		if neutral, ok := item.(*eval.Outside); ok && neutral.Name == "VERSION_NEUTRAL" {
			versions = append(versions, eval.Text{})
		} else {
			versions = append(versions, prefix.Plus(eval.TextOf(item, syntax.Node{})))
		}
	}
	return versions
}

func (app *nestApp) prefixFor(verb string, path eval.Text) eval.Text {
	for _, item := range app.excluded {
		methods := []string{"ALL"}
		if rule, ok := item.(*eval.Object); ok {
			item, methods = rule.Get("path"), methodsOf(rule.Get("method"), "ALL")
		}
		raw, known := eval.StringOf(item)
		_, matches := New("nest", verb, raw, "").Match(Normalize("nest", path.S))
		if known && matches && (methods[0] == "ALL" || methods[0] == verb) {
			return eval.Text{}
		}
	}
	return app.prefix
}
