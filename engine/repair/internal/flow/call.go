package flow

import (
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/source/syntax"
)

var (
	// finders give one record, or nothing.
	finders = []string{
		"find", "findLast", "findOne", "findOneBy", "findById", "findByPk", "findUnique", "findFirst", "findIndex", "get",
		"first", "one_or_none", "scalar", "scalar_one_or_none", "fetchone", "fetchrow", "fetch_one", "find_one", "get_or_none",
		"next", "match", "search", "fullmatch", "exec", "executeTakeFirst",
	}
	// searches give a list that may be empty.
	searches = []string{"filter", "filter_by", "where", "query", "execute", "all", "fetchall", "findAll", "findMany", "select", "list"}
	ends     = []string{"at", "pop", "shift"}
	// refiners pass on the result of the query that they are called on.
	refiners = []string{"lean", "populate", "exec", "select"}
)

func (t *Tracer) call(call node) Origin {
	receiver, first := code.Receiver(call), call.Argument(0)
	if input, ok := t.getter(call); ok {
		return Origin{Kind: Request, Owner: receiver, Key: input.Name, Input: input}
	}
	if helper := t.Callee(call); helper.Exists() {
		t.entered[helper] = call
		return t.result(helper, call)
	}
	key, literalKey := first.Literal()
	switch {
	case code.Named(call, "get") && literalKey && code.IsPython(call) && receiver.Exists():
		if fallback := call.Argument(1); fallback.Exists() && !code.IsNothing(fallback) {
			return Origin{}
		}
		return t.field(receiver, key)
	case code.Named(call, "resolve") && receiver.Text() == "Promise":
		return t.Trace(first)
	case code.Named(call, refiners...) && t.Trace(receiver).Kind == Lookup:
		return t.Trace(receiver)
	case code.Named(call, ends...) && receiver.Exists():
		return t.position(receiver)
	case code.Named(call, "next") && !receiver.Exists():
		return Origin{Kind: Lookup, Owner: first, Selectors: slices.Collect(first.Find("if_clause", "lambda"))}
	case code.Named(call, finders...), QuietFinder(call) != "":
		return Origin{Kind: Lookup, Owner: receiver, Selectors: chainArguments(call)}
	}
	return Origin{}
}

// QuietFinder names the twin of a look-up such as findUniqueOrThrow that gives nothing where that throws, or is "".
func QuietFinder(call syntax.Node) string {
	for _, suffix := range []string{"OrThrow", "OrFail"} {
		if name, throws := strings.CutSuffix(code.Name(call), suffix); throws && name != "get" && slices.Contains(finders, name) {
			return name
		}
	}
	return ""
}

// chainArguments are the arguments of every call in a.b(x).c(y).
func chainArguments(call node) []node {
	var arguments []node
	for n := call; n.Exists(); n = code.First(code.Owner(n), n.Callee()).Unwrap() {
		if n.IsCall() {
			arguments = append(arguments, n.Field("arguments"))
		}
	}
	return arguments
}

// result is the origin of what a helper returns. A helper that returns
// nothing on some path is a look-up in its own right.
func (t *Tracer) result(helper, call node) Origin {
	results := helper.Returns()
	values := slices.DeleteFunc(slices.Clone(results), code.IsNothing)
	body := helper.Field("body")
	optional := len(values) < len(results) || body.Is(syntax.Blocks...) && !code.Leaves(body) ||
		slices.ContainsFunc(values, func(v node) bool {
			return v.Is(code.Choices...) && slices.ContainsFunc(v.Children(), code.IsNothing)
		})
	switch {
	case len(values) == 0:
		return Origin{}
	case optional:
		return Origin{Kind: Lookup, Selectors: []node{call.Field("arguments")}}
	case code.IsCall(values[0], "Promise"):
		return t.resolved(values[0].Argument(0))
	}
	return t.Trace(values[len(values)-1])
}

// resolved is what the executor of a new Promise settles it with.
func (t *Tracer) resolved(executor node) Origin {
	for _, use := range code.Reads(code.Param(executor, 0)) {
		if value := code.CallOf(use).Argument(0); value.Exists() {
			return t.Trace(value)
		}
	}
	return Origin{}
}

func (t *Tracer) parameter(fn, pattern node) Origin {
	params := fn.Parameters()
	i := slices.IndexFunc(params, func(p syntax.Parameter) bool { return p.Pattern == pattern })
	if i < 0 {
		return Origin{}
	}
	if origin, ok := t.injected(fn, params[i]); ok {
		return origin
	}
	for _, use := range append([]node{fn}, t.References(fn)...) {
		if origin, ok := t.handedToCallback(use, i); ok {
			return origin
		}
	}
	call := t.Caller(fn)
	if named := call.Keyword(params[i].Name); named.Exists() {
		return t.Trace(named)
	}
	if params[0].Name == "self" || params[0].Name == "cls" {
		i--
	}
	return t.Trace(call.Argument(i))
}

// handedToCallback is what the call that takes a callback passes to it at a position.
func (t *Tracer) handedToCallback(callback node, position int) (Origin, bool) {
	call := code.CallTaking(callback)
	switch collection := code.Iterated(callback); {
	case !call.Exists():
	case collection.Exists():
		element := position == 0 && !code.Named(call, "reduce") || position == 1 && code.Named(call, "reduce", "sort", "toSorted")
		if element {
			return t.element(collection), true
		}
	case code.Named(call, "then") && position == 0:
		return t.Trace(code.Receiver(call)), true
	case position == 1 && code.Named(code.Param(callback, 0), "err", "error", "e", "_err"):
		if value := t.calledBackWith(call, callback); value.Exists() {
			return t.Trace(value), true
		}
		if code.Named(call, finders...) {
			selectors := slices.DeleteFunc(call.Arguments(), node.IsFunction)
			return Origin{Kind: Lookup, Owner: code.Receiver(call), Selectors: selectors}, true
		}
		return Origin{Node: call}, true
	}
	return Origin{}, false
}

// calledBackWith is the value in callback(null, value), inside the app's helper that a call enters.
func (t *Tracer) calledBackWith(call, callback node) node {
	helper := t.Callee(call)
	t.entered[helper] = call
	for _, use := range code.Reads(code.Param(helper, slices.Index(call.Arguments(), callback))) {
		if value := code.CallOf(use).Argument(1); value.Exists() {
			return value
		}
	}
	return node{}
}
