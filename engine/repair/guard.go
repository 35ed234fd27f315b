package repair

import (
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
	"reprobe/engine/repair/internal/reply"
	"reprobe/engine/source/syntax"
)

// guard turns a request down when a value is unfit for its use.
type guard struct {
	value node
	// unfit spells the test, given a way to spell the value.
	unfit   func(value string) string
	refusal reply.Refusal
	// noun names the variable, should the value need one.
	noun string
}

// guardFixes gives the ways to place a guard, best first: in the function that
// answers, or else in the helper that uses the value.
func guardFixes(c *crashContext, summary, assumes string, g guard) []fix {
	return guardsImporting(c, summary, assumes, func(*edit.Patch) guard { return g })
}

// guardsImporting is guards for a test that adds an import to the patch.
func guardsImporting(c *crashContext, summary, assumes string, guardFor func(*edit.Patch) guard) []fix {
	placed := func(place func(*crashContext, *edit.Patch, guard) bool) []fix {
		return attempt(summary, assumes, func(p *edit.Patch) bool { return place(c, p, guardFor(p)) })
	}
	if fixes := placed(guardWhereAnswered); len(fixes) > 0 {
		return fixes
	}
	return append(placed(guardThroughCaller), placed(guardByThrowing)...)
}

func guardByThrowing(c *crashContext, p *edit.Patch, g guard) bool {
	return !code.IsPython(g.value) && placeGuard(c, p, g, g.value, c.writer(p).Throw)
}

const maxCallDepth = 5

// answeringSite is the place, in the nearest function that can answer, from which the code at n is run.
func answeringSite(c *crashContext, n node) node {
	for range maxCallDepth {
		fn := n.Function()
		switch {
		case !fn.Exists() || reply.CanAnswer(c.Tracer, n):
			return n
		case isBranched(n):
			return node{}
		case code.CallTaking(fn).Exists():
			n = fn
		default:
			n = code.First(c.Caller(fn), code.First(c.References(fn)...))
		}
	}
	return node{}
}

// isBranched says whether its function can run without evaluating n.
func isBranched(n node) bool { return code.IsConditional(n, n.Function()) }

func guardWhereAnswered(c *crashContext, p *edit.Patch, g guard) bool {
	site := answeringSite(c, g.value)
	return site.Function().Exists() && placeGuard(c, p, g, site, c.writer(p).Lines)
}

// guardThroughCaller has a helper return null, and its only caller answer.
func guardThroughCaller(c *crashContext, p *edit.Patch, g guard) bool {
	helper := g.value.Function()
	call := c.Caller(helper)
	if code.IsPython(helper) || len(c.References(helper)) != 1 || !call.Exists() ||
		!code.Leaves(helper.Field("body")) && helper.Field("body").Is(syntax.Blocks...) ||
		helper.HasToken("async") && !code.IsAwaited(call) {
		return false
	}
	allowNull(p, helper.Field("return_type"))
	giveUp := func(at node, _ reply.Refusal) []string { return []string{edit.StyleOf(at).Return("null")} }
	outer := guard{call, func(value string) string { return value + " === null" }, g.refusal, "result"}
	if target := code.Target(call); code.IsVariable(target) {
		outer.value = code.First(code.Reads(target)...)
	}
	return placeGuard(c, p, g, g.value, giveUp) && reply.CanAnswer(c.Tracer, outer.value) && placeGuard(c, p, outer, outer.value, c.writer(p).Lines)
}

// placeGuard puts the guard ahead of the statement that holds site.
func placeGuard(c *crashContext, p *edit.Patch, g guard, site node, answer func(node, reply.Refusal) []string) bool {
	statement := code.Statement(site)
	body := answer(site, g.refusal)
	if len(body) == 0 || code.IsConditional(site, statement) {
		return false
	}
	style := edit.StyleOf(site)
	if value := spellAt(c, g.value, statement); value != "" {
		test := g.unfit(value)
		p.Before(earliest(c, statement, test), style.If(test, body...)...)
		return true
	}
	for _, holder := range c.Trace(g.value).Trail {
		if whole := code.Outer(holder); statement.Contains(holder) && !holder.Is(code.Patterns...) && code.VisibleAt(holder, statement) {
			name := code.FreeName(statement, code.Words(g.noun)...)
			value := whole
			for value.Is("non_null_expression", "parenthesized_expression") {
				value = value.Child(0)
			}
			p.Replace(whole, name)
			declaration := style.Declare(name, value.Text())
			p.Before(earliest(c, statement, value.Text()), append([]string{declaration}, style.If(g.unfit(name), body...)...)...)
			return true
		}
	}
	return false
}

var plainKey = regexp.MustCompile(`^[A-Za-z_$][\w$]*$`)

// spellAt gives an expression for a value that can be evaluated just before a statement, at no cost.
func spellAt(c *crashContext, value, statement node) string {
	origin := c.Trace(value)
	for _, holder := range origin.Trail {
		pure := code.IsPlain(holder) && (!holder.IsCall() || origin.Kind != flow.Lookup)
		if pure && holder.File() == statement.File() && !holder.Is(code.Patterns...) && code.VisibleAt(holder, statement) {
			return holder.Text()
		}
	}
	if origin.Key == "" || code.IsPython(value) {
		return ""
	}
	owner := spellAt(c, origin.Owner, statement)
	switch source := origin.Node; {
	case owner == "":
		return ""
	case source.IsCall():
		return owner + strings.TrimPrefix(source.Text(), code.Receiver(source).Text())
	case plainKey.MatchString(origin.Key):
		return owner + "." + origin.Key
	}
	return owner + "[" + edit.StyleOf(statement).Quote(origin.Key) + "]"
}

var identifier = regexp.MustCompile(`[A-Za-z_$][\w$]*`)

// earliest moves up from a statement, over plain declarations and the setting
// of headers, to where a test on these names belongs. It stays behind the
// app's own calls, which may check who is asking.
func earliest(c *crashContext, statement node, test string) node {
	names := identifier.FindAllString(test, -1)
	for statement.Parent().Is(syntax.Blocks...) {
		previous := code.Previous(statement)
		expression := previous.Child(0)
		declares := previous.Is("lexical_declaration") ||
			previous.Is("expression_statement") && expression.Is("assignment") && code.IsVariable(expression.Field("left"))
		prepares := previous.Is("expression_statement") && expression.IsCall() && expression.ChainRoot().Text() == reply.Response(expression).Text() &&
			!reply.Sends(expression)
		binds := slices.ContainsFunc(
			code.Variables(previous),
			func(v node) bool { return code.Binder(v).Exists() && slices.Contains(names, v.Text()) },
		)
		acts := code.Has(previous, "await", "await_expression") ||
			slices.ContainsFunc(slices.Collect(previous.Find(code.Calls...)), func(call node) bool { return c.Callee(call).Exists() })
		if !declares && !prepares || binds || acts {
			break
		}
		statement = previous
	}
	return statement
}

// refuseWhen puts a guard whose test is already spelt ahead of a place. The parts are the expressions in the test.
func refuseWhen(c *crashContext, p *edit.Patch, at node, test string, refusal reply.Refusal, parts ...node) bool {
	at = outsideIterators(at)
	statement, lines := code.Statement(at), c.writer(p).Refuse(at, refusal)
	unsafe := func(part node) bool { return !code.VisibleAt(part, statement) || !code.IsPlain(part) }
	if len(lines) == 0 || code.IsConditional(at, statement) || slices.ContainsFunc(parts, unsafe) {
		return false
	}
	p.Before(earliest(c, statement, test), edit.StyleOf(at).If(test, lines...)...)
	return true
}

// outsideIterators leaves the lambdas and callbacks around a place that cannot end the request.
func outsideIterators(at node) node {
	for at.Function().Is("lambda") || code.Iterated(at.Function()).Exists() {
		at = at.Function()
	}
	return at
}
