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
func unhandledRejection(s *scene) []fix {
	if s.crash.Kind == report.CrashStatus || s.crash.Kind == report.CrashHang && s.file == nil || s.answeredTwice() || code.IsPython(code.First(s.Reach()...)) {
		return nil
	}
	handlers := keep(s.Reach(), func(fn node) bool { return code.ParamNamed(fn, reply.ResponseNames...).Exists() })
	// Passing on a mistake in the code would at best give a 500, and at worst dress it as the caller's.
	if (s.is("TypeError", "ReferenceError", "RangeError", "SyntaxError") || s.says("ENOENT")) && len(s.near("throw_statement")) == 0 {
		return nil
	}
	return slices.Concat(each(handlers, s.floatingPromises), each(handlers, s.thrownInCallback), each(handlers, s.forwardRejection))
}

// nextOf names a handler's next parameter, adding it if need be.
func (s *scene) nextOf(p *edit.Patch, fn node) string {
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
func (s *scene) forwardRejection(fn node) []fix {
	body := fn.Field("body")
	if !s.dropsRejections(fn) {
		return nil
	}
	if try := code.Last(body); try.Is("try_statement") {
		// A promise that is returned from a try, unawaited, gets past its catch.
		return each(keep(fn.Returns(), func(result node) bool { return try.Field("body").Contains(result) && s.isAsync(result) }), func(result node) []fix {
			return always("Await the promise, so that the catch sees its error.", forwardAssumption, func(p *edit.Patch) { p.Wrap(result, "await ", "") })
		})
	}
	if !s.Uses("express") && !slices.ContainsFunc(s.InReach("throw_statement"), func(throw node) bool { return s.statusCarried(throw) != 0 }) {
		return nil
	}
	return always(forwardSummary, forwardAssumption, func(p *edit.Patch) { s.forward(p, fn) })
}

// dropsRejections says whether a function is an async handler whose promise nothing may be looking at.
func (s *scene) dropsRejections(fn node) bool {
	return fn.HasToken("async") && len(fn.Parameters()) >= 2 && code.Named(code.Param(fn, 1), reply.ResponseNames...) &&
		!s.Uses("fastify", "koa", "hono", "@nestjs/common") && !slices.ContainsFunc(s.Callers(fn), code.IsAwaited)
}

// forward hands a handler's errors to Express. Plain node:http has no error handler, so the error's own status is the answer.
func (s *scene) forward(p *edit.Patch, fn node) {
	body := fn.Field("body")
	err := code.FreeName(body, "err")
	var lines []string
	if s.Uses("express") {
		lines = []string{s.nextOf(p, fn) + "(" + err + ")" + edit.StyleOf(fn).Semicolon}
	} else {
		status := statusOfError(body, err, s.statusField())
		message := status + " ? " + err + ".message : " + edit.StyleOf(fn).Quote("internal error")
		if code.IsTypeScript(fn) {
			message = strings.Replace(message, " ? "+err, " ? ("+err+" as Error)", 1)
		}
		lines = append([]string{"console.error(" + err + ")" + edit.StyleOf(fn).Semicolon}, s.writer(p).Computed(code.Last(body), status+" ?? 500", message)...)
	}
	p.NestBody(fn, []string{"try {"}, slices.Concat([]string{"} catch (" + err + ") {"}, edit.Nested(lines), []string{"}"}))
}

// floatingPromises mends the promises that a handler starts and does not wait for.
func (s *scene) floatingPromises(fn node) []fix {
	return each(slices.Collect(fn.FindOwn("call_expression")), func(call node) []fix {
		parent := call.Parent()
		floats := parent.Is("expression_statement") || code.Operator(parent) == "void" || code.IsResult(call) && code.Named(call, "then") && s.Uses("express")
		if !floats || code.Named(call, "catch", "map") || !code.Named(call, "then", "finally") && !s.isAsync(call) || call.Argument(1).IsFunction() {
			return nil
		}
		answers := slices.ContainsFunc(slices.Collect(call.Find(code.Calls...)), func(inner node) bool { return reply.Sends(inner) || isNext(inner) })
		switch style := edit.StyleOf(call); {
		case answers && s.Uses("express"):
			return always(forwardSummary, forwardAssumption, func(p *edit.Patch) { p.Chain(call, ".catch("+s.nextOf(p, fn)+")") })
		case answers && s.Uses("fastify"):
			return always(forwardSummary, forwardAssumption, func(p *edit.Patch) { p.Chain(call, ".catch((err) => "+reply.Response(call).Text()+".send(err))") })
		case answers:
			return nil
		case isCheck(call) || code.HasWord(code.Name(call), "assert must"):
			return attempt("Await "+brief(call.Callee())+", and pass its error on.", "The request must not go on when that check fails.", func(p *edit.Patch) bool {
				return s.await(p, call, 1)
			})
		default:
			return always("Log the failure of "+brief(call.Callee())+", which runs in the background.", "The answer does not depend on that work.", func(p *edit.Patch) {
				p.Chain(call, ".catch((err) => console.error("+style.Quote(code.Name(code.First(code.Receiver(call).Callee(), call))+" failed:")+", err))")
			})
		}
	})
}

// thrownInCallback mends `if (err) throw err` in a callback, where no caller can catch it.
func (s *scene) thrownInCallback(fn node) []fix {
	throws := keep(slices.Collect(fn.Find("throw_statement")), func(throw node) bool {
		return throw.Function() != fn && !code.Iterated(throw.Function()).Exists() && !code.IsCall(code.CallTaking(throw.Function()), "then", "Promise")
	})
	return attempt(forwardSummary, forwardAssumption, func(p *edit.Patch) bool {
		for _, throw := range throws {
			p.Wrap(throw.Child(0), "", ")")
			p.Splice(throw.File(), throw.Start(), throw.Child(0).Start(), "return "+s.nextOf(p, fn)+"(")
		}
		return s.Uses("express") && len(fn.Parameters()) >= 2
	})
}
