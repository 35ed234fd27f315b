package rules

import (
	"slices"

	"reprobe/engine/audit/rules/internal/flow"
	"reprobe/engine/source/syntax"
)

// truth is three-valued, so that min is "and", max is "or" and minus is "not".
type truth int

const (
	no truth = iota - 1
	maybe
	yes
)

func truthOf(holds bool) truth {
	if holds {
		return yes
	}
	return no
}

// stranger works out what the code does in production with an origin that is in none of its lists.
type stranger struct {
	*flow.Code
	// origins are the parameters that hold the origin.
	origins map[syntax.Node]bool
	steps   int
}

func (a *app) admitsStranger(setting corsSetting) truth {
	s := &stranger{Code: a.code, origins: map[syntax.Node]bool{}}
	if setting.header {
		return min(s.reaches(setting.call, setting.call.Function()), s.admits(setting.origin))
	}
	if delegate := a.code.Value(setting.options); delegate.IsFunction() {
		return s.callsBack(delegate)
	}
	if _, known := a.code.Setting(setting.options, "origin"); !known {
		return maybe
	}
	return s.admits(setting.origin)
}

func (s *stranger) tired() bool {
	const mostSteps = 2000
	s.steps++
	return s.steps > mostSteps
}

func (s *stranger) isOrigin(n syntax.Node) bool {
	n = s.Resolve(n)
	binding := n.Declaration()
	fromHeaders := slices.Equal(binding.Path, []string{"origin"}) && flow.Name(binding.Value) == "headers"
	return n.Exists() &&
		(s.origins[binding.Name] || fromHeaders || isRequestOrigin(n) || flow.Name(n) == "origin" && flow.Name(n.Field("object")) == "headers")
}

// admits judges what is given as the allowed origin.
func (s *stranger) admits(n syntax.Node) truth {
	switch value := s.Resolve(n); {
	case s.tired():
		return maybe
	case s.isOrigin(n), value.Is("true"):
		return yes
	case !value.Exists(), value.Is("false", "null", "undefined"):
		return no
	case value.IsString():
		return truthOf(s.Spell(value) == "*")
	case value.IsFunction():
		s.takesOrigin(value, 0)
		return s.callsBack(value)
	case value.Is("object"):
		if origin, known := s.Setting(value, "origin"); known && origin.Exists() {
			return s.admits(origin)
		}
		return maybe
	case value.Is("array", "spread_element"), value.IsFallback():
		result := no
		for part := range value.Each() {
			result = max(result, s.admits(part))
		}
		return result
	case value.Is("ternary_expression"):
		test := s.holds(value.Field("condition"))
		return max(min(test, s.admits(value.Field("consequence"))), min(-test, s.admits(value.Field("alternative"))))
	case value.Is("unary_expression"), value.Is("binary_expression") && !value.HasToken("+"), slices.ContainsFunc(value.Arguments(), s.isOrigin),
		slices.Contains([]string{"some", "Boolean"}, flow.Name(value.Callee())):
		return s.holds(value)
	case s.Value(value) != value:
		return s.admits(s.Value(value))
	default:
		return s.admitsByIngredients(value)
	}
}

// admitsByIngredients takes a value for a list of origins if it is made from the environment and holds no pattern.
func (s *stranger) admitsByIngredients(value syntax.Node) truth {
	if !s.FromEnvironment(value) || slices.ContainsFunc(s.Ingredients(value), func(n syntax.Node) bool {
		pattern := n.Is("regex") && !n.Parent().Is("arguments") || flow.Name(n.Callee()) == "RegExp"
		return pattern || s.isOrigin(n) || n.Is("true") && !n.Parent().Is("pair")
	}) {
		return maybe
	}
	return no
}

func (s *stranger) takesOrigin(function syntax.Node, position int) {
	if parameters := function.Parameters(); position < len(parameters) {
		for name := range parameters[position].Pattern.Find("identifier") {
			s.origins[name] = true
		}
		s.origins[parameters[position].Pattern] = true
	}
}

// callsBack judges a function by what it hands to its second parameter.
func (s *stranger) callsBack(function syntax.Node) truth {
	parameters := function.Parameters()
	if len(parameters) < 2 {
		return maybe
	}
	result := no
	for use := range function.Field("body").Find("identifier") {
		call := use.Parent()
		switch failure := call.Argument(0); {
		case !parameters[1].Pattern.Contains(use.Declaration().Name), s.OffInProduction(use):
		case use.FieldName() != "function":
			result = max(result, maybe)
		case !failure.Is("new_expression"):
			result = max(result, min(s.reaches(call, function), s.admits(call.Argument(1))))
		}
	}
	return result
}

func (s *stranger) reaches(n, top syntax.Node) truth {
	result := yes
	for _, condition := range s.Conditions(n, top) {
		result = min(result, s.holds(condition.Test)*truthOf(condition.Holds))
	}
	return result
}

// holds judges a test.
func (s *stranger) holds(test syntax.Node) truth {
	n := s.Resolve(test)
	left, right := n.Field("left"), n.Field("right")
	switch operator := n.Field("operator").Kind(); {
	case s.tired():
		return maybe
	case s.isOrigin(n):
		return yes
	case operator == "!":
		return -s.holds(n.Field("argument"))
	case operator == "&&":
		return min(s.holds(left), s.holds(right))
	case operator == "||":
		return max(s.holds(left), s.holds(right))
	case flow.Name(left.Unwrap().Callee()) == "indexOf" && s.isOrigin(left.Unwrap().Argument(0)):
		return notFound[operator+right.Text()]
	case s.isListLength(n):
		return no
	case s.isListLength(left):
		return empty[operator+right.Text()]
	case s.isOrigin(left) != s.isOrigin(right) && n.Is("binary_expression"):
		return unequal[operator]
	case n.IsCall():
		return s.gives(n)
	default:
		return truth(s.InProduction(test))
	}
}

var (
	unequal = map[string]truth{"===": no, "==": no, "!==": yes, "!=": yes}
	// notFound has what each comparison makes of the -1 from indexOf.
	notFound = map[string]truth{"!==-1": no, "!=-1": no, ">-1": no, ">=0": no, "===-1": yes, "==-1": yes, "<0": yes}
	empty    = map[string]truth{"===0": yes, "==0": yes, "<1": yes, "!==0": no, "!=0": no, ">0": no}
)

// isListLength recognises the length of a list from the environment, which is 0 while its key is not set.
func (s *stranger) isListLength(n syntax.Node) bool {
	list, name := n.Member()
	return (name == "length" || name == "size") && s.FromEnvironment(list)
}

func (s *stranger) gives(call syntax.Node) truth {
	name, function := flow.Name(call.Callee()), s.Value(call.Callee())
	position := slices.IndexFunc(call.Arguments(), s.isOrigin)
	switch {
	case name == "some" || name == "find":
		function = s.Value(call.Argument(0))
	case function.IsFunction() && position >= 0:
		s.takesOrigin(function, position)
	case (name == "includes" || name == "has") && position == 0:
		return no
	}
	if !function.IsFunction() {
		return maybe
	}
	result := no
	for _, returned := range function.Returns() {
		result = max(result, min(s.reaches(returned, function), s.holds(returned)))
	}
	return result
}
