package repair

import (
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
	"reprobe/engine/repair/internal/reply"
)

// failedLookups lists the values at the failure that come from a look-up, whether that gave nothing or raised.
func failedLookups(c *crashContext) []node {
	suspects := slices.Concat(c.absent(), c.missedKeys())
	if c.is("DoesNotExist", "NoResultFound", "StopIteration", "NotFoundError", "EntityNotFoundError") || c.says("StopIteration", "P2025") {
		suspects = c.failedCalls()
	}
	return keep(suspects, func(n node) bool { return c.Trace(n).Kind == flow.Lookup })
}

// listedRecord keeps a 404 from being offered for a record that the app lists: it is the look-up that is wrong.
func listedRecord(c *crashContext) []fix {
	earlier := c.crash.Steps[:max(len(c.crash.Steps)-1, 0)]
	if !c.problem.Listed || slices.ContainsFunc(earlier, deletes) {
		return nil
	}
	segments := segmentsOf(c.crash.Route)
	return each(failedLookups(c), func(value node) []fix {
		origin := c.Trace(value)
		q := searchOf(c, origin)
		at := slices.Index(segments, ":"+q.input.Name)
		isOwn := at == len(segments)-1 && !followsA404(value) || at > 0 && code.HasWord(segments[at-1], q.noun)
		if q.input.In != "path" || q.indirect || q.repeated || !isOwn {
			return nil
		}
		return append(comparedAsText(c, origin), ask("The app lists "+c.crash.Request+", and the look-up at "+origin.Node.Location()+" does not find it.",
			"Does it search by the right field, of the right type, in the right place?")...)
	})
}

// comparedAsText mends user.id === req.params.id, where the ids are numbers and the path is text.
func comparedAsText(c *crashContext, origin flow.Origin) []fix {
	var comparisons []node
	for _, selector := range origin.Selectors {
		comparisons = append(comparisons, keep(slices.Collect(selector.Find(code.Binaries...)), isEquality)...)
	}
	return each(comparisons, func(comparison node) []fix {
		stored, given := comparison.Child(0), comparison.Child(1)
		if c.Trace(stored).Kind == flow.Request {
			stored, given = given, stored
		}
		field := c.Trace(stored)
		records := siblings(c, field)
		if c.Trace(given).Input.In != "path" || field.Kind != flow.Field || len(records) == 0 ||
			slices.ContainsFunc(records, func(r record) bool { return kindOf(r[field.Key]) != "0" }) {
			return nil
		}
		return always("Compare "+brief(stored)+" as text, which is how the path has it.", "The path holds the record's `"+field.Key+"`.", func(p *edit.Patch) {
			p.Wrap(stored, edit.StyleOf(stored).ByLanguage("String(", "str("), ")")
		})
	})
}

// staleSession answers 401 when the account that a session or a token names is gone.
func staleSession(c *crashContext) []fix {
	return each(failedLookups(c), func(value node) []fix {
		origin := c.Trace(value)
		q := searchOf(c, origin)
		signedIn := q.input.In != "" && isCredential(q.input)
		c.Sources(origin.Selectors, func(source flow.Origin) {
			signedIn = signedIn || source.Kind == flow.Field && code.Named(source.Owner, "session", "user", "auth") && !c.Trace(source.Owner).Owner.Is(code.Lists...) ||
				isSignedInUser(source) || code.IsCall(source.Node, "get_jwt_identity", "verify", "decode")
		})
		if !signedIn || q.repeated || q.input.In != "" && !isCredential(q.input) || !closesAccount(c) || value.Is("subscript") && code.IsPython(value) ||
			value.IsCall() && !slices.Contains(c.absent(), value) {
			return nil
		}
		const summary, assumes = "Answer 401 when the signed-in account no longer exists.", "A session may outlive its account, and then counts for nothing."
		return append(attempt(summary, assumes, func(p *edit.Patch) bool { return refuseAtLogin(c, p, value, origin) }),
			guardFixes(c, summary, assumes, guard{value, edit.StyleOf(value).Missing, notSignedIn, q.noun})...)
	})
}

// closesAccount says whether a step before the crash deleted the caller's account, or logged it out.
func closesAccount(c *crashContext) bool {
	for _, step := range c.crash.Steps[:max(len(c.crash.Steps)-1, 0)] {
		if deletes(step) && (code.HasWord(step.Path(), "me user account profile member session") || !strings.Contains(step.Route, "{{")) ||
			code.HasWord(step.Path(), "logout signout") {
			return true
		}
	}
	return false
}

// refuseAtLogin puts the check into the function that turns strangers away, which mends every route behind it.
func refuseAtLogin(c *crashContext, p *edit.Patch, value node, origin flow.Origin) bool {
	for _, holder := range slices.Backward(origin.Trail) {
		fn, statement, style := holder.Function(), code.Statement(holder), edit.StyleOf(holder)
		if fn == value.Function() || !strings.Contains(fn.Text(), "401") || !reply.CanAnswer(c.Tracer, holder) || code.IsConditional(holder, statement) {
			continue
		}
		refuse := c.writer(p).Lines(holder, notSignedIn)
		if target := code.Target(holder); target.Exists() && !target.Is(code.Patterns...) {
			p.After(statement, style.If(style.Missing(target.Text()), refuse...)...)
			return true
		} else if code.IsResult(holder) {
			name := code.FreeName(statement, "account")
			p.Before(statement, append([]string{style.Declare(name, code.Outer(holder).Text())}, style.If(style.Missing(name), refuse...)...)...)
			p.Replace(code.Outer(holder), name)
			return true
		}
	}
	return false
}

// leaveOutDangling skips each reference of a list whose record is gone.
func leaveOutDangling(c *crashContext, value node, q search) []fix {
	origin := c.Trace(value)
	if !followsDelete(c) {
		return ask("A record refers to "+article(q.noun)+" that does not exist, at "+origin.Node.Location()+", and the answer is worked out from it.",
			"Should it be left out, or is the reference wrong?")
	}
	return attempt("Leave out "+article(q.noun)+" that has been deleted.", "A reference to a deleted "+q.noun+" counts for nothing.", func(p *edit.Patch) bool {
		return slices.ContainsFunc(reversed(origin.Trail), func(holder node) bool { return skipWhenMissing(c, p, holder) })
	})
}

func reversed(nodes []node) []node {
	nodes = slices.Clone(nodes)
	slices.Reverse(nodes)
	return nodes
}

func skipWhenMissing(c *crashContext, p *edit.Patch, lookup node) bool {
	style, fn, statement := edit.StyleOf(lookup), lookup.Function(), code.Statement(lookup)
	found := lookup.Text() + style.ByLanguage("", " is not None")
	if lookup.Is("subscript") {
		found = code.Index(lookup).Text() + " in " + code.Owner(lookup).Text()
	}
	loop, target := code.CallTaking(fn), code.Target(lookup)
	element := code.Param(fn, 0)
	if code.Named(loop, "reduce") {
		element = code.Param(fn, 1)
	}
	switch comprehension := lookup.Ancestor(code.Comprehensions...); {
	case code.IsVariable(lookup):
		return false
	case comprehension.Field("body").Contains(lookup) && !code.IsAwaited(lookup):
		p.Wrap(comprehension.Child(len(comprehension.Children())-1), "", " if "+found)
	case statement.Parent().Parent().Is(code.Loops...) && code.IsVariable(target) && !lookup.Is("subscript"):
		p.After(statement, style.If(style.Missing(target.Text()), "continue"+style.Semicolon)...)
	case statement.Parent().Parent().Is(code.Loops...) && !code.IsAwaited(lookup):
		p.Before(statement, style.If(style.ByLanguage("!"+found, strings.NewReplacer(" is not ", " is ", " in ", " not in ").Replace(found)), "continue"+style.Semicolon)...)
	case code.IsCall(loop, "map") && code.IsResult(lookup):
		if joined := code.CallTaking(loop); code.IsCall(joined, "all") && code.IsAwaited(joined) {
			p.Wrap(code.Outer(joined), "(", ").filter("+keepsFound(lookup)+")")
		} else {
			p.Wrap(loop, "", ".filter("+keepsFound(lookup)+")")
		}
	case code.IsCall(loop, "map", "forEach", "reduce", "flatMap") && !code.IsAwaited(lookup) && code.VisibleAt(lookup, code.First(code.Statements(fn.Field("body"))...)):
		p.Wrap(code.Receiver(loop), "", ".filter(("+element.Text()+") => "+found+")")
	default:
		return false
	}
	return !decidesSelection(c, lookup)
}

func keepsFound(at node) string {
	if code.IsTypeScript(at) {
		return "(found) => found != null"
	}
	return "Boolean"
}
