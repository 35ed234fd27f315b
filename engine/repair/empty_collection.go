package repair

import (
	"slices"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
	"reprobe/engine/repair/internal/reply"
)

// emptyCollection mends an average, a maximum or a first member of nothing.
func emptyCollection(s *scene) []fix {
	switch {
	case s.is("ZeroDivisionError", "DivisionByZero") || s.says("Division by zero", "DivisionUndefined"):
		return each(s.divisors(), s.zeroDivisor)
	case s.says("Reduce of empty array"):
		return each(keep(s.failedCalls(), func(call node) bool { return code.Named(call, "reduce") }), s.emptyReduce)
	case s.is("StatisticsError") || s.says("empty sequence", "argument is empty", "empty iterable", "pop from empty"):
		return each(s.failedCalls(), s.emptyAggregate)
	case s.is("IndexError"):
		return each(s.pinned(s.near("subscript")), s.missingMember)
	}
	return each(s.absent(), s.absentMember)
}

const emptyAssumption = "The collection may be empty, and callers accept null for what cannot be worked out from nothing."

func emptySummary(collection node) string {
	return "Give null when " + brief(collection) + " is empty."
}

func (s *scene) divisors() []node {
	var divisors []node
	for _, division := range s.pinned(keep(s.near("binary_operator", "binary_expression"), func(n node) bool {
		return slices.Contains([]string{"/", "//", "%"}, code.Operator(n)) && !n.Field("right").Is(code.Numbers...)
	})) {
		divisors = append(divisors, division.Field("right"))
	}
	return divisors
}

func (s *scene) zeroDivisor(divisor node) []fix {
	test := divisor.Unwrap()
	if collection := code.Sized(divisor); collection.Exists() && code.IsPython(divisor) {
		test = collection
	}
	return attempt("Give null when "+brief(divisor)+" is zero.", "The divisor may be zero, and callers accept null for a ratio that has no value.", func(p *edit.Patch) bool {
		return (code.IsPlain(test) || code.IsCall(test, "sum")) && s.nulling(p).when(test.Text(), divisor.Parent())
	})
}

func (s *scene) emptyReduce(call node) []fix {
	collection, callback := code.Receiver(call), s.Function(call.Argument(0))
	step := code.First(callback.Returns()...).Unwrap()
	divided := slices.ContainsFunc(s.Holders(call), func(holder node) bool { return code.Operator(code.Outer(holder).Parent()) == "/" })
	sum := always("Start the sum at 0.", "The sum of nothing is 0.", func(p *edit.Patch) { p.AddArgument(call, "0") })
	if code.Operator(step) != "+" {
		return s.withoutMembers(call, collection)
	}
	if !divided {
		return sum
	}
	// Starting at 0 would make the average NaN.
	return attempt(emptySummary(collection), emptyAssumption, func(p *edit.Patch) bool {
		size := s.sizeOf(collection)
		return size != "" && s.nulling(p).when(size, call)
	})
}

// sizeOf spells a test that a collection has members, or is empty if that would repeat work.
func (s *scene) sizeOf(collection node) string {
	for collection = collection.Unwrap(); ; {
		switch source := collection.ChildOf("for_in_clause").Field("right"); {
		case code.IsCall(collection, "map", "sort", "toSorted", "reverse", "most_common") && code.Receiver(collection).Exists(), code.IsCall(collection, "values", "items") && code.IsPython(collection):
			collection = code.Receiver(collection)
		case code.IsCall(collection, "sorted", "list", "Counter"):
			collection = collection.Argument(0)
		case source.Exists() && !collection.ChildOf("if_clause").Exists():
			collection = source
		case collection.Is("array") && len(collection.Children()) == 1 && collection.Child(0).Is("spread_element"):
			collection = collection.Child(0).Child(0)
		case !collection.Exists() || !code.IsPlain(collection) || collection.Is(code.Comprehensions...):
			return ""
		case code.IsPython(collection):
			return collection.Text()
		default:
			return collection.Text() + ".length"
		}
	}
}

func (s *scene) emptyAggregate(call node) []fix {
	collection := code.First(call.Argument(0), code.Receiver(call))
	if !code.Named(call, "max", "min", "mean", "fmean", "median", "mode", "stdev", "choice", "pop", "reduce") {
		return nil
	}
	if code.Named(call, "reduce") {
		collection = call.Argument(1)
	}
	if code.Named(call, "max", "min") && s.nulling(nil).computation(call) == call && !s.answersOnlyWith(call) {
		return attempt(emptySummary(collection), emptyAssumption, func(p *edit.Patch) bool {
			p.AddArgument(call, "default=None")
			return s.nulling(p).settles(call)
		})
	}
	return s.withoutMembers(call, collection)
}

func (s *scene) missingMember(subscript node) []fix {
	if s.Trace(subscript).Kind != flow.Position || code.IsCall(s.Trace(code.Owner(subscript)).Node, "split") {
		return nil
	}
	if index := code.Index(subscript); index.Text() != "0" && index.Text() != "-1" {
		return nil
	}
	return s.withoutMembers(subscript, code.Owner(subscript))
}

// withoutMembers mends an expression that picks from a collection: null where it is a part of the answer, and 404 where it is all of it.
func (s *scene) withoutMembers(pick, collection node) []fix {
	size := s.sizeOf(collection)
	if !s.answersOnlyWith(pick) {
		return attempt(emptySummary(collection), emptyAssumption, func(p *edit.Patch) bool {
			return size != "" && s.nulling(p).when(size, pick)
		})
	}
	return attempt(nothingYetSummary(collection), nothingYetAssumption, func(p *edit.Patch) bool {
		return size != "" && s.refuseWhen(p, pick, edit.StyleOf(pick).Not(size), nothingYet(collection))
	})
}

const nothingYetAssumption = "The collection may be empty, and then there is nothing for this route to show."

func nothingYetSummary(collection node) string {
	return "Answer 404 when " + brief(collection) + " is empty."
}

func nothingYet(collection node) reply.Refusal {
	return reply.Refusal{Status: 404, Message: "no " + nounOf(flow.Origin{Trail: []node{code.Root(collection), collection}}) + " found"}
}

// answersOnlyWith says whether a picked member is all that the answer is about, and not one row of many.
func (s *scene) answersOnlyWith(pick node) bool {
	repeated := pick.Ancestor(code.Comprehensions...).Exists() || pick.Ancestor(code.Loops...).Exists()
	s.Sources([]node{code.First(code.Owner(pick), code.Receiver(pick), pick.Argument(0), pick)}, func(source flow.Origin) {
		repeated = repeated || source.Kind == flow.Element && s.loopsOver(source, pick)
	})
	uses := keep(s.Holders(pick), func(holder node) bool {
		return !code.IsVariable(code.Target(holder)) && (!code.IsResult(holder) || s.IsRoute(holder.Function()))
	})
	return !repeated && len(uses) > 0 && all(uses, func(use node) bool { return isWholeAnswer(s, use) })
}

// absentMember mends JavaScript's list[0].name.
func (s *scene) absentMember(value node) []fix {
	origin := s.Trace(value)
	if origin.Kind != flow.Position || code.IsPython(value) {
		return nil
	}
	pick, collection := origin.Node, origin.Owner
	if code.IsVariable(pick) {
		pick, collection = value, code.First(code.Assigned(collection.Parent()), collection)
	}
	if !s.answersOnlyWith(pick) {
		return attempt(emptySummary(collection), emptyAssumption, func(p *edit.Patch) bool { return s.nullFrom(p, value) })
	}
	return s.guards(nothingYetSummary(collection), nothingYetAssumption,
		guard{value, edit.StyleOf(value).Missing, nothingYet(collection), nounOf(origin)})
}
