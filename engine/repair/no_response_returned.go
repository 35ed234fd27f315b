package repair

import (
	"slices"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/reply"
	"reprobe/engine/source/syntax"
)

// returnsNothing mends a function whose framework takes the answer from what it returns.
func returnsNothing(c *crashContext, fn node) []fix {
	dropped := keep(slices.Collect(fn.FindOwn("expression_statement")), func(statement node) bool {
		return isFinal(statement) && isAnswer(c, statement.Child(0))
	})
	if len(dropped) > 0 {
		return always("Return the answer that the handler builds.", "It was built to be sent.", func(p *edit.Patch) {
			for _, statement := range dropped {
				p.Wrap(statement, "return ", "")
			}
		})
	}
	body := fn.Field("body")
	last := code.Last(body)
	for _, exit := range slices.Collect(fn.FindOwn("return_statement")) {
		test := exit.Ancestor("if_statement")
		refusals := refusalsOn(c, fn, code.Condition(test), true)
		if fn.Contains(test) && len(refusals) > 0 && (!exit.Child(0).Exists() || code.IsNothing(exit.Child(0))) && fn == c.Handler {
			return answerInstead(c, exit, refusals[0], func(p *edit.Patch, lines []string) { p.Replace(exit, lines[0]) })
		}
	}
	if !body.Is(syntax.Blocks...) || code.Leaves(body) {
		return nil
	}
	for _, binder := range slices.Backward(slices.Collect(fn.FindOwn("assignment", "variable_declarator"))) {
		name := code.Target(code.Assigned(binder))
		end := code.Last(code.Statement(binder).Parent())
		if code.IsVariable(name) && isAnswer(c, code.Assigned(binder)) && !code.Leaves(end) && isFinal(end) {
			return always(
				"Return "+brief(name)+".",
				"It was built to be sent.",
				func(p *edit.Patch) { p.After(end, edit.StyleOf(end).Return(name.Text())) },
			)
		}
	}
	if next := code.ParamNamed(fn, "next"); next.Exists() && !code.IsPython(fn) {
		return unawaitedNext(c, fn, next)
	}
	if fn != c.Handler {
		return nil
	}
	if fixes := afterLast(c, fn, last, ""); len(fixes) > 0 {
		return fixes
	}
	return ask("The handler at "+fn.Location()+" runs off its end when none of its branches applies.", "What should it answer then?")
}

// isAnswer says whether an expression builds a response, or calls the function that does.
func isAnswer(c *crashContext, n node) bool {
	if n = n.Unwrap(); n.Is("expression_list", "tuple") {
		n = n.Child(0)
	}
	builds := func(n node) bool {
		return reply.Sends(n) ||
			code.IsCall(
				n,
				"jsonify",
				"make_response",
				"render_template",
				"render_template_string",
				"render",
				"redirect",
				"send_file",
				"send_from_directory",
				"call_next",
				"get_response",
			) ||
			n.IsCall() && code.HasWord(code.Name(n.ChainRoot()), "response") &&
				!code.IsVariable(n.ChainRoot().Declaration().Name.Parent().Field("left"))
	}
	// A decorator's wrapper calls the view that it was given.
	wrapped := n.IsCall() && code.Has(n.Field("arguments"), "dictionary_splat") && code.Binder(n.Callee().Declaration().Name).IsFunction()
	return builds(n) || wrapped || n.Is("dictionary") ||
		slices.ContainsFunc(c.Callee(n).Returns(), func(result node) bool { return builds(code.First(result.ChildOf("call"), result)) })
}

// isFinal says whether nothing runs in its function after a statement.
func isFinal(statement node) bool {
	for n := statement; n.Exists() && !n.IsFunction(); n = n.Parent() {
		if n.Parent().Is(syntax.Blocks...) && code.Next(n).Exists() {
			return code.Next(n).Is("return_statement") && !code.Next(n).Child(0).Exists()
		}
	}
	return true
}

// unawaitedNext mends a middleware that does not wait for the rest of the chain, or never starts it.
func unawaitedNext(c *crashContext, fn, next node) []fix {
	calls := keep(
		slices.Collect(fn.FindOwn("call_expression")),
		func(call node) bool { return isNext(call) && !code.IsAwaited(call) && !code.IsResult(call) },
	)
	if len(calls) > 0 {
		return attempt("Await `next()`.", passAssumption, func(p *edit.Patch) bool {
			return all(calls, func(call node) bool { return addAwait(c, p, call, 1) })
		})
	}
	if !fn.HasToken("async") || code.Always(fn.Field("body"), concludes) {
		return nil
	}
	for exit := range fn.FindOwn("return_statement") {
		if !concludes(exit) && !concludedBefore(exit) {
			return silentReturn(c, fn, exit)
		}
	}
	return afterLast(c, fn, code.Last(fn.Field("body")), next.Text())
}
