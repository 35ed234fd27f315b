package web

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"reprobe/engine/report"
	"reprobe/store"
)

// The secret variables that the form fills. An owner can set no others, since a variable can run code.
const (
	loginPasswordVariable = "QA_LOGIN_PASSWORD"
	headerVariablePrefix  = "QA_HEADER_"
)

var (
	pathParameter = regexp.MustCompile(`:(\w+)`)
	headerName    = regexp.MustCompile(`^[A-Za-z][\w-]{0,99}$`)
)

// reachData is the form that gives an unprobed route what it lacks.
type reachData struct {
	project *store.Project
	manages bool
	route   string
	reason  report.Reason
	form    formState
}

func reachOf(c echo.Context) reachData {
	route := c.FormValue("route")
	if _, path, named := strings.Cut(route, " "); named && !strings.HasPrefix(route, "/") {
		route = path
	}
	return reachData{project: projectOf(c), manages: mayManage(c), route: route, reason: report.Reason(c.FormValue("reason"))}
}

func (d reachData) parameters() (names []string) {
	for _, match := range pathParameter.FindAllStringSubmatch(d.route, -1) {
		names = append(names, match[1])
	}
	return names
}

func (s *Server) reachPage(c echo.Context) error {
	return render(c, http.StatusOK, reachView(reachOf(c)))
}

func (s *Server) reachSave(c echo.Context) error {
	data := reachOf(c)
	change, secrets, err := data.change(c)
	if err == nil {
		err = s.store.EditConfig(contextOf(c), data.project.ID, secrets, func(config string) (string, error) {
			config, err := change.apply(config)
			if err != nil {
				return "", err
			}
			return config, checkOverlay("", config)
		})
	}
	if err != nil {
		return showAgain(c, err, func(form formState) templ.Component {
			data.form = form
			return reachView(data)
		})
	}
	return s.runAndWatch(c, data.project, "")
}

// change reads the posted form as a change of the config, and the secrets that it refers to.
func (d reachData) change(c echo.Context) (overlayChange, map[string]string, error) {
	switch c.FormValue("give") {
	case "login":
		return loginChange(c)
	case "header":
		return headerChange(c)
	case "values":
		values := map[string]string{}
		for _, name := range d.parameters() {
			values[name] = literal(c.FormValue("value-" + name))
			if err := required(c, "value-"+name); err != nil {
				return overlayChange{}, nil, err
			}
		}
		return overlayChange{keys: []string{"params", d.route}, value: values}, nil, required(c, "route")
	case "permission":
		return overlayChange{keys: []string{"allow"}, value: literal(d.route), add: true}, nil, required(c, "route")
	}
	return overlayChange{}, nil, &store.Invalid{Message: "The form did not say what it gives."}
}

func loginChange(c echo.Context) (overlayChange, map[string]string, error) {
	err := required(c, "login-route", "user-field", "user", "password-field", "password")
	if err == nil && !strings.HasPrefix(literal(c.FormValue("login-route")), "/") {
		err = &store.Invalid{Field: "login-route", Message: "Give a path of the app, such as /login."}
	}
	encoding := "json"
	if c.FormValue("encoding") == "form" {
		encoding = "form"
	}
	login := map[string]any{
		"route": literal(c.FormValue("login-route")),
		encoding: map[string]string{
			strings.TrimSpace(c.FormValue("user-field")):     literal(c.FormValue("user")),
			strings.TrimSpace(c.FormValue("password-field")): "${" + loginPasswordVariable + "}",
		},
	}
	if token := literal(c.FormValue("token-path")); token != "" {
		login["token"] = token
	}
	return overlayChange{keys: []string{"login"}, value: login}, map[string]string{loginPasswordVariable: c.FormValue("password")}, err
}

func headerChange(c echo.Context) (overlayChange, map[string]string, error) {
	name := strings.TrimSpace(c.FormValue("header"))
	if !headerName.MatchString(name) {
		return overlayChange{}, nil, &store.Invalid{Field: "header", Message: "Give the header's name alone, such as Authorization."}
	}
	variable := headerVariablePrefix + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
	change := overlayChange{keys: []string{"headers", http.CanonicalHeaderKey(name)}, value: "${" + variable + "}"}
	return change, map[string]string{variable: strings.TrimSpace(c.FormValue("header-value"))}, required(c, "header-value")
}

func required(c echo.Context, fields ...string) error {
	for _, field := range fields {
		if strings.TrimSpace(c.FormValue(field)) == "" {
			return &store.Invalid{Field: field, Message: "This is needed."}
		}
	}
	return nil
}
