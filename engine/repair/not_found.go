package repair

import (
	"slices"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
)

// notFound mends the use of a look-up that found nothing. What the request
// asked for is answered 404; what another record merely points at becomes null.
func notFound(c *crashContext) []fix {
	return slices.Concat(
		c.each(c.absent(), emptyResult),
		c.each(c.missedKeys(), missedEntry),
		raisedByLookup(c),
		thrownByLookup(c),
		returnedNothing(c),
	)
}

func emptyResult(c *crashContext, value node) []fix {
	origin := c.Trace(value)
	if origin.Kind != flow.Lookup {
		return nil
	}
	if fixes := accumulator(c, value); len(fixes) > 0 {
		return fixes
	}
	if input, cut := c.Derived(value); cut {
		return guardFixes(c, invalidSummary(input.Input), invalidAssumption(input.Input),
			guard{value, edit.StyleOf(value).Missing, refusalFor(input.Input, "is not valid"), "match"})
	}
	if boundOf(code.Index(origin.Node)).Exists() {
		return nil
	}
	q := searchOf(c, origin)
	if q.isSubject(c) {
		return refuseMissing(c, value, origin, q)
	}
	if !q.repeated && isWholeAnswer(c, value) {
		return refuseMissing(c, value, origin, q)
	}
	return danglingReference(c, value, q, func(p *edit.Patch) bool { return nullFrom(c, p, value) })
}

func refuseMissing(c *crashContext, value node, origin flow.Origin, q search) []fix {
	unfit := edit.StyleOf(value).Missing
	if !code.IsPython(value) && (flow.ShapeOfUse(value) == flow.Text || code.Named(code.AccessOn(value), "toFixed", "toString")) {
		// Zero and the empty string are things that were found.
		unfit = func(value string) string { return value + " == null" }
	}
	first := lookUpFirst(c, origin, q, unfit)
	if index := code.Index(origin.Node); index.Exists() && code.IsCall(c.Trace(index).Node, "findIndex", "indexOf") && code.IsVariable(index) {
		value, unfit = index, func(index string) string { return index + " === -1" }
	}
	return append(first, guardFixes(c, q.summary(c), q.assumption(), guard{value, unfit, q.refusal(c), q.noun})...)
}

// nullFrom makes a use of a value optional, with the other uses of its variable.
func nullFrom(c *crashContext, p *edit.Patch, value node) bool {
	u := c.nulling(p)
	if assigned := value.Declaration().Value; assigned.Exists() && len(value.Declaration().Path) == 0 && !value.Declaration().Reassigned &&
		assigned.Function().Exists() {
		return u.settles(assigned.Unwrap())
	}
	if code.IsVariable(value) {
		return all(code.Reads(value), u.optional)
	}
	if code.IsCall(value, "get") && code.IsPython(value) {
		return u.when(value.Text()+" is not None", value)
	}
	return u.optional(value)
}

// isWholeAnswer says whether the answer would hold nothing but nulls without the value.
func isWholeAnswer(c *crashContext, value node) bool {
	record := code.First(value.Ancestor(code.Objects...), value.Ancestor("keyword_argument").Parent())
	if !record.Exists() {
		return code.IsResult(c.nulling(nil).computation(value)) && c.IsRoute(value.Function()) ||
			!nullFrom(c, &edit.Patch{}, value) && !isSummed(c.nulling(nil).computation(value))
	}
	return all(record.Children(), func(entry node) bool {
		return entry.Contains(value) ||
			slices.ContainsFunc(slices.Collect(entry.Find(value.Kind())), func(n node) bool { return n.Text() == value.Text() }) ||
			len(code.Variables(code.Value(entry))) == 0
	})
}

// isSummed says whether an expression adds up several amounts, of which one cannot be left unknown.
func isSummed(n node) bool {
	amounts := keep(n.Children(), func(operand node) bool { return len(code.Variables(operand)) > 0 })
	sum := slices.Contains([]string{"+", "-"}, code.Operator(n)) && !isConcatenation(n) && len(amounts) > 1
	return sum || n.Parent().Is("augmented_assignment", "augmented_assignment_expression") ||
		n.Is(code.Binaries...) && slices.ContainsFunc(n.Children(), func(operand node) bool {
			return operand.Unwrap().Is(code.Binaries...) && isSummed(operand.Unwrap())
		})
}

// accumulator mends groups[key].push(x) and counts[key] += 1, where the first use of a key must create it.
func accumulator(c *crashContext, entry node) []fix {
	access, parent := code.AccessOn(entry), entry.Parent()
	start := c.Project.Resolve(code.Owner(entry))
	if !entry.Is(code.Accesses...) || start.Is(code.Objects...) && !start.Function().Exists() && len(start.Children()) > 0 || !code.IsPlain(entry) {
		return nil
	}
	summary, assumes := "Create the entry of "+brief(
		code.Owner(entry),
	)+" on the first use of its key.", "Any key may occur, and each starts out empty."
	switch python := code.IsPython(entry); {
	case !python && code.Named(access, "push"):
		return always(summary, assumes, func(p *edit.Patch) { assignEmpty(p, entry, "[]") })
	case python && code.Named(access, "append", "extend", "add"):
		empty := "[]"
		if code.Named(access, "add") {
			empty = "set()"
		}
		return always(summary, assumes, func(p *edit.Patch) {
			p.Splice(entry.File(), code.Owner(entry).End(), entry.End(), ".setdefault("+code.Index(entry).Text()+", "+empty+")")
		})
	case python && isWritten(entry) && code.Operator(parent) == "+=":
		return always(summary, assumes, func(p *edit.Patch) {
			p.Splice(
				entry.File(),
				entry.End(),
				parent.Field("right").Start(),
				" = "+code.Owner(entry).Text()+".get("+code.Index(entry).Text()+", 0) + ",
			)
		})
	}
	return nil
}
