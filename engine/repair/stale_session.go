package repair

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
	"reprobe/engine/repair/internal/reply"
	"reprobe/engine/scenario"
)

// staleSession answers 401 when the account that a session or a token names is gone.
func staleSession(c *crashContext) []fix {
	return each(failedLookups(c), func(value node) []fix {
		origin := c.Trace(value)
		q := searchOf(c, origin)
		signedIn := q.input.In != "" && isCredential(q.input)
		c.Sources(origin.Selectors, func(source flow.Origin) {
			signedIn = signedIn || source.Kind == flow.Field && code.Named(source.Owner, "session", "user", "auth") ||
				isSignedInUser(source) || code.IsCall(source.Node, "get_jwt_identity", "verify", "decode")
		})
		if !signedIn || q.repeated || q.input.In != "" && !isCredential(q.input) || !closesAccount(c, q, origin) ||
			value.Is("subscript") && code.IsPython(value) ||
			value.IsCall() && !slices.Contains(c.absent(), value) {
			return nil
		}
		const summary, assumes = "Answer 401 when the signed-in account no longer exists.", "A session may outlive its account, and then counts for nothing."
		return append(attempt(summary, assumes, func(p *edit.Patch) bool { return refuseAtLogin(c, p, value, origin) }),
			guardFixes(c, summary, assumes, guard{value, edit.StyleOf(value).Missing, notSignedIn, q.noun})...)
	})
}

// byOwner finds a search for what belongs to an account, as against the account itself.
var byOwner = regexp.MustCompile(`(?i)(user|owner|account|member|author)_?id['"\]]* *[=:]`)

// closesAccount says whether a step before the crash deleted the caller's account, or logged it out.
func closesAccount(c *crashContext, q search, lookup flow.Origin) bool {
	isAccount := !byOwner.MatchString(lookup.Node.Text())
	return slices.ContainsFunc(c.crash.Steps[:max(len(c.crash.Steps)-1, 0)], func(step scenario.Step) bool {
		last := path.Base(strings.TrimRight(strings.Split(step.Path(), "{{")[0], "/0123456789"))
		return deletes(step) && (code.HasWord(last, "me user account session") || isAccount && code.HasWord(last, q.noun+" profile")) ||
			code.HasWord(last, "logout signout") || isAccount && deletes(step) && code.HasWord(step.Path(), "me account")
	})
}

// refuseAtLogin puts the check into the function that turns strangers away, which mends every route behind it.
func refuseAtLogin(c *crashContext, p *edit.Patch, value node, origin flow.Origin) bool {
	for _, holder := range slices.Backward(origin.Trail) {
		fn, statement, style := holder.Function(), code.Statement(holder), edit.StyleOf(holder)
		if fn == value.Function() || !strings.Contains(fn.Text(), "401") || !reply.CanAnswer(c.Tracer, holder) ||
			code.IsConditional(holder, statement) {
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
