package express

import (
	"slices"

	"reprobe/engine/audit/rules/internal/flow"
	"reprobe/engine/source/syntax"
)

// walker follows an app's start-up: each file where it is first imported, each
// function where it is called. Request handlers are never entered.
type walker struct {
	flow.Evaluator
	routers map[syntax.Node]*router
	order   []*router
	entered map[visit]bool
	depth   int
	trail   *trail
	// scanned says that routers were taken to be loaded by a scan of a folder.
	scanned bool
}

// visit is a file or a function, with the arguments that could tell two calls of it apart.
type visit struct {
	body      syntax.Node
	arguments [3]syntax.Node
}

const maxCallDepth = 2000

func newWalker(code *flow.Code) *walker {
	return &walker{
		Evaluator: flow.Evaluator{Code: code, Bound: map[syntax.Node]syntax.Node{}},
		routers:   map[syntax.Node]*router{}, entered: map[visit]bool{},
	}
}

func (w *walker) run(entries []*syntax.File) {
	for _, file := range slices.Concat(entries, w.Own) {
		w.enterFile(file)
	}
	// A function that makes an app may be called by a host that we cannot see.
	for call := range w.Find("call_expression", "new_expression") {
		mayMake := !call.Argument(0).Exists() || flow.Name(call.Callee()) == "Router"
		if mayMake && w.routers[call] == nil && w.Imports(call.File(), "express") && call.Function().Exists() && w.routerMadeBy(call) != nil {
			w.enter(call.Function(), nil)
		}
	}
}

func (w *walker) enterFile(file *syntax.File) {
	if file == nil || w.entered[visit{body: file.Root()}] {
		return
	}
	w.entered[visit{body: file.Root()}] = true
	for statement := range file.Root().Each() {
		if statement.Is("import_statement", "export_statement") {
			w.enterImports(statement)
		}
	}
	w.walk(file.Root())
}

func (w *walker) enterImports(n syntax.Node) bool {
	imports := n.Imports()
	if len(imports) > 0 {
		w.enterFile(w.File(w.Locate(n.File(), imports[0].Module)))
	}
	return len(imports) > 0
}

func (w *walker) enter(function syntax.Node, arguments []syntax.Node) {
	key := visit{body: function}
	for i, argument := range arguments[:min(len(arguments), len(key.arguments))] {
		key.arguments[i] = w.Value(argument)
	}
	if w.entered[key] || w.depth > maxCallDepth {
		return
	}
	w.entered[key] = true
	w.Bind(function, arguments)
	w.depth++
	w.walk(function)
	w.depth--
}

// walk takes a body's calls in the order in which they finish, which puts
// arguments before their call and the links of a chain in order.
func (w *walker) walk(body syntax.Node) {
	calls := slices.Collect(body.FindOwn("call_expression", "new_expression"))
	slices.SortStableFunc(calls, func(a, b syntax.Node) int { return a.End() - b.End() })
	for _, call := range calls {
		loop := call.Ancestor("for_in_statement")
		elements := w.elements(loop.Field("right"))
		if !body.Contains(loop) || len(elements) == 0 {
			w.take(call)
			continue
		}
		for _, element := range elements {
			w.Bound[loop] = element
			w.take(call)
		}
	}
}

func (w *walker) take(call syntax.Node) {
	w.trail = &trail{call, w.trail}
	defer func() { w.trail = w.trail.caller }()
	if call.Is("call_expression") && w.enterImports(call) || w.OffInProduction(call) || w.routerMadeBy(call) != nil || w.register(call) {
		return
	}
	callee := w.Value(call.Callee())
	if callee.IsClass() {
		callee = constructorOf(callee)
	}
	if callee.IsFunction() {
		w.enter(callee, call.Arguments())
		return
	}
	switch flow.Name(call.Callee()) {
	case "on", "once", "addListener":
		// A listener runs after start-up, unless it waits for a database to open.
		if event, _ := call.Argument(0).Literal(); !slices.Contains([]string{"open", "connect", "connected", "ready"}, event) {
			return
		}
	}
	elements := w.elements(call.Receiver())
	for _, argument := range call.Arguments() {
		if callback := w.Resolve(argument); callback.IsFunction() {
			for _, element := range elements {
				w.enter(callback, []syntax.Node{element})
			}
			if len(elements) == 0 {
				w.enter(callback, nil)
			}
		}
	}
}

// elements lists the items of an array, or the values of Object.values({...}).
func (w *walker) elements(n syntax.Node) []syntax.Node {
	switch n = w.Value(n); {
	case n.Is("array"):
		return n.Children()
	case n.Callee().Dotted() == "Object.values" && w.Value(n.Argument(0)).Is("object"):
		values := w.Value(n.Argument(0)).Children()
		for i, entry := range values {
			if entry.Is("pair") {
				values[i] = entry.Field("value")
			}
		}
		return values
	}
	return nil
}

func constructorOf(class syntax.Node) syntax.Node {
	for member := range class.Field("body").Each() {
		if member.IsFunction() && member.Field("name").Text() == "constructor" {
			return member
		}
	}
	return syntax.Node{}
}
