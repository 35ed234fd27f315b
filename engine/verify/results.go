package verify

import (
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/source/syntax"
)

var (
	sendingMethods = []string{
		"json",
		"jsonp",
		"send",
		"end",
		"write",
		"render",
		"redirect",
		"sendStatus",
		"sendFile",
		"download",
		"text",
		"html",
		"view",
	}
	// wrappers turn a value into an answer, and add nothing to it.
	wrappers    = regexp.MustCompile(`^(abort|HTTPException|jsonify|make_response|\w*Response|json|next|done)$`)
	errorStatus = regexp.MustCompile(`\b[45]\d\d\b|HTTP_[45]|NOT_FOUND|BAD_REQUEST|UNAUTHORIZED|notFound|NotFound|BadRequest|\bnext\(\w`)
	alwaysTrue  = regexp.MustCompile(`^(true|True|1|!0|!false|not False)$|(\|\||\bor) (true|True|1)$|^(true|True|1) (\|\||or\b)`)
	alwaysFalse = regexp.MustCompile(`^(false|False|0|null|None|!1|!true|not True)$|(&&|\band) (false|False|0)$|^(false|False|0) (&&|and\b)`)
)

// resultsOf lists what a function and its callbacks can return or send.
func resultsOf(function syntax.Node) []syntax.Node {
	var results []syntax.Node
	add := func(n syntax.Node) {
		if n.Exists() && isLive(n, function) && !slices.ContainsFunc(results, func(r syntax.Node) bool { return r.Contains(n) }) {
			results = append(results, n)
		}
	}
	if body := function.Field("body"); !body.Is("statement_block", "block") {
		add(body)
	}
	for n := range function.Find("return_statement", "yield", "yield_expression", "call_expression", "assignment_expression") {
		switch {
		case n.Is("return_statement", "yield", "yield_expression"):
			add(n.Child(0))
		case sends(n):
			add(n)
		}
	}
	return results
}

// sends says whether a call or an assignment gives the client its answer.
func sends(n syntax.Node) bool {
	if n.Is("assignment_expression") {
		return strings.HasSuffix(n.Field("left").Dotted(), "ctx.body")
	}
	_, method := n.Callee().Member()
	return isResponse(n.Callee().ChainRoot()) && slices.Contains(sendingMethods, method) || slices.ContainsFunc(n.Arguments(), isResponse)
}

func isResponse(n syntax.Node) bool {
	return n.Is("identifier") && slices.Contains(responseNames, n.Text()) && n.Declaration().Kind == syntax.BoundParameter &&
		!isCallback(n.Declaration().Name.Function()) && !n.File().IsPython()
}

// isLive is false for code after an exit that is always taken, or under a condition that never holds.
func isLive(n, function syntax.Node) bool {
	for ; n.Exists() && n != function; n = n.Parent() {
		parent := n.Parent()
		condition := conditionOf(parent).Text()
		if n.FieldName() == "consequence" && alwaysFalse.MatchString(condition) ||
			n.FieldName() == "alternative" && alwaysTrue.MatchString(condition) {
			return false
		}
		if !parent.Is("statement_block", "block") || n.Is("function_declaration") {
			continue
		}
		for sibling := range parent.Each() {
			if sibling != n && sibling.Start() < n.Start() && alwaysExits(sibling) {
				return false
			}
		}
	}
	return true
}

func conditionOf(n syntax.Node) syntax.Node {
	if n.Is("conditional_expression") {
		return n.Child(1)
	}
	if n.Is("if_statement", "elif_clause", "ternary_expression") {
		return n.Field("condition").Unwrap()
	}
	return syntax.Node{}
}

func alwaysExits(statement syntax.Node) bool {
	switch {
	case statement.Is("return_statement", "throw_statement", "raise_statement"):
		return true
	case statement.Is("statement_block", "block"):
		return slices.ContainsFunc(statement.Children(), alwaysExits)
	case statement.Is("if_statement"):
		return alwaysTrue.MatchString(conditionOf(statement).Text()) && alwaysExits(statement.Field("consequence"))
	default:
		return statement.Is("expression_statement") && statement.Child(0).Callee().Text() == "abort"
	}
}

// sources collects what a function's results are computed from, as chains of names.
type sources struct {
	function syntax.Node
	// original is the file before the patch. What it does not name is the patch's own, and is looked into.
	original *syntax.File
	names    map[string]bool
	visited  map[syntax.Node]bool
}

func sourcesOf(function syntax.Node, original *syntax.File, nodes ...syntax.Node) map[string]bool {
	s := sources{function, original, map[string]bool{}, map[syntax.Node]bool{}}
	for _, n := range nodes {
		s.collect(n)
	}
	return s.names
}

func (s sources) collect(n syntax.Node) {
	if !n.Exists() || s.visited[n] {
		return
	}
	s.visited[n] = true
	for name := range n.Find("identifier", "shorthand_property_identifier", "this") {
		if isValue(name) && isLive(name, s.function) {
			s.follow(name)
		}
	}
}

func (s sources) follow(name syntax.Node) {
	binding := name.Declaration()
	isLocal := binding.Kind == syntax.BoundVariable && s.function.Contains(binding.Name)
	isNew := binding.Kind != syntax.BoundImport && binding.Kind != syntax.BoundParameter && binding.Value.Exists() &&
		!hasWord(string(s.original.Source), name.Text())
	chain := chainFrom(name)
	switch {
	case isLocal || isNew:
		before := len(s.names)
		s.collect(binding.Value)
		for _, use := range binding.Uses() {
			s.collect(statementChanging(use))
		}
		if strings.Contains(chain, ".") && (len(s.names) > before || !isNew) {
			s.names[chain] = true
		}
	case binding.Exists() || name.Is("this") || strings.HasPrefix(chain, "process.") || strings.HasPrefix(chain, "Date"):
		s.names[chain] = true
	}
}

// isValue leaves out the names that only label something, and those that only carry the answer.
func isValue(name syntax.Node) bool {
	parent := name.Parent()
	switch {
	case name.FieldName() == "attribute", name.FieldName() == "name", name.Declaration().Name == name:
		return false
	case isResponse(name):
		_, member := parent.Member()
		return slices.Contains([]string{"locals", "req", "query", "params", "state", "request"}, member)
	case wrappers.MatchString(name.Text()) && !name.Declaration().Value.Exists():
		return false
	default:
		return parent.Callee() != name || !sends(parent)
	}
}

func chainFrom(name syntax.Node) string {
	chain := name.Text()
	for n := name; ; {
		parent := n.Parent()
		object, member := parent.Member()
		switch {
		case parent.Unwrap() == n.Unwrap():
		case object.Exists() && object == n.Unwrap() && member != "":
			chain += "." + member
		default:
			return chain
		}
		n = parent
	}
}

// statementChanging gives the statement in which a use assigns to its variable or calls a method of it.
func statementChanging(use syntax.Node) syntax.Node {
	statement := use.Ancestor("expression_statement")
	expression := statement.Child(0).Unwrap()
	if expression.Field("left").ChainRoot() == use || expression.IsCall() && expression.ChainRoot() == use {
		return statement
	}
	return syntax.Node{}
}
