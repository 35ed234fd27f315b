package web

import (
	"cmp"
	"fmt"
	"strings"

	"reprobe/engine/check/expect"
	"reprobe/engine/textfile"
	"reprobe/engine/value"
)

const (
	maxAnswerLines = 600
	maxAnswerText  = 20_000
	// maxPickedText is the longest text that a click pins whole.
	maxPickedText = 300
)

// answerLine is one line of a recorded JSON answer.
type answerLine struct {
	indent, key, text, comma string
	class                    string
	// pick is the check that a click adds. A closing bracket and a gap have none.
	pick *expect.Row
}

// answerLines gives nil for an answer that is no JSON. A long one has its lists
// shortened before its end is cut, so that the fields after a list are still there.
func answerLines(recorded expect.Recorded) (lines []answerLine, cut bool) {
	if _, err := value.Decode([]byte(recorded.Body)); err != nil {
		return nil, false
	}
	root, err := textfile.ParseJSON("", recorded.Body)
	if err != nil {
		return nil, false
	}
	for _, mostItems := range []int{maxAnswerLines, 20, 5, 2, 1} {
		if lines = appendLines(nil, root, "", answerLine{}, mostItems); len(lines) <= maxAnswerLines {
			return lines, false
		}
	}
	return lines[:maxAnswerLines], true
}

func appendLines(lines []answerLine, n *textfile.Node, path string, line answerLine, mostItems int) []answerLine {
	if len(lines) > maxAnswerLines {
		return lines
	}
	line.pick = &expect.Row{Subject: "json", Name: cmp.Or(path, "$"), Operator: "equals"}
	if len(n.Items) == 0 {
		line.text, line.class, line.pick.Operand = n.JSON(), "tok-literal", n.JSON()
		if n.Kind == textfile.String {
			line.class = "tok-string"
			if n.Text == expect.Masked {
				line.pick.Operator, line.pick.Operand = "exists", "true"
			} else if len(n.Text) > maxPickedText || strings.Contains(n.Text, expect.Masked) {
				line.pick.Operator, line.pick.Operand = "type", "string"
			}
		}
		return append(lines, line)
	}
	closing := answerLine{indent: line.indent, text: "}", comma: line.comma}
	line.text, line.comma, line.pick.Operator, line.pick.Operand = "{", "", "type", "object"
	if n.Kind == textfile.List {
		line.text, closing.text, line.pick.Operator, line.pick.Operand = "[", "]", "length", value.JSON(len(n.Items))
	}
	lines = append(lines, line)
	for i, item := range n.Items {
		inner, innerPath := answerLine{indent: line.indent + "  "}, value.Item(path, i)
		if n.Kind == textfile.Object {
			inner.key, innerPath = value.JSON(item.Key)+": ", value.Field(path, item.Key)
		} else if i == mostItems {
			lines = append(lines, answerLine{indent: inner.indent, text: fmt.Sprintf("… and %d more", len(n.Items)-i), class: "muted"})
			break
		}
		if i < len(n.Items)-1 {
			inner.comma = ","
		}
		lines = appendLines(lines, item, innerPath, inner, mostItems)
	}
	return append(lines, closing)
}

func answerText(recorded expect.Recorded) (text string, cut bool) {
	return strings.ToValidUTF8(recorded.Body[:min(len(recorded.Body), maxAnswerText)], ""), len(recorded.Body) > maxAnswerText
}
