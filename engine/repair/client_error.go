package repair

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/reply"
	"reprobe/engine/report"
)

var (
	saysNotFound = regexp.MustCompile(`(?i)not ?_?found|no such|does ?n[o']t exist|\bunknown\b|\bno \w+ (with|for|named)`)
	saysInvalid  = regexp.MustCompile(`(?i)invalid|validation|malformed|required|must be|bad ?request|not a valid|unsupported|\bmissing\b`)
	errorAnswer  = regexp.MustCompile(`\b(res|reply|ctx)\b`)
	clientStatus = regexp.MustCompile(`\b4\d\d\b`)
)

// clientError mends an error that the app raises to refuse a request, and that
// ends as a 500 all the same. Any other deliberate error is left alone.
func clientError(c *crashContext) []fix {
	raised := keep(c.near(code.Throws...), func(throw node) bool { return throw.Ancestor(code.Catches...) == node{} })
	if code.IsPython(code.First(c.Reach()...)) {
		return slices.Concat(refusalCaught(c), c.each(raised, raisedRefusal))
	}
	if c.file != nil && len(raised) == 0 {
		// The error may be made by a helper such as httpError(), or a line above its throw.
		for _, statement := range c.Stack[:min(len(c.Stack), 2)] {
			raised = append(
				raised,
				keep(statement.Parent().Children(), func(n node) bool { return n.Is("throw_statement") && n.Start() >= statement.Start() })...)
		}
	}
	return c.each(raised, thrownRefusal)
}

// statusMeant is the status that a throw's words and its condition agree on, or 0.
func statusMeant(c *crashContext, throw node) int {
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
	inputs := c.Inputs(tests...)
	q := searchOf(c, c.Trace(code.First(slices.Collect(code.First(tests...).Find("identifier"))...)))
	direct := slices.ContainsFunc(tests, func(test node) bool {
		return slices.ContainsFunc(code.Variables(test), func(v node) bool {
			_, derived := c.Derived(v)
			_, read := c.Derived(code.AccessOn(code.AccessOn(v)))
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

// statusCarried is the 4xx that a thrown error already has: from its arguments, its class, or a line above the throw.
func statusCarried(c *crashContext, throw node) int {
	text := throw.Text() + " " + c.Project.Resolve(throw.Child(0).Callee()).ChildOf("class_body").Text()
	if code.IsVariable(throw.Child(0)) {
		text += " " + code.Previous(throw).Text()
	}
	status, _ := strconv.Atoi(clientStatus.FindString(text))
	return status
}

func thrownRefusal(c *crashContext, throw node) []fix {
	if status := statusCarried(c, throw); status != 0 {
		return attempt(refusalSummary(status), refusalAssumption, func(p *edit.Patch) bool {
			honourStatus(c, p)
			return c.crash.Kind == report.CrashStatus
		})
	}
	status, thrown := statusMeant(c, throw), throw.Child(0)
	if status == 0 {
		return nil
	}
	// The app's error handler may know the error already, and only never get it.
	return append(unhandledRejection(c), always(refusalSummary(status), refusalAssumption, func(p *edit.Patch) {
		w := c.writer(p)
		if message := thrown.Argument(0); thrown.Is("new_expression") && message.Exists() {
			if !c.Uses("@nestjs/common") && reply.CanAnswer(c.Tracer, throw) {
				p.ReplaceStatement(throw, w.Computed(throw, strconv.Itoa(status), message.Text())...)
				return
			}
			if exception := w.Exception(throw, status, message.Text()); exception != "" {
				p.Replace(thrown, exception)
				return
			}
		}
		p.Wrap(thrown, "Object.assign(", fmt.Sprintf(", { %s: %d })", statusField(c), status))
		honourStatus(c, p)
		if c.crash.Kind != report.CrashStatus && dropsRejections(c, c.Handler) {
			forwardErrors(c, p, c.Handler)
		}
	})...)
}

// statusField is the property in which the app's errors carry a status.
func statusField(c *crashContext) string {
	for _, field := range []string{"statusCode", "status"} {
		for _, sample := range c.Samples(field) {
			statement := code.Statement(sample)
			if statement.Is("throw_statement") ||
				code.HasWord(statement.Text()+" "+sample.Ancestor(code.Classes...).Field("name").Text(), "err error") &&
					!errorAnswer.MatchString(statement.Text()) {
				return field
			}
		}
	}
	return c.writer(nil).StatusField()
}

func statusOfError(at node, err, field string) string {
	if at.File().IsTypeScript() {
		return "(" + err + " as { " + field + "?: number })." + field
	}
	return err + "." + field
}

// honourStatus has each catch and error handler that always answers 500 use the error's own status.
func honourStatus(c *crashContext, p *edit.Patch) {
	field, catchers := statusField(c), c.InReach("catch_clause")
	for fn := range c.All("arrow_function", "function_expression", "function_declaration", "function") {
		if isErrorHandler(fn) || code.IsCall(code.CallTaking(fn), "catch") && c.Handler.Contains(fn) {
			catchers = append(catchers, fn)
		}
	}
	for _, catcher := range catchers {
		err := code.First(code.Caught(catcher), code.Param(catcher, 0))
		if !code.IsVariable(err) || regexp.MustCompile(regexp.QuoteMeta(err.Text())+`\??\.`+field+`\b`).MatchString(catcher.Text()) {
			continue
		}
		for number := range catcher.Find("number") {
			if number.Text() == "500" {
				p.Loosen(number, statusOfError(err, err.Text(), field)+" ?? ", "")
			}
		}
	}
}
