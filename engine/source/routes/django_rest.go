package routes

import (
	"cmp"
	"slices"
	"strings"

	"reprobe/engine/source/routes/internal/eval"
)

// restFrameworkCall models the routers of the Django REST framework.
func restFrameworkCall(f *finder, callee *eval.Outside, c *eval.Call) eval.Value {
	if !callee.Is("rest_framework", "routers.DefaultRouter", "routers.SimpleRouter") {
		return nil
	}
	slash := "/"
	if c.Arg(0, "trailing_slash") == eval.Bool(false) {
		slash = ""
	}
	h := f.newRouter("django", func(h *handle, method string, c *eval.Call) eval.Value {
		if viewSet, ok := c.Arg(1, "viewset").(*eval.Class); ok && method == "register" {
			h.declareViewSet(viewSet, slash, c)
		}
		return nil
	})
	if callee.Last() == "DefaultRouter" {
		h.declare([]string{"GET"}, eval.Text{}, c)
	}
	return h
}

var viewSetActions = []struct {
	name, method, mixin string
	detail              bool
}{
	{"list", "GET", "ListModelMixin", false},
	{"create", "POST", "CreateModelMixin", false},
	{"retrieve", "GET", "RetrieveModelMixin", true},
	{"update", "PUT", "UpdateModelMixin", true},
	{"partial_update", "PATCH", "UpdateModelMixin", true},
	{"destroy", "DELETE", "DestroyModelMixin", true},
}

func (h *handle) declareViewSet(class *eval.Class, slash string, c *eval.Call) {
	m := h.finder.machine
	instance := m.Instance(class)
	setting := func(name string) string {
		value, _ := eval.StringOf(m.Get(class, name))
		return value
	}
	declare := func(methods []string, detail bool, name, suffix string) {
		path := eval.TextOf(c.Arg(0, "prefix"), c.Node.Argument(0))
		if detail {
			path.S += "/<" + cmp.Or(setting("lookup_url_kwarg"), setting("lookup_field"), "pk") + ">"
		}
		path.S = strings.TrimPrefix(path.S+suffix+slash, "/")
		h.declare(methods, path, c, m.Get(instance, name))
	}
	allowed := methodsOf(m.Get(class, "http_method_names"))
	for _, action := range viewSetActions {
		inherits := slices.ContainsFunc(class.OutsideBases(), func(base *eval.Outside) bool {
			return base.Last() == action.mixin || base.Last() == "ModelViewSet" || base.Last() == "ReadOnlyModelViewSet" && action.method == "GET"
		})
		if (inherits || mayHandle(m.Get(class, action.name))) && (slices.Contains(allowed, "ALL") || slices.Contains(allowed, action.method)) {
			declare([]string{action.method}, action.detail, action.name, "")
		}
	}
	for _, ancestor := range class.Lineage() {
		for _, name := range ancestor.Members() {
			if extra := actionOf(m.Get(ancestor, name)); extra != nil {
				suffix, _ := eval.StringOf(extra.Keyword("url_path"))
				declare(methodsOf(extra.Arg(0, "methods"), "GET"), extra.Arg(1, "detail") == eval.Bool(true), name, "/"+cmp.Or(suffix, name))
			}
		}
	}
}

// actionOf gives the arguments of a method's @action, or nil.
func actionOf(member eval.Value) *eval.Call {
	if method, ok := member.(*eval.Function); ok {
		for _, d := range method.Decorators {
			if d.Last() == "action" {
				return d.Call
			}
		}
	}
	return nil
}
