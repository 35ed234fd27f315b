package repair

import (
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/reply"
	"reprobe/engine/report"
)

const (
	forwardSummary    = "Pass the error on to the app's error handler."
	forwardAssumption = "The error is one that the app's error handler knows how to answer."
)

// unhandledRejection mends an error that ends the process because nothing takes
// it. It is passed on, never dropped: if the app then answers 500, the patch does not verify.
func unhandledRejection(c *crashContext) []fix {
	if c.crash.Kind == report.CrashStatus || c.crash.Kind == report.CrashHang && c.file == nil || answeredTwice(c) ||
		code.IsPython(code.First(c.Reach()...)) {
		return nil
	}
	handlers := keep(c.Reach(), func(fn node) bool { return code.ParamNamed(fn, reply.ResponseNames...).Exists() })
	// Passing on a mistake in the code would at best give a 500, and at worst dress it as the caller's.
	if (c.is("TypeError", "ReferenceError", "RangeError", "SyntaxError") || c.says("ENOENT")) && len(c.near("throw_statement")) == 0 {
		return nil
	}
	return slices.Concat(c.each(handlers, floatingPromises), c.each(handlers, thrownInCallback), c.each(handlers, forwardRejection))
}

// nextOf names a handler's next parameter, adding it if need be.
func nextOf(p *edit.Patch, fn node) string {
	if next := code.Param(fn, 2); next.Exists() {
		return next.Text()
	}
	parameter := "next"
	if params := fn.Parameters(); len(params) > 0 && params[len(params)-1].Type.Exists() {
		parameter += ": " + nextFunctionType(p, params[len(params)-1].Type)
	}
	p.AddParam(fn, parameter)
	return "next"
}

func nextFunctionType(p *edit.Patch, responseType node) string {
	if namespace := responseType.Field("module"); namespace.Exists() {
		return namespace.Text() + ".NextFunction"
	}
	if imported := responseType.Declaration().Name; !responseType.Lookup("NextFunction").Exists() && imported.Parent().Is("import_specifier") {
		prefix := ""
		if imported.Parent().HasToken("type") {
			prefix = "type "
		}
		p.Append(imported.Parent().Parent(), prefix+"NextFunction")
	}
	return "NextFunction"
}

// forwardRejection mends an async handler in Express 4, which does not look at the promise that a handler returns.
func forwardRejection(c *crashContext, fn node) []fix {
	body := fn.Field("body")
	if !dropsRejections(c, fn) {
		return nil
	}
	if try := code.Last(body); try.Is("try_statement") {
		// A promise that is returned from a try, unawaited, gets past its catch.
		return each(
			keep(fn.Returns(), func(result node) bool { return try.Field("body").Contains(result) && isAsync(c, result) }),
			func(result node) []fix {
				return always(
					"Await the promise, so that the catch sees its error.",
					forwardAssumption,
					func(p *edit.Patch) { p.Wrap(result, "await ", "") },
				)
			},
		)
	}
	if !c.Uses("express") && !slices.ContainsFunc(c.InReach("throw_statement"), func(throw node) bool { return statusCarried(c, throw) != 0 }) {
		return nil
	}
	return always(forwardSummary, forwardAssumption, func(p *edit.Patch) { forwardErrors(c, p, fn) })
}

// dropsRejections says whether a function is an async handler whose promise nothing may be looking at.
func dropsRejections(c *crashContext, fn node) bool {
	return fn.HasToken("async") && len(fn.Parameters()) >= 2 && code.Named(code.Param(fn, 1), reply.ResponseNames...) &&
		!c.Uses("fastify", "koa", "hono", "@nestjs/common") && !slices.ContainsFunc(c.Callers(fn), code.IsAwaited)
}

// forwardErrors hands a handler's errors to Express. Plain node:http has no error handler, so the error's own status is the answer.
func forwardErrors(c *crashContext, p *edit.Patch, fn node) {
	body := fn.Field("body")
	err := code.FreeName(body, "err")
	var lines []string
	if c.Uses("express") {
		lines = []string{nextOf(p, fn) + "(" + err + ")" + edit.StyleOf(fn).Semicolon}
	} else {
		status := statusOfError(body, err, statusField(c))
		message := status + " ? " + err + ".message : " + edit.StyleOf(fn).Quote("internal error")
		if fn.File().IsTypeScript() {
			message = strings.Replace(message, " ? "+err, " ? ("+err+" as Error)", 1)
		}
		lines = append(
			[]string{"console.error(" + err + ")" + edit.StyleOf(fn).Semicolon},
			c.writer(p).Computed(code.Last(body), status+" ?? 500", message)...)
	}
	p.NestBody(fn, []string{"try {"}, slices.Concat([]string{"} catch (" + err + ") {"}, edit.Nested(lines), []string{"}"}))
}

// floatingPromises mends the promises that a handler starts and does not wait for.
func floatingPromises(c *crashContext, fn node) []fix {
	return each(slices.Collect(fn.FindOwn("call_expression")), func(call node) []fix {
		parent := call.Parent()
		floats := parent.Is("expression_statement") || code.Operator(parent) == "void" ||
			code.IsResult(call) && code.Named(call, "then") && c.Uses("express")
		if !floats || code.Named(call, "catch", "map") || !code.Named(call, "then", "finally") && !isAsync(c, call) || call.Argument(1).IsFunction() {
			return nil
		}
		answers := slices.ContainsFunc(slices.Collect(call.Find(code.Calls...)), func(inner node) bool { return reply.Sends(inner) || isNext(inner) })
		switch style := edit.StyleOf(call); {
		case answers && c.Uses("express"):
			return always(forwardSummary, forwardAssumption, func(p *edit.Patch) { p.Chain(call, ".catch("+nextOf(p, fn)+")") })
		case answers && c.Uses("fastify"):
			return always(
				forwardSummary,
				forwardAssumption,
				func(p *edit.Patch) { p.Chain(call, ".catch((err) => "+reply.Response(call).Text()+".send(err))") },
			)
		case answers:
			return nil
		case isCheck(call) || code.HasWord(code.Name(call), "assert must"):
			return attempt(
				"Await "+brief(call.Callee())+", and pass its error on.",
				"The request must not go on when that check fails.",
				func(p *edit.Patch) bool {
					return addAwait(c, p, call, 1)
				},
			)
		default:
			return always(
				"Log the failure of "+brief(call.Callee())+", which runs in the background.",
				"The answer does not depend on that work.",
				func(p *edit.Patch) {
					p.Chain(
						call,
						".catch((err) => console.error("+style.Quote(code.Name(code.First(code.Receiver(call).Callee(), call))+" failed:")+", err))",
					)
				},
			)
		}
	})
}

// thrownInCallback mends `if (err) throw err` in a callback, where no caller can catch it.
func thrownInCallback(c *crashContext, fn node) []fix {
	throws := keep(slices.Collect(fn.Find("throw_statement")), func(throw node) bool {
		return throw.Function() != fn && !code.Iterated(throw.Function()).Exists() &&
			!code.IsCall(code.CallTaking(throw.Function()), "then", "Promise")
	})
	return attempt(forwardSummary, forwardAssumption, func(p *edit.Patch) bool {
		for _, throw := range throws {
			p.Wrap(throw.Child(0), "", ")")
			p.Splice(throw.File(), throw.Start(), throw.Child(0).Start(), "return "+nextOf(p, fn)+"(")
		}
		return c.Uses("express") && len(fn.Parameters()) >= 2
	})
}
