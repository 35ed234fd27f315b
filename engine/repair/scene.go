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

// scene is a crash as the strategies see it.
type scene struct {
	*flow.Tracer
	crash report.Crash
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

func newScene(p Problem) *scene {
	s := &scene{Tracer: flow.NewTracer(p.Project), crash: p.Crash}
	s.Handler = s.unwrapHandler(p.Handler)
	if match := errorClass.FindStringSubmatch(p.Crash.Error); match != nil {
		s.class = match[1]
	}
	_, query, _ := strings.Cut(p.Crash.Request, "?")
	s.query, _ = url.ParseQuery(query)
	for _, match := range pathParam.FindAllStringSubmatch(p.Crash.Route, -1) {
		s.PathParams = append(s.PathParams, match[1])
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
		if fn := definedAt(file.NodeAt(at)); fn.Exists() && len(s.Stack) == 0 && (p.Crash.Kind == report.CrashHang || !p.Crash.Frames[0].App) {
			// This frame only says which function was running.
			s.Stack = append(s.Stack, fn.Field("body"))
			break
		}
		if s.file == nil {
			s.file, s.line, s.offset = file, frame.Line, offset
		}
		s.Stack = append(s.Stack, code.Statement(file.NodeAt(at)))
	}
	return s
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
func (s *scene) unwrapHandler(n node) node {
	resolved := s.Project.Resolve(code.First(n.Field("definition"), n))
	if code.IsCall(resolved, "bind") {
		return s.Function(code.Receiver(resolved))
	}
	return code.First(s.Function(resolved), s.Function(resolved.Argument(0)))
}

// says reports whether the error's text holds any of the phrases.
func (s *scene) says(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(s.crash.Error, phrase) })
}

// is reports whether the exception is of one of the classes.
func (s *scene) is(classes ...string) bool { return slices.Contains(classes, s.class) }

// quoted is the first group that a pattern captures in the error's text.
func (s *scene) quoted(pattern *regexp.Regexp) string {
	for i, group := range pattern.FindStringSubmatch(s.crash.Error) {
		if i > 0 && group != "" {
			return group
		}
	}
	return ""
}

// near lists the nodes of these kinds on the line that failed, the smallest
// first. Without a frame of the app, it lists all that the request may have run.
func (s *scene) near(kinds ...string) []node {
	if s.file == nil {
		return s.InReach(kinds...)
	}
	var found []node
	for n := range s.file.Root().Find(kinds...) {
		encloses := n.Contains(s.Stack[0].Function()) && n != s.Stack[0].Function()
		if n.Line() <= s.line && s.line <= s.file.LineOf(n.End()) && !encloses {
			found = append(found, n)
		}
	}
	slices.SortStableFunc(found, func(a, b node) int { return (a.End() - a.Start()) - (b.End() - b.Start()) })
	return found
}

// pinned narrows nodes to those at the frame's column, if any is. V8 points at
// a property or a callee's name, and Python at the start of the expression.
func (s *scene) pinned(nodes []node) []node {
	exact := slices.DeleteFunc(slices.Clone(nodes), func(n node) bool {
		property := code.Property(code.First(n.Callee(), n))
		return n.File() != s.file || s.offset != n.Start() && (!property.Exists() || s.offset != property.Start())
	})
	if len(exact) > 0 {
		return exact
	}
	return nodes
}

// failedCalls lists the calls at the failure that go into a library or the runtime.
func (s *scene) failedCalls() []node {
	return s.pinned(slices.DeleteFunc(s.near(code.Calls...), func(call node) bool { return s.Callee(call).Exists() }))
}

// sent says whether the request had this input. Probes send no header or cookie that a handler could miss.
func (s *scene) sent(input flow.Input) bool {
	return input.In == "path" || input.In == "query" && s.query.Has(input.Name)
}

// sentValue is the text that the request had for a query or path parameter.
func (s *scene) sentValue(input flow.Input) (string, bool) {
	if input.In == "query" {
		return s.query.Get(input.Name), s.query.Has(input.Name)
	}
	path, _, _ := strings.Cut(s.crash.Request, "?")
	segments := strings.Split(path, "/")
	i := slices.IndexFunc(strings.Split(s.crash.Route, "/"), func(segment string) bool { return strings.TrimSuffix(segment, "?") == ":"+input.Name })
	if input.In != "path" || i < 0 || i >= len(segments) {
		return "", false
	}
	value, err := url.PathUnescape(segments[i])
	return value, err == nil
}

func (s *scene) writer(p *edit.Patch) reply.Writer { return reply.Writer{Tracer: s.Tracer, Patch: p} }

// fix is one way to mend the crash.
type fix struct {
	summary, assumes string
	files            map[string][]byte
}

// attempt gives the fix that write makes, or none if write gives up.
func attempt(summary, assumes string, write func(p *edit.Patch) bool) []fix {
	var p edit.Patch
	if !write(&p) {
		return nil
	}
	if files := p.Files(); files != nil {
		return []fix{{summary, assumes, files}}
	}
	return nil
}

// always is attempt for an edit that cannot give up.
func always(summary, assumes string, write func(p *edit.Patch)) []fix {
	return attempt(summary, assumes, func(p *edit.Patch) bool {
		write(p)
		return true
	})
}

// each gathers the fixes for every node.
func each(nodes []node, fixes func(node) []fix) []fix {
	var all []fix
	for _, n := range nodes {
		if all = append(all, fixes(n)...); len(all) >= maxProposals {
			break
		}
	}
	return all
}

func keep(nodes []node, wanted func(node) bool) []node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n node) bool { return !wanted(n) })
}

// brief is an expression as it can stand in a sentence.
func brief(n node) string {
	text := strings.Join(strings.Fields(n.Text()), " ")
	if len(text) > 50 && code.Name(n) != "" {
		text = code.Name(n)
	}
	return "`" + text + "`"
}
