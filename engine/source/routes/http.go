package routes

import (
	"cmp"
	"regexp"
	"slices"

	"reprobe/engine/report"
	"reprobe/engine/source/routes/internal/eval"
	"reprobe/engine/source/syntax"
)

// httpCall finds the listeners of node:http servers. Their routes are the
// conditions on the method and the path under which their code runs.
func httpCall(f *finder, callee *eval.Outside, c *eval.Call) eval.Value {
	if !slices.Contains([]string{"http", "https", "http2"}, callee.Package) {
		return nil
	}
	isServer := slices.Contains([]string{"createServer", "createSecureServer", "Server"}, callee.Name)
	listens := slices.Contains([]string{"on", "addListener", "prependListener"}, callee.Name) && c.Arg(0) == (eval.Text{S: "request"})
	if isServer || listens {
		for _, argument := range c.Args {
			if listener, ok := argument.(*eval.Function); ok {
				f.listeners = append(f.listeners, listener)
			} else if app, ok := handleOf(argument); ok {
				app.served, app.isApp = true, true
			} else if wrapped := handlerOf(argument); wrapped != nil {
				f.listeners = append(f.listeners, wrapped)
			}
		}
	}
	return nil
}

func finishHTTP(f *finder) {
	if len(f.listeners) == 0 {
		return
	}
	standsAlone := !slices.ContainsFunc(f.routers, func(r *router) bool { return r.framework != "" && len(r.declarations) > 0 })
	server := f.newApp("node:http", nil)
	for _, listener := range f.listeners {
		server.declareListener(listener, "")
	}
	if standsAlone {
		server.declareTableEntries()
	}
}

// branch is a route that a listener tells apart.
type branch struct {
	method string
	path   eval.Text
	// isPrefix says that only the start of the path was tested.
	isPrefix bool
	at       *eval.Assumption
	// narrowed lists the branches within it that test for more.
	narrowed []*branch
}

// declareListener declares the branches of a (req, res) function. When it serves
// one fixed path, only the methods tell them apart.
func (h *handle) declareListener(listener *eval.Function, fixed string) {
	f := h.finder
	seen := f.take(func() { f.machine.Pursue(listener, &eval.Call{Args: []eval.Value{&request{finder: f}, inert{}}}) })
	whole := &eval.Assumption{Test: listener.Node, Body: listener.Node}
	var all []*branch
	within := map[*eval.Assumption][]*branch{}
	if fixed != "" {
		all = []*branch{{path: eval.Text{S: fixed}, at: whole}}
		within[whole] = all
	}
	for _, at := range seen.assumptions {
		outer := within[cmp.Or(at.Outer, whole)]
		for _, way := range at.Ways {
			b := branchOf(way, fixed)
			if b == nil {
				continue
			}
			if i := slices.IndexFunc(outer, b.sameAs); i >= 0 {
				within[at] = append(within[at], outer[i])
				continue
			}
			b.at, all, within[at] = at, append(all, b), append(within[at], b)
			for _, parent := range outer {
				parent.narrowed = append(parent.narrowed, b)
			}
		}
		if within[at] == nil {
			within[at] = outer
		}
	}
	for _, b := range all {
		if method := b.answers(); method != "" {
			h.add(b.declaration(method, seen, whole))
		}
	}
}

func (b *branch) sameAs(other *branch) bool { return b.method == other.method && b.path == other.path }

var (
	refusedStatus = regexp.MustCompile(`\b40[45]\b`)
	refusal       = regexp.MustCompile(`(?i)\b40[45]\b|not[ _]?(allowed|found|supported)`)
)

// answers gives the method that a branch itself answers, or "" when it only leads to narrower ones.
func (b *branch) answers() string {
	if len(b.narrowed) == 0 && onlyRefuses(b.at.Body) {
		return ""
	} else if len(b.narrowed) == 0 {
		return cmp.Or(b.method, report.AnyMethod)
	}
	last := b.narrowed[len(b.narrowed)-1].at
	// A guard is a test that the rest of the block stands behind.
	isGuard := last.Body != last.Test && last.Body.Contains(last.Test)
	hasGet := slices.ContainsFunc(b.narrowed, func(n *branch) bool { return n.path == b.path && n.method == "GET" })
	rest := whatFollows(last.Test)
	if isGuard || hasGet || !rest.Exists() || refusal.MatchString(rest.Text()) || b.isPrefix && b.method == "" && b.narrowed[0].path != b.path {
		return ""
	}
	return cmp.Or(b.method, "GET")
}

// onlyRefuses says whether code answers 404 or 405 whatever happens.
func onlyRefuses(body syntax.Node) bool {
	for range body.Find("if_statement", "ternary_expression", "binary_expression", "catch_clause", "arrow_function", "function_expression") {
		return false
	}
	return refusedStatus.MatchString(body.Text())
}

// whatFollows gives the code that runs when a test and those chained before it all fail.
func whatFollows(test syntax.Node) syntax.Node {
	statement := test.Ancestor("if_statement", "switch_statement")
	if test.IsFunction() || statement.Function() != test.Function() {
		return syntax.Node{}
	}
	if rest := cmp.Or(statement.Field("alternative"), statement.Field("body").ChildOf("switch_default")); rest.Exists() {
		return rest
	}
	for statement.Parent().Is("else_clause") {
		statement = statement.Parent().Parent()
	}
	siblings := statement.Parent().Children()
	return statement.Parent().Child(slices.Index(siblings, statement) + 1)
}

// branchOf gives the route that some facts describe, or nil if they describe none or contradict each other.
func branchOf(way eval.Way, fixed string) *branch {
	b, parts := &branch{}, pathParts{count: -1}
	for _, fact := range way {
		if method, ok := fact.(methodIs); ok && b.method != "" && b.method != string(method) {
			return nil
		} else if ok {
			b.method = string(method)
		} else if fixed == "" && !parts.add(fact) {
			return nil
		}
	}
	if b.path.S = fixed; fixed == "" {
		b.path, b.isPrefix = parts.path()
	}
	if b.path.S == "" {
		return nil
	}
	return b
}

func (b *branch) declaration(method string, seen *reading, whole *eval.Assumption) declaration {
	d := declaration{methods: []string{method}, path: b.path, site: b.at.Test, handler: b.at.Callee}
	d.branch = Branch{Listener: whole.Body, Test: b.at.Test, Body: b.at.Body}
	if !d.handler.Exists() {
		if d.handler = b.at.Test; !d.handler.IsFunction() {
			d.handler = d.handler.Function()
		}
	}
	own := reading{}
	for _, in := range seen.inputs {
		if b.at == whole || liesIn(in.under, b.at) || liesIn(b.at, in.under) {
			own.inputs = append(own.inputs, in)
		}
	}
	if d.params = own.params(); d.path.Known() {
		d.path.S, d.params = namePathParams(d.path.S, own.inputs, d.params)
	}
	return d
}

func liesIn(inner, outer *eval.Assumption) bool {
	for inner != nil && inner != outer {
		inner = inner.Outer
	}
	return inner == outer
}
