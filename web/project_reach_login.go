package web

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"

	"github.com/labstack/echo/v4"
	"go.yaml.in/yaml/v4"

	"reprobe/engine/report"
	"reprobe/store"
)

const (
	loginPasswordReference = "${" + loginPasswordVariable + "}"
	defaultScheme          = "Bearer"
)

var loginPath = regexp.MustCompile(`(?i)/(log[-_]?in|sign[-_]?in|sessions?|token|authenticate)/?$`)

// likelyLogin is the path that the form proposes, or empty.
func likelyLogin(routes []report.Route) string {
	for _, route := range routes {
		if route.Method == http.MethodPost && loginPath.MatchString(route.Path) {
			return route.Path
		}
	}
	return ""
}

// loginFields is what the login's form begins with.
type loginFields struct {
	route, encoding, userField, user, passwordField, token, scheme string
}

// declaredLogin reads back the login of a project's config, so that one which failed can be corrected.
func declaredLogin(overlay, proposedRoute string) loginFields {
	var config struct {
		Login struct {
			Route, Token, Scheme string
			JSON, Form           map[string]any
		}
	}
	// What cannot be read back leaves its field at the default.
	_ = yaml.Unmarshal([]byte(overlay), &config)
	login, body := config.Login, config.Login.JSON
	fields := loginFields{
		route:         cmp.Or(login.Route, proposedRoute),
		encoding:      "json",
		userField:     "username",
		passwordField: "password",
		token:         login.Token,
		scheme:        cmp.Or(login.Scheme, defaultScheme),
	}
	if login.Form != nil {
		fields.encoding, body = "form", login.Form
	}
	// Only in a login of the form's own making is it known which value is the secret.
	values := dottedValues(body)
	for name, value := range values {
		if value == loginPasswordReference && len(values) == 2 {
			delete(values, name)
			for other, user := range values {
				fields.passwordField, fields.userField, fields.user = name, other, user
			}
		}
	}
	return fields
}

func dottedValues(body map[string]any) map[string]string {
	values := map[string]string{}
	for name, value := range body {
		inner, nested := value.(map[string]any)
		for rest, text := range dottedValues(inner) {
			values[name+"."+rest] = text
		}
		if !nested {
			values[name], _ = value.(string)
		}
	}
	return values
}

func loginChange(c echo.Context) (overlayChange, map[string]string, error) {
	if err := required(c, "login-route", "user-field", "user", "password-field", "password"); err != nil {
		return overlayChange{}, nil, err
	}
	route := literal(c.FormValue("login-route"))
	if !strings.HasPrefix(route, "/") {
		return overlayChange{}, nil, &store.Invalid{Field: "login-route", Message: "Give a path of the app, such as /login."}
	}
	user, password := strings.TrimSpace(c.FormValue("user-field")), strings.TrimSpace(c.FormValue("password-field"))
	if strings.HasPrefix(user+".", password+".") || strings.HasPrefix(password, user+".") {
		return overlayChange{}, nil, &store.Invalid{Field: "password-field", Message: "The user and the password each need a field of their own."}
	}
	login := map[string]any{"route": route}
	values := map[string]string{user: literal(c.FormValue("user")), password: loginPasswordReference}
	if c.FormValue("encoding") == "form" {
		login["form"] = values
	} else {
		login["json"] = nestedValues(values)
	}
	if token := literal(c.FormValue("token-path")); token != "" {
		login["token"] = token
		scheme := cmp.Or(strings.TrimSpace(c.FormValue("scheme")), defaultScheme)
		if !headerName.MatchString(scheme) {
			return overlayChange{}, nil, &store.Invalid{Field: "scheme", Message: "Give the one word before the token, such as Bearer or Token."}
		}
		if scheme != defaultScheme {
			login["scheme"] = scheme
		}
	}
	return overlayChange{keys: []string{"login"}, value: login}, map[string]string{loginPasswordVariable: c.FormValue("password")}, nil
}

// nestedValues turns user.email into an email within a user.
func nestedValues(values map[string]string) map[string]any {
	body, inner := map[string]any{}, map[string]map[string]string{}
	for name, value := range values {
		first, rest, nested := strings.Cut(name, ".")
		if !nested {
			body[name] = value
			continue
		}
		if inner[first] == nil {
			inner[first] = map[string]string{}
		}
		inner[first][rest] = value
	}
	for name, values := range inner {
		body[name] = nestedValues(values)
	}
	return body
}
