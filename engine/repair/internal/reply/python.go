package reply

import (
	"fmt"
	"slices"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/source/syntax"
)

func (w Writer) python(at node, r Refusal) []string {
	if at.Function().Is("lambda") || !at.Function().Exists() {
		return nil
	}
	for _, uses := range []func(...string) bool{func(p ...string) bool { return code.Imports(at.File(), p...) }, w.Uses} {
		switch {
		case uses("fastapi"):
			return w.starlette(at, r, "fastapi")
		case uses("flask", "flask_restx", "flask_restful"):
			return w.flask(at, r)
		case uses("django", "rest_framework"):
			return w.django(at, r)
		case uses("starlette"):
			return w.starlette(at, r, "starlette.exceptions")
		}
	}
	return nil
}

func (w Writer) starlette(at node, r Refusal, module string) []string {
	class := "HTTPException"
	if !at.Lookup(class).Exists() {
		class = w.Patch.Import(at, module, class)
	}
	w.LetThrough(at, class)
	message := edit.StyleOf(at).Quote(r.Message)
	if slices.ContainsFunc(at.Function().Decorators(), func(d node) bool { return code.Named(d, "middleware") }) {
		// Middleware runs outside the layer that turns HTTPException into an answer.
		response := w.Patch.Import(at, "starlette.responses", "JSONResponse")
		return []string{fmt.Sprintf("return %s({%s: %s}, status_code=%d)", response, edit.StyleOf(at).Quote("detail"), message, r.Status)}
	}
	return []string{fmt.Sprintf("raise %s(status_code=%d, detail=%s)", class, r.Status, message)}
}

// LetThrough keeps an `except Exception` around a place from catching an HTTP error.
func (w Writer) LetThrough(at syntax.Node, class string) {
	clause := code.CatchAllAround(at)
	passes := func(other node) bool { return other.Is("except_clause") && code.Mentions(other.Child(0), class) }
	if clause.Exists() && !slices.ContainsFunc(clause.Parent().Children(), passes) {
		indentation := edit.Indentation(clause)
		w.Patch.Wrap(clause, "except "+class+":\n"+edit.Indentation(code.CatchBody(clause))+"raise\n"+indentation, "")
	}
}

func (w Writer) flask(at node, r Refusal) []string {
	fn := at.Function()
	isView := w.IsRoute(fn) && fn.Ancestor(code.Classes...) == node{}
	if example := w.example(at); isView && (example.File() == at.File() || code.CatchAllAround(at).Exists() || w.handlesEveryError()) {
		body := w.body(at, r)
		if call := code.CallTaking(example); example.Is("argument_list") {
			body = example.Parent().Callee().Text() + body
		} else if code.Named(call, "jsonify") && call.File() == at.File() {
			body = call.Callee().Text() + "(" + body + ")"
		}
		return []string{fmt.Sprintf("return %s, %d", body, r.Status)}
	}
	abort := "abort"
	if !at.Lookup(abort).Exists() {
		abort = w.Patch.Import(at, "flask", abort)
	}
	if code.CatchAllAround(at).Exists() {
		w.LetThrough(at, w.Patch.Import(at, "werkzeug.exceptions", "HTTPException"))
	}
	return []string{fmt.Sprintf("%s(%d, description=%s)", abort, r.Status, edit.StyleOf(at).Quote(r.Message))}
}

// handlesEveryError says whether the app has a handler for Exception, which abort would end in too.
func (w Writer) handlesEveryError() bool {
	for call := range w.All("call") {
		if code.Named(call, "errorhandler", "app_errorhandler") && code.Named(call.Argument(0), "Exception") {
			return true
		}
	}
	return false
}

func (w Writer) django(at node, r Refusal) []string {
	fn, message := at.Function(), edit.StyleOf(at).Quote(r.Message)
	isView := w.IsRoute(fn) || code.ParamNamed(fn, "request").Exists() && len(w.Callers(fn)) == 0
	switch {
	case isView && code.Imports(at.File(), "rest_framework.response"):
		return []string{fmt.Sprintf("return %s(%s, status=%d)", w.Patch.Import(at, "rest_framework.response", "Response"), w.body(at, r), r.Status)}
	case isView:
		return []string{fmt.Sprintf("return %s(%s, status=%d)", w.Patch.Import(at, "django.http", "JsonResponse"), w.body(at, r), r.Status)}
	case r.Status == 404:
		return []string{"raise " + w.Patch.Import(at, "django.http", "Http404") + "(" + message + ")"}
	case r.Status != 401:
		return []string{"raise " + w.Patch.Import(at, "django.core.exceptions", "BadRequest") + "(" + message + ")"}
	}
	return []string{"raise " + w.Patch.Import(at, "django.core.exceptions", "PermissionDenied") + "(" + message + ")"}
}
