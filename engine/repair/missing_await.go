package repair

import (
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
)

// missingAwait mends the use of a promise or coroutine in the place of its result.
func missingAwait(s *scene) []fix {
	var pending []node
	note := func(origin flow.Origin) {
		if call := s.unawaited(origin); call.Exists() && !slices.Contains(pending, call) {
			pending = append(pending, call)
		}
	}
	switch {
	case s.says("coroutine", "Promise"):
		s.Sources(append(s.near("return_statement"), s.Stack...), note)
		if len(pending) == 0 {
			s.Sources(s.Handler.Returns(), note)
		}
	case s.says("is not a function"):
		for _, callee := range s.notCallable() {
			note(s.Trace(code.Owner(callee)))
		}
	case s.says("is not iterable"):
		s.Sources(s.iterated(), note)
	default:
		s.Sources(slices.Concat(s.absent(), s.failedDates()), note)
	}
	return each(pending, func(call node) []fix {
		return attempt("Await "+brief(call)+".", "The result of "+brief(call.Callee())+" is what was meant, not the promise of it.", func(p *edit.Patch) bool {
			return s.await(p, call, maxCallDepth)
		})
	})
}

// unawaited is the asynchronous call whose result a value is, if nothing awaits it on the way.
func (s *scene) unawaited(origin flow.Origin) node {
	trail := origin.Trail
	if origin.Kind == flow.Element && code.IsCall(s.Trace(origin.Owner).Node, "map") {
		trail = s.Trace(origin.Owner).Trail
	}
	for _, holder := range trail {
		handled := code.Named(code.AccessOn(holder), "then", "catch", "finally") || code.IsCall(code.CallTaking(holder), "all", "allSettled", "gather", "create_task", "run") ||
			code.IsCall(code.CallTaking(holder.Parent()), "all", "allSettled", "gather")
		switch {
		case handled || code.IsAwaited(holder) && !code.IsPython(holder) && !code.IsCall(holder, "map") || code.IsAwaited(holder) && code.IsVariable(holder):
			return node{}
		case s.isAsync(holder) && !code.IsAwaited(holder), code.IsCall(holder, "map") && s.isAsync(holder):
			return holder
		}
	}
	return node{}
}

func (s *scene) isAsync(call node) bool {
	if !call.IsCall() {
		return false
	}
	helper := s.Callee(call)
	if code.Named(call, "map") {
		helper = s.Function(call.Argument(0))
	}
	pkg, name := s.Project.Origin(call.Callee())
	promises := func(result node) bool {
		return code.Root(result).Text() == "Promise" || code.IsCall(result, "then") || !helper.Contains(call) && s.Callee(result).HasToken("async")
	}
	return helper.HasToken("async") || slices.ContainsFunc(helper.Returns(), promises) ||
		pkg == "fs/promises" || pkg == "fs" && strings.HasPrefix(name, "promises.") || call.Callee().Text() == "fetch" || code.Root(call).Text() == "prisma" ||
		code.Named(call, "json", "text", "body") && len(call.Arguments()) == 0 && (!code.IsPython(call) || s.says("coroutine"))
}

// await awaits a call. A function that has to become async for that is awaited by its callers in turn.
func (s *scene) await(p *edit.Patch, call node, budget int) bool {
	before, after := "await ", ""
	if code.IsCall(call, "map") {
		if code.IsAwaited(call) {
			before = ""
		}
		before, after = before+"Promise.all(", ")"
	}
	if code.AccessOn(call).Exists() || code.CallOf(call).Exists() {
		before, after = "("+before, after+")"
	}
	p.Wrap(call, before, after)
	fn := call.Function()
	if generator := call.Ancestor("generator_expression"); fn.Contains(generator) {
		// A generator that awaits is one that sum() and its like cannot read.
		p.Splice(call.File(), generator.Start()+1, generator.Start()+1, "[")
		p.Splice(call.File(), generator.End()-1, generator.End()-1, "]")
	}
	if fn.HasToken("async") {
		return true
	}
	if !fn.Exists() || fn.Is("lambda") || budget == 0 || fn.FunctionName() == "constructor" {
		return false
	}
	makeAsync(p, fn)
	if code.Iterated(fn).Exists() {
		return code.IsCall(code.CallTaking(fn), "map") && s.await(p, code.CallTaking(fn), budget-1)
	}
	return all(s.Callers(fn), func(caller node) bool {
		return code.IsAwaited(caller) || code.IsResult(caller) && !code.IsPython(caller) && !code.Iterated(caller.Function()).Exists() || s.await(p, caller, budget-1)
	})
}

func makeAsync(p *edit.Patch, fn node) {
	if fn.Is("method_definition") {
		p.Wrap(fn.Field("name"), "async ", "")
	} else {
		p.Wrap(fn, "async ", "")
	}
	if declared := fn.Field("return_type").Child(0); code.IsTypeScript(declared) && declared.Field("name").Text() != "Promise" {
		p.Wrap(declared, "Promise<", ">")
	}
}
