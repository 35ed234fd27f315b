package routes

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"reprobe/engine/report"
	"reprobe/engine/source/routes/internal/eval"
)

// djangoCall makes a router of each path(...), which holds its view or what it includes.
func djangoCall(f *finder, callee *eval.Outside, c *eval.Call) eval.Value {
	switch {
	case callee.Is("django", "urls.path", "urls.re_path", "urls.conf.path", "conf.urls.url", "conf.urls.re_path"):
		h := f.newRouter("django", nil)
		route, view := eval.TextOf(c.Arg(0, "route", "regex"), c.Node.Argument(0)), c.Arg(1, "view")
		if _, includes := view.(*eval.List); includes {
			h.mountAll(view, route)
		} else {
			h.declareDjangoView(route, view, c)
		}
		return h
	case callee.Is("django", "urls.include", "urls.conf.include", "conf.urls.include"):
		return &eval.List{Items: f.urlPatterns(c.Arg(0), c)}
	case callee.Is("django", "conf.urls.i18n.i18n_patterns"):
		h := f.newRouter("django", nil)
		h.mountAll(&eval.List{Items: c.Args}, eval.Text{S: "en/", Guessed: true})
		return h
	case callee.Is("rest_framework", "urlpatterns.format_suffix_patterns"):
		return c.Arg(0)
	}
	return nil
}

// urlPatterns reads what include takes: a module or its name, a list, or a pair of either and a namespace.
func (f *finder) urlPatterns(v eval.Value, c *eval.Call) []eval.Value {
	if pair, ok := v.(*eval.List); ok && len(pair.Items) == 2 && c.Node.Argument(0).Is("tuple") {
		v = pair.Items[0]
	}
	if name, ok := eval.StringOf(v); ok {
		v = f.machine.Import(c.Node.File(), name)
	}
	if _, isModule := eval.Inner(v).(*eval.Object); isModule {
		v = f.machine.Get(v, "urlpatterns")
	}
	return eval.Items(v)
}

func (h *handle) mountAll(patterns eval.Value, prefix eval.Text) {
	for _, item := range eval.Items(patterns) {
		if child, ok := handleOf(item); ok {
			h.mount(child, prefix)
		}
	}
}

func finishDjango(f *finder) {
	if !f.imported["django"] {
		return
	}
	app, found := f.newApp("django", nil), false
	for _, file := range f.files {
		if file.IsPython() && bytes.Contains(file.Source, []byte("ROOT_URLCONF")) {
			if name, ok := eval.StringOf(f.machine.Get(f.machine.Module(file.Path), "ROOT_URLCONF")); ok {
				app.mountAll(f.machine.Get(f.machine.Import(file, name), "urlpatterns"), eval.Text{})
				found = true
			}
		}
	}
	// With no settings in sight, the root is whichever module nothing includes.
	for _, file := range f.files {
		if !found && path.Base(file.Path) == "urls.py" {
			for _, item := range eval.Items(f.machine.Get(f.machine.Module(file.Path), "urlpatterns")) {
				if child, ok := handleOf(item); ok && len(child.mounts) == 0 {
					app.mount(child, eval.Text{Guessed: true})
				}
			}
		}
	}
}

// genericMethods gives the methods that Django's and the REST framework's own views answer, by a word of their names.
var genericMethods = [][2]string{
	{"ListCreateAPIView", "GET POST"}, {"RetrieveUpdateDestroyAPIView", "GET PUT PATCH DELETE"}, {"RetrieveUpdateAPIView", "GET PUT PATCH"},
	{"RetrieveDestroyAPIView", "GET DELETE"}, {"CreateAPIView", "POST"}, {"UpdateAPIView", "PUT PATCH"}, {"DestroyAPIView", "DELETE"},
	{"ListAPIView", "GET"}, {"RetrieveAPIView", "GET"}, {"ListView", "GET"}, {"DetailView", "GET"}, {"TemplateView", "GET"},
	{"CreateView", "GET POST"}, {"UpdateView", "GET POST"}, {"DeleteView", "GET POST"}, {"FormView", "GET POST"}, {"LoginView", "GET POST"},
}

func methodsOfGeneric(name string) []string {
	for _, generic := range genericMethods {
		if strings.HasSuffix(name, generic[0]) {
			return strings.Fields(generic[1])
		}
	}
	return nil
}

func (h *handle) declareDjangoView(route eval.Text, view eval.Value, c *eval.Call) {
	outside, _ := view.(*eval.Outside)
	class := viewClass(view)
	switch _, isRouter := handleOf(view); {
	case isRouter:
		h.mountAll(view, route)
	case outside != nil && outside.Call == nil && outside.Last() == "urls":
		// A library's own patterns, such as the admin's, are known only to the live router.
	case class != nil:
		var actions *eval.Object
		if outside != nil && outside.Call != nil {
			actions, _ = outside.Call.Arg(1).(*eval.Object)
		}
		h.declareDjangoClass(route, class, actions, c)
	default:
		h.declare(djangoMethods(view), route, c, view)
	}
}

// declareDjangoClass declares the methods that a class defines or inherits, or that actions maps to its own.
func (h *handle) declareDjangoClass(route eval.Text, class *eval.Class, actions *eval.Object, c *eval.Call) {
	m := h.finder.machine
	var inherited []string
	for _, base := range class.OutsideBases() {
		inherited = append(inherited, methodsOfGeneric(base.Last())...)
	}
	for _, name := range httpMethods {
		action, _ := eval.StringOf(actions.Get(name))
		handler := m.Get(m.Instance(class), cmp.Or(action, name))
		if verb := verbOf(name); mayHandle(handler) || action != "" || slices.Contains(inherited, verb) {
			h.declare([]string{verb}, route, c, handler)
		}
	}
	if len(h.declarations) == 0 {
		h.declare([]string{report.AnyMethod}, route, c)
	}
}

// djangoMethods gives the methods of a library's view, or those that a function's decorators allow.
func djangoMethods(view eval.Value) []string {
	if outside, ok := view.(*eval.Outside); ok {
		// The live router counts these as built in, and so never corrects their method.
		if outside.Package == "drf_spectacular" || outside.Package == "drf_yasg" {
			return []string{"GET"}
		}
		if methods := methodsOfGeneric(strings.TrimSuffix(outside.Name, ".as_view")); methods != nil {
			return methods
		}
	}
	function, _ := view.(*eval.Function)
	for ; function != nil; function = function.Wrapped() {
		for _, d := range function.Decorators {
			switch name := d.Last(); {
			case name == "require_GET", name == "require_safe":
				return []string{"GET"}
			case name == "require_POST":
				return []string{"POST"}
			case d.Call != nil && (name == "api_view" || name == "require_http_methods"):
				return methodsOf(d.Call.Arg(0, "http_method_names", "request_method_list"), "GET")
			}
		}
	}
	return []string{report.AnyMethod}
}
