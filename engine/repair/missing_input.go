package repair

import (
	"slices"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
	"reprobe/engine/repair/internal/reply"
)

// missingInput mends the use of a parameter, header or cookie that was not sent.
func missingInput(c *crashContext) []fix {
	return slices.Concat(c.each(c.absent(), absentInput), c.each(c.missedKeys(), missedInput))
}

func absentInput(c *crashContext, value node) []fix {
	origin := c.Trace(value)
	if isSignedInUser(origin) {
		return guardFixes(c, "Answer 401 when nobody is signed in.", brief(value)+" is set only for a signed-in caller.",
			guard{value, edit.StyleOf(value).Missing, notSignedIn, "user"})
	}
	if source, cut := c.Derived(value); cut && origin.Kind == flow.Computed && !c.sent(source.Input) {
		// As in req.query.tags?.split(","), which only puts the crash off.
		return guardFixes(
			c,
			requiredSummary(source.Input),
			requiredAssumption(source.Input),
			guard{value, edit.StyleOf(value).Missing, requiredRefusal(source.Input), source.Input.Name},
		)
	}
	if origin.Kind != flow.Request || c.sent(origin.Input) {
		return nil
	}
	if fixes := defaultInput(c, value, origin); len(fixes) > 0 {
		return fixes
	}
	if isPageSize(origin.Input) {
		return askPageSize(origin.Input)
	}
	return requireInput(c, value, origin.Input)
}

func requireInput(c *crashContext, value node, input flow.Input) []fix {
	style, refusal := edit.StyleOf(value), requiredRefusal(input)
	unfit := style.Missing
	// An empty string has worked so far, and a repeated parameter arrives as a list.
	if !style.Python && input.In == "query" && flow.ShapeOfUse(value) != flow.List {
		unfit = func(value string) string { return "typeof " + value + " !== " + style.Quote("string") }
	}
	// Where an empty one was seen to fail as well, it counts as missing.
	if input.In == "query" && slices.ContainsFunc(others(c), func(other *crashContext) bool {
		sent, known := other.sentValue(input)
		return known && sent == "" && other.crash.At == c.crash.At
	}) {
		wrongType := unfit
		unfit = func(value string) string { return style.ByLanguage(wrongType(value)+" || ", "") + style.Not(value) }
	}
	return guardFixes(c, requiredSummary(input), requiredAssumption(input), guard{value, unfit, refusal, input.Name})
}

// missedInput mends Python's request.GET["name"].
func missedInput(c *crashContext, subscript node) []fix {
	origin, style := c.Trace(subscript), edit.StyleOf(subscript)
	test := code.Index(subscript).Text() + " not in " + code.Owner(subscript).Text()
	if isSignedInUser(origin) {
		return attempt("Answer 401 when nobody is signed in.", brief(subscript)+" is set only for a signed-in caller.", func(p *edit.Patch) bool {
			return refuseWhen(c, p, subscript, test, notSignedIn, code.Owner(subscript))
		})
	}
	if origin.Kind != flow.Request || c.sent(origin.Input) {
		return nil
	}
	if value := inputDefault(c, subscript, origin.Input); value != "" {
		return always(defaultSummary(origin.Input, value), defaultAssumption(origin.Input, value), func(p *edit.Patch) {
			readWithDefault(p, subscript, spellDefault(style, subscript, value))
		})
	}
	if isPageSize(origin.Input) {
		return askPageSize(origin.Input)
	}
	return attempt(requiredSummary(origin.Input), requiredAssumption(origin.Input), func(p *edit.Patch) bool {
		return refuseWhen(c, p, subscript, test, requiredRefusal(origin.Input), code.Owner(subscript))
	})
}

var notSignedIn = reply.Refusal{Status: 401, Message: "authentication is required"}

// isSignedInUser recognises req.user, session["user_id"] and their like.
func isSignedInUser(origin flow.Origin) bool {
	return origin.Kind == flow.Field && code.Named(origin.Owner, "req", "request", "session", "g", "state", "locals") &&
		code.HasWord(origin.Key, "user username auth account")
}
