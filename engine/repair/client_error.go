package repair

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/reply"
	"reprobe/engine/report"
)

var (
	saysNotFound = regexp.MustCompile(`(?i)not ?_?found|no such|does ?n[o']t exist|\bunknown\b|\bno \w+ (with|for|named)`)
	saysInvalid  = regexp.MustCompile(`(?i)invalid|validation|malformed|required|must be|bad ?request|not a valid|unsupported|\bmissing\b`)
	clientStatus = regexp.MustCompile(`\b4\d\d\b`)
)

// clientError mends an error that the app raises to refuse a request, and that
// ends as a 500 all the same. Any other deliberate error is left alone.
func clientError(s *scene) []fix {
	raised := keep(s.near(code.Throws...), func(throw node) bool { return throw.Ancestor(code.Catches...) == node{} })
	if code.IsPython(code.First(s.Reach()...)) {
		return slices.Concat(s.refusalCaught(), each(raised, s.raisedRefusal))
	}
	if s.file != nil && len(raised) == 0 {
		// The error may be made by a helper such as httpError(), or a line above its throw.
		for _, statement := range s.Stack[:min(len(s.Stack), 2)] {
			raised = append(raised, keep(code.Statements(statement.Parent()), func(n node) bool { return n.Is("throw_statement") && n.Start() >= statement.Start() })...)
		}
	}
	return each(raised, s.thrownRefusal)
}

// statusMeant is the status that a throw's words and its condition agree on, or 0.
func (s *scene) statusMeant(throw node) int {
	var tests []node
	for test := throw.Ancestor("if_statement"); throw.Function().Contains(test); test = test.Ancestor("if_statement") {
		tests = append(tests, code.Condition(test))
	}
	if len(tests) == 0 {
		// A throw at the end is what is left when the tests before it have not returned.
		for test := range throw.Function().FindOwn("if_statement") {
			if code.Has(test, "return_statement") && test.End() <= throw.Start() {
				tests = append(tests, code.Condition(test))
			}
		}
	}
	inputs := s.Inputs(tests...)
	q := s.searchOf(s.Trace(code.First(slices.Collect(code.First(tests...).Find("identifier"))...)))
	direct := slices.ContainsFunc(tests, func(test node) bool {
		return slices.ContainsFunc(code.Variables(test), func(v node) bool {
			_, derived := s.Derived(v)
			_, read := s.Derived(code.AccessOn(code.AccessOn(v)))
			return derived || read
		})
	})
	switch {
	case len(inputs) == 0 || q.indirect || q.repeated:
		return 0
	case isCredential(inputs[0].Input):
		return 401
	case saysNotFound.MatchString(throw.Text()) && (inputs[0].Input.In == "path" || !direct):
		return 404
	case (saysInvalid.MatchString(throw.Text()) || saysNotFound.MatchString(throw.Text())) && direct:
		return 400
	}
	return 0
}

func refusalSummary(status int) string {
	return fmt.Sprintf("Answer %d for the error that the app raises to refuse this request.", status)
}

const refusalAssumption = "The error is the caller's mistake, as its message says, and the message is fit for callers to read."

func (s *scene) thrownRefusal(throw node) []fix {
	thrown := throw.Child(0)
	class := s.Project.Resolve(thrown.Callee())
	status, _ := strconv.Atoi(clientStatus.FindString(code.First(throw.Parent(), throw).Text()))
	if own := clientStatus.FindString(throw.Text() + " " + class.Text()); own != "" || !throw.Parent().Is("statement_block") || throw.Parent().Parent().IsFunction() {
		status, _ = strconv.Atoi(own)
	}
	marked := status != 0
	if !marked {
		status = s.statusMeant(throw)
	}
	if status == 0 || marked && s.crash.Kind != report.CrashStatus {
		return nil
	}
	return attempt(refusalSummary(status), refusalAssumption, func(p *edit.Patch) bool {
		w, field := s.writer(p), s.statusFieldOf(throw, class)
		if message := thrown.Argument(0); !marked && thrown.Is("new_expression") && message.Exists() {
			if lines := w.Lines(throw, reply.Refusal{Status: status, Message: "\x00"}); len(lines) == 1 && !s.Uses("@nestjs/common") {
				p.Replace(throw, regexp.MustCompile("['\"]\x00['\"]").ReplaceAllLiteralString(lines[0], message.Text()))
				return true
			}
			if exception := w.Exception(throw, status, message.Text()); exception != "" {
				p.Replace(thrown, exception)
				return true
			}
		}
		if !marked {
			p.Wrap(thrown, "Object.assign(", fmt.Sprintf(", { %s: %d })", field, status))
		}
		s.honourStatus(p, field)
		return true
	})
}

func (s *scene) statusFieldOf(throw, class node) string {
	for _, field := range []string{"statusCode", "status"} {
		if regexp.MustCompile(`\b` + field + `\b`).MatchString(throw.Parent().Text() + class.Text()) {
			return field
		}
	}
	return s.writer(nil).StatusField()
}

// honourStatus has each catch and error handler that always answers 500 use the error's own status.
func (s *scene) honourStatus(p *edit.Patch, field string) {
	catchers := s.InReach("catch_clause")
	for fn := range s.All("arrow_function", "function_expression", "function_declaration", "function") {
		if isErrorHandler(fn) || code.IsCall(code.CallTaking(fn), "catch") && s.Handler.Contains(fn) {
			catchers = append(catchers, fn)
		}
	}
	for _, catcher := range catchers {
		err := code.First(code.Caught(catcher), code.Param(catcher, 0))
		if !code.IsVariable(err) || regexp.MustCompile(regexp.QuoteMeta(err.Text())+`\??\.`+field+`\b`).MatchString(catcher.Text()) {
			continue
		}
		status := err.Text() + "." + field
		if code.IsTypeScript(err) {
			status = "(" + err.Text() + " as { " + field + "?: number })." + field
		}
		for number := range catcher.Find("number") {
			if number.Text() == "500" {
				p.Loosen(number, status+" ?? ", "")
			}
		}
	}
}

// refusalCaught lets an HTTP error past an `except Exception` that would turn it into a 500.
func (s *scene) refusalCaught() []fix {
	if !s.is("HTTPException", "NotFound", "BadRequest", "Unauthorized", "Forbidden", "Gone", "Http404", "BadRequestKeyError") {
		return nil
	}
	const summary, assumes = "Let the app's own HTTP errors past the catch-all.", "A status that the app raises on purpose is the answer that it means."
	fixes := each(keep(s.InReach("except_clause"), code.CatchesAll), func(clause node) []fix {
		return attempt(summary, assumes, func(p *edit.Patch) bool {
			s.writer(p).LetThrough(clause.Parent().Field("body").Child(0), s.httpErrorClass(p, clause))
			return !code.Mentions(clause.Parent(), "HTTPException") || !slices.ContainsFunc(clause.Parent().Children(), func(other node) bool {
				return other.Is("except_clause") && code.Mentions(other.Child(0), "HTTPException")
			})
		})
	})
	for fn := range s.All("function_definition") {
		takesAll := slices.ContainsFunc(fn.Decorators(), func(d node) bool {
			return code.Named(d, "errorhandler", "app_errorhandler") && code.Named(d.Argument(0), "Exception")
		})
		if takesAll && !code.Mentions(fn, "HTTPException") {
			fixes = append(fixes, always(summary, assumes, func(p *edit.Patch) {
				err, first := code.Param(fn, 0).Text(), fn.Field("body").Child(0)
				if first.Child(0).IsString() && first.Is("expression_statement") {
					first = code.Next(first)
				}
				p.Before(first, edit.StyleOf(fn).If("isinstance("+err+", "+s.httpErrorClass(p, fn)+")", "return "+err)...)
			})...)
		}
	}
	return fixes
}

func (s *scene) httpErrorClass(p *edit.Patch, at node) string {
	switch {
	case at.Lookup("HTTPException").Exists():
		return "HTTPException"
	case s.is("Http404"):
		return p.Import(at, "django.http", "Http404")
	case s.Uses("fastapi"):
		return p.Import(at, "fastapi", "HTTPException")
	}
	return p.Import(at, "werkzeug.exceptions", "HTTPException")
}

// raisedRefusal catches, in the view, the error with which a Python helper refuses.
func (s *scene) raisedRefusal(raise node) []fix {
	status, class := s.statusMeant(raise), code.First(raise.Child(0).Callee(), raise.Child(0))
	if status == 0 || code.Name(class) != s.class || s.is("HTTPException") {
		return nil
	}
	message, constant := raise.Child(0).Argument(0).Literal()
	if !constant {
		message = map[int]string{400: "the request is not valid", 401: notSignedIn.Message, 404: "not found"}[status]
	}
	refusal := reply.Refusal{Status: status, Message: message}
	return attempt(refusalSummary(status), refusalAssumption, func(p *edit.Patch) bool {
		if s.IsRoute(raise.Function()) {
			lines := s.writer(p).Lines(raise, refusal)
			p.Replace(raise, strings.Join(lines, ""))
			return len(lines) == 1
		}
		call := s.Caller(raise.Function())
		for depth := 0; call.Exists() && !s.IsRoute(call.Function()) && depth < maxCallDepth; depth++ {
			call = s.Caller(call.Function())
		}
		if !call.Exists() {
			return false
		}
		name := class.Text()
		if home := s.Project.Resolve(class); home.IsClass() && !call.Lookup(name).Exists() {
			name = p.Import(call, s.moduleName(call.File(), home.File()), code.Name(class))
		}
		return s.catchAround(p, call, name, refusal, "result")
	})
}
