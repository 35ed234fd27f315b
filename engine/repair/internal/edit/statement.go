package edit

import (
	"bytes"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/source/syntax"
)

// Before puts lines ahead of a statement. A body that is one expression, or
// one statement without braces, becomes a block.
func (p *Patch) Before(statement syntax.Node, lines ...string) {
	p.around(statement, lines, nil, false)
}

// After puts lines behind a statement.
func (p *Patch) After(statement syntax.Node, lines ...string) { p.around(statement, nil, lines, false) }

// ReplaceStatement puts one or more lines in the place of a statement.
func (p *Patch) ReplaceStatement(statement syntax.Node, lines ...string) {
	last := len(lines) - 1
	p.Replace(statement, lines[last])
	if last > 0 {
		p.Before(statement, lines[:last]...)
	}
}

// Nest puts lines on both sides of a statement, and indents it between them.
func (p *Patch) Nest(statement syntax.Node, before, after []string) {
	p.around(statement, before, after, true)
}

// NestBody is Nest for all that a function does.
func (p *Patch) NestBody(fn syntax.Node, before, after []string) {
	body := fn.Field("body")
	p.NestRange(code.First(body.Statements()...), code.Last(body), before, after)
}

// NestRange is Nest for the statements of one block from first to last.
func (p *Patch) NestRange(first, last syntax.Node, before, after []string) {
	if first == last {
		p.Nest(first, before, after)
		return
	}
	p.Before(first, before...)
	p.indent(first, last, startsLine(first))
	p.After(last, after...)
}

func (p *Patch) around(statement node, before, after []string, nested bool) {
	file, style, indentation := statement.File(), StyleOf(statement), Indentation(statement)
	switch {
	case !statement.Exists() || statement.Parent().Is("lambda") || style.Python && !startsLine(statement):
		// An edit of no file spoils the patch: there is no place for a statement here.
		p.Splice(nil, 0, 0, "")
	case !statement.Parent().Is(syntax.Blocks...):
		p.open(statement, before, after, nested)
	case !startsLine(statement):
		p.Wrap(statement, inline(before, "", " "), inline(after, " ", ""))
	default:
		start := file.LineStart(statement.Line())
		if !nested {
			start = aboveComments(statement)
		}
		p.Splice(file, start, start, style.render(indentation, before))
		if nested {
			p.indent(statement, statement, true)
		}
		if len(after) > 0 {
			end := lineEnd(statement)
			p.Splice(file, end, end, "\n"+strings.TrimSuffix(style.render(indentation, after), "\n"))
		}
	}
}

func inline(lines []string, before, after string) string {
	text := ""
	for _, line := range lines {
		line = strings.TrimLeft(line, "\t")
		if !strings.ContainsAny(line[max(len(line)-1, 0):], "{};") {
			line += ";"
		}
		text += before + line + after
	}
	return text
}

// open turns a body without braces into a block.
func (p *Patch) open(body node, before, after []string, nested bool) {
	file, style, holder := body.File(), StyleOf(body), body.Parent()
	if p.opened[body] {
		p.Splice(nil, 0, 0, "")
		return
	}
	if p.opened == nil {
		p.opened = map[node]bool{}
	}
	p.opened[body] = true
	outer := Indentation(holder)
	inner := outer + style.indent
	head, tail := " {\n"+style.render(inner, before)+inner, ""
	if nested {
		head += style.indent
		p.indent(body, body, false)
	}
	start, end := len(bytes.TrimRight(file.Source[:body.Start()], " \t\r\n")), body.End()
	if !startsLine(body) {
		p.indent(body, body, false)
	}
	if holder.IsFunction() {
		head, tail = head+"return ", style.Semicolon
		if rest := bytes.TrimLeft(file.Source[end:], ", \t\r\n"); bytes.HasPrefix(rest, []byte(")")) && !startsLine(holder) {
			end = len(file.Source) - len(rest)
		}
	}
	p.Splice(file, start, body.Start(), head)
	p.Splice(file, body.End(), end, tail+"\n"+style.render(inner, after)+outer+"}")
}

// indent moves the lines from one node to another a level in, all but those inside a string.
func (p *Patch) indent(first, last node, withFirstLine bool) {
	file, unit := first.File(), StyleOf(first).indent
	line := first.Line()
	if !withFirstLine {
		line++
	}
	for ; line <= file.LineOf(last.End()-1); line++ {
		start := file.LineStart(line)
		at := file.NodeAt(start)
		inString := start > first.Start() && (at.IsString() && at.Start() < start || at.Parent().IsString())
		if !inString && len(bytes.TrimSpace(file.Source[start:file.LineStart(line+1)])) > 0 {
			p.splices = append(p.splices, splice{file: file, start: start, end: start, text: unit, cosmetic: true})
		}
	}
}

// aboveComments is the start of a statement's line, or of the comment that introduces it.
func aboveComments(statement node) int {
	file, line := statement.File(), statement.Line()
	for ; line > 1; line-- {
		above := bytes.TrimSpace(file.Source[file.LineStart(line-1):file.LineStart(line)])
		if !bytes.HasPrefix(above, []byte("//")) && !bytes.HasPrefix(above, []byte("# ")) {
			break
		}
	}
	return file.LineStart(line)
}

// lineEnd is the end of a statement, past a comment on the same line.
func lineEnd(statement node) int {
	file := statement.File()
	rest := bytes.TrimRight(file.Source[statement.End():max(file.LineStart(file.LineOf(statement.End())+1), statement.End())], "\r\n")
	if comment := bytes.TrimSpace(rest); bytes.HasPrefix(comment, []byte("//")) || bytes.HasPrefix(comment, []byte("#")) {
		return statement.End() + len(rest)
	}
	return statement.End()
}

// Define puts a new function above the top-level statement that holds a node.
func (p *Patch) Define(above syntax.Node, lines ...string) {
	for above.Parent().Parent().Exists() {
		above = above.Parent()
	}
	lines = append(lines, "")
	if code.IsPython(above) {
		lines = append(lines, "")
	}
	p.Before(above, lines...)
}

// AddParam appends a parameter to a function.
func (p *Patch) AddParam(fn syntax.Node, text string) {
	switch params, list := fn.Parameters(), fn.Field("parameters"); {
	case !list.Exists():
		p.Wrap(fn.Field("parameter"), "(", ", "+text+")")
	case len(params) == 0:
		p.Replace(list, "("+text+")")
	default:
		p.Wrap(params[len(params)-1].Node, "", ", "+text)
	}
}

// AddArgument appends an argument to a call that has at least one.
func (p *Patch) AddArgument(call syntax.Node, text string) {
	list := call.Field("arguments")
	if list.Is("generator_expression") {
		p.Wrap(list, "(", ", "+text+")")
		return
	}
	p.Wrap(list.Child(len(list.Children())-1), "", ", "+text)
}

// Append adds an entry to a list or object that has at least one, on a line of its own if the others are.
func (p *Patch) Append(list syntax.Node, text string) {
	last, separator := list.Child(len(list.Children())-1), ", "
	if startsLine(last) {
		separator = ",\n" + Indentation(last)
	}
	p.Wrap(last, "", separator+text)
}

// Chain adds a call such as .catch(next) to a chain, on a line of its own if the last one is.
func (p *Patch) Chain(call syntax.Node, text string) {
	if method := code.Property(call.Callee()); method.Exists() && method.Line() > call.File().LineOf(code.Receiver(call).End()) {
		text = "\n" + Indentation(method) + text
	}
	p.Wrap(call, "", text)
}

// ChainCallback is Chain for a call that takes a function of several lines.
func (p *Patch) ChainCallback(call syntax.Node, head string, body []string, tail string) {
	indentation := Indentation(code.Property(call.Callee()))
	p.Chain(call, head+"\n"+StyleOf(call).render(indentation, Nested(body))+indentation+tail)
}

// Otherwise gives a JavaScript if statement an else.
func (p *Patch) Otherwise(statement syntax.Node, lines ...string) {
	indentation := Indentation(statement)
	if !statement.Field("consequence").Is(syntax.Blocks...) && len(lines) == 1 {
		p.After(statement, "else "+lines[0])
		return
	}
	p.Wrap(statement, "", " else {\n"+StyleOf(statement).render(indentation, Nested(lines))+indentation+"}")
}
