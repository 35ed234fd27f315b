package repair

import (
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
)

// missingAwait mends the use of a promise or coroutine in the place of its result.
func missingAwait(c *crashContext) []fix {
	var pending []node
	note := func(origin flow.Origin) {
		if call := unawaited(c, origin); call.Exists() && !slices.Contains(pending, call) {
			pending = append(pending, call)
		}
	}
	switch {
	case c.says("coroutine", "Promise"):
		c.Sources(append(c.near("return_statement"), c.Stack...), note)
		if len(pending) == 0 {
			c.Sources(c.Handler.Returns(), note)
		}
	case c.says("is not a function"):
		for _, callee := range notCallable(c) {
			note(c.Trace(code.Owner(callee)))
		}
	case c.says("is not iterable"):
		c.Sources(iteratedValues(c), note)
	default:
		c.Sources(slices.Concat(c.absent(), failedDates(c)), note)
	}
	return each(pending, func(call node) []fix {
		return attempt(
			"Await "+brief(call)+".",
			"The result of "+brief(call.Callee())+" is what was meant, not the promise of it.",
			func(p *edit.Patch) bool {
				return addAwait(c, p, call, maxCallDepth)
			},
		)
	})
}

// unawaited is the asynchronous call whose result a value is, if nothing awaits it on the way.
func unawaited(c *crashContext, origin flow.Origin) node {
	trail := origin.Trail
	if origin.Kind == flow.Element && code.IsCall(c.Trace(origin.Owner).Node, "map") {
		trail = c.Trace(origin.Owner).Trail
	}
	for _, holder := range trail {
		handled := code.Named(code.AccessOn(holder), "then", "catch", "finally") ||
			code.IsCall(code.CallTaking(holder), "all", "allSettled", "gather", "create_task", "run") ||
			code.IsCall(code.CallTaking(holder.Parent()), "all", "allSettled", "gather")
		switch {
		case handled || code.IsAwaited(holder) && !code.IsPython(holder) && !code.IsCall(holder, "map") || code.IsAwaited(holder) && code.IsVariable(holder):
			return node{}
		case isAsync(c, holder) && !code.IsAwaited(holder), code.IsCall(holder, "map") && isAsync(c, holder):
			return holder
		}
	}
	return node{}
}

func isAsync(c *crashContext, call node) bool {
	if !call.IsCall() {
		return false
	}
	helper := c.Callee(call)
	if code.Named(call, "map") {
		helper = c.Function(call.Argument(0))
	}
	pkg, name := c.Project.Origin(call.Callee())
	promises := func(result node) bool {
		return result.ChainRoot().Text() == "Promise" || code.IsCall(result, "then") || !helper.Contains(call) && c.Callee(result).HasToken("async")
	}
	return helper.HasToken("async") || slices.ContainsFunc(helper.Returns(), promises) ||
		pkg == "fs/promises" || pkg == "fs" && strings.HasPrefix(name, "promises.") || call.Callee().Text() == "fetch" || call.ChainRoot().Text() == "prisma" ||
		code.Named(call, "json", "text", "body") && len(call.Arguments()) == 0 && (!code.IsPython(call) || c.says("coroutine"))
}

// addAwait awaits a call. A function that has to become async for that is awaited by its callers in turn.
func addAwait(c *crashContext, p *edit.Patch, call node, budget int) bool {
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
		return code.IsCall(code.CallTaking(fn), "map") && addAwait(c, p, code.CallTaking(fn), budget-1)
	}
	return all(c.Callers(fn), func(caller node) bool {
		return code.IsAwaited(caller) || code.IsResult(caller) && !code.IsPython(caller) && !code.Iterated(caller.Function()).Exists() ||
			addAwait(c, p, caller, budget-1)
	})
}

func makeAsync(p *edit.Patch, fn node) {
	if fn.Is("method_definition") {
		p.Wrap(fn.Field("name"), "async ", "")
	} else {
		p.Wrap(fn, "async ", "")
	}
	if declared := fn.Field("return_type").Child(0); declared.File().IsTypeScript() && declared.Field("name").Text() != "Promise" {
		p.Wrap(declared, "Promise<", ">")
	}
}
