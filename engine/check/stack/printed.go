package stack

import (
	"encoding/json"
	"html"
	"maps"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/host/witness"
	"reprobe/engine/prose"
)

var (
	htmlBreak    = regexp.MustCompile(`(?i)<br\s*/?>|</?pre>`)
	errorTitle   = regexp.MustCompile(`(?:^|[\s\]>])((?:[A-Za-z_][\w.]*)?(?:Error|Exception))(?: \[(\w+)\])?(?:: ?(.*))?$`)
	pythonFrame  = regexp.MustCompile(`^[\s|]*File "(.+)", line (\d+)(?:, in (.+))?`)
	pythonTitle  = regexp.MustCompile(`^(?:\s*\| )?([A-Za-z_][\w.]*)(?:: ?(.*))?$`)
	requireStack = regexp.MustCompile(`^- (/.+)$`)
)

// Printed finds the errors in a log or in the body of an answer, earliest
// first: Node stacks and Python tracebacks, also inside JSON or an HTML page.
func Printed(text string) []witness.Error {
	var (
		found   []witness.Error
		pending []witness.Frame
		inNode  bool
	)
	for _, line := range plainLines(text) {
		if m := pythonFrame.FindStringSubmatch(line); m != nil {
			pending, inNode = append(pending, witness.Frame{File: m[1], Line: number(m[2]), Function: m[3]}), false
		} else if m := pythonTitle.FindStringSubmatch(line); m != nil && len(pending) > 0 {
			slices.Reverse(pending)
			found = append(found, witness.Error{How: witness.Logged, Type: m[1][strings.LastIndex(m[1], ".")+1:], Message: m[2], Frames: pending})
			pending = nil
		} else if inNode && (nodeFrame.MatchString(line) || requireStack.MatchString(line)) {
			found[len(found)-1].Stack += line + "\n"
		} else if m := errorTitle.FindStringSubmatch(line); m != nil && len(pending) == 0 && !isSource(line) {
			found, inNode = append(found, witness.Error{How: witness.Logged, Type: m[1], Code: m[2], Message: m[3]}), true
		}
	}
	return slices.DeleteFunc(found, func(e witness.Error) bool { return e.Message == "" && e.Stack == "" && e.Frames == nil })
}

// isSource spots the line of code that Node echoes above a fatal error.
func isSource(line string) bool {
	return strings.Contains(line, "throw ") || strings.HasSuffix(line, ";")
}

func plainLines(text string) []string {
	text = prose.Plain(text)
	if htmlBreak.MatchString(text) {
		text = strings.ReplaceAll(html.UnescapeString(htmlBreak.ReplaceAllString(text, "\n")), "\u00a0", " ")
	}
	var lines []string
	for line := range strings.Lines(text) {
		var record any
		if strings.HasPrefix(line, "{") && json.Unmarshal([]byte(line), &record) == nil {
			line = strings.Join(multilineStrings(record), "\n")
		}
		for part := range strings.Lines(line) {
			lines = append(lines, strings.TrimRight(part, "\r\n"))
		}
	}
	return lines
}

// multilineStrings picks the stacks out of a structured log's record.
func multilineStrings(value any) []string {
	var found []string
	switch value := value.(type) {
	case string:
		if strings.Contains(value, "\n") {
			found = append(found, value)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			found = append(found, multilineStrings(value[key])...)
		}
	}
	return found
}
