// Package reply spells a 4xx answer in the idiom of the app's framework, with
// the body that the app's own refusals have.
package reply

import (
	"slices"
	"strconv"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
	"reprobe/engine/source/syntax"
)

type node = syntax.Node

// Refusal is an answer that turns a request down.
type Refusal struct {
	Status  int
	Message string
}

// Writer spells refusals for one patch, to which it adds the imports that they need.
type Writer struct {
	*flow.Tracer
	Patch *edit.Patch
}

// Lines are the statements that end the request at a place. There are none
// where the function cannot answer, and its caller must.
func (w Writer) Lines(at syntax.Node, refusal Refusal) []string {
	lines := w.imitated(at, refusal)
	if len(lines) > 0 && (code.IsPython(at) && w.IsRoute(at.Function()) || w.endsRequest(at.Function(), Response(at))) {
		return lines
	}
	if code.IsPython(at) {
		return w.python(at, refusal)
	}
	return w.javascript(at, refusal)
}

// Refuse is Lines, or else Throw where a JavaScript function cannot answer by itself.
func (w Writer) Refuse(at syntax.Node, refusal Refusal) []string {
	if lines := w.Lines(at, refusal); len(lines) > 0 || code.IsPython(at) {
		return lines
	}
	return w.Throw(at, refusal)
}

// The stand-ins are spelt as a status and a message are, and then replaced by expressions.
const someStatus, someMessage = 499, "\x00"

// RefuseSaying is Refuse for a message that is an expression.
func (w Writer) RefuseSaying(at syntax.Node, status int, message string) []string {
	return filled(w.Refuse(at, Refusal{status, someMessage}), edit.StyleOf(at).Quote(someMessage), message)
}

// Computed is Lines for a status and a message that are expressions.
func (w Writer) Computed(at syntax.Node, status, message string) []string {
	return filled(w.Lines(at, Refusal{someStatus, someMessage}), strconv.Itoa(someStatus), status, edit.StyleOf(at).Quote(someMessage), message)
}

func filled(lines []string, replacements ...string) []string {
	fill := strings.NewReplacer(replacements...)
	for i, line := range lines {
		lines[i] = fill.Replace(line)
	}
	return lines
}

// CanAnswer says whether Lines has anything to give at a place.
func CanAnswer(t *flow.Tracer, at syntax.Node) bool {
	return len(Writer{t, &edit.Patch{}}.Lines(at, Refusal{400, "refused"})) > 0
}

// ResponseNames are what apps call the object through which a handler answers.
var ResponseNames = []string{"res", "response", "resp", "reply", "rep", "_res", "_reply", "ctx", "c", "context"}

// Response is the parameter through which the code at a place can answer.
func Response(at syntax.Node) syntax.Node {
	for fn := at.Function(); fn.Exists(); fn = fn.Function() {
		if code.Iterated(fn).Exists() || code.IsCall(code.CallTaking(fn), "then", "Promise") {
			continue
		}
		if p := code.ParamNamed(fn, ResponseNames...); p.Exists() {
			return p
		}
	}
	return node{}
}

var senders = []string{"json", "jsonp", "send", "end", "sendStatus", "sendFile", "render", "redirect", "download", "text", "html", "body", "notFound"}

// Sends says whether an expression answers the request, by itself or through one of the app's helpers.
func Sends(n syntax.Node) bool {
	n = n.Unwrap()
	res := Response(n).Text()
	if !n.IsCall() || res == "" {
		return false
	}
	if n.ChainRoot().Text() == res {
		return code.Named(n, senders...)
	}
	return slices.ContainsFunc(n.Arguments(), func(argument node) bool { return argument.Text() == res })
}

// Payload is the value that a call sends or serialises, such as the x of res.json(x) and jsonify(x).
func Payload(call syntax.Node) []syntax.Node {
	if !Sends(call) &&
		!code.IsCall(
			call,
			"json",
			"jsonify",
			"JSONResponse",
			"JsonResponse",
			"Response",
			"stringify",
			"dumps",
			"make_response",
			"render_template",
			"render",
		) {
		return nil
	}
	var values []node
	for _, argument := range call.Field("arguments").Children() {
		if !code.Named(argument, ResponseNames...) && !argument.Is(code.Numbers...) &&
			!code.HasWord(code.Key(argument), "header mimetype media code") {
			values = append(values, code.Value(argument))
		}
	}
	return values
}
