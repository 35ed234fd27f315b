package verify

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/check/crash"
	"reprobe/engine/host/witness"
	"reprobe/engine/report"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/source/syntax"
)

// narrowTry is the most statements that a catch around one call may cover.
const narrowTry = 2

// swallowed refuses a patch under which the exception is still thrown, and a
// catch around more than the one failing call hides it.
func (t *trial) swallowed(f crash.Finding, a *execute.Exchange) string {
	if f.Error.Type != "" && !a.Trace.Watched {
		return "it could not be seen whether the exception is still thrown"
	}
	for _, e := range a.Trace.Errors {
		if e.How == witness.Escaped || e.Status == a.Status || !t.isSameFailure(f, e) {
			continue
		}
		if refusesHonestly(a, e, readsRequest(t.Declared, f)) {
			continue
		}
		if !t.caughtNarrowly(f, e) {
			return e.Title() + " is still thrown, and a catch around more than the failing call hides it"
		}
	}
	return ""
}

// refusesHonestly recognises a 4xx for an error that the request could have caused.
// A 404 for a record that exists is none.
func refusesHonestly(a *execute.Exchange, e witness.Error, hasInput bool) bool {
	deniesRecord := a.Status == http.StatusNotFound && a.Step.Intent.Existing
	return a.Status >= 400 && (!crash.IsCodeError(e) || hasInput && !deniesRecord)
}

// isSameFailure also takes a new mistake in the code for the old one: hiding it is no better.
func (t *trial) isSameFailure(f crash.Finding, e witness.Error) bool {
	if e.Type == f.Error.Type && e.Message == f.Error.Message {
		return true
	}
	wasThere := slices.ContainsFunc(f.Exchange.Trace.Errors, func(old witness.Error) bool { return old.Title() == e.Title() })
	frames := t.Executor.Locator().Frames(e)
	inPatch := slices.ContainsFunc(frames, func(frame report.Frame) bool { return frame.App && t.changes[frame.File] != nil })
	return !wasThere && inPatch && (e.Type == f.Error.Type || crash.IsCodeError(e) && len(frames) > 0 && frames[0].App)
}

func (t *trial) caughtNarrowly(f crash.Finding, e witness.Error) bool {
	if narrow, found := catchOnStack(t.examiner, routeNamed(t.declared, f.Crash.Route).Handler, e); found {
		return narrow
	}
	// The stack of a rejection or a callback's error need not pass the code that handles it.
	return !crash.IsCodeError(e) && !slices.ContainsFunc(t.unitsOf(f), unit.gainedWideCatch) && t.patchTouches(f)
}

// catchOnStack judges the first catch that the error's stack passes. Any outside the handler is wide.
func catchOnStack(examiner crash.Examiner, handler syntax.Node, e witness.Error) (narrow, found bool) {
	var thrownIn syntax.Node
	leftHandler := false
	for _, frame := range examiner.Executor.Locator().Frames(e) {
		at := examiner.Project.NodeAt(frame.File, frame.Line, frame.Column)
		if !at.Exists() {
			continue
		}
		if !thrownIn.Exists() {
			thrownIn = at.Function()
		}
		if leftHandler && !handler.Contains(at) {
			return false, true
		}
		leftHandler = leftHandler || handler.Contains(at)
		if body, rescue := catcherOf(at); body.Exists() {
			function := wholeFunction(body)
			answers := function == handler || takesResponse(function)
			if slip.MatchString(e.Type) && onlyPrints(rescue) {
				return false, true
			}
			return isNarrow(body, rescue, answers, at.Function() != thrownIn && crash.IsCodeError(e)), true
		}
	}
	return false, false
}

// slip is an error that says the code is wrong, where a parser's says that its input is.
var slip = regexp.MustCompile(`^(Type|Reference|Key|Attribute|Name|UnboundLocal|Index)Error$`)

// onlyPrints says that a catch does nothing in place of the work that failed.
func onlyPrints(rescue syntax.Node) bool {
	block := rescue.ChildOf("statement_block", "block")
	return rescue.Is("with_clause") || block.Exists() && !slices.ContainsFunc(block.Children(), func(statement syntax.Node) bool {
		return !statement.Is("pass_statement") && !printing.MatchString(statement.Text())
	})
}

// catcherOf gives the try body or promise around a node, within its function, and what handles its failure.
func catcherOf(at syntax.Node) (body, rescue syntax.Node) {
	function := wholeFunction(at)
	for n := at; n.Exists() && n != function; n = n.Parent() {
		parent := n.Parent()
		if parent.Is("try_statement") && n.FieldName() == "body" {
			if rescue := parent.ChildOf("catch_clause", "except_clause"); rescue.Exists() {
				return n, rescue
			}
		}
		if parent.Is("with_statement") && n.FieldName() == "body" && strings.Contains(parent.Child(0).Text(), "suppress(") {
			return n, parent.Child(0)
		}
		if object, method := parent.Member(); method == "catch" && object.Contains(at) {
			return object, parent.Parent().Argument(0)
		}
	}
	return syntax.Node{}, syntax.Node{}
}

// isNarrow says whether a catch covers one call and not the answer. With bugBelow, that
// call is the app's own function, and failed by a mistake that the catch leaves in place.
func isNarrow(body, rescue syntax.Node, inHandler, bugBelow bool) bool {
	if body.Is("statement_block", "block") && len(body.Children()) > narrowTry || givesAnswer(body, inHandler) {
		return false
	}
	return !bugBelow || !givesAnswer(rescue, true) && worksOutside(body, rescue)
}

func givesAnswer(n syntax.Node, returnAnswers bool) bool {
	for part := range n.Find("return_statement", "call_expression", "assignment_expression") {
		if part.Is("return_statement") && returnAnswers && !isCallback(part.Function()) || !part.Is("return_statement") && sends(part) {
			return true
		}
	}
	return false
}

// worksOutside says whether a function's result also rests on something that its catch does not cover.
func worksOutside(body, rescue syntax.Node) bool {
	function := wholeFunction(body)
	inside := sourcesOf(function, function.File(), body, rescue)
	for name := range sourcesOf(function, function.File(), succeeding(function)...) {
		if !inside[name] {
			return true
		}
	}
	return false
}

func (u unit) gainedWideCatch() bool {
	for n := range u.after.Find("try_statement", "call_expression") {
		body, rescue := n.Field("body"), n.ChildOf("catch_clause", "except_clause")
		if object, method := n.Callee().Member(); method == "catch" {
			body, rescue = object, n.Argument(0)
		}
		if rescue.Exists() && !u.had(rescue) && !isNarrow(body, rescue, u.answers, false) {
			return true
		}
	}
	return false
}

// patchTouches says whether the patch changes any function that took part in the crash.
func (t *trial) patchTouches(f crash.Finding) bool {
	return slices.ContainsFunc(t.unitsOf(f), func(u unit) bool { return u.after.IsFunction() && u.before.Text() != u.after.Text() })
}
