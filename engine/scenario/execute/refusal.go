package execute

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/scenario"
	"reprobe/engine/scenario/page"
)

var loginPage = regexp.MustCompile(`(?i)(^|[/._-])(log[_-]?(in|on)|sign[_-]?in|auth|authorize|authenticate|oauth2?|sso|sessions?/new)([/._?-]|$)`)

// leadsToLogin are the words of routes whose success sends the user on to log in.
var leadsToLogin = strings.Fields(`register registration signup join logout signout logoff reset forgot confirm verify activate setup install`)

// RefusesLogin says whether the answer turns a stranger away.
func (x *Exchange) RefusesLogin() bool {
	return x.Status == http.StatusUnauthorized || x.Status == http.StatusForbidden || x.redirectsToLogin()
}

// RefusedLogin says of a login's own request that it did not work.
func (x *Exchange) RefusedLogin() bool { return x.rejected || x.RefusesLogin() }

// location is the path that a redirect leads to.
func (x *Exchange) location() string {
	to, err := url.Parse(x.Header.Get("Location"))
	if err != nil {
		return ""
	}
	return to.Path
}

func (x *Exchange) redirectsToLogin() bool {
	from, to := strings.TrimRight(x.Sent.Path(), "/"), strings.TrimRight(x.location(), "/")
	if x.Status/100 != 3 || !loginPage.MatchString(to) || to == from && x.Sent.HasSafeMethod() {
		return false
	}
	ranHandler := len(x.Handled) > 0 || len(x.Matched) == 0 && len(x.Trace.Steps) == 0
	if ranHandler && scenario.FindWord(from, leadsToLogin...) != "" {
		return false
	}
	// A page that begins a login is meant to lead to one.
	return from == "" || !x.Sent.HasSafeMethod() || !loginPage.MatchString(from[strings.LastIndex(from, "/"):])
}

// isRejection spots a refusal under 400: a form that is shown again, or JSON which says that it failed.
func (x *Exchange) isRejection() bool {
	switch {
	case x.Status/100 != 2:
		return false
	case x.IsHTML() && x.Sent.SendForm != nil:
		return showsFormAgain(page.Parse(x.Body), x.Sent.SendForm)
	case len(x.Body) > 10_000:
		return false
	}
	document, _ := scenario.ParseJSON(x.Body)
	object, _ := document.(map[string]any)
	return saysThatItFailed(object)
}

func showsFormAgain(p page.Page, sent map[string]any) bool {
	return slices.ContainsFunc(p.Forms, func(form page.Form) bool {
		shared, echoed, asksPassword := 0, false, false
		for _, field := range form.Fields {
			if value, wasSent := sent[field.Name]; wasSent {
				shared++
				echoed = echoed || value != "" && form.Shown[field.Name] == scenario.Text(value)
				asksPassword = asksPassword || field.Format == "password" && len(form.Fields) <= len(sent)+2
			}
		}
		// A page that has saved a form may well show it again, with a word of success.
		isSame := shared > 0 && shared*2 >= len(sent)
		return isSame && (len(p.Errors) > 0 || (echoed || asksPassword && shared == len(sent)) && !p.Succeeded)
	})
}

var envelopeKeys = []string{"error", "errors", "err", "message", "msg", "code", "status", "success", "ok", "detail", "details"}

func saysThatItFailed(object map[string]any) bool {
	status, _ := object["status"].(string)
	if object["id"] == nil && (object["success"] == false || slices.Contains([]string{"error", "fail", "failure"}, status)) {
		return true
	}
	for key := range object {
		if !slices.Contains(envelopeKeys, key) {
			return false
		}
	}
	return slices.ContainsFunc([]string{"error", "errors", "err"}, func(key string) bool {
		return !slices.Contains([]string{"null", "false", "0", "", "[]", "{}"}, scenario.Text(object[key]))
	})
}
