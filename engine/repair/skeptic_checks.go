package repair

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/reply"
)

var (
	errorStatus   = regexp.MustCompile(`\b[45]\d\d\b|HTTP_[45]\d\d`)
	logs          = regexp.MustCompile(`(?i)\b(console|log|logger|logging)\.`)
	handsErrorsOn = regexp.MustCompile(`\b(next|done|reject|callback|cb)\b`)
)

// swallowedErrors objects to a new catch that neither refuses the request nor
// passes the error on. Around one call, a catch that logs may give a fallback.
func swallowedErrors(_ *crashContext, r revision) []string {
	var objections []string
	for _, clause := range r.added(code.Catches...) {
		body, tried := code.CatchBody(clause), clause.Parent().Field("body")
		reports := code.Has(body, code.Throws...) || errorStatus.MatchString(body.Text()) || handsErrorsOn.MatchString(body.Text())
		narrow := len(tried.Statements()) == 1 && !answersWithin(tried) && (logs.MatchString(body.Text()) || !code.CatchesAll(clause))
		if !reports && !narrow {
			objections = append(objections, "The catch at "+clause.Location()+" swallows the error.")
		}
	}
	for _, call := range r.added(code.Calls...) {
		handler := call.Argument(len(call.Arguments()) - 1).Text()
		event, _ := call.Argument(0).Literal()
		known := slices.ContainsFunc(slices.Collect(r.before.Root().Find(code.Calls...)), func(old node) bool {
			return code.Name(old) == code.Name(call) && old.Field("arguments").Text() == call.Field("arguments").Text()
		})
		switch {
		case known:
		case event == "uncaughtException" || event == "unhandledRejection" || code.Named(call, "suppress"):
			objections = append(objections, "The call at "+call.Location()+" swallows errors wholesale.")
		case code.Named(call, "catch") && !logs.MatchString(handler) && !handsErrorsOn.MatchString(handler) && !errorStatus.MatchString(handler):
			objections = append(objections, "The catch at "+call.Location()+" swallows the error.")
		}
	}
	return objections
}

func answersWithin(n node) bool {
	return slices.ContainsFunc(slices.Collect(n.Find(code.Calls...)), func(call node) bool { return len(reply.Payload(call)) > 0 })
}

// deletedLogic objects when the patch leaves fewer checks, loops or throws than there were, or drops several calls.
func deletedLogic(_ *crashContext, r revision) []string {
	count := func(root node, kinds ...string) int { return len(slices.Collect(root.Find(kinds...))) }
	for _, kinds := range [][]string{{"if_statement", "elif_clause", "ternary_expression", "conditional_expression"}, code.Loops, code.Jumps, {"decorator"}} {
		if count(r.after.Root(), kinds...) < count(r.before.Root(), kinds...) {
			return []string{"It deletes the logic at " + code.First(r.removed(kinds...)...).Location() + "."}
		}
	}
	left := map[string]int{}
	for call := range r.after.Root().Find(code.Calls...) {
		left[code.Name(call)]++
	}
	var dropped []node
	for call := range r.before.Root().Find(code.Calls...) {
		if left[code.Name(call)]--; left[code.Name(call)] < 0 {
			dropped = append(dropped, call)
		}
	}
	// One call for another is a correction.
	if len(dropped) > 1 && count(r.after.Root(), code.Calls...) < count(r.before.Root(), code.Calls...) || len(dropped) == 1 && isCheck(dropped[0]) {
		return []string{fmt.Sprintf("It deletes the call of `%s` from %s.", code.Name(dropped[0]), r.before.Path)}
	}
	for _, list := range r.removed("arguments") {
		for _, argument := range list.Children() {
			if code.IsVariable(argument) && isCheck(argument) &&
				len(code.Reads(argument)) > len(code.Reads(r.after.Root().Lookup(argument.Text()).Name)) {
				return []string{"It takes `" + argument.Text() + "` out of " + list.Location() + "."}
			}
		}
	}
	return nil
}

func isCheck(n node) bool {
	return code.HasWord(code.Name(n), "auth authenticate authorize login verify validate check ensure guard permission") ||
		code.HasWord(code.Name(n), "require") && code.Name(n) != "require"
}

// hardCodedAnswers objects to a new successful answer that is a constant, and to a test for the very value that crashed.
func hardCodedAnswers(c *crashContext, r revision) []string {
	var objections []string
	old := r.removed("expression_statement", "return_statement", "arrow_function")
	for _, n := range r.added("call", "call_expression", "return_statement") {
		values := reply.Payload(n)
		if n.Is("return_statement") && len(n.Function().Decorators()) > 0 && n.Child(0).Is("dictionary", "list", "object", "array", "string") {
			values = []node{n.Child(0)}
		}
		statement := code.Statement(n)
		constant := len(values) > 0 && all(values, func(value node) bool { return len(code.Variables(value)) == 0 && !code.Has(value, "this") })
		refuses := errorStatus.MatchString(statement.Text()) ||
			errorStatus.MatchString(code.Previous(statement).Text()) && code.Previous(statement).Is("expression_statement")
		moved := slices.ContainsFunc(old, func(before node) bool { return constant && strings.Contains(squeezed(before), squeezed(values[0])) })
		if constant && !refuses && !moved {
			objections = append(objections, "The answer at "+n.Location()+" is hard-coded.")
		}
	}
	for _, comparison := range keep(r.added(code.Binaries...), isEquality) {
		for _, side := range comparison.Children() {
			text, isText := side.Literal()
			if !isText {
				text = side.Text()
			}
			if (isText || side.Is(code.Numbers...)) && text != "0" && text != "" && slices.Contains(sentValues(c), text) {
				objections = append(objections, "The test at "+comparison.Location()+" singles out the request that crashed.")
			}
		}
	}
	return slices.Compact(objections)
}

// sentValues are the request's path, and the values of its parameters.
func sentValues(c *crashContext) []string {
	path, _, _ := strings.Cut(c.crash.Request, "?")
	values := []string{path, c.crash.Request}
	for _, segment := range strings.Split(path, "/") {
		if value, err := url.PathUnescape(segment); err == nil && !slices.Contains(strings.Split(c.crash.Route, "/"), segment) {
			values = append(values, value)
		}
	}
	for _, sent := range c.query {
		values = append(values, sent...)
	}
	return values
}

// distantEdits objects to a change inside a function that this request has nothing to do with.
func distantEdits(c *crashContext, revisions []revision) []string {
	related := slices.Concat(c.Reach(), c.Stack)
	for _, other := range others(c) {
		related = slices.Concat(related, other.Reach(), other.Stack)
	}
	for _, write := range c.problem.Earlier {
		related = append(related, newCrashContext(Problem{Failure: write, Project: c.Project}).Reach()...)
	}
	if len(related) == 0 {
		return nil
	}
	var objections []string
	for _, r := range revisions {
		for _, change := range udiff.Strings(string(r.before.Source), string(r.after.Source)) {
			at := r.before.NodeAt(change.Start)
			fn := at.Function()
			if at.IsFunction() && change.Start > at.Start() {
				fn = at
			}
			near := func(other node) bool { return other.Contains(fn) || fn.Contains(other) }
			if fn.Exists() && change.Start > fn.Field("body").Start() && !slices.ContainsFunc(related, near) && !isShared(c, fn) {
				objections = append(objections, fmt.Sprintf("The edit at %s:%d is far from the crash.", r.before.Path, r.before.LineOf(change.Start)))
				break
			}
		}
	}
	return objections
}

// isShared says whether a function takes part in requests without being called from their handlers.
func isShared(c *crashContext, fn node) bool {
	for ; fn.Exists(); fn = fn.Function() {
		registers := slices.ContainsFunc(c.References(c.Handler), fn.Contains)
		if registers || fn.FunctionName() == "constructor" || isErrorHandler(fn) {
			return true
		}
	}
	return false
}

func isErrorHandler(fn node) bool {
	return len(fn.Parameters()) == 4 && code.Named(code.Param(fn, 0), "err", "error", "e") ||
		code.IsCall(code.CallTaking(fn), "setErrorHandler", "onError") ||
		slices.ContainsFunc(fn.Decorators(), func(d node) bool { return code.Named(d, "errorhandler", "app_errorhandler", "exception_handler") })
}
