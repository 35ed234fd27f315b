package repair

import (
	"slices"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/reply"
	"reprobe/engine/source/syntax"
)

// silentEnd mends the paths that run off the end of a block without concluding.
func silentEnd(c *crashContext, fn, block node) []fix {
	last, style := code.Last(block), edit.StyleOf(block)
	if !last.Exists() || code.Always(block, func(n node) bool { return concludes(n) || n.Is("return_statement") }) {
		return nil
	}
	next := code.ParamNamed(fn, "next", "done").Text()
	var fixes []fix
	switch bodies, exhaustive := code.Branches(last); {
	case next != "" && last.Child(0).Text() == next:
		return always("Call `"+next+"`.", passAssumption, func(p *edit.Patch) { p.Wrap(last.Child(0), "", "()") })
	case last.Is("try_statement"):
		return append(silentEnd(c, fn, last.Field("body")), silentCatch(c, fn, last.ChildOf("catch_clause"))...)
	case last.Is("if_statement") && concludes(last):
		for _, body := range bodies {
			fixes = append(fixes, silentEnd(c, fn, body)...)
		}
		if exhaustive {
			return fixes
		}
	}
	if begun := lastWrite(block); begun.Exists() && !isMiddleware(c, fn) {
		if code.Statement(begun) != last && code.Named(begun, "write") {
			return always(
				"End the answer.",
				"What was written is the whole answer.",
				func(p *edit.Patch) { p.After(last, reply.Response(last).Text()+".end()"+style.Semicolon) },
			)
		}
		return append(fixes, unfinished(c, begun)...)
	}
	return append(fixes, afterLast(c, fn, last, next)...)
}

// lastWrite is the last call on the response in a block, outside its branches.
func lastWrite(block node) node {
	var found node
	for _, statement := range block.Statements() {
		if code.Named(statement.Child(0).Field("left"), "statusCode") {
			found = statement.Child(0)
		}
		for call := range statement.Find("call_expression") {
			if !statement.Is("if_statement") && call.ChainRoot().Text() == reply.Response(call).Text() &&
				code.Named(call, "status", "code", "writeHead", "write") {
				found = call
			}
		}
	}
	return found
}

// afterLast concludes behind the last statement of a block, when that is a test or a search with no else.
func afterLast(c *crashContext, fn, last node, next string) []fix {
	style, test := edit.StyleOf(last), last
	if last.Is(code.Loops...) {
		test = code.Last(last.Field("body"))
	}
	// Behind a branch that concludes and does not return, only an else is safe.
	conclude := func(p *edit.Patch, lines []string) {
		final := last
		for final.Field("alternative").Child(0).Is("if_statement") {
			final = final.Field("alternative").Child(0)
		}
		if bodies, _ := code.Branches(last); last.Is("if_statement") && concludes(last) && !all(bodies, code.Leaves) && !style.Python {
			p.Otherwise(final, lines...)
		} else {
			p.After(last, lines...)
		}
	}
	refusals := refusalsOn(c, fn, code.Condition(test), false)
	if test.Is("if_statement") && len(refusals) > 0 && (concludes(test) || code.Has(test, "return_statement")) {
		return answerInstead(c, last, refusals[0], conclude)
	}
	if fn == c.Handler && !style.Python && c.Uses("express") {
		return unsent(last, conclude)
	}
	if isMiddleware(c, fn) &&
		(!guardsAccess(fn) || refusesElsewhere(fn, last) || last.Is("if_statement") && errorStatus.MatchString(last.Text()) && !code.Mentions(last, next)) {
		return always("Call `"+next+"` when the middleware is done.", passAssumption, func(p *edit.Patch) {
			call := next + "()" + style.Semicolon
			if c.Uses("hono", "koa") {
				call = "await " + call
			}
			conclude(p, []string{call})
		})
	}
	return nil
}

// unsent sends what a handler worked out last and never used, or a list that it sends only when there is something in it.
func unsent(last node, conclude func(*edit.Patch, []string)) []fix {
	value := last.ChildOf("variable_declarator").Field("name")
	if len(code.Reads(value)) > 0 || !code.IsVariable(value) {
		test, sent := code.Condition(last).Unwrap(), code.First(reply.Payload(code.Last(last.Field("consequence")).Child(0))...)
		if value = code.Sized(code.First(test.Field("left"), test)); !code.IsVariable(value) || value.Text() != sent.Text() {
			return nil
		}
	}
	return always("Send "+brief(value)+" on the path that gave no answer.", "It is meant to be the JSON answer.", func(p *edit.Patch) {
		conclude(p, []string{reply.Response(last).Text() + ".json(" + value.Text() + ")" + edit.StyleOf(last).Semicolon})
	})
}

// uncalledFactory mends app.use(makeLogger) for app.use(makeLogger()).
func uncalledFactory(c *crashContext, fn node) []fix {
	made := code.First(fn.Returns()...).Unwrap()
	if !code.ParamNamed(made, reply.ResponseNames...).Exists() ||
		slices.ContainsFunc(fn.Parameters(), func(p syntax.Parameter) bool { return !p.Default.Exists() }) {
		return nil
	}
	return each(keep(c.References(fn), func(reference node) bool { return code.CallTaking(reference).Exists() }), func(reference node) []fix {
		return always(
			"Call "+brief(reference)+", which makes the middleware.",
			"Its defaults are what is wanted.",
			func(p *edit.Patch) { p.Wrap(reference, "", "()") },
		)
	})
}

// silentCatch hands on an error that a catch only logs.
func silentCatch(c *crashContext, fn, clause node) []fix {
	if !code.Caught(clause).Exists() || code.Always(code.CatchBody(clause), concludes) || !c.Uses("express") {
		return nil
	}
	return attempt("Pass the caught error on to the app's error handler.", "The error handler knows how to answer it.", func(p *edit.Patch) bool {
		last := code.Last(code.CatchBody(clause))
		p.After(last, nextOf(p, fn)+"("+code.Caught(clause).Text()+")"+edit.StyleOf(fn).Semicolon)
		return last.Exists()
	})
}
