package code

import (
	"slices"

	"reprobe/engine/source/syntax"
)

// Kinds of statement that the grammars name differently.
var (
	Loops          = []string{"for_statement", "for_in_statement", "while_statement"}
	Comprehensions = []string{"list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression"}
	Throws         = []string{"throw_statement", "raise_statement"}
	Catches        = []string{"catch_clause", "except_clause"}
	Jumps          = []string{"return_statement", "throw_statement", "raise_statement", "continue_statement", "break_statement"}
	Assignments    = []string{"assignment_expression", "assignment"}
)

// Statement is the statement that holds n, or the body of a function that is one expression.
func Statement(n Node) Node {
	for ; n.Exists(); n = n.Parent() {
		parent := n.Parent()
		bare := n.FieldName() == "consequence" && parent.Is("if_statement") ||
			n.FieldName() == "body" && (parent.IsFunction() || parent.Is(Loops...)) ||
			parent.Is("else_clause")
		if parent.Is(syntax.Blocks...) || bare {
			return n
		}
	}
	return n
}

// Last is the last statement of a block.
func Last(body Node) Node {
	if all := body.Statements(); len(all) > 0 {
		return all[len(all)-1]
	}
	return Node{}
}

// Previous is the sibling before n.
func Previous(n Node) Node { return sibling(n, -1) }

// Next is the sibling after n.
func Next(n Node) Node { return sibling(n, 1) }

func sibling(n Node, step int) Node {
	return n.Parent().Child(slices.Index(n.Parent().Children(), n) + step)
}

// Branches are the bodies of an if statement, and whether one of them always runs.
func Branches(statement Node) (bodies []Node, exhaustive bool) {
	bodies = []Node{statement.Field("consequence")}
	for _, clause := range statement.Children() {
		if clause.Is("elif_clause") {
			bodies = append(bodies, clause.Field("consequence"))
		} else if clause.Is("else_clause") {
			bodies, exhaustive = append(bodies, clause.Child(0)), true
		}
	}
	return bodies, exhaustive
}

// CatchBody is the block of a catch or except clause.
func CatchBody(clause Node) Node { return clause.Child(len(clause.Children()) - 1) }

// Caught is the variable that a catch or except clause binds.
func Caught(clause Node) Node {
	return First(clause.Field("parameter"), clause.Child(0).Field("alias").Child(0))
}

// CatchesAll says whether a clause takes every error.
func CatchesAll(clause Node) bool {
	taken := clause.Child(0)
	if taken.Is("as_pattern") {
		taken = taken.Child(0)
	}
	return clause.Is("catch_clause") || clause.Is("except_clause") && (taken.Is("block") || Named(taken, "Exception", "BaseException"))
}

// CatchAllAround is the clause, in the same function, that takes every error of n.
func CatchAllAround(n Node) Node {
	for try := n.Ancestor("try_statement"); try.Exists() && try.Function() == n.Function(); try = try.Ancestor("try_statement") {
		if i := slices.IndexFunc(try.Children(), CatchesAll); i >= 0 && try.Field("body").Contains(n) {
			return try.Child(i)
		}
	}
	return Node{}
}

// Always says whether every path through a statement meets one for which done holds.
func Always(statement Node, done func(Node) bool) bool {
	always := func(n Node) bool { return Always(n, done) }
	all := func(bodies []Node) bool {
		return !slices.ContainsFunc(bodies, func(n Node) bool { return !always(n) })
	}
	switch {
	case statement.Is(syntax.Blocks...):
		return slices.ContainsFunc(statement.Children(), always)
	case statement.Is("if_statement"):
		bodies, exhaustive := Branches(statement)
		return exhaustive && all(bodies)
	case statement.Is("try_statement"):
		bodies := []Node{statement.Field("body")}
		for _, clause := range statement.Children() {
			if clause.Is(Catches...) {
				bodies = append(bodies, CatchBody(clause))
			}
		}
		return all(bodies)
	case statement.Is("with_statement"):
		return always(statement.Field("body"))
	case statement.Is("switch_statement"):
		last := Last(statement.Field("body").Child(len(statement.Field("body").Children()) - 1))
		return last.Parent().Is("switch_default") && always(last.Parent())
	case statement.Is(Loops...) || !statement.Exists():
		return false
	}
	return done(statement)
}

// Leaves says whether every path through a statement returns or throws.
func Leaves(statement Node) bool {
	return Always(statement, func(n Node) bool {
		return n.Is("return_statement") || n.Is(Throws...) || IsCall(n.Child(0), "abort", "throw")
	})
}

// IsConditional says whether the statement can run without evaluating n.
func IsConditional(n, statement Node) bool {
	for ; n.Exists() && n != statement; n = n.Parent() {
		parent := n.Parent()
		lazy := parent.IsFallback() || slices.Contains([]string{"&&", "and"}, Operator(parent))
		if lazy && n.FieldName() == "right" || parent.Is(Choices...) && Condition(parent) != n || parent.Is("elif_clause") {
			return true
		}
		if parent.Is("if_statement") && Condition(parent) != n {
			return true
		}
	}
	return false
}

// IsTested says whether only the truth of n matters.
func IsTested(n Node) bool {
	n = Outer(n)
	switch parent := n.Parent(); {
	case parent.Is("not_operator") || parent.Is("unary_expression") && Operator(parent) == "!":
		return true
	case parent.Is("boolean_operator") || slices.Contains([]string{"&&", "||"}, Operator(parent)):
		return n.FieldName() == "left" || IsTested(parent)
	case IsResult(n):
		return IsCall(CallTaking(n.Function()), "filter", "find", "findIndex", "some", "every")
	default:
		return n.Exists() && Condition(parent) == n
	}
}
