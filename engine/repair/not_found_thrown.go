package repair

import (
	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
	"reprobe/engine/repair/internal/reply"
)

// thrownByLookup mends findUniqueOrThrow and its like in Prisma, TypeORM, MikroORM and Kysely.
func thrownByLookup(c *crashContext) []fix {
	if !c.says("P2025", "required but not found") && !c.is("NotFoundError", "EntityNotFoundError", "NoResultError") {
		return nil
	}
	throws := func(call node) bool { return flow.QuietFinder(call) != "" && !c.Callee(call).Exists() }
	calls := keep(c.near("call_expression"), throws)
	if len(calls) == 0 {
		calls = keep(c.InReach("call_expression"), throws)
	}
	return each(calls, func(call node) []fix {
		result := whereReceived(c, call)
		q := searchOf(c, c.Trace(call))
		if target := code.Target(result); code.IsVariable(target) {
			q.noun = nounOf(c.Trace(target))
		} else {
			q.noun = nounOf(flow.Origin{Trail: []node{code.Receiver(call)}})
		}
		if !q.isSubject(c) {
			return nil
		}
		return attempt(q.summary(c), q.assumption(), func(p *edit.Patch) bool {
			if result != call {
				p.Replace(code.Property(call.Callee()), flow.QuietFinder(call))
				allowNull(p, call.Function().Field("return_type"))
			}
			return refuseWithout(c, p, result, call, q)
		})
	})
}

// whereReceived is the call itself, or the only call of a helper that just returns its result and cannot answer.
func whereReceived(c *crashContext, call node) node {
	helper := call.Function()
	if code.IsResult(call) && !reply.CanAnswer(c.Tracer, call) && len(c.References(helper)) == 1 && len(helper.Returns()) == 1 {
		if caller := c.Caller(helper); code.IsAwaited(caller) && reply.CanAnswer(c.Tracer, caller) {
			return caller
		}
	}
	return call
}

// refuseWithout refuses the request when the promise of a look-up's result holds nothing.
func refuseWithout(c *crashContext, p *edit.Patch, result, lookup node, q search) bool {
	statement, style, refuse := code.Statement(result), edit.StyleOf(result), c.writer(p).Refuse(result, q.refusal(c))
	if len(refuse) == 0 || outsideIterators(result) != result || code.IsConditional(result, statement) {
		return false
	}
	if !reply.CanAnswer(c.Tracer, result) {
		honourStatus(c, p)
	}
	awaited, method := code.IsAwaited(result), code.Property(lookup.Callee())
	if target := code.Target(result); code.IsVariable(target) && awaited && len(statement.Children()) == 1 {
		p.Replace(method, flow.QuietFinder(lookup))
		p.After(statement, style.If(style.Missing(target.Text()), refuse...)...)
		return true
	}
	if !awaited && !code.IsResult(result) || !code.VisibleAt(result, statement) {
		return false
	}
	if fn := result.Function(); !fn.HasToken("async") {
		makeAsync(p, fn)
	}
	text := result.Text()
	if result == lookup {
		text = text[:method.Start()-result.Start()] + flow.QuietFinder(lookup) + text[method.End()-result.Start():]
	}
	name := code.FreeName(statement, code.Words(q.noun)...)
	p.Replace(code.Outer(result), name)
	p.Before(statement, append([]string{style.Declare(name, "await "+text)}, style.If(style.Missing(name), refuse...)...)...)
	return true
}
