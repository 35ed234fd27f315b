package inputs

import (
	"regexp"
	"slices"

	"reprobe/engine/source/syntax"
)

var refusalWord = regexp.MustCompile(`(?i)^(4\d\d|abort|flash|throw|reject|bad|errs?|msg|message|problems?|issues|missing)$|` +
	`error|fail|invalid|bad_?request|unprocessable|^HTTP_4`)

// refuses says whether a branch turns the request down, going by what it does outside any further test.
func refuses(n syntax.Node) bool {
	switch {
	case n.Is("throw_statement", "raise_statement"):
		return true
	case n.IsFunction(), n.Is("if_statement", "try_statement", "switch_statement", "elif_clause", "for_statement", "for_in_statement"):
		return false
	case n.Is("pair", "keyword_argument") && n.Child(1).Is("null", "none", "false"):
		return false
	case n.Is("pair") && slices.Contains([]string{"msg", "message"}, n.Child(0).Key()):
		return refuses(n.Child(1)) // A success has a message too.
	case n.Is("identifier", "property_identifier", "number", "integer", "shorthand_property_identifier"):
		return refusalWord.MatchString(n.Text()) && (n.Text() != "message" && n.Text() != "msg" || n.FieldName() == "left")
	case n.IsString():
		return n.Key() == "error" || n.Key() == "errors"
	case n.IsCall() && n.Callee().Text() == "next" && len(n.Arguments()) == 1 && !n.File().IsPython():
		return true
	}
	return slices.ContainsFunc(n.Children(), refuses)
}

// exitOf gives the statement by which a branch always leaves, if it does.
func exitOf(branch syntax.Node) syntax.Node {
	for _, statement := range branch.Statements() {
		if statement.Is("return_statement", "throw_statement", "raise_statement", "continue_statement") {
			return statement
		}
	}
	return syntax.Node{}
}

// givesUp says whether a branch only answers and leaves, on a condition that asks nothing of the request.
func givesUp(branch syntax.Node, when []fact) bool {
	result := exitOf(branch).Child(0)
	if !result.Exists() || result.Is("null", "none", "true", "undefined", "identifier") || len(branch.Statements()) > 2 {
		return false
	}
	passesOn := result.IsCall() && result.Callee().Text() == "next"
	return !passesOn && !slices.ContainsFunc(when, func(f fact) bool { return f.present })
}

// lastResort gives what follows a test when that is only one statement.
func lastResort(statement syntax.Node) syntax.Node {
	siblings := statement.Parent().Children()
	if len(siblings) >= 2 && siblings[len(siblings)-2] == statement {
		return siblings[len(siblings)-1]
	}
	return syntax.Node{}
}
