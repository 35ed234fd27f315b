package repair

import (
	"slices"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/reply"
	"reprobe/engine/source/syntax"
)

// sentTwice mends a handler or middleware that goes on after it has answered.
func sentTwice(c *crashContext) []fix {
	if !answeredTwice(c) {
		return nil
	}
	var functions []node
	for _, statement := range c.InReach("expression_statement") {
		if fn := statement.Function(); isEnding(statement) && !slices.Contains(functions, fn) {
			functions = append(functions, fn)
		}
	}
	return slices.Concat(
		c.each(functions, stopAfterAnswers),
		c.each(functions, stopAfterHelper),
		each(functions, lateHeader),
		each(functions, needlessNext),
	)
}

func answeredTwice(c *crashContext) bool {
	return c.says(
		"ERR_HTTP_HEADERS_SENT",
		"after they are sent",
		"ERR_STREAM_WRITE_AFTER_END",
		"write after end",
		"already sent",
		"next() called multiple times",
	)
}

// isEnding says whether a statement answers the request, or hands it on.
func isEnding(statement node) bool {
	call := statement.Child(0).Unwrap()
	return statement.Is("expression_statement", "return_statement") && (reply.Sends(call) || isNext(call))
}

func isNext(call node) bool {
	return call.IsCall() && code.IsVariable(call.Callee()) && code.Named(call, "next", "done")
}

// answersLater says whether, once a statement has run, another answer can follow in a function.
func answersLater(statement, fn node) bool {
	for n := statement; n.Exists() && n != fn; n = n.Parent() {
		if n.Is(code.Loops...) {
			return true
		} else if n.Is("break_statement") {
			n = n.Ancestor("switch_statement", "for_statement", "for_in_statement", "while_statement")
		}
		for next := code.Next(n); next.Exists() && (n.Parent().Is(syntax.Blocks...) || n.Is("switch_case")); next = code.Next(next) {
			if !next.Is(code.Throws...) && concludes(next) {
				return true
			}
			if next.Is(code.Jumps...) {
				return false
			}
		}
	}
	return false
}

// stopAfterAnswers returns at the end of each branch that has answered.
func stopAfterAnswers(c *crashContext, fn node) []fix {
	const summary, assumes = "Stop once the request is answered.", "The first answer is the one that was meant."
	if loop := code.CallTaking(fn); code.IsCall(loop, "forEach") {
		return attempt(summary, assumes, func(p *edit.Patch) bool { return stopForEach(p, loop, fn) })
	}
	return always(summary, assumes, func(p *edit.Patch) {
		for statement := range fn.FindOwn("expression_statement") {
			branch := statement.Parent()
			if branch.Is(syntax.Blocks...) && !branch.Is("switch_case", "switch_default") {
				branch = branch.Parent()
			}
			last := statement
			if statement.Parent().Is(syntax.Blocks...) {
				last = code.Last(statement.Parent())
			}
			branched := branch.Is("if_statement", "else_clause", "catch_clause", "switch_case")
			leaves := last.Is("return_statement", "throw_statement")
			if !branched || leaves || !isEnding(statement) || isCheckOnly(c, statement.Child(0)) || !answersLater(last, fn) {
				continue
			}
			if last != statement && !last.Is(code.Jumps...) {
				p.After(last, edit.StyleOf(last).Return(""))
			} else {
				returnAfter(p, statement)
			}
		}
	})
}

// isCheckOnly says whether a call goes to a helper that is given the response and does not always answer.
func isCheckOnly(c *crashContext, call node) bool {
	helper := c.Callee(call.Unwrap())
	return helper.Field("body").Is(syntax.Blocks...) && !code.Always(helper.Field("body"), isEnding)
}

func returnAfter(p *edit.Patch, statement node) {
	if reply.ReturnsAnswers(statement) || isNext(statement.Child(0)) {
		p.Wrap(statement, "return ", "")
	} else {
		p.After(statement, edit.StyleOf(statement).Return(""))
	}
}

// stopForEach turns a forEach that answers into a loop, which a return can leave.
func stopForEach(p *edit.Patch, loop, callback node) bool {
	statement, body := loop.Parent(), callback.Field("body")
	for inner := range callback.FindOwn("expression_statement") {
		if isEnding(inner) {
			returnAfter(p, inner)
		}
	}
	p.Splice(loop.File(), statement.Start(), body.Start(), "for (const "+code.Param(callback, 0).Text()+" of "+code.Receiver(loop).Text()+") ")
	p.Splice(loop.File(), body.End(), statement.End(), "")
	return statement.Is("expression_statement") && body.Is("statement_block") && len(callback.Parameters()) == 1 &&
		all(slices.Collect(callback.FindOwn("return_statement")), isEnding)
}

// stopAfterHelper returns when a helper, such as a check of the input, has answered already.
func stopAfterHelper(c *crashContext, fn node) []fix {
	return each(slices.Collect(fn.FindOwn("call_expression")), func(call node) []fix {
		statement := code.Statement(call)
		if !reply.Sends(call) || !isCheckOnly(c, call) || !answersLater(statement, fn) || statement.Is("if_statement") {
			return nil
		}
		return always("Stop when "+brief(call.Callee())+" has answered.", "Its answer is the one that was meant.", func(p *edit.Patch) {
			style := edit.StyleOf(call)
			p.After(statement, style.If(reply.Response(call).Text()+".headersSent", style.Return(""))...)
		})
	})
}

// lateHeader moves the setting of a header ahead of the answer that it follows.
func lateHeader(fn node) []fix {
	return each(slices.Collect(fn.FindOwn("expression_statement")), func(statement node) []fix {
		call, sent := statement.Child(0), code.Previous(statement)
		for sent.Exists() && !isEnding(sent) && !code.IsCall(sent.Child(0), "writeHead", "write") {
			sent = code.Previous(sent)
		}
		setsHeader := code.IsCall(call, "set", "setHeader", "header", "cookie", "type") && call.ChainRoot().Text() == reply.Response(call).Text()
		if !setsHeader || !sent.Exists() || !code.VisibleAt(call, sent) {
			return nil
		}
		return always("Set the header before the answer is sent.", "The header belongs to that answer.", func(p *edit.Patch) {
			p.Before(sent, statement.Text())
			p.Remove(statement)
		})
	})
}

// needlessNext drops the next() that sends an answered request on to the 404 handler.
func needlessNext(fn node) []fix {
	last := code.Last(fn.Field("body"))
	call, before := last.Child(0), code.Previous(last)
	if !isNext(call) || len(call.Arguments()) > 0 || !code.Always(before, isEnding) {
		return nil
	}
	return always(
		"Do not pass on a request that is answered.",
		"Nothing after this handler needs to see the request.",
		func(p *edit.Patch) { p.Remove(last) },
	)
}
