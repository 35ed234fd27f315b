package expect

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/textfile"
)

const (
	// Masked stands for a secret in a Recorded answer.
	Masked = "[masked]"
	// maxRecorded bounds the body that is kept beside a draft.
	maxRecorded = 1 << 20
)

var (
	secretWords = regexp.MustCompile(
		`\b(pass(word|wd|phrase)?|pwd|secrets?|tokens?|jwt|credentials?|authorization|cookies?|csrf|xsrf|otp|salt|dsn|ssn|cvv|` +
			`signature|session( id)?$|(api|access|private|secret|signing|encryption|license|auth) ?keys?|connection string|card number)\b`,
	)
	// secretLook knows a JWT, a private key, a password hash, a password in a URL and the keys of well-known services.
	secretLook = regexp.MustCompile(
		`eyJ[\w-]{5,}\.[\w-]{5,}\.[\w-]*|(?s:-----BEGIN [A-Z ]*PRIVATE KEY.*?(-----END [A-Z ]*-----|$))|\$(2[aby]|argon2\w*)\$[\w$./+=,]{20,}|` +
			`\b[a-z][a-z+]*://[^\s/:@"]*:[^\s/@"]+@[^\s"]*|\b([sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|whsec_|AKIA|AIza)[\w-]{12,}|\bBearer [\w.~+/=-]{12,}|` +
			`(?i:\b[\w-]*(password|secret|token|api_?key)=[^\s&"'<]+)`,
	)
)

func secretName(name string) bool { return secretWords.MatchString(words(name)) }

// Recorded is an answer as it is kept and shown: bounded, valid text, with secrets masked.
type Recorded struct {
	Target    string      `json:"target"`
	Route     string      `json:"route"`
	Status    int         `json:"status"`
	Header    http.Header `json:"header"`
	Body      string      `json:"body"`
	Truncated bool        `json:"truncated,omitempty"`

	// Key names the declared request, or the step of a flow, that it answers. A draft of a GET has none.
	Key string `json:"key,omitempty"`
	// Method is empty for a plain GET. Sent is the request's body, and IsForm says that it was sent as a form.
	Method string `json:"method,omitempty"`
	As     string `json:"as,omitempty"`
	Sent   string `json:"sent,omitempty"`
	IsForm bool   `json:"isForm,omitempty"`
	// Values holds, in JSON, what a flow had captured by then.
	Values    map[string]string `json:"values,omitempty"`
	Unreached string            `json:"unreached,omitempty"`
}

func (r Recorded) answer() Answer {
	a := Answer{
		Request: Request{Target: r.Target}, Route: r.Route, Status: r.Status, Header: r.Header, Body: []byte(r.Body),
		Truncated: r.Truncated, Unreached: r.Unreached, Values: map[string]any{},
	}
	if a.Sent.Send = decoded(r.Sent); r.IsForm {
		a.Sent.SendForm, _ = a.Sent.Send.(map[string]any)
	}
	for name, text := range r.Values {
		a.Values[name] = decoded(text)
	}
	return a
}

func (d drafter) record(a Answer) Recorded {
	r := Recorded{
		Target: d.mask(cmp.Or(a.Sent.Route, a.Request.Target)), Route: a.Route, Status: a.Status, Header: http.Header{}, Truncated: a.Truncated,
		Method: a.Sent.Method, As: a.Sent.As, Sent: d.sentBody(a.Sent), IsForm: a.Sent.SendForm != nil, Unreached: d.mask(a.Unreached),
	}
	for name, values := range a.Header {
		text := d.mask(strings.Join(values, ", "))
		if secretName(name) {
			text = Masked
		}
		r.Header.Set(name, printable(text))
	}
	if document := a.document(); document != nil {
		unmasked := document.JSON()
		d.maskJSON(document, false)
		// Checks of the text are tried on this, so it keeps its layout where it can.
		if r.Body = document.JSON(); r.Body == unmasked {
			r.Body = strings.TrimPrefix(string(a.Body), "\ufeff")
		}
	} else {
		r.Body = secretField.ReplaceAllStringFunc(d.mask(string(a.Body)), maskField)
	}
	if len(r.Body) > maxRecorded {
		r.Body, r.Truncated = r.Body[:maxRecorded], true
	}
	r.Body = printable(r.Body)
	return r
}

// secretField finds "name": "text" in JSON that was cut short, or that stands in a page.
var secretField = regexp.MustCompile(`"([\w-]+)"\s*:\s*"(?:\\.|[^"\\])*"?`)

func maskField(field string) string {
	if name := secretField.FindStringSubmatch(field)[1]; secretName(name) {
		return `"` + name + `": "` + Masked + `"`
	}
	return field
}

func printable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\x00", "\ufffd")
}

// maskJSON turns a secret number into text, since any other number could be taken for the answer.
func (d drafter) maskJSON(n *node, secret bool) {
	secret = secret || secretName(n.Key)
	n.Key = d.mask(n.Key)
	switch {
	case n.Kind == textfile.String && secret:
		n.Text = Masked
	case n.Kind == textfile.String:
		n.Text = d.mask(n.Text)
	case n.Kind == textfile.Number && (secret || d.mask(n.Text) != n.Text):
		n.Kind, n.Text = textfile.String, Masked
	}
	for _, item := range n.Items {
		d.maskJSON(item, secret)
	}
}

func (d drafter) mask(text string) string {
	// The longest goes first, since it may hold a shorter one.
	for _, secret := range slices.SortedFunc(slices.Values(d.secrets), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		// A value of a character or two would be found in everything.
		if len(secret) >= 4 || secret != "" && text == secret {
			text = strings.NewReplacer(secret, Masked, url.QueryEscape(secret), Masked, url.PathEscape(secret), Masked).Replace(text)
		}
	}
	return secretLook.ReplaceAllLiteralString(text, Masked)
}

// leaks says whether writing the request down would give a secret away.
func (d drafter) leaks(r Request) bool {
	_, query := r.split()
	for name := range query {
		if secretName(name) {
			return true
		}
	}
	return d.mask(r.Target) != r.Target
}
