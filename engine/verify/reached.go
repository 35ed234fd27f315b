package verify

import (
	"bytes"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/check/crash"
	"reprobe/engine/host/witness"
	"reprobe/engine/report"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/source/routes"
	"reprobe/engine/source/syntax"
)

// notReached says why the handler or middleware that crashed cannot be said to run still.
func (t *trial) notReached(f crash.Finding, a *execute.Exchange) string {
	before := f.Exchange
	switch {
	case !a.Trace.Arrived || !before.Trace.Arrived:
		return "the witness did not load in this app, so it cannot be seen whether the handler ran or what it threw"
	case a.Limited():
		return "that is a rate limiter's answer"
	case answeredTwice(f) && a.Status == before.Status && bytes.Equal(a.Body, before.Body) && len(a.Trace.Steps) > 0:
		// The middleware that answered and then went on was at fault. It still runs, and its answer stands.
	case len(before.Handled) > 0:
		if !slices.Contains(a.Handled, before.Handled[0]) && !t.validatedAway(f, a) && !refusesBadInput(f, a) {
			return "the handler that crashed no longer runs"
		}
	case len(before.Trace.Steps) > 0:
		if !t.ranAgain(before, a) {
			return "the middleware that crashed no longer runs"
		}
		if a.Miss == report.ReasonNotServed && isAmong(t.Live, f.Crash.Route) {
			return "its route no longer takes the request"
		}
	case isAmong(t.Declared, f.Crash.Route) && !isAmong(t.declared, f.Crash.Route):
		return "its route is gone from the source"
	case a.Miss == report.ReasonNotServed && (a.Status != http.StatusNotFound || !isAmong(t.declared, f.Crash.Route)):
		return a.MissDetail
	}
	return ""
}

func answeredTwice(f crash.Finding) bool { return f.Error.Code == "ERR_HTTP_HEADERS_SENT" }

// refusesBadInput allows for a route's own validator, which now turns away the body that was wrong on purpose.
func refusesBadInput(f crash.Finding, a *execute.Exchange) bool {
	return f.Exchange.Step.Intent.Varied && !a.Sent.HasSafeMethod() && a.Invalid() && slices.Contains(a.Matched, f.Exchange.Handled[0])
}

// validatedAway allows for FastAPI, where a parameter's type in the handler's
// own signature is how that handler refuses a bad value.
func (t *trial) validatedAway(f crash.Finding, a *execute.Exchange) bool {
	e, escaped := a.Trace.Last(witness.Escaped, witness.Caught)
	return a.Status == http.StatusUnprocessableEntity && slices.Contains(a.Matched, f.Exchange.Handled[0]) &&
		slices.Contains(t.Executor.LiveFrameworks(), "fastapi") && (!escaped || e.Type == "RequestValidationError") && readsRequest(t.Declared, f)
}

// ranAgain says whether the last step of the crash began again. Lines move, so a step is known by its name and file.
func (t *trial) ranAgain(before, after *execute.Exchange) bool {
	identity := func(step witness.Step) string { return step.Name + " " + t.Executor.Locator().Site(step.Site).File }
	crashed := identity(before.Trace.Steps[len(before.Trace.Steps)-1])
	count := func(a *execute.Exchange) int {
		return len(slices.DeleteFunc(slices.Clone(a.Trace.Steps), func(step witness.Step) bool { return identity(step) != crashed }))
	}
	return count(after) >= count(before)
}

// stillEscapes refuses an exception that leaves the handler, unless it asks for the 4xx that was answered.
func (t *trial) stillEscapes(f crash.Finding, a *execute.Exchange) string {
	for _, e := range a.Trace.Errors {
		if e.How != witness.Escaped || e.Status == a.Status && a.Status >= 300 {
			continue
		}
		// The app's own classes of error often get their status in its error handler.
		isOwnClass := e.Status == 0 && e.Code == "" && !crash.IsCodeError(e) && !plainError.MatchString(e.Type)
		if a.Status/100 != 4 || !isOwnClass || t.isOnlyRelabelled(f, e) {
			return e.Title() + " still escapes the handler"
		}
	}
	return ""
}

// isOnlyRelabelled spots the very error of the crash under a new status. That is a
// fix only for one which the app throws itself, or whose class blames the request.
func (t *trial) isOnlyRelabelled(f crash.Finding, e witness.Error) bool {
	frames := t.Executor.Locator().Frames(e)
	isAppsOwn := len(frames) > 0 && frames[0].App && isThrow(t.examiner.Project.NodeAt(frames[0].File, frames[0].Line, frames[0].Column))
	isRequestsFault := blamesRequest.MatchString(e.Type) && readsRequest(t.Declared, f)
	return e.Type == f.Error.Type && !isAppsOwn && !isRequestsFault
}

// isThrow also takes the making of an error, which is where JavaScript's stacks begin.
func isThrow(at syntax.Node) bool {
	kinds := []string{"raise_statement", "throw_statement", "new_expression"}
	return at.Is(kinds...) || at.Ancestor(kinds...).Exists() || at.Function().FunctionName() == "constructor"
}

var (
	plainError = regexp.MustCompile(
		`^(Error|Exception|thrown value|URIError|(Runtime|OS|FileNotFound|JSONDecode|Unicode\w+|Overflow|Lookup|Assertion|ResponseValidation)Error|StopIteration)$`,
	)
	blamesRequest = regexp.MustCompile(`Valid|valid|Zod|Cast|Parse|NotFound|DoesNotExist|NoResult|Token|Unauthori|Forbidden|BadRequest`)
	credentials   = regexp.MustCompile(`(?i)header|auth|cookie|session|token|bearer|api.?key|jwt|req\w*\.(get|user)\b|current_user|g\.user`)
)

// locked refuses a 4xx that turns the request away for something that the crash had nothing to do with.
func (t *trial) locked(f crash.Finding, a *execute.Exchange) string {
	if answeredTwice(f) && a.Status == f.Exchange.Status {
		return ""
	}
	if a.Miss == report.ReasonNeedsLogin || a.Status == http.StatusUnauthorized || a.Status == http.StatusForbidden {
		concernsLogin := slices.ContainsFunc(t.unitsOf(f), func(u unit) bool { return credentials.MatchString(u.before.Text()) })
		if !concernsLogin {
			return "the route is now locked, and the crash had nothing to do with a login"
		}
	}
	if name := t.newInput(f); a.Status >= 400 && name != "" {
		return "it now turns the request away for " + name + ", which the route never read before"
	}
	return ""
}

// newInput names a request parameter that only the patched route reads.
func (t *trial) newInput(f crash.Finding) string {
	var source strings.Builder
	for path := range t.changes {
		if original, err := t.Project.Read(path); err == nil {
			source.WriteString(strings.ToLower(string(original)))
		}
	}
	before := routeNamed(t.Declared, f.Crash.Route)
	for _, p := range routeNamed(t.declared, f.Crash.Route).Params {
		known := slices.ContainsFunc(before.Params, func(q routes.Param) bool { return strings.EqualFold(q.Name, p.Name) })
		if p.In != routes.InPath && !known && !hasWord(source.String(), strings.ToLower(p.Name)) {
			return "the " + p.In + " value " + p.Name
		}
	}
	return ""
}

func hasWord(text, word string) bool {
	return regexp.MustCompile(`\b` + regexp.QuoteMeta(word) + `\b`).MatchString(text)
}

// readsRequest says whether the request could be to blame for the crash.
func readsRequest(declared []routes.Route, f crash.Finding) bool {
	return f.Crash.Edge || f.Crash.Method != "GET" || strings.Contains(f.Crash.Route, ":") || strings.Contains(f.Crash.Request, "?") ||
		len(routeNamed(declared, f.Crash.Route).Params) > 0
}

func routeNamed(list []routes.Route, name string) routes.Route {
	var found routes.Route
	for _, route := range list {
		if routes.Shape(route.Name()) == routes.Shape(name) {
			return route
		} else if routes.Covers(route.Name(), name) {
			found = route
		}
	}
	return found
}

func isAmong(list []routes.Route, name string) bool { return routeNamed(list, name).Path != "" }
