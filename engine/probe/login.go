package probe

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/theory/jsonpath"
	"golang.org/x/net/html"

	"reprobe/engine/config"
	"reprobe/engine/prose"
)

// session is what the declared login earned on one boot.
type session struct {
	scheme, token string
	cookies       map[string]string
	// renewed says that the one repeat that a 401 earns has been spent.
	renewed bool
}

func (s *session) renewable() bool { return s.cookies != nil && !s.renewed }

func (s *session) sign(header http.Header) {
	if s.token != "" {
		header.Set("Authorization", s.scheme+" "+strings.TrimPrefix(s.token, s.scheme+" "))
	}
	pairs := header.Values("Cookie")
	for _, name := range slices.Sorted(maps.Keys(s.cookies)) {
		pairs = append(pairs, name+"="+s.cookies[name])
	}
	if len(pairs) > 0 {
		header.Set("Cookie", strings.Join(pairs, "; "))
	}
}

// keepCookies does nothing without a login, so that requests stay independent of their order.
func (s *session) keepCookies(a *Answer) {
	for _, line := range a.ResponseHeader.Values("Set-Cookie") {
		if cookie, err := http.ParseSetCookie(line); err == nil && s.cookies != nil {
			pair, _, _ := strings.Cut(line, ";")
			_, s.cookies[cookie.Name], _ = strings.Cut(pair, "=")
		}
	}
}

// Credentials names the headers that the config and the login add to every request.
func (c *Client) Credentials() []string {
	header := http.Header{}
	c.addCredentials(header)
	return slices.Sorted(maps.Keys(header))
}

func (c *Client) addCredentials(header http.Header) {
	for name, value := range c.config.Headers {
		header.Set(name, value)
	}
	c.session.sign(header)
}

func (c *Client) logIn(ctx context.Context) {
	c.session = session{}
	if c.config.Login == nil {
		return
	}
	c.session = session{scheme: cmp.Or(c.config.Login.Scheme, "Bearer"), cookies: map[string]string{}}
	failure := c.postLogin(ctx)
	if len(c.changes) == 0 {
		c.loginFailure = failure
	}
	c.secrets = append(slices.AppendSeq(c.secrets, maps.Values(c.session.cookies)), c.session.token)
}

func (c *Client) postLogin(ctx context.Context) (failure string) {
	login := c.config.Login
	kind := "application/json"
	body, err := json.Marshal(login.JSON)
	if err != nil {
		return "its json cannot be sent: " + err.Error()
	}
	if login.JSON == nil {
		kind, body = "application/x-www-form-urlencoded", []byte(c.loginForm(ctx).Encode())
	}
	c.requests++
	a := &Answer{Request: Request{Target: login.Route}}
	c.exchange(ctx, a, http.MethodPost, c.headers(http.Header{"Content-Type": {kind}}), bytes.NewReader(body))
	c.session.keepCookies(a)
	if a.Status == 0 || a.Status >= 400 {
		return fmt.Sprintf("POST %s %s%s", login.Route, a.Outcome(), loginComplaint(a, login))
	}
	if login.Token == "" {
		if hint := tokenHint(a.Body); hint != "" && len(c.session.cookies) == 0 && len(c.config.Headers) == 0 {
			return fmt.Sprintf("POST %s set no cookie, and the login names no `token` to send%s", login.Route, hint)
		}
		return ""
	}
	if c.session.token = stringAt(a.Body, login.Token); c.session.token == "" {
		return fmt.Sprintf("the answer to POST %s has no token at %q%s", login.Route, login.Token, tokenHint(a.Body))
	}
	return ""
}

var tokenName = regexp.MustCompile(`^((access|auth|id|session|bearer)?token|jwt|access|key)$`)

// tokenHint says where a login's answer seems to hold its token, and never what that is.
func tokenHint(body []byte) string {
	var answer map[string]any
	if json.Unmarshal(body, &answer) != nil {
		return ""
	}
	if path := tokenPath(answer); path != "" {
		return "; the answer seems to hold one at `" + prose.Line(path, 100) + "`"
	}
	return ""
}

func tokenPath(object map[string]any) string {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		switch value := object[key].(type) {
		case string:
			if value != "" && tokenName.MatchString(plainName(key)) {
				return key
			}
		case map[string]any:
			if rest := tokenPath(value); rest != "" {
				return key + "." + rest
			}
		}
	}
	return ""
}

// loginComplaint quotes why the app refused, without the values that it may repeat.
func loginComplaint(a *Answer, login *config.Login) string {
	const longest = 200
	if len(a.Body) == 0 || strings.Contains(a.ResponseHeader.Get("Content-Type"), "html") {
		return ""
	}
	text := string(a.Body)
	for _, sent := range slices.AppendSeq(textsIn(login.JSON), maps.Values(login.Form)) {
		if len(sent) >= 4 {
			text = strings.ReplaceAll(text, sent, "***")
		}
	}
	return " (" + prose.Line(text, longest) + ")"
}

func textsIn(object map[string]any) (texts []string) {
	for _, value := range object {
		switch value := value.(type) {
		case string:
			texts = append(texts, value)
		case map[string]any:
			texts = append(texts, textsIn(value)...)
		}
	}
	return texts
}

// loginForm fills in the page's hidden fields too, as a browser would for a CSRF token.
func (c *Client) loginForm(ctx context.Context) url.Values {
	c.requests++
	page := &Answer{Request: Request{Target: c.config.Login.Route}}
	c.exchange(ctx, page, http.MethodGet, c.headers(nil), nil)
	c.session.keepCookies(page)
	form := hiddenFields(page.Body)
	for name, value := range c.config.Login.Form {
		form.Set(name, value)
	}
	return form
}

func hiddenFields(page []byte) url.Values {
	fields := url.Values{}
	for tokens := html.NewTokenizer(bytes.NewReader(page)); tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		attributes := map[string]string{}
		for _, attribute := range token.Attr {
			attributes[attribute.Key] = attribute.Val
		}
		if token.Data == "input" && attributes["type"] == "hidden" && attributes["name"] != "" {
			fields.Set(attributes["name"], attributes["value"])
		}
	}
	return fields
}

func stringAt(body []byte, path string) string {
	if !strings.HasPrefix(path, "$") {
		path = "$." + path
	}
	var document any
	query, err := jsonpath.Parse(path)
	if err != nil || json.Unmarshal(body, &document) != nil {
		return ""
	}
	for _, value := range query.Select(document) {
		if text, ok := value.(string); ok {
			return text
		}
	}
	return ""
}
