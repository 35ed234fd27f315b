package edit

import (
	"bytes"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/source/syntax"
)

// Style is how a file is written.
type Style struct {
	Python bool
	// Semicolon ends a statement, and is empty where the file does without.
	Semicolon string
	// Null is null or None.
	Null string

	quote, indent, newline string
}

// StyleOf reads the style of the file that holds a node.
func StyleOf(n syntax.Node) Style {
	file := n.File()
	style := Style{Python: code.IsPython(n), Null: "null", quote: "'", indent: "  ", newline: "\n"}
	if style.Python {
		style.Null, style.quote, style.indent = "None", `"`, "    "
	}
	if file == nil {
		return style
	}
	if 2*bytes.Count(file.Source, []byte("\r\n")) > bytes.Count(file.Source, []byte("\n")) {
		style.newline = "\r\n"
	}
	doubles, terminated, measured := 0, 0, false
	for n := range file.Root().Find("string", "expression_statement", "lexical_declaration", "return_statement") {
		switch last := file.Source[max(n.End()-1, 0)]; {
		case n.Is("string") && !n.Parent().Is("expression_statement"):
			doubles += vote(last == '"')
		case !n.Is("string"):
			terminated += vote(last == ';')
			outer := Indentation(n.Parent().Parent())
			if step, deeper := strings.CutPrefix(Indentation(n), outer); !measured && deeper && step != "" && startsLine(n) {
				style.indent, measured = step, true
			}
		}
	}
	if doubles > 0 {
		style.quote = `"`
	} else if doubles < 0 {
		style.quote = "'"
	}
	if !style.Python && terminated >= 0 {
		style.Semicolon = ";"
	}
	return style
}

func vote(yes bool) int {
	if yes {
		return 1
	}
	return -1
}

// Quote spells a string.
func (s Style) Quote(text string) string {
	return s.quote + strings.NewReplacer(`\`, `\\`, s.quote, `\`+s.quote, "\n", `\n`).Replace(text) + s.quote
}

// QuoteAt spells a string that is to stand at a place. Before 3.12, Python
// takes no quote of an f-string's own kind inside it.
func (s Style) QuoteAt(at syntax.Node, text string) string {
	if outer := at.Ancestor("interpolation").Parent(); strings.HasSuffix(outer.Text(), s.quote) {
		s.quote = map[string]string{`"`: "'", "'": `"`}[s.quote]
	}
	return s.Quote(text)
}

// ByLanguage picks the spelling for the file's language.
func (s Style) ByLanguage(javascript, python string) string {
	if s.Python {
		return python
	}
	return javascript
}

// Not negates the truth of an expression.
func (s Style) Not(expression string) string { return s.ByLanguage("!", "not ") + expression }

// Missing tests that a record is not there.
func (s Style) Missing(expression string) string {
	if s.Python {
		return expression + " is None"
	}
	return "!" + expression
}

// Declare spells the declaration of a variable.
func (s Style) Declare(name, value string) string {
	if s.Python {
		return name + " = " + value
	}
	return "const " + name + " = " + value + s.Semicolon
}

// Return spells a return statement.
func (s Style) Return(value string) string { return strings.TrimSpace("return "+value) + s.Semicolon }

const maxOneLineIf = 90

// If spells a conditional statement.
func (s Style) If(condition string, body ...string) []string {
	if s.Python {
		return append([]string{"if " + condition + ":"}, Nested(body)...)
	}
	if head := "if (" + condition + ") "; len(body) == 1 && len(head)+len(body[0]) <= maxOneLineIf {
		return []string{head + body[0]}
	}
	return append(append([]string{"if (" + condition + ") {"}, Nested(body)...), "}")
}

// Nested indents lines by one level.
func Nested(lines []string) []string {
	nested := make([]string, len(lines))
	for i, line := range lines {
		nested[i] = "\t" + line
	}
	return nested
}

// render gives the lines, each indented and ended.
func (s Style) render(indentation string, lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		if content := strings.TrimLeft(line, "\t"); content != "" {
			text.WriteString(indentation + strings.Repeat(s.indent, len(line)-len(content)) + content)
		}
		text.WriteString("\n")
	}
	return text.String()
}

// Indentation is the white space that begins the line on which a node begins.
func Indentation(n syntax.Node) string {
	if !n.Exists() {
		return ""
	}
	line := n.File().Source[n.File().LineStart(n.Line()):n.Start()]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

func startsLine(n node) bool {
	return n.Exists() && n.File().LineStart(n.Line())+len(Indentation(n)) == n.Start()
}
