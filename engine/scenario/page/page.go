// Package page reads what an HTML answer says about the requests that may follow it.
package page

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/html"

	"reprobe/engine/source/inputs"
)

// Page is a parsed HTML answer.
type Page struct {
	Forms []Form
	// Hidden holds the value of each hidden input, whichever form it is in.
	Hidden map[string]string
	// Token is the CSRF token of a meta element, or one that the page hands to its scripts.
	Token string
	// Errors are the messages that the page marks as such.
	Errors []Error
	// Succeeded says that it shows a message of success.
	Succeeded bool
}

// Form is one form, as a browser would send it.
type Form struct {
	// Method is upper case, and Action as written: empty for the page's own address.
	Method, Action string
	Multipart      bool
	Fields         []inputs.Field
	// Shown holds what the visible inputs are filled in with.
	Shown map[string]string
	// HasToken says that the form carries a CSRF token, which is not among its Fields.
	HasToken bool
}

// Error is a message, with the name of the input beside it if there is one.
type Error struct{ Field, Text string }

var (
	tokenName     = regexp.MustCompile(`(?i)csrf|xsrf|^_token$|authenticity|^nonce$|^__RequestVerificationToken$`)
	tokenInScript = regexp.MustCompile(`(?i)[cx]srf\w*["']?\s*[:=]\s*["']([\w.+/=-]{16,})["']`)
	errorClass    = regexp.MustCompile(`(?i)error|invalid|danger`)
	noticeSign    = regexp.MustCompile(`(?i)flash|alert|warning|message`)
	goodNews      = regexp.MustCompile(`(?i)success|saved|updated|created|added|thank`)
	badNews       = regexp.MustCompile(`(?i)wrong|invalid|incorrect|required|must |already|taken|fail|missing|not match`)
)

// IsTokenName says that an input of that name holds a CSRF token.
func IsTokenName(name string) bool { return tokenName.MatchString(name) }

// Parse takes any bytes, as a browser does.
func Parse(body []byte) Page {
	p := Page{Hidden: map[string]string{}}
	root, err := html.Parse(bytes.NewReader(body))
	if err != nil {
		return p
	}
	for n := range root.Descendants() {
		switch {
		case n.Type != html.ElementNode:
		case n.Data == "form":
			p.Forms = append(p.Forms, readForm(n))
		case n.Data == "meta" && IsTokenName(attribute(n, "name")) && !strings.Contains(attribute(n, "name"), "param"):
			p.Token = attribute(n, "content")
		case n.Data == "script" && n.FirstChild != nil:
			if found := tokenInScript.FindStringSubmatch(n.FirstChild.Data); found != nil {
				p.Token = cmp.Or(p.Token, found[1])
			}
		case n.Data == "input" && strings.EqualFold(attribute(n, "type"), "hidden") && attribute(n, "name") != "":
			p.Hidden[attribute(n, "name")] = attribute(n, "value")
		case noticeSign.MatchString(attribute(n, "class")) && goodNews.MatchString(attribute(n, "class")+" "+textOf(n)) && !isError(n):
			p.Succeeded = true
		case isError(n):
			p.Errors = append(p.Errors, Error{Field: inputBeside(n), Text: textOf(n)})
		}
	}
	return p
}

func readForm(n *html.Node) Form {
	form := Form{
		Method: strings.ToUpper(cmp.Or(attribute(n, "method"), "GET")), Action: attribute(n, "action"),
		Multipart: strings.Contains(attribute(n, "enctype"), "multipart"), Shown: map[string]string{},
	}
	for control := range n.Descendants() {
		name := attribute(control, "name")
		if !isControl(control) && control.Data != "button" || name == "" || has(control, "disabled") {
			continue
		}
		if IsTokenName(name) {
			form.HasToken = true
			continue
		}
		field := readControl(control)
		if len(field.Enum) == 0 {
			form.Shown[name] = cmp.Or(attribute(control, "value"), textOf(control))
		}
		if i := slices.IndexFunc(form.Fields, func(f inputs.Field) bool { return f.Name == name }); i >= 0 {
			form.Fields[i].Enum = append(form.Fields[i].Enum, field.Enum...)
		} else {
			form.Fields = append(form.Fields, field)
		}
	}
	return form
}

var formats = map[string]string{
	"email": "email", "password": "password", "url": "uri", "date": "date", "datetime-local": "date-time-local", "time": "time",
	"tel": "phone", "color": "color",
}

func readControl(n *html.Node) inputs.Field {
	kind := strings.ToLower(attribute(n, "type"))
	field := inputs.Field{Name: attribute(n, "name"), Shape: inputs.Shape{Format: formats[kind]}}
	field.Min, field.Max = number(n, "minlength"), number(n, "maxlength")
	if pattern := attribute(n, "pattern"); pattern != "" {
		field.Pattern = "^(?:" + pattern + ")$"
	}
	if has(n, "required") {
		field.Presence = inputs.Required
	}
	switch {
	case n.Data == "select":
		for option := range n.Descendants() {
			if value := cmp.Or(attribute(option, "value"), textOf(option)); option.Data == "option" && value != "" &&
				(!has(option, "value") || attribute(option, "value") != "") {
				field.Enum = append(field.Enum, value)
			}
		}
		// A list with nothing to choose is one of records that are yet to be made.
		if len(field.Enum) == 0 {
			field.Refers = field.Name
		}
	case kind == "number" || kind == "range":
		field.Type, field.Min, field.Max = inputs.Integer, number(n, "min"), number(n, "max")
	case kind == "file":
		field.Type, field.Format = inputs.File, strings.TrimSpace(strings.Split(attribute(n, "accept"), ",")[0])
	case kind == "checkbox" || kind == "radio":
		field.Enum = []any{cmp.Or(attribute(n, "value"), "on")}
	case kind == "hidden" || kind == "submit" || n.Data == "button":
		field.Enum = []any{attribute(n, "value")}
	case field.Min != nil || field.Max != nil:
		field.Type = inputs.String
	}
	return field
}

// isError takes the innermost element that is marked, since a wrapper often has the mark too.
func isError(n *html.Node) bool {
	marked := func(n *html.Node) bool {
		marks := attribute(n, "class") + " " + attribute(n, "role")
		return errorClass.MatchString(marks) || noticeSign.MatchString(marks) && badNews.MatchString(textOf(n))
	}
	if isControl(n) || n.Data == "a" || n.Data == "button" || has(n, "hidden") || !marked(n) {
		return false
	}
	// A count in a red badge, or the star beside a required input, is no message.
	if !strings.ContainsFunc(textOf(n), unicode.IsLetter) {
		return false
	}
	for inner := range n.Descendants() {
		if isControl(inner) || inner.Data == "button" || marked(inner) && textOf(inner) != "" {
			return false
		}
	}
	return true
}

// inputBeside names the one visible input in the nearest element around a message that has any.
func inputBeside(n *html.Node) string {
	for around := range n.Ancestors() {
		var names []string
		for control := range around.Descendants() {
			if isControl(control) && attribute(control, "type") != "hidden" && !slices.Contains(names, attribute(control, "name")) {
				names = append(names, attribute(control, "name"))
			}
		}
		if len(names) == 1 {
			return names[0]
		}
		if len(names) > 1 {
			break
		}
	}
	return ""
}

func isControl(n *html.Node) bool {
	return n.Type == html.ElementNode && (n.Data == "input" || n.Data == "select" || n.Data == "textarea")
}

func has(n *html.Node, key string) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key })
}

func attribute(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

func number(n *html.Node, key string) *float64 {
	value, err := strconv.ParseFloat(attribute(n, key), 64)
	if err != nil {
		return nil
	}
	return &value
}

func textOf(n *html.Node) string {
	var words []string
	for inner := range n.Descendants() {
		if inner.Type == html.TextNode && inner.Parent.Data != "script" && inner.Parent.Data != "style" {
			words = append(words, strings.Fields(inner.Data)...)
		}
	}
	return strings.Join(words, " ")
}

// Text gives the words that a reader of the page sees.
func Text(body []byte) string {
	root, err := html.Parse(bytes.NewReader(body))
	if err != nil {
		return ""
	}
	return textOf(root)
}
