package syntax

import (
	"strconv"
	"strings"
)

// StringPart is a stretch of a string: its text, or else an interpolated expression.
type StringPart struct {
	Text       string
	Expression Node
}

// IsString says whether the node is a string, a template or an f-string.
func (n Node) IsString() bool { return n.Is("string", "template_string", "concatenated_string") }

// Literal is the value of a string that interpolates nothing, with its escapes read.
func (n Node) Literal() (string, bool) {
	n = n.Unwrap()
	var value strings.Builder
	for _, part := range n.StringParts() {
		if part.Expression.Exists() {
			return "", false
		}
		value.WriteString(part.Text)
	}
	return value.String(), n.IsString()
}

// StringParts splits a string, a template or an f-string at its interpolations.
func (n Node) StringParts() []StringPart {
	if !n.IsString() {
		return nil
	}
	var parts []StringPart
	prefix := ""
	for child := range n.Each() {
		switch child.Kind() {
		case "string":
			parts = append(parts, child.StringParts()...)
		case "string_start":
			prefix = strings.ToLower(child.Text())
		case "string_fragment":
			parts = append(parts, StringPart{Text: child.Text()})
		case "escape_sequence":
			parts = append(parts, StringPart{Text: unescape(child.Text(), false)})
		case "string_content":
			parts = append(parts, StringPart{Text: pythonContent(child.Text(), prefix)})
		case "template_substitution", "interpolation":
			parts = append(parts, StringPart{Expression: child.Child(0)})
		}
	}
	return parts
}

func pythonContent(text, prefix string) string {
	if strings.Contains(prefix, "f") {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "{{", "{"), "}}", "}")
	}
	if strings.Contains(prefix, "r") {
		return text
	}
	return unescape(text, true)
}

// unescape reads backslash escapes. Python keeps the backslash of one that it does not know.
func unescape(text string, keepUnknown bool) string {
	var out strings.Builder
	for {
		at := strings.IndexByte(text, '\\')
		if at < 0 || at == len(text)-1 {
			return out.String() + text
		}
		out.WriteString(text[:at])
		text = text[at:]
		if value, _, rest, err := strconv.UnquoteChar(text, 0); err == nil {
			out.WriteRune(value)
			text = rest
			continue
		}
		switch next := text[1]; {
		case next == '\r' || next == '\n':
			text = strings.TrimPrefix(strings.TrimPrefix(text[1:], "\r"), "\n")
			continue
		case next == '0':
			out.WriteByte(0)
		case keepUnknown && next != '"' && next != '\'':
			out.WriteString(text[:2])
		default:
			out.WriteByte(next)
		}
		text = text[2:]
	}
}
