package execute

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"reprobe/engine/host/witness"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/page"
	"reprobe/engine/source/inputs"
)

var loginPage = regexp.MustCompile(`(?i)(^|[/._-])(log[_-]?(in|on)|sign[_-]?in|auth|authorize|authenticate|oauth2?|sso|sessions?/new)([/._?-]|$)`)

// leadsToLogin are the words of routes whose success sends the user on to log in.
var leadsToLogin = strings.Fields(`register registration signup join logout signout logoff reset forgot confirm verify activate setup install`)

// RefusesLogin says whether the answer turns a stranger away.
func (x *Exchange) RefusesLogin() bool {
	return x.Status == http.StatusUnauthorized || x.Status == http.StatusForbidden || x.asksLogin || x.redirectsToLogin()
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

var wantsLogin = regexp.MustCompile(`(?i)not (logged|signed) ?in|un(authori[sz]|authenticat)ed|not (authori[sz]|authenticat)ed|` +
	`(please|must|need to) (be )?(log|sign)(ged|ed)?[ -]?in|(log|sign)[ -]?in (is )?(required|first|to )|` +
	`(authentication|auth|token|api.?key|session) (is |has )?(required|missing|expired|invalid)|` +
	`(no|missing|invalid) (auth\w* |access )?(token|api.?key|session)|access denied|未登[录陆]|请先?登[录陆]`)

// asksForLoginUnder300 spots a login check that refuses with a 200: by its code, its words, or the login form in the page's place.
func (x *Exchange) asksForLoginUnder300() bool {
	const short = 500
	if x.Status/100 != 2 || loginPage.MatchString(x.Sent.Path()) && len(x.Handled) > 0 {
		return false
	}
	stoppedEarly := len(x.Trace.Steps) > 0 && len(x.Handled) == 0 && (len(x.Matched) > 0 || x.Route != "GET /")
	if x.IsHTML() && stoppedEarly && slices.ContainsFunc(page.Parse(x.Body).Forms, asksForPassword) {
		return true
	}
	if len(x.Body) > short {
		return false
	}
	document, _ := scenario.ParseJSON(x.Body)
	object, isObject := document.(map[string]any)
	if code := envelopeCode(object); code == http.StatusUnauthorized || code == http.StatusForbidden {
		return true
	}
	return (stoppedEarly || isObject && isEnvelope(object) || document == nil && len(x.Body) < 80) && wantsLogin.Match(x.Body)
}

func asksForPassword(form page.Form) bool {
	return slices.ContainsFunc(form.Fields, func(field inputs.Field) bool { return field.Format == "password" })
}

// isErrorHandlers says that a 2xx was sent in the place of a handler that threw. A page for a missing file is a fallback.
func (x *Exchange) isErrorHandlers() bool {
	return x.Status/100 == 2 && slices.ContainsFunc(x.Trace.Errors, func(e witness.Error) bool {
		return x.decidedAnswer(e) && e.Status/100 != 3 && e.Code != "ENOENT"
	})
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

var envelopeKeys = strings.Fields(`error errors err message msg code status statusCode errcode errno errmsg success ok detail details reason`)

// isEnvelope says that an answer holds nothing but word of how the request went.
func isEnvelope(object map[string]any) bool {
	for key, value := range object {
		if value != nil && !slices.Contains(envelopeKeys, key) {
			return false
		}
	}
	return true
}

// envelopeCode is the status that an app sends in its body, or 0.
func envelopeCode(object map[string]any) int {
	for _, key := range []string{"code", "status", "statusCode", "errcode"} {
		if code, err := strconv.Atoi(scenario.Text(object[key])); err == nil && isEnvelope(object) {
			return code
		}
	}
	return 0
}

func saysThatItFailed(object map[string]any) bool {
	status, _ := object["status"].(string)
	if object["id"] == nil && (object["success"] == false || slices.Contains([]string{"error", "fail", "failure"}, status)) {
		return true
	}
	if code := envelopeCode(object); code < 0 || code >= 400 && code < 600 {
		return true
	}
	return isEnvelope(object) && slices.ContainsFunc([]string{"error", "errors", "err"}, func(key string) bool {
		return !slices.Contains([]string{"null", "false", "0", "", "[]", "{}"}, scenario.Text(object[key]))
	})
}
