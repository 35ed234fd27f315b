package crash

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"reprobe/engine/check/stack"
	"reprobe/engine/host/witness"
	"reprobe/engine/report"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/source/syntax"
)

const (
	maxFrames    = 30
	excerptLines = 4
	maxLineRunes = 300
)

// Diagnose says why a request failed, from that one answer.
func (e Examiner) Diagnose(a *execute.Exchange) Finding {
	thrown := unbundled(e.errorOf(a), a.Log)
	frames := e.Executor.Locator().Frames(thrown)
	// A fingerprint rests on the last function to begin, even where the handler gets the blame.
	identifying := frames
	if stack.At(frames...) == "" {
		outside := frames[:min(len(frames), maxFrames/2)]
		frames, identifying = slices.Concat(
			outside,
			e.lastEntered(a, upToHandler(a.Trace.Steps)),
		), slices.Concat(
			outside,
			e.lastEntered(a, a.Trace.Steps),
		)
	}
	frames, identifying = e.withCode(frames), e.withCode(identifying)
	c := report.Crash{
		Method:  a.Sent.Method,
		Request: a.Target(),
		Headers: a.Step.Headers,
		Route:   a.Route,
		Kind:    cmp.Or(a.Failure().Kind, report.CrashStatus),
		Status:  a.Status,
		Edge:    a.Step.Intent.Varied,
		At:      stack.At(frames...),
		Frames:  frames,
		Error:   e.errorText(a, thrown),
	}
	_, body := execute.Encode(a.Sent)
	identity := report.Crash{Kind: c.Kind, Route: e.asDeclared(c.Route), Request: c.Request, At: stack.At(identifying...), Frames: identifying}
	c.Fingerprint = fingerprint(identity, thrown, e.failingFunction(identifying), string(body))
	c.Cause, c.Curl = sentence(a, c, thrown), curl(a.Sent, e.credentials(a.Step.Actor()))
	return Finding{Crash: c, Error: thrown, Exchange: a, Environment: environmentFault(a, thrown, failingLine(frames))}
}

// credentials names the headers that the config and an actor's login add to each request.
func (e Examiner) credentials(name string) []string {
	actor, _ := e.Executor.Actor(name)
	var names []string
	for _, headers := range []map[string]string{e.Executor.Headers(), actor.Headers} {
		for name := range headers {
			names = append(names, http.CanonicalHeaderKey(name))
		}
	}
	if len(actor.Steps) > 0 && len(actor.Headers) == 0 {
		names = append(names, "Cookie")
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// errorOf picks the exception that best explains a failure.
func (e Examiner) errorOf(a *execute.Exchange) witness.Error {
	if failure := a.Failure(); failure.Error.Type != "" {
		return failure.Error
	}
	last, seen := a.Trace.Last(witness.Fatal)
	if !seen || last.Type == "SystemExit" {
		if i := slices.IndexFunc(a.Trace.Errors, func(e witness.Error) bool {
			// A 5xx does not come of work that nothing waited for.
			return e.How == witness.Escaped && !a.Trace.HandlerBeganAfter(e) && !e.Stray && (!e.Unhandled || a.Status < 500)
		}); i >= 0 {
			last, seen = a.Trace.Errors[i], true
		}
	}
	// A 500 that the app raises on purpose stands for the error that it caught.
	if seen && last.Status < 500 {
		return last
	}
	if seen && last.Cause != nil {
		return *last.Cause
	}
	if caught, found := a.CaughtError(); found {
		return caught
	}
	if seen {
		return last
	}
	printed := slices.Concat(stack.Printed(string(a.Body)), stack.Printed(a.Log))
	for _, candidate := range slices.Backward(printed) {
		if stack.At(e.Executor.Locator().Frames(candidate)...) != "" {
			return candidate
		}
	}
	if len(printed) > 0 {
		return printed[len(printed)-1]
	}
	return witness.Error{}
}

// unbundled takes the stack that a dev server printed, since the error's own counts the lines of a bundle.
func unbundled(thrown witness.Error, log string) witness.Error {
	if !strings.Contains(thrown.Stack, "webpack-internal:") && !strings.Contains(thrown.Stack, "/.next/") {
		return thrown
	}
	thrown.Stack = ""
	for _, printed := range stack.Printed(log) {
		if printed.Type == thrown.Type && strings.HasPrefix(thrown.Message, printed.Message) && thrown.Stack == "" {
			thrown.Stack = printed.Stack
		}
	}
	return thrown
}

func (e Examiner) errorText(a *execute.Exchange, thrown witness.Error) string {
	switch {
	case thrown.Type != "":
		return stack.Headline(thrown)
	case a.Hung:
		return fmt.Sprintf("no answer within %s", e.Executor.Timeout())
	case a.Unfinished:
		return "the answer was begun and never ended"
	case a.Died:
		return "the app died or hung up (" + stack.Shorten(a.Broken[strings.LastIndex(a.Broken, "->")+1:]) + ")"
	case len(a.Body) > 0 && !strings.Contains(a.Header.Get("Content-Type"), "html"):
		return fmt.Sprintf("HTTP %d: %s", a.Status, stack.Shorten(string(a.Body[:min(len(a.Body), 200)])))
	default:
		return fmt.Sprintf("HTTP %d", a.Status)
	}
}

// upToHandler drops the helpers that a Python view called: they have returned, and the view has the last word.
func upToHandler(steps []witness.Step) []witness.Step {
	if i := slices.IndexFunc(steps, func(step witness.Step) bool { return step.Handler && strings.Contains(step.Site, ".py:") }); i >= 0 {
		return steps[:i+1]
	}
	return steps
}

// lastEntered stands in for a stack: the last of the app's handlers or middleware that began.
func (e Examiner) lastEntered(a *execute.Exchange, steps []witness.Step) []report.Frame {
	handler := e.Handler(a.Route)
	for _, step := range slices.Backward(steps) {
		if step.Handler && handler.Exists() {
			break
		}
		site := e.Executor.Locator().Site(step.Site)
		if !site.App {
			continue
		}
		if defined := e.definition(site, step.Name); defined.Exists() {
			return []report.Frame{frameOf(defined, step.Name)}
		}
		site.Function = step.Name
		return []report.Frame{site}
	}
	if handler.Exists() {
		return []report.Frame{frameOf(handler, "")}
	}
	return nil
}

// definition finds the function of that name in the call that mounted it.
func (e Examiner) definition(site report.Frame, name string) syntax.Node {
	call := e.Project.NodeAt(site.File, site.Line, site.Column).Ancestor("call_expression")
	for _, argument := range call.Arguments() {
		_, member := argument.Member()
		if function := e.Project.Resolve(argument); function.IsFunction() &&
			(argument.Text() == name || member == name && name != "" || function.Field("name").Text() == name) {
			return function
		}
	}
	// Fastify takes it as a field of the route's options.
	for mention := range call.Find("identifier", "shorthand_property_identifier") {
		if mention.Text() == name && e.Project.Resolve(mention).IsFunction() {
			return e.Project.Resolve(mention)
		}
	}
	return syntax.Node{}
}

func frameOf(function syntax.Node, name string) report.Frame {
	file := function.File()
	return report.Frame{
		File:     file.Path,
		Line:     function.Line(),
		Column:   function.Start() - file.LineStart(function.Line()) + 1,
		Function: name,
		App:      true,
	}
}

// withCode bounds a stack, keeping the app's own frames, and gives those their source.
func (e Examiner) withCode(frames []report.Frame) []report.Frame {
	var kept []report.Frame
	for i, frame := range frames {
		if !frame.App && i >= maxFrames/2 || len(kept) == maxFrames {
			continue
		}
		if source, err := e.Project.Read(frame.File); frame.App && err == nil {
			frame.Code = excerpt(string(source), frame.Line)
		}
		kept = append(kept, frame)
	}
	return kept
}

func excerpt(source string, line int) *report.Excerpt {
	lines := strings.Split(strings.TrimSuffix(strings.ReplaceAll(source, "\r\n", "\n"), "\n"), "\n")
	if line < 1 || line > len(lines) {
		return nil
	}
	first := max(line-excerptLines, 1)
	code := &report.Excerpt{FirstLine: first}
	for _, text := range lines[first-1 : min(line+excerptLines, len(lines))] {
		runes := []rune(text)
		code.Lines = append(code.Lines, string(runes[:min(len(runes), maxLineRunes)]))
	}
	return code
}

// failingLine is the source of the innermost frame in the app.
func failingLine(frames []report.Frame) string {
	for _, frame := range frames {
		if frame.Code != nil {
			return frame.Code.Lines[frame.Line-frame.Code.FirstLine]
		}
	}
	return ""
}
