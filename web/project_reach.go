package web

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"reprobe/engine/report"
	"reprobe/store"
	"reprobe/web/ui"
)

// The secret variables that the forms fill. An owner can set no others, since a variable can run code.
const (
	loginPasswordVariable = "QA_LOGIN_PASSWORD"
	headerVariablePrefix  = "QA_HEADER_"
)

var headerName = regexp.MustCompile(`^[A-Za-z][\w-]{0,99}$`)

// reachData is the form that gives an unprobed route what it lacks.
type reachData struct {
	project *store.Project
	manages bool
	route   string
	reason  report.Reason
	// branch is that of the run which led here, and empty for the main branch.
	branch string
	values givenValues
	login  loginFields
	form   formState
}

var routeRemedies = map[report.Reason]string{
	report.ReasonNeedsLogin: "Add a login", report.ReasonNeedsParameter: "Give a value", report.ReasonChangesData: "Allow it",
}

// remedyFor links one of a run's routes to its form. The link has no path when no form would help.
func (v runView) remedyFor(route report.Route) ui.Link {
	if !v.manages || v.report == nil || v.run.Uploaded() {
		return ui.Link{}
	}
	label, query := routeRemedies[route.Reason], url.Values{"route": {route.Path}}
	switch {
	case route.Reason == report.ReasonMethod:
		return ui.Link{}
	case len(v.given.of(route.Path).byName) > 0 && (label == "" || route.Reason == report.ReasonNeedsParameter):
		// An app may answer a mistyped value as it does a good one, so the link stays.
		label = "Change the value"
	case label != "":
		query.Set("reason", string(route.Reason))
	case route.State == report.Probed && route.TakesGet() && refusedEveryValue(route):
		label = routeRemedies[report.ReasonNeedsParameter]
	default:
		return ui.Link{}
	}
	if route.Reason == report.ReasonNeedsLogin {
		query.Set("login", likelyLogin(v.report.Routes))
	}
	if !v.run.Main && v.project.IsGit() {
		query.Set("branch", v.run.Branch)
	}
	return ui.Link{Label: label, Path: fmt.Sprintf("/projects/%d/reach?%s", v.project.ID, query.Encode())}
}

func refusedEveryValue(route report.Route) bool {
	refusals := []int{http.StatusBadRequest, http.StatusNotFound, http.StatusUnprocessableEntity}
	return len(route.Probes) > 0 && !slices.ContainsFunc(route.Probes, func(p report.Probe) bool { return !slices.Contains(refusals, p.Status) })
}

func reachOf(c echo.Context) reachData {
	route := c.FormValue("route")
	if _, path, named := strings.Cut(route, " "); named && !strings.HasPrefix(route, "/") {
		route = path
	}
	return reachData{
		project: projectOf(c), manages: mayManage(c), route: route, reason: report.Reason(c.FormValue("reason")),
		branch: c.FormValue("branch"), values: valuesGiven(projectOf(c).Config).of(route),
		login: declaredLogin(projectOf(c).Config, c.QueryParam("login")),
	}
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
	return s.runAndWatch(c, data.project, data.branch)
}

// change reads the posted form as a change of the config, and the secrets that it refers to.
func (d reachData) change(c echo.Context) (overlayChange, map[string]string, error) {
	switch c.FormValue("give") {
	case "login":
		return loginChange(c)
	case "header":
		return headerChange(c)
	case "values":
		change, err := d.valuesChange(c)
		return change, nil, err
	case "permission":
		return overlayChange{keys: []string{"allow"}, value: literal(d.route), add: true}, nil, required(c, "route")
	}
	return overlayChange{}, nil, &store.Invalid{Message: "The form did not say what it gives."}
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
