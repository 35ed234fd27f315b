package repair

import (
	"slices"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
	"reprobe/engine/repair/internal/reply"
)

// missingInput mends the use of a parameter, header or cookie that was not sent.
func missingInput(s *scene) []fix {
	return slices.Concat(each(s.absent(), s.absentInput), each(s.missedKeys(), s.missedInput))
}

func (s *scene) absentInput(value node) []fix {
	origin := s.Trace(value)
	if s.isSignedInUser(origin) {
		return s.guards("Answer 401 when nobody is signed in.", brief(value)+" is set only for a signed-in caller.",
			guard{value, edit.StyleOf(value).Missing, notSignedIn, "user"})
	}
	if source, cut := s.Derived(value); cut && origin.Kind == flow.Computed && !s.sent(source.Input) {
		// As in req.query.tags?.split(","), which only puts the crash off.
		return s.guards(requiredSummary(source.Input), requiredAssumption(source.Input), guard{value, edit.StyleOf(value).Missing, requiredRefusal(source.Input), source.Input.Name})
	}
	if origin.Kind != flow.Request || s.sent(origin.Input) {
		return nil
	}
	if fixes := s.defaultInput(value, origin); len(fixes) > 0 {
		return fixes
	}
	return s.requireInput(value, origin.Input)
}

func (s *scene) requireInput(value node, input flow.Input) []fix {
	style, refusal := edit.StyleOf(value), requiredRefusal(input)
	unfit := style.Missing
	// An empty string has worked so far, and a repeated parameter arrives as a list.
	if !style.Python && input.In == "query" && flow.ShapeOfUse(value) != flow.List {
		unfit = func(value string) string { return "typeof " + value + " !== " + style.Quote("string") }
	}
	return s.guards(requiredSummary(input), requiredAssumption(input), guard{value, unfit, refusal, input.Name})
}

// missedInput mends Python's request.GET["name"].
func (s *scene) missedInput(subscript node) []fix {
	origin, style := s.Trace(subscript), edit.StyleOf(subscript)
	test := code.Index(subscript).Text() + " not in " + code.Owner(subscript).Text()
	if s.isSignedInUser(origin) {
		return attempt("Answer 401 when nobody is signed in.", brief(subscript)+" is set only for a signed-in caller.", func(p *edit.Patch) bool {
			return s.refuseWhen(p, subscript, test, notSignedIn, code.Owner(subscript))
		})
	}
	if origin.Kind != flow.Request || s.sent(origin.Input) {
		return nil
	}
	if value := s.inputDefault(subscript, origin.Input); value != "" {
		return always(defaultSummary(origin.Input, value), defaultAssumption(origin.Input, value), func(p *edit.Patch) {
			readWithDefault(p, subscript, spellDefault(style, subscript, value))
		})
	}
	return attempt(requiredSummary(origin.Input), requiredAssumption(origin.Input), func(p *edit.Patch) bool {
		return s.refuseWhen(p, subscript, test, requiredRefusal(origin.Input), code.Owner(subscript))
	})
}

var notSignedIn = reply.Refusal{Status: 401, Message: "authentication is required"}

// isSignedInUser recognises req.user, session["user_id"] and their like.
func (s *scene) isSignedInUser(origin flow.Origin) bool {
	return origin.Kind == flow.Field && code.Named(origin.Owner, "req", "request", "session", "g", "state", "locals") && code.HasWord(origin.Key, "user username auth account")
}
