package scenario

import (
	"bytes"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"

	"reprobe/engine/value"
)

// The prefixes of a capture that is no path into a JSON body. Each pattern is a
// regular expression whose first group is the value.
const (
	FromHeader = "header:"
	// FromLocation reads the Location header.
	FromLocation = "location:"
	// FromFirstMatch and FromLastMatch read the body as text.
	FromFirstMatch = "first:"
	FromLastMatch  = "last:"
	// FromMail reads the latest mail that the app has sent.
	FromMail = "mail:"
)

// IsFromMail says that a capture reads mail.
func IsFromMail(where string) bool { return strings.HasPrefix(where, FromMail) }

// Answer is what a capture can read.
type Answer struct {
	Header http.Header
	Body   []byte
	Mail   string
}

// Pick gives the value at where: a path such as data.items[-1].id, or one of the prefixed forms.
func Pick(a Answer, where string) (picked any, found bool) {
	kind, rest, _ := strings.Cut(where, ":")
	switch kind + ":" {
	case FromHeader:
		return a.Header.Get(rest), a.Header.Get(rest) != ""
	case FromLocation:
		return match(rest, a.Header.Get("Location"), false)
	case FromFirstMatch:
		return match(rest, string(a.Body), false)
	case FromLastMatch:
		return match(rest, string(a.Body), true)
	case FromMail:
		return match(rest, a.Mail, false)
	}
	path, err := value.ParsePath(where)
	document, isJSON := ParseJSON(a.Body)
	if err != nil || !isJSON {
		return nil, false
	}
	selected := path.Select(document, "")
	if len(selected) == 0 || selected[0].Value == nil {
		return nil, false
	}
	return selected[0].Value, true
}

func match(pattern, text string, last bool) (any, bool) {
	expression, err := regexp.Compile(pattern)
	if err != nil || expression.NumSubexp() == 0 {
		return nil, false
	}
	matches := expression.FindAllStringSubmatch(text, -1)
	switch {
	case len(matches) == 0:
		return nil, false
	case last:
		return matches[len(matches)-1][1], true
	default:
		return matches[0][1], true
	}
}

// ParseJSON reads a whole body, and keeps each number as it was written.
func ParseJSON(body []byte) (document any, valid bool) {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	valid = json.Valid(body) && decoder.Decode(&document) == nil
	return document, valid
}
