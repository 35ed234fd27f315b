package repair

import (
	"slices"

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
	if s.crash.Kind == report.CrashStatus || s.class == "" || code.IsPython(code.First(s.Reach()...)) {
		return nil
	}
	handlers := keep(s.Reach(), func(fn node) bool { return code.ParamNamed(fn, reply.ResponseNames...).Exists() })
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
	if !fn.HasToken("async") || !s.Uses("express") || len(fn.Parameters()) < 2 || len(s.Callers(fn)) > 0 {
		return nil
	}
	if try := code.Last(body); try.Is("try_statement") {
		// A promise that is returned from a try, unawaited, gets past its catch.
		return each(keep(fn.Returns(), func(result node) bool { return try.Field("body").Contains(result) && s.isAsync(result) }), func(result node) []fix {
			return always("Await the promise, so that the catch sees its error.", forwardAssumption, func(p *edit.Patch) { p.Wrap(result, "await ", "") })
		})
	}
	return always(forwardSummary, forwardAssumption, func(p *edit.Patch) {
		err := code.FreeName(body, "err")
		p.NestBody(fn, []string{"try {"}, []string{"} catch (" + err + ") {", "\t" + s.nextOf(p, fn) + "(" + err + ")" + edit.StyleOf(fn).Semicolon, "}"})
	})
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
