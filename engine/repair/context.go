package repair

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
	"reprobe/engine/repair/internal/reply"
	"reprobe/engine/report"
	"reprobe/engine/source/syntax"
)

type node = syntax.Node

// crashContext is all that a strategy is handed: one failure, and a tracer for the code in which it happened.
type crashContext struct {
	*flow.Tracer
	crash   report.Crash
	problem Problem
	// class is the exception's type, without its module.
	class string
	query url.Values

	// file, line and offset are the app's innermost frame. The offset is -1 without a column.
	file         *syntax.File
	line, offset int
}

var (
	errorClass = regexp.MustCompile(`^(?:[\w<>]+\.)*(\w+)`)
	pathParam  = regexp.MustCompile(`:(\w+)`)
)

func newCrashContext(p Problem) *crashContext {
	c := &crashContext{Tracer: flow.NewTracer(p.Project), crash: p.Crash, problem: p}
	c.Handler = unwrapHandler(c, p.Handler)
	if match := errorClass.FindStringSubmatch(p.Crash.Error); match != nil {
		c.class = match[1]
	}
	_, query, _ := strings.Cut(p.Crash.Request, "?")
	c.query, _ = url.ParseQuery(query)
	for _, match := range pathParam.FindAllStringSubmatch(p.Crash.Route, -1) {
		c.PathParams = append(c.PathParams, match[1])
	}
	for _, frame := range p.Crash.Frames {
		file := p.Project.File(frame.File)
		if !frame.App || file == nil || frame.Line < 1 || file.LineStart(frame.Line) >= len(file.Source) {
			continue
		}
		start, line := file.LineStart(frame.Line), string(file.Source[file.LineStart(frame.Line):file.LineStart(frame.Line+1)])
		at, offset := start+len(line)-len(strings.TrimLeft(line, " \t")), -1
		if frame.Column > at-start && frame.Column < len(line) {
			at, offset = start+frame.Column-1, start+frame.Column-1
		}
		if fn := definedAt(file.NodeAt(at)); fn.Exists() && len(c.Stack) == 0 && (p.Crash.Kind == report.CrashHang || !p.Crash.Frames[0].App) {
			// This frame only says which function was running.
			c.Stack = append(c.Stack, fn.Field("body"))
			break
		}
		if c.file == nil {
			c.file, c.line, c.offset = file, frame.Line, offset
		}
		c.Stack = append(c.Stack, code.Statement(file.NodeAt(at)))
	}
	return c
}

// definedAt is the function whose definition begins with a node.
func definedAt(n node) node {
	for start := n.Start(); n.Exists() && n.Start() == start; n = n.Parent() {
		if fn := code.First(n.Field("definition"), n); fn.IsFunction() {
			return fn
		}
	}
	return node{}
}

// unwrapHandler finds the function in a name, or in a wrapper such as asyncHandler(fn).
func unwrapHandler(c *crashContext, n node) node {
	resolved := c.Project.Resolve(code.First(n.Field("definition"), n))
	if code.IsCall(resolved, "bind") {
		return c.Function(code.Receiver(resolved))
	}
	return code.First(c.Function(resolved), c.Function(resolved.Argument(0)))
}

// says reports whether the error's text holds any of the phrases.
func (c *crashContext) says(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(c.crash.Error, phrase) })
}

// is reports whether the exception is of one of the classes.
func (c *crashContext) is(classes ...string) bool { return slices.Contains(classes, c.class) }

// quoted is the first group that a pattern captures in the error's text.
func (c *crashContext) quoted(pattern *regexp.Regexp) string {
	for i, group := range pattern.FindStringSubmatch(c.crash.Error) {
		if i > 0 && group != "" {
			return group
		}
	}
	return ""
}

// near lists the nodes of these kinds on the line that failed, the smallest
// first. Without a frame of the app, it lists all that the request may have run.
func (c *crashContext) near(kinds ...string) []node {
	if c.file == nil {
		return c.InReach(kinds...)
	}
	var found []node
	for n := range c.file.Root().Find(kinds...) {
		encloses := n.Contains(c.Stack[0].Function()) && n != c.Stack[0].Function()
		if n.Line() <= c.line && c.line <= c.file.LineOf(n.End()) && !encloses {
			found = append(found, n)
		}
	}
	slices.SortStableFunc(found, func(a, b node) int { return (a.End() - a.Start()) - (b.End() - b.Start()) })
	return found
}

// pinned narrows nodes to those at the frame's column, if any is. V8 points at
// a property or a callee's name, and Python at the start of the expression.
func (c *crashContext) pinned(nodes []node) []node {
	exact := slices.DeleteFunc(slices.Clone(nodes), func(n node) bool {
		property := code.Property(code.First(n.Callee(), n))
		return n.File() != c.file || c.offset != n.Start() && (!property.Exists() || c.offset != property.Start())
	})
	if len(exact) > 0 {
		return exact
	}
	return nodes
}

// failedCalls lists the calls at the failure that go into a library or the runtime.
func (c *crashContext) failedCalls() []node {
	return c.pinned(slices.DeleteFunc(c.near(code.Calls...), func(call node) bool { return c.Callee(call).Exists() }))
}

// sent says whether the request had this input. Probes send no header or cookie that a handler could miss.
func (c *crashContext) sent(input flow.Input) bool {
	if input.In == "body" {
		return input.Name == "" || typeAt(c.problem.Sent, []string{input.Name}) != jsonAbsent
	}
	return input.In == "path" || input.In == "query" && c.query.Has(input.Name)
}

// sentValue is the text that the request had for a query or path parameter.
func (c *crashContext) sentValue(input flow.Input) (string, bool) {
	if input.In == "query" {
		return c.query.Get(input.Name), c.query.Has(input.Name)
	}
	path, _, _ := strings.Cut(c.crash.Request, "?")
	segments := strings.Split(path, "/")
	i := slices.IndexFunc(strings.Split(c.crash.Route, "/"), func(segment string) bool { return strings.TrimSuffix(segment, "?") == ":"+input.Name })
	if input.In != "path" || i < 0 || i >= len(segments) {
		return "", false
	}
	value, err := url.PathUnescape(segments[i])
	return value, err == nil
}

func (c *crashContext) writer(p *edit.Patch) reply.Writer {
	return reply.Writer{Tracer: c.Tracer, Patch: p}
}

// each gathers the fixes for every node.
func (c *crashContext) each(nodes []node, fixes func(*crashContext, node) []fix) []fix {
	return each(nodes, func(n node) []fix { return fixes(c, n) })
}

// others gives a context for each further failure that the same patch should mend.
func others(c *crashContext) []*crashContext {
	var contexts []*crashContext
	for _, failure := range c.problem.Also {
		p := c.problem
		p.Failure, p.Also = failure, nil
		contexts = append(contexts, newCrashContext(p))
	}
	return contexts
}
