package reply

import (
	"slices"
	"strconv"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/source/syntax"
)

var messageKeys = []string{"message", "msg", "detail", "error", "err", "reason"}

func statusOf(n node) int {
	if status, err := strconv.Atoi(n.Text()); err == nil && status >= 200 && status < 600 {
		return status
	}
	return 0
}

func isRefusal(status int) bool { return status >= 400 && status < 500 }

// example is the body of one of the app's own 4xx answers, from the same file if it has one.
func (w Writer) example(at node) node {
	for _, file := range append([]*syntax.File{at.File()}, w.Project.Files()...) {
		for number := range file.Root().Find(code.Numbers...) {
			if file.IsPython() != code.IsPython(at) || !isRefusal(statusOf(number)) {
				continue
			}
			statement := code.Statement(number)
			if statement.Is(code.Throws...) || code.IsCall(statement.Child(0), "abort") || code.Has(statement, "statement_block", "block") {
				continue
			}
			places := []node{statement}
			if statement.Is("expression_statement") {
				places = append(places, code.Next(statement))
			}
			for _, place := range places {
				for body := range place.Find("object", "dictionary", "argument_list") {
					if messageEntry(body).Exists() && (!body.Is("argument_list") || code.Named(body.Parent(), "jsonify") && file == at.File()) {
						return body
					}
				}
			}
		}
	}
	return node{}
}

func messageEntry(body node) node {
	for _, key := range messageKeys {
		for _, entry := range body.Children() {
			if code.Key(entry) == key && entry.Is("pair", "keyword_argument") && !code.Value(entry).Is("true", "false") {
				return entry
			}
		}
	}
	return node{}
}

// body spells the refusal's JSON in the shape of the app's other refusals.
func (w Writer) body(at node, r Refusal) string {
	style := edit.StyleOf(at)
	if example := w.example(at); example.Exists() {
		return reworded(example, r, style)
	}
	if style.Python {
		return "{" + style.Quote("error") + ": " + style.Quote(r.Message) + "}"
	}
	return "{ error: " + style.Quote(r.Message) + " }"
}

// reworded keeps what is the same in every refusal, and drops what was particular to the example.
func reworded(example node, r Refusal, style edit.Style) string {
	var entries []string
	for _, entry := range example.Children() {
		value := code.Value(entry)
		head := strings.TrimSuffix(entry.Text(), value.Text())
		text, _ := value.Literal()
		switch isMessage := entry == messageEntry(example); {
		case isMessage && messageEntry(value).Exists():
			entries = append(entries, head+reworded(value, r, style))
		case isMessage:
			entries = append(entries, head+style.Quote(r.Message))
		case statusOf(value) != 0:
			entries = append(entries, head+strconv.Itoa(r.Status))
		case value.Is("true", "false", "null", "none") || slices.Contains([]string{"error", "fail", "failed"}, text):
			entries = append(entries, entry.Text())
		}
	}
	joined := strings.Join(entries, ", ")
	switch {
	case example.Is("argument_list"):
		return "(" + joined + ")"
	case style.Python:
		return "{" + joined + "}"
	}
	return "{ " + joined + " }"
}
