package repair

import (
	"slices"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
	"reprobe/engine/repair/internal/reply"
)

// emptyCollection mends an average, a maximum or a first member of nothing.
func emptyCollection(c *crashContext) []fix {
	fixes := nullForEmpty(c)
	if len(fixes) == 0 {
		return nil
	}
	// A filter that misses by letter case or type empties a collection that has members.
	for _, test := range keep(c.InReach(code.Binaries...), isEquality) {
		for _, r := range siblings(c, c.Trace(test.Child(0))) {
			wanted := c.Project.Resolve(test.Child(1)).Text()
			if _, stored := nearMatch([]string{wanted, r[c.Trace(test.Child(0)).Key]}); stored != "" {
				return ask("The filter at "+test.Location()+" asks for "+wanted+", and the records have "+stored+".", "Do they mean the same?")
			}
		}
	}
	return fixes
}

func nullForEmpty(c *crashContext) []fix {
	switch {
	case c.is("ZeroDivisionError", "DivisionByZero") || c.says("Division by zero", "DivisionUndefined"):
		return c.each(failedDivisors(c), zeroDivisor)
	case c.says("Reduce of empty array"):
		return c.each(keep(c.failedCalls(), func(call node) bool { return code.Named(call, "reduce") }), emptyReduce)
	case c.is("StatisticsError") || c.says("empty sequence", "argument is empty", "empty iterable", "pop from empty"):
		return c.each(c.failedCalls(), emptyAggregate)
	case c.is("IndexError"):
		return c.each(c.pinned(c.near("subscript")), missingMember)
	}
	return c.each(c.absent(), absentMember)
}

const emptyAssumption = "The collection may be empty, and callers accept null for what cannot be worked out from nothing."

func emptySummary(collection node) string {
	return "Give null when " + brief(collection) + " is empty."
}

func failedDivisors(c *crashContext) []node {
	var divisors []node
	for _, division := range c.pinned(keep(c.near("binary_operator", "binary_expression"), func(n node) bool {
		return slices.Contains([]string{"/", "//", "%"}, code.Operator(n)) && !n.Field("right").Is(code.Numbers...)
	})) {
		divisors = append(divisors, division.Field("right"))
	}
	return divisors
}

func zeroDivisor(c *crashContext, divisor node) []fix {
	test := divisor.Unwrap()
	if collection := code.Sized(divisor); collection.Exists() && code.IsPython(divisor) {
		test = collection
	}
	return attempt(
		"Give null when "+brief(divisor)+" is zero.",
		"The divisor may be zero, and callers accept null for a ratio that has no value.",
		func(p *edit.Patch) bool {
			return (code.IsPlain(test) || code.IsCall(test, "sum")) && c.nulling(p).when(test.Text(), divisor.Parent())
		},
	)
}

func emptyReduce(c *crashContext, call node) []fix {
	collection, callback := code.Receiver(call), c.Function(call.Argument(0))
	step := code.First(callback.Returns()...).Unwrap()
	divided := slices.ContainsFunc(c.Holders(call), func(holder node) bool { return code.Operator(code.Outer(holder).Parent()) == "/" })
	sum := always("Start the sum at 0.", "The sum of nothing is 0.", func(p *edit.Patch) { p.AddArgument(call, "0") })
	if code.Operator(step) != "+" {
		return withoutMembers(c, call, collection)
	}
	if !divided {
		return sum
	}
	// Starting at 0 would make the average NaN.
	return attempt(emptySummary(collection), emptyAssumption, func(p *edit.Patch) bool {
		size := sizeOf(collection)
		return size != "" && c.nulling(p).when(size, call)
	})
}

// sizeOf spells a test that a collection has members, or is empty if that would repeat work.
func sizeOf(collection node) string {
	for collection = collection.Unwrap(); ; {
		switch source := collection.ChildOf("for_in_clause").Field("right"); {
		case code.IsCall(collection, "map", "sort", "toSorted", "reverse", "most_common") && code.Receiver(collection).Exists(),
			code.IsCall(collection, "values", "items") && code.IsPython(collection):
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

func emptyAggregate(c *crashContext, call node) []fix {
	collection := code.First(call.Argument(0), code.Receiver(call))
	if !code.Named(call, "max", "min", "mean", "fmean", "median", "mode", "stdev", "choice", "pop", "reduce") {
		return nil
	}
	if code.Named(call, "reduce") {
		collection = call.Argument(1)
	}
	if code.Named(call, "max", "min") && c.nulling(nil).computation(call) == call && !answersOnlyWith(c, call) {
		return attempt(emptySummary(collection), emptyAssumption, func(p *edit.Patch) bool {
			p.AddArgument(call, "default=None")
			return c.nulling(p).settles(call)
		})
	}
	return withoutMembers(c, call, collection)
}

func missingMember(c *crashContext, subscript node) []fix {
	if c.Trace(subscript).Kind != flow.Position || code.IsCall(c.Trace(code.Owner(subscript)).Node, "split") {
		return nil
	}
	if index := code.Index(subscript); index.Text() != "0" && index.Text() != "-1" {
		return nil
	}
	return withoutMembers(c, subscript, code.Owner(subscript))
}

// withoutMembers mends an expression that picks from a collection: null where it is a part of the answer, and 404 where it is all of it.
func withoutMembers(c *crashContext, pick, collection node) []fix {
	size := sizeOf(collection)
	if !answersOnlyWith(c, pick) {
		return attempt(emptySummary(collection), emptyAssumption, func(p *edit.Patch) bool {
			return size != "" && c.nulling(p).when(size, pick)
		})
	}
	return attempt(nothingYetSummary(collection), nothingYetAssumption, func(p *edit.Patch) bool {
		return size != "" && refuseWhen(c, p, pick, edit.StyleOf(pick).Not(size), nothingYet(collection))
	})
}

const nothingYetAssumption = "The collection may be empty, and then there is nothing for this route to show."

func nothingYetSummary(collection node) string {
	return "Answer 404 when " + brief(collection) + " is empty."
}

func nothingYet(collection node) reply.Refusal {
	return reply.Refusal{Status: 404, Message: "no " + nounOf(flow.Origin{Trail: []node{collection.ChainRoot(), collection}}) + " found"}
}

// answersOnlyWith says whether a picked member is all that the answer is about, and not one row of many.
func answersOnlyWith(c *crashContext, pick node) bool {
	repeated := pick.Ancestor(code.Comprehensions...).Exists() || pick.Ancestor(code.Loops...).Exists()
	c.Sources([]node{code.First(code.Owner(pick), code.Receiver(pick), pick.Argument(0), pick)}, func(source flow.Origin) {
		repeated = repeated || source.Kind == flow.Element && loopsOver(c, source, pick)
	})
	uses := keep(c.Holders(pick), func(holder node) bool {
		return !code.IsVariable(code.Target(holder)) && (!code.IsResult(holder) || c.IsRoute(holder.Function()))
	})
	return !repeated && len(uses) > 0 && all(uses, func(use node) bool { return isWholeAnswer(c, use) })
}

// absentMember mends JavaScript's list[0].name.
func absentMember(c *crashContext, value node) []fix {
	origin := c.Trace(value)
	if origin.Kind != flow.Position || code.IsPython(value) {
		return nil
	}
	pick, collection := origin.Node, origin.Owner
	if code.IsVariable(pick) {
		pick, collection = value, code.First(code.Assigned(collection.Parent()), collection)
	}
	if !answersOnlyWith(c, pick) {
		return attempt(emptySummary(collection), emptyAssumption, func(p *edit.Patch) bool { return nullFrom(c, p, value) })
	}
	return guardFixes(c, nothingYetSummary(collection), nothingYetAssumption,
		guard{value, edit.StyleOf(value).Missing, nothingYet(collection), nounOf(origin)})
}
