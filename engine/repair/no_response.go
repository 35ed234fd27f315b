package repair

import (
	"slices"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
	"reprobe/engine/repair/internal/reply"
	"reprobe/engine/report"
	"reprobe/engine/source/syntax"
)

// noResponse mends a path through a handler or middleware that neither answers nor hands the request on.
func noResponse(c *crashContext) []fix {
	switch {
	case c.crash.Kind == report.CrashHang:
		return c.each(keep(withCallbacks(c), func(fn node) bool { return !code.IsPython(fn) }), leftHanging)
	case returnedNone(c) || c.says("Context is not finalized", "No response is returned", "No response returned") || c.says("'NoneType' object is not callable", "'NoneType' object has no attribute") && !failsInApp(c) && c.file == nil:
		return c.each(c.Reach(), returnsNothing)
	}
	return nil
}

// withCallbacks is Reach, with the callbacks in it that do the answering.
func withCallbacks(c *crashContext) []node {
	functions := slices.Clone(c.Reach())
	for _, fn := range c.InReach("arrow_function", "function_expression", "function") {
		if !slices.Contains(functions, fn) && !code.Iterated(fn).Exists() &&
			slices.ContainsFunc(slices.Collect(fn.Find(code.Calls...)), reply.Sends) {
			functions = append(functions, fn)
		}
	}
	return functions
}

// concludes says whether a statement may answer, hand the request on or throw, by itself or in a callback.
func concludes(statement node) bool {
	return statement.Is(code.Throws...) || slices.ContainsFunc(code.Variables(statement), func(v node) bool {
		return code.Named(v, "next", "done") && (code.CallOf(v).Exists() || code.CallTaking(v).Exists())
	}) || slices.ContainsFunc(slices.Collect(statement.Find(code.Calls...)), reply.Sends)
}

// concludedBefore says whether every path to a statement has concluded.
func concludedBefore(statement node) bool {
	for n := statement; n.Exists() && !n.IsFunction(); n = n.Parent() {
		for before := code.Previous(n); before.Exists() && n.Parent().Is(syntax.Blocks...); before = code.Previous(before) {
			if code.Always(before, concludes) {
				return true
			}
		}
		if n.Is("if_statement") && concludes(code.Condition(n)) {
			return true
		}
	}
	return false
}

func leftHanging(c *crashContext, fn node) []fix {
	body := fn.Field("body")
	if !reply.Response(body).Exists() || !code.ParamNamed(fn, "next", "done").Exists() && fn != c.Handler && !reply.CanAnswer(c.Tracer, body) {
		return uncalledFactory(c, fn)
	}
	var fixes []fix
	exits := keep(slices.Collect(fn.FindOwn("return_statement")), func(exit node) bool { return !concludes(exit) && !concludedBefore(exit) })
	if !body.Is(syntax.Blocks...) && !concludes(body) {
		exits = []node{body}
	}
	for _, exit := range exits {
		fixes = append(fixes, silentReturn(c, fn, exit)...)
	}
	if body.Is(syntax.Blocks...) {
		fixes = append(fixes, silentEnd(c, fn, body)...)
	}
	return fixes
}

// isMiddleware says whether a function is one of those that run before the handler.
func isMiddleware(c *crashContext, fn node) bool {
	return fn != c.Handler && code.ParamNamed(fn, "next", "done").Exists() && !isErrorHandler(fn)
}

// guardsAccess says whether a middleware decides who may pass, so that calling next() might let a stranger in.
func guardsAccess(fn node) bool {
	const words = "auth authenticate authenticated authorize authorized authorization token jwt session login logged admin role permission key apikey secret password signature allowed banned blocked"
	text := fn.FunctionName() + " " + fn.Function().FunctionName()
	for test := range fn.Find("if_statement") {
		if condition := code.Condition(test); code.HasWord(condition.Text(), "user") {
			return true
		}
	}
	return code.HasWord(text+" "+fn.Text(), words) || code.HasWord(text, "require ensure only protect guard")
}

const passAssumption = "The middleware has done its work on this path, and the request should go on."

func silentReturn(c *crashContext, fn, exit node) []fix {
	value, style := exit, edit.StyleOf(exit)
	if exit.Is("return_statement") {
		value = exit.Child(0)
	}
	res, next := reply.Response(exit).Text(), code.ParamNamed(fn, "next", "done").Text()
	switch test := exit.Ancestor("if_statement"); {
	case value.Exists() && value.Text() == next:
		return always("Call `"+next+"`.", passAssumption, func(p *edit.Patch) { p.Wrap(value, "", "()") })
	case value.IsCall() && value.ChainRoot().Text() == res:
		return unfinished(c, value)
	case value.Exists() && !code.IsNothing(value) && !value.Is("true", "false") && fn == c.Handler && c.Uses("express") && !code.IsCall(value, "log", "error", "warn"):
		return always(
			"Send the value that the handler returns.",
			"It is meant to be the JSON answer.",
			func(p *edit.Patch) { p.Wrap(value, res+".json(", ")") },
		)
	case !exit.Is("return_statement"):
		return nil
	case exit.Parent().Is("statement_block") && lastWrite(exit.Parent()).Exists():
		return unfinished(c, lastWrite(exit.Parent()))
	case fn.Contains(test) && len(refusalsOn(c, fn, code.Condition(test), true)) > 0:
		refusal := refusalsOn(c, fn, code.Condition(test), true)[0]
		return answerInstead(c, exit, refusal, func(p *edit.Patch, lines []string) { p.ReplaceStatement(exit, lines...) })
	case isMiddleware(c, fn) && !value.Exists() && (!guardsAccess(fn) || refusesElsewhere(fn, exit)):
		return always("Call `"+next+"` before returning.", passAssumption, func(p *edit.Patch) { p.Replace(exit, style.Return(next+"()")) })
	}
	return nil
}

// refusesElsewhere says whether a check of access has already turned away those that it means to.
func refusesElsewhere(fn, at node) bool {
	test := at.Ancestor("if_statement")
	negative := fn.Contains(test) && (code.Operator(code.Condition(test).Unwrap()) == "!" || code.Condition(test).Unwrap().HasToken("!=="))
	return !negative && slices.ContainsFunc(slices.Collect(fn.FindOwn("return_statement")), func(exit node) bool {
		return exit.End() <= at.Start() && errorStatus.MatchString(exit.Parent().Text())
	})
}

func answerInstead(c *crashContext, at node, refusal reply.Refusal, write func(*edit.Patch, []string)) []fix {
	return attempt(
		"Answer \""+refusal.Message+"\" on the path that gave no answer.",
		"Nothing else was meant to happen on that path.",
		func(p *edit.Patch) bool {
			lines := c.writer(p).Lines(at, refusal)
			if len(lines) > 0 {
				write(p, lines)
			}
			return len(lines) > 0
		},
	)
}

// refusalsOn gives the answer to a request for which a test finds something missing. With
// whenTrue the test is that it is missing, and otherwise that it is there.
func refusalsOn(c *crashContext, fn, test node, whenTrue bool) []reply.Refusal {
	test = test.Unwrap()
	subject, negative := test, false
	switch {
	case test.Is("not_operator") || code.Operator(test) == "!":
		subject, negative = test.Child(0).Unwrap(), true
	case isEquality(test) && code.IsNothing(test.Child(1)):
		subject, negative = test.Child(0), test.HasToken("is") || test.HasToken("==") || test.HasToken("===")
	case test.HasToken("not in") || test.HasToken("!==") || test.HasToken("!="):
		negative = true
	}
	origin := c.Trace(subject)
	if origin.Kind != flow.Lookup && origin.Kind != flow.Request {
		origin = flow.Origin{
			Kind:      flow.Lookup,
			Node:      fn,
			Selectors: []node{subject},
			Trail:     []node{subject.Child(1).ChainRoot(), subject.Child(0).ChainRoot()},
		}
		if !subject.HasToken("in") && !subject.HasToken("not in") && !code.IsCall(subject, "has", "includes") && !guardsAccess(fn) &&
			!subject.Ancestor(code.Loops...).Exists() {
			return nil
		}
	}
	q := searchOf(c, origin)
	switch {
	case negative != whenTrue:
		return nil
	case isMiddleware(c, fn) && guardsAccess(fn):
		return []reply.Refusal{notSignedIn}
	case origin.Kind == flow.Request && !isMiddleware(c, fn) && !c.sent(origin.Input):
		return []reply.Refusal{requiredRefusal(origin.Input)}
	case origin.Kind == flow.Lookup && q.input.In != "" && (!isMiddleware(c, fn) || q.input.In == "path"):
		return []reply.Refusal{q.refusal(c)}
	}
	return nil
}

// unfinished ends an answer that was only begun, as by res.status(404).
func unfinished(c *crashContext, call node) []fix {
	return attempt("End the answer.", "The status and what was written are the whole answer.", func(p *edit.Patch) bool {
		res := reply.Response(call).Text()
		switch {
		case !call.IsCall():
			p.After(code.Statement(call), res+".end()"+edit.StyleOf(call).Semicolon)
			return call.Field("right").Text() != "200"
		case code.Named(call, "code") || c.Uses("fastify"):
			p.Wrap(call, "", ".send()")
		case code.Named(call, "status"):
			p.Wrap(call, "", ".end()")
		case code.IsResult(call):
			p.Before(code.Statement(call), call.Text()+edit.StyleOf(call).Semicolon)
			p.Replace(call, res+".end()")
		default:
			p.After(code.Statement(call), res+".end()"+edit.StyleOf(call).Semicolon)
		}
		// A 200 with nothing written would hide what the handler forgot to send.
		wrote := slices.ContainsFunc(slices.Collect(call.Function().Find(code.Calls...)), func(other node) bool { return code.Named(other, "write") })
		return wrote || code.Named(call, "status", "code", "writeHead") && call.Argument(0).Is("number") && call.Argument(0).Text() != "200"
	})
}
