package repair

import (
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
	"reprobe/engine/repair/internal/reply"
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

// guards gives the ways to place a guard, best first: in the function that
// answers, or else in the helper that uses the value.
func (s *scene) guards(summary, assumes string, g guard) []fix {
	return s.guardsImporting(summary, assumes, func(*edit.Patch) guard { return g })
}

// guardsImporting is guards for a test that adds an import to the patch.
func (s *scene) guardsImporting(summary, assumes string, guardFor func(*edit.Patch) guard) []fix {
	placed := func(place func(*edit.Patch, guard) bool) []fix {
		return attempt(summary, assumes, func(p *edit.Patch) bool { return place(p, guardFor(p)) })
	}
	if fixes := placed(s.guardWhereAnswered); len(fixes) > 0 {
		return fixes
	}
	return append(placed(s.guardThroughCaller), placed(s.guardByThrowing)...)
}

func (s *scene) guardByThrowing(p *edit.Patch, g guard) bool {
	return !code.IsPython(g.value) && s.place(p, g, g.value, s.writer(p).Throw)
}

const maxCallDepth = 5

// answeringSite is the place, in the nearest function that can answer, from which the code at n is run.
func (s *scene) answeringSite(n node) node {
	for range maxCallDepth {
		fn := n.Function()
		switch {
		case !fn.Exists() || reply.CanAnswer(s.Tracer, n):
			return n
		case isBranched(n):
			return node{}
		case code.CallTaking(fn).Exists():
			n = fn
		default:
			n = code.First(s.Caller(fn), code.First(s.References(fn)...))
		}
	}
	return node{}
}

// isBranched says whether its function can run without evaluating n.
func isBranched(n node) bool { return code.IsConditional(n, n.Function()) }

func (s *scene) guardWhereAnswered(p *edit.Patch, g guard) bool {
	site := s.answeringSite(g.value)
	return site.Function().Exists() && s.place(p, g, site, s.writer(p).Lines)
}

// guardThroughCaller has a helper return null, and its only caller answer.
func (s *scene) guardThroughCaller(p *edit.Patch, g guard) bool {
	helper := g.value.Function()
	call := s.Caller(helper)
	if code.IsPython(helper) || len(s.References(helper)) != 1 || !call.Exists() || !code.Leaves(helper.Field("body")) && helper.Field("body").Is(code.Blocks...) ||
		helper.HasToken("async") && !code.IsAwaited(call) {
		return false
	}
	allowNull(p, helper.Field("return_type"))
	giveUp := func(at node, _ reply.Refusal) []string { return []string{edit.StyleOf(at).Return("null")} }
	outer := guard{call, func(value string) string { return value + " === null" }, g.refusal, "result"}
	if target := code.Target(call); code.IsVariable(target) {
		outer.value = code.First(code.Reads(target)...)
	}
	return s.place(p, g, g.value, giveUp) && reply.CanAnswer(s.Tracer, outer.value) && s.place(p, outer, outer.value, s.writer(p).Lines)
}

// place puts the guard ahead of the statement that holds site.
func (s *scene) place(p *edit.Patch, g guard, site node, answer func(node, reply.Refusal) []string) bool {
	statement := code.Statement(site)
	body := answer(site, g.refusal)
	if len(body) == 0 || code.IsConditional(site, statement) {
		return false
	}
	style := edit.StyleOf(site)
	if value := s.spell(g.value, statement); value != "" {
		test := g.unfit(value)
		p.Before(s.earliest(statement, test), style.If(test, body...)...)
		return true
	}
	for _, holder := range s.Trace(g.value).Trail {
		if whole := code.Outer(holder); statement.Contains(holder) && !holder.Is(code.Patterns...) && code.VisibleAt(holder, statement) {
			name := code.FreeName(statement, code.Words(g.noun)...)
			value := whole
			for value.Is("non_null_expression", "parenthesized_expression") {
				value = value.Child(0)
			}
			p.Replace(whole, name)
			declaration := style.Declare(name, value.Text())
			p.Before(s.earliest(statement, value.Text()), append([]string{declaration}, style.If(g.unfit(name), body...)...)...)
			return true
		}
	}
	return false
}

var plainKey = regexp.MustCompile(`^[A-Za-z_$][\w$]*$`)

// spell gives an expression for a value that can be evaluated just before a statement, at no cost.
func (s *scene) spell(value, statement node) string {
	origin := s.Trace(value)
	for _, holder := range origin.Trail {
		pure := code.IsPlain(holder) && (!holder.IsCall() || origin.Kind != flow.Lookup)
		if pure && holder.File() == statement.File() && !holder.Is(code.Patterns...) && code.VisibleAt(holder, statement) {
			return holder.Text()
		}
	}
	if origin.Key == "" || code.IsPython(value) {
		return ""
	}
	owner := s.spell(origin.Owner, statement)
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
func (s *scene) earliest(statement node, test string) node {
	names := identifier.FindAllString(test, -1)
	for statement.Parent().Is(code.Blocks...) {
		previous := code.Previous(statement)
		expression := previous.Child(0)
		declares := previous.Is("lexical_declaration") || previous.Is("expression_statement") && expression.Is("assignment") && code.IsVariable(expression.Field("left"))
		prepares := previous.Is("expression_statement") && expression.IsCall() && code.Root(expression).Text() == reply.Response(expression).Text() && !reply.Sends(expression)
		binds := slices.ContainsFunc(code.Variables(previous), func(v node) bool { return code.Binder(v).Exists() && slices.Contains(names, v.Text()) })
		acts := code.Has(previous, "await", "await_expression") || slices.ContainsFunc(slices.Collect(previous.Find(code.Calls...)), func(call node) bool { return s.Callee(call).Exists() })
		if !declares && !prepares || binds || acts {
			break
		}
		statement = previous
	}
	return statement
}

// refuseWhen puts a guard whose test is already spelt ahead of a place. The parts are the expressions in the test.
func (s *scene) refuseWhen(p *edit.Patch, at node, test string, refusal reply.Refusal, parts ...node) bool {
	at = outsideIterators(at)
	statement, lines := code.Statement(at), s.writer(p).Refuse(at, refusal)
	unsafe := func(part node) bool { return !code.VisibleAt(part, statement) || !code.IsPlain(part) }
	if len(lines) == 0 || code.IsConditional(at, statement) || slices.ContainsFunc(parts, unsafe) {
		return false
	}
	p.Before(s.earliest(statement, test), edit.StyleOf(at).If(test, lines...)...)
	return true
}

// outsideIterators leaves the lambdas and callbacks around a place that cannot end the request.
func outsideIterators(at node) node {
	for at.Function().Is("lambda") || code.Iterated(at.Function()).Exists() {
		at = at.Function()
	}
	return at
}
