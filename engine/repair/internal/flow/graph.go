package flow

import (
	"iter"
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/source/syntax"
)

// All yields the nodes of these kinds in every file of the project.
func (t *Tracer) All(kinds ...string) iter.Seq[syntax.Node] {
	key := strings.Join(kinds, " ")
	if _, listed := t.byKind[key]; !listed {
		var found []node
		for _, file := range t.Project.Files() {
			found = slices.AppendSeq(found, file.Root().Find(kinds...))
		}
		t.byKind[key] = found
	}
	return slices.Values(t.byKind[key])
}

// Callee is the app's own function that a call enters, if it is one.
func (t *Tracer) Callee(call syntax.Node) syntax.Node { return t.Function(call.Callee()) }

// Function is the app's own function that an expression stands for.
func (t *Tracer) Function(reference syntax.Node) syntax.Node {
	if resolved := t.Project.Resolve(reference); resolved.IsFunction() {
		return resolved
	}
	// An injected service has no definition to follow, but is named after its class.
	owner := code.Words(code.Name(code.Owner(reference)))
	if pkg, _ := t.Project.Origin(reference); pkg != "" || len(owner) == 0 {
		return node{}
	}
	for _, method := range t.Methods(code.Key(reference)) {
		class := method.Ancestor(code.Classes...).Field("name").Text()
		if strings.Contains(strings.ToLower(class), strings.Join(owner, "")) && len(owner[0]) > 2 && !method.Contains(reference) {
			return method
		}
	}
	return node{}
}

// Methods lists the methods of that name in the app's classes.
func (t *Tracer) Methods(name string) []syntax.Node {
	var methods []node
	for method := range t.All("method_definition", "function_definition") {
		if method.FunctionName() == name && method.Ancestor(code.Classes...).Exists() {
			methods = append(methods, method)
		}
	}
	return methods
}

// References lists the expressions that stand for a named function, called or not.
func (t *Tracer) References(fn syntax.Node) []syntax.Node {
	references, known := t.references[fn]
	name := fn.FunctionName()
	if known || name == "" {
		return references
	}
	for n := range t.All("identifier", "member_expression", "attribute") {
		if code.Name(n) == name && !code.Binder(n).Exists() && t.Function(n) == fn {
			references = append(references, n)
		}
	}
	t.references[fn] = references
	return references
}

// Callers lists the calls of a function.
func (t *Tracer) Callers(fn syntax.Node) []syntax.Node {
	var calls []node
	for _, reference := range t.References(fn) {
		if call := code.CallOf(reference); call.Exists() && !fn.Contains(call) {
			calls = append(calls, call)
		}
	}
	return calls
}

// Caller is the call by which this request came into a function.
func (t *Tracer) Caller(fn syntax.Node) syntax.Node {
	calls := t.Callers(fn)
	within := func(places []node) node {
		for _, place := range places {
			if i := slices.IndexFunc(calls, place.Contains); i >= 0 {
				return calls[i]
			}
		}
		return node{}
	}
	found := code.First(within(t.Stack), t.entered[fn], within(t.Reach()))
	if !found.Exists() && len(calls) == 1 {
		return calls[0]
	}
	return found
}

const maxReach = 40

// Reach lists the functions that this request may have run: those on the
// stack, the handler, its middleware and what they call.
func (t *Tracer) Reach() []syntax.Node {
	if t.reach != nil {
		return t.reach
	}
	add := func(fn node) {
		if fn.IsFunction() && len(t.reach) < maxReach && !slices.Contains(t.reach, fn) {
			t.reach = append(t.reach, fn)
		}
	}
	for _, statement := range t.Stack {
		add(statement.Function())
	}
	add(t.Handler)
	for _, fn := range t.Middleware() {
		add(fn)
	}
	for i := 0; i < len(t.reach); i++ {
		for call := range t.reach[i].Find(code.Calls...) {
			add(t.Callee(call))
			for _, argument := range call.Arguments() {
				if !argument.IsFunction() {
					add(t.Function(argument))
				}
			}
		}
	}
	return t.reach
}

// InReach yields the nodes of these kinds in the functions of Reach, each once.
func (t *Tracer) InReach(kinds ...string) []syntax.Node {
	var found []node
	seen := map[node]bool{}
	for _, fn := range t.Reach() {
		for n := range fn.Find(kinds...) {
			if !seen[n] {
				seen[n], found = true, append(found, n)
			}
		}
	}
	return found
}

// Middleware lists the app's functions that run before the handler: those named
// with its route, then those of the whole app.
func (t *Tracer) Middleware() []syntax.Node {
	var arguments, found []node
	for _, reference := range append([]node{t.Handler}, t.References(t.Handler)...) {
		arguments = append(arguments, code.CallTaking(reference).Arguments()...)
	}
	for call := range t.All(code.Calls...) {
		switch {
		case code.Named(call, "use", "addHook", "param"):
			arguments = append(arguments, call.Arguments()...)
		case code.Named(call, "Depends") && t.Handler.Parent().Contains(call):
			arguments = append(arguments, call.Argument(0))
		}
	}
	for _, argument := range arguments {
		for _, candidate := range append([]node{argument, code.First(t.Callee(argument).Returns()...)}, listed(argument)...) {
			if fn := t.Function(candidate); fn.Exists() && fn != t.Handler {
				found = append(found, fn)
			}
		}
	}
	for fn := range t.All("function_definition") {
		if slices.ContainsFunc(fn.Decorators(), func(d node) bool { return code.Named(d, "before_request", "after_request", "middleware") }) {
			found = append(found, fn)
		}
	}
	for _, decorator := range t.Handler.Decorators() {
		wrapper := t.Function(code.First(decorator.Callee(), decorator))
		found = slices.AppendSeq(found, wrapper.Field("body").Find("function_definition"))
	}
	return found
}

// listed are the members of [a, b] and the values of { preHandler: a }.
func listed(n node) []node {
	var members []node
	if n.Is("array", "object") {
		for _, member := range n.Children() {
			members = append(append(members, code.Value(member)), listed(code.Value(member))...)
		}
	}
	return members
}

// IsRoute says whether a function is the handler, or is decorated as one.
func (t *Tracer) IsRoute(fn syntax.Node) bool {
	return fn.Exists() && (fn == t.Handler || slices.ContainsFunc(fn.Decorators(), func(d node) bool {
		return d.IsCall() && code.Named(d, "route", "api_route", "api_view", "All", "get", "post", "put", "patch", "delete",
			"Get", "Post", "Put", "Patch", "Delete")
	}))
}

// Uses says whether any file imports one of these packages.
func (t *Tracer) Uses(packages ...string) bool {
	key := strings.Join(packages, " ")
	if _, asked := t.used[key]; !asked {
		t.used[key] = slices.ContainsFunc(t.Project.Files(), func(file *syntax.File) bool { return code.Imports(file, packages...) })
	}
	return t.used[key]
}

// IsMethodHandler says whether a function is named after an HTTP method, as those of Next.js are.
func IsMethodHandler(fn syntax.Node) bool {
	return slices.Contains([]string{"GET", "POST", "PUT", "PATCH", "DELETE"}, fn.FunctionName())
}
