package explore

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"reprobe/engine/config"
	"reprobe/engine/prose"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/generate"
)

// Declared gives the actors that the owner's config describes, and the headers that everybody sends.
func Declared(cfg config.Config) (actors []scenario.Actor, common map[string]string) {
	common, credentials := map[string]string{}, map[string]string{}
	for name, value := range cfg.Headers {
		if generate.IsCredential(name) {
			credentials[name] = value
		} else {
			common[name] = value
		}
	}
	logins := map[string]*config.Login{}
	if cfg.Login != nil || len(credentials) > 0 {
		logins[scenario.User] = cfg.Login
	}
	maps.Copy(logins, cfg.Actors)
	for _, name := range slices.Sorted(maps.Keys(logins)) {
		actors = append(actors, declaredActor(name, logins[name], maps.Clone(credentials)))
	}
	return actors, common
}

func declaredActor(name string, login *config.Login, headers map[string]string) scenario.Actor {
	actor := scenario.Actor{Name: name, Headers: headers}
	if login == nil {
		return actor
	}
	step := scenario.Step{Method: "POST", Route: login.Route}
	if login.JSON != nil {
		step.Send = login.JSON
	} else {
		step.SendForm, step.Page = map[string]any{}, login.Route
		for field, value := range login.Form {
			step.SendForm[field] = value
		}
	}
	if login.Token != "" {
		step = step.Capturing(name+".token", login.Token)
		maps.DeleteFunc(headers, func(header, _ string) bool { return strings.EqualFold(header, "Authorization") })
		headers["Authorization"] = cmp.Or(login.Scheme, "Bearer") + " " + scenario.Ref(name+".token")
	}
	actor.Steps = scenario.Scenario{step}
	return actor
}

// tryDeclaredLogins makes sure of each before anything rests on it.
func (e *explorer) tryDeclaredLogins() {
	for _, actor := range e.executor.Actors() {
		if e.openSession(); e.stopped != "" {
			return
		}
		if failure := e.loginFailure(actor); failure != "" {
			whose := "The declared login"
			if actor.Name != scenario.User {
				whose += " of " + actor.Name
			}
			e.result.LoginFailures = append(e.result.LoginFailures, whose+" did not work: "+failure+".")
			e.executor.Forget(actor.Name)
			continue
		}
		if len(actor.Steps) > 0 {
			a := e.newAccount(actor.Name, bodyLeaves(actor.Steps[0]))
			e.executor.Define(a.actor(actor.Steps, actor.Headers))
		}
		switch actor.Name {
		case scenario.User:
			e.declaredActor, e.mainActor = scenario.User, scenario.User
		case scenario.Other:
		default:
			e.privileged = append(e.privileged, actor.Name)
		}
	}
}

func (e *explorer) loginFailure(actor scenario.Actor) string {
	failure := e.session.LogIn(e.ctx, actor.Name)
	logins := e.session.Transcript().Logins
	if len(actor.Steps) == 0 || len(logins) == 0 {
		return failure
	}
	x := logins[len(logins)-1]
	hint := ""
	if where := tokenPaths(x)["token"]; where != "" {
		hint = "; the answer seems to hold one at `" + prose.Line(where, 100) + "`"
	}
	switch wanted := x.Step.Capture[actor.Name+".token"]; {
	case x.Status == 0 || x.Status >= 400 || x.RefusedLogin():
		return fmt.Sprintf("%s %s%s", x.Step, x.Outcome(), loginComplaint(x))
	case failure != "":
		return fmt.Sprintf("the answer to %s has no token at %q%s", x.Step, wanted, hint)
	case wanted == "" && hint != "" && !e.session.HasCookies(actor.Name) && len(e.plan.Config.Headers) == 0:
		return fmt.Sprintf("%s set no cookie, and the login names no `token` to send%s", x.Step, hint)
	}
	return ""
}

// loginComplaint quotes why the app refused, without the values that it may repeat.
func loginComplaint(x *execute.Exchange) string {
	if len(x.Body) == 0 || x.IsHTML() {
		return ""
	}
	text := string(x.Body)
	for _, sent := range bodyLeaves(x.Sent) {
		if value := scenario.Text(sent); len(value) >= 4 {
			text = strings.ReplaceAll(text, value, "***")
		}
	}
	return " (" + prose.Line(text, 200) + ")"
}

func bodyLeaves(step scenario.Step) map[string]any {
	if step.Send != nil {
		return leaves(step.Send)
	}
	return leaves(step.SendForm)
}
