package flow

import (
	"slices"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/source/syntax"
)

// Item stands in a path for each member of a list.
const Item = "[]"

var (
	bodyFields  = []string{"body", "json", "form", "data", "POST", "files", "FILES", "payload"}
	bodyReaders = []string{"json", "get_json", "parseBody", "formData", "form"}
	validators  = []string{"parse", "parseAsync", "safeParse", "validate", "validateAsync", "validateSync", "load"}
)

// BodyPath gives the keys that lead from the request's body to a value. They are none for the body itself.
func (t *Tracer) BodyPath(n syntax.Node) ([]string, bool) { return t.bodyPath(n, maxDerivation) }

func (t *Tracer) bodyPath(n node, budget int) ([]string, bool) {
	origin := t.Trace(n)
	source, key := origin.Node, origin.Key
	switch {
	case budget == 0 || !n.Exists():
		return nil, false
	case origin.Kind == Request:
		return []string{origin.Input.Name}, origin.Input.In == "body"
	case t.bag(n) == "body":
		return nil, true
	case origin.Kind == Element:
		key = Item
	case origin.Kind == Field:
	case source.IsFallback():
		return t.bodyPath(source.Field("left"), budget-1)
	case code.IsPython(source) && code.IsCall(source, "get") && source.Argument(0).IsString():
		key, _ = source.Argument(0).Literal()
		origin.Owner = code.Receiver(source)
	default:
		return nil, false
	}
	path, ok := t.bodyPath(origin.Owner, budget-1)
	return append(slices.Clip(path), key), ok
}

// isBody says whether a value is the request's whole body, parsed.
func (t *Tracer) isBody(n node, budget int) bool {
	return budget > 0 && slices.ContainsFunc(t.Trace(n).Trail, func(holder node) bool { return t.givesBody(holder, budget-1) })
}

func (t *Tracer) givesBody(n node, budget int) bool {
	owner := code.Owner(n)
	switch {
	case n.Is(code.Accesses...) || n.Parent().Is("object_pattern"):
		if !owner.Exists() {
			owner = n.Parent()
		}
		checked := t.Trace(owner).Node
		return slices.Contains(bodyFields, code.Key(n)) && t.isRequest(owner) && !code.Named(owner, "ctx") ||
			slices.Contains([]string{"data", "value"}, code.Key(n)) && code.IsCall(checked, "safeParse", "validate") &&
				t.isBody(checked.Argument(0), budget)
	case n.IsFallback():
		return t.isBody(n.Field("left"), budget)
	case !n.IsCall():
		// What a helper such as readJson(req, (body) => ...) hands to its callback.
		callback := code.Binder(n)
		last := code.Param(callback, len(callback.Parameters())-1)
		return last == n && t.parsesBody(t.Callee(code.CallTaking(callback)))
	case t.ParsesBody(n):
		return true
	case code.Named(n, "valid"):
		part, _ := n.Argument(0).Literal()
		return part == "json" || part == "form"
	case code.Named(n, "catch"):
		return t.isBody(code.Receiver(n), budget)
	case code.Named(n, validators...) && !t.Callee(n).Exists():
		return !code.Named(n, "safeParse", "validate") && t.isBody(n.Argument(0), budget)
	}
	helper := t.Callee(n)
	return slices.ContainsFunc(helper.Returns(), func(result node) bool {
		return code.IsCall(result, "Promise") && t.parsesBody(helper) || result.Is(code.Choices...) && t.parsesBody(helper) ||
			t.isBody(result, budget)
	})
}

func (t *Tracer) parsesBody(fn node) bool {
	return slices.ContainsFunc(slices.Collect(fn.Find(code.Calls...)), t.ParsesBody)
}

// ParsesBody says whether a call makes a value of the body's text, as request.json() and JSON.parse(text) do.
func (t *Tracer) ParsesBody(call syntax.Node) bool {
	if code.IsCall(call, bodyReaders...) && code.Receiver(call).Exists() && t.isRequest(code.Receiver(call)) {
		return true
	}
	if call.Callee().Dotted() != "JSON.parse" && !code.IsCall(call, "loads") {
		return false
	}
	text := t.Trace(call.Argument(0))
	for _, part := range slices.Collect(text.Node.Find("attribute", "member_expression")) {
		if code.Named(part, "body", "data", "get_data", "text", "rawBody") && t.isRequest(code.Owner(part)) {
			return true
		}
	}
	stored := slices.ContainsFunc(
		slices.Collect(text.Node.Find(code.Calls...)),
		func(read node) bool { return code.HasWord(code.Name(read), "file") },
	)
	return text.Kind == Computed && !stored && t.collectsBody() && !t.Trace(text.Node.ChainRoot()).Owner.Exists()
}

// collectsBody says whether the request's code reads the stream by itself.
func (t *Tracer) collectsBody() bool {
	return slices.ContainsFunc(t.InReach("call_expression", "for_in_statement"), func(n node) bool {
		event, _ := n.Argument(0).Literal()
		return code.IsCall(n, "on") && event == "data" && code.Named(code.Receiver(n), "req", "request") ||
			code.Named(n.Field("right"), "req", "request")
	})
}
