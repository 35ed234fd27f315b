package repair

import (
	"cmp"
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
	"reprobe/engine/repair/internal/reply"
)

// startEmpty gives the reader of a store the empty value, of the shape that the app expects.
func startEmpty(c *crashContext, read, file node) []fix {
	content, fn := contentOf(read), read.Function()
	shape := shapeByUse(c, content)
	switch {
	case code.Named(read, append(listers, "iterdir")...),
		content.Is("list_comprehension"),
		code.IsCall(content, "list", "readlines", "splitlines", "split", "map", "filter"):
		shape = flow.List
	case shape == 0 && code.IsCall(content, "parse", "load", "loads", "then"):
		shape = shapeWritten(c, file)
	}
	if shape == 0 {
		return ask(brief(file)+" does not exist yet, and the code does not show what an empty one holds.", "What should the app start from?")
	}
	empty := shape.Empty(edit.StyleOf(read).Quote(""))
	return attempt(
		"Start from "+empty+" when "+brief(file)+" does not exist yet.",
		"A missing store is a fresh install, not lost data.",
		func(p *edit.Patch) bool {
			if callbackOf(read).Exists() {
				return emptyInCallback(p, callbackOf(read), content, empty)
			}
			style, statement, present := edit.StyleOf(read), code.Statement(read), exists(p, read, file.Text())
			switch target := code.Target(content); {
			case !isRepeatable(file):
				return false
			case code.Named(code.AccessOn(read), "then"):
				orElse(p, read, present, "Promise.resolve("+style.Quote(empty)+")")
			case !c.IsRoute(fn) && !reply.Response(read).Exists() && slices.ContainsFunc(c.Holders(content), func(n node) bool { return code.IsResult(n) && n.Function() == fn }):
				p.Before(statement, style.If(style.Not(present), style.Return(empty))...)
			case statement.Is("with_statement") && code.IsVariable(target):
				p.Nest(statement, []string{style.Declare(target.Text(), empty), "if " + present + ":"}, nil)
			case !statement.Contains(content) && code.IsVariable(code.Target(read)) && code.IsCall(content, "parse", "loads"):
				orElse(p, code.Outer(read), present, style.Quote(empty))
			case statement.Is("with_statement") || !statement.Contains(content):
				return false
			case shape == flow.List && code.Named(read, listers...):
				orElse(p, code.Outer(read), present, empty)
			default:
				orElse(p, code.Outer(content), present, empty)
			}
			return true
		},
	)
}

func callbackOf(read node) node {
	return code.First(keep(read.Arguments(), node.IsFunction)...)
}

// emptyInCallback lets ENOENT past a callback's `if (err)`, and gives the empty value for it.
func emptyInCallback(p *edit.Patch, callback, content node, empty string) bool {
	err := code.Param(callback, 0).Text()
	for test := range callback.FindOwn("if_statement") {
		if condition := code.Condition(test).Unwrap(); condition.Text() == err && test.End() <= content.Start() {
			p.Wrap(condition, "", " && "+err+".code !== "+edit.StyleOf(test).Quote("ENOENT"))
			p.Loosen(content, err+" ? "+empty+" : ", "")
			return true
		}
	}
	return false
}

// orElse evaluates n only if a condition holds.
func orElse(p *edit.Patch, n node, condition, otherwise string) {
	if code.IsPython(n) {
		p.Loosen(n, "", " if "+condition+" else "+otherwise)
	} else {
		p.Loosen(n, condition+" ? ", " : "+otherwise)
	}
}

// contentOf is the expression that holds a file's content once it is read and parsed.
func contentOf(read node) node {
	content := code.First(append(code.Reads(code.Param(callbackOf(read), 1)), read)...)
	if then := code.CallOf(code.AccessOn(read)); code.IsCall(then, "then") && strings.Contains(then.Argument(0).Text(), "JSON.parse") {
		return then
	}
	for range maxCallDepth {
		next := code.First(code.CallOf(code.AccessOn(content)), code.CallTaking(content))
		variable := code.First(code.Target(content), code.Outer(content).Parent().Field("alias").Child(0))
		switch reads := code.Reads(variable); {
		case code.Named(next, "parse", "load", "loads", "read", "readlines", "splitlines", "split", "toString", "trim", "strip", "list", "DictReader", "sorted"),
			code.Named(next, "map", "filter") && code.IsCall(content, "split", "filter"):
			content = next
		case content.Parent().Is("for_in_clause"):
			return content.Parent().Parent()
		case len(reads) == 1 && !code.IsCall(content, "parse", "load", "loads", "list") && !code.Named(content, listers...):
			content = reads[0]
		default:
			return content
		}
	}
	return content
}

// shapeWritten is the shape of what the app writes to a store.
func shapeWritten(c *crashContext, file node) flow.Shape {
	for _, write := range writesOf(c, file) {
		for call := range code.First(write.Ancestor("with_statement"), write).Find(code.Calls...) {
			if code.Named(call, "stringify", "dump", "dumps") {
				return cmp.Or(flow.ShapeOfLiteral(c.Trace(call.Argument(0)).Node), shapeByUse(c, call.Argument(0)))
			}
		}
	}
	return 0
}
