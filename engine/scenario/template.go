package scenario

import (
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var placeholder = regexp.MustCompile(`\{\{([\w.-]+)\}\}`)

// Ref writes the placeholder for a name.
func Ref(name string) string { return "{{" + name + "}}" }

// Uses lists the names in the step's placeholders, each once.
func (s Step) Uses() []string {
	var names []string
	s.rewrite(func(text string, _ place) any {
		for _, found := range placeholder.FindAllStringSubmatch(text, -1) {
			names = append(names, found[1])
		}
		return text
	})
	slices.Sort(names)
	return slices.Compact(names)
}

// Fill puts values in place of their placeholders, and leaves the others. A JSON
// string that is only a placeholder takes its value's type.
func (s Step) Fill(values map[string]any) Step {
	return s.rewrite(func(text string, in place) any {
		if whole := placeholder.FindStringSubmatch(text); in == inJSON && whole != nil && whole[0] == text {
			if value, known := values[whole[1]]; known {
				return value
			}
		}
		return placeholder.ReplaceAllStringFunc(text, func(ref string) string {
			value, known := values[strings.Trim(ref, "{}")]
			switch {
			case !known:
				return ref
			case in == inQuery:
				return url.QueryEscape(Text(value))
			// A route that is only a placeholder is a link that the app gave.
			case in == inPath && ref != text:
				return url.PathEscape(Text(value))
			default:
				return Text(value)
			}
		})
	})
}

// Rename gives the step with other names for its actor, its placeholders and its captures.
func (s Step) Rename(rename func(name string) string) Step {
	s = s.rewrite(func(text string, _ place) any {
		return placeholder.ReplaceAllStringFunc(text, func(ref string) string { return Ref(rename(strings.Trim(ref, "{}"))) })
	})
	if s.As != "" {
		s.As = rename(s.As)
	}
	captures := s.Capture
	s.Capture = nil
	for name, where := range captures {
		s = s.Capturing(rename(name), where)
	}
	return s
}

// Replace gives the step with each string of its own replaced.
func (s Step) Replace(replace func(text string) string) Step {
	return s.rewrite(func(text string, _ place) any { return replace(text) })
}

// Capturing gives the step with one more capture.
func (s Step) Capturing(name, where string) Step {
	captures := map[string]string{name: where}
	for name, where := range s.Capture {
		captures[name] = where
	}
	s.Capture = captures
	return s
}

// Text is a value as it stands in a path, a header or a form.
func Text(value any) string {
	if text, isText := value.(string); isText {
		return text
	}
	encoded, _ := json.Marshal(value) // It came from JSON.
	return string(encoded)
}

type place int

const (
	inText place = iota
	inPath
	inQuery
	inJSON
)

// rewrite gives a copy with each string replaced. Only in JSON may a string become something else.
func (s Step) rewrite(replace func(text string, in place) any) Step {
	target := func(text string) string {
		path, query, hasQuery := strings.Cut(text, "?")
		if path = Text(replace(path, inPath)); hasQuery {
			return path + "?" + Text(replace(query, inQuery))
		}
		return path
	}
	s.Route, s.Page, s.SendText = target(s.Route), target(s.Page), Text(replace(s.SendText, inText))
	if s.Headers != nil {
		headers := map[string]string{}
		for name, text := range s.Headers {
			headers[name] = Text(replace(text, inText))
		}
		s.Headers = headers
	}
	s.Send = rewriteValue(s.Send, func(text string) any { return replace(text, inJSON) })
	if s.SendForm != nil {
		s.SendForm = rewriteValue(s.SendForm, func(text string) any { return replace(text, inText) }).(map[string]any)
	}
	return s
}

func rewriteValue(value any, replace func(string) any) any {
	switch value := value.(type) {
	case string:
		return replace(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = rewriteValue(item, replace)
		}
		return items
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, member := range value {
			object[key] = rewriteValue(member, replace)
		}
		return object
	default:
		return value
	}
}
