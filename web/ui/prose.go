package ui

import (
	"html"
	"regexp"
	"strings"

	"github.com/a-h/templ"
)

var backticked = regexp.MustCompile("`([^`]+)`")

// Prose is plain text that keeps its line breaks, with `words in backticks` set as code.
func Prose(text string) templ.Component {
	return templ.Raw(`<span class="prose">` + backticked.ReplaceAllString(html.EscapeString(text), "<code>$1</code>") + `</span>`)
}

// Path is a route's path, which wraps before a slash rather than within a word.
func Path(path string) templ.Component {
	return templ.Raw(strings.ReplaceAll(html.EscapeString(path), "/", "<wbr>/"))
}
