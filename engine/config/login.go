package config

import (
	"regexp"
	"strings"

	"golang.org/x/net/http/httpguts"

	"reprobe/engine/textfile"
)

func (d *decoder) login(n *node) *Login {
	var login Login
	d.object(n, textfile.Fields{
		"route": func(n *node) {
			if login.Route = strings.TrimPrefix(d.text(n), "POST "); !d.unexpanded(login.Route) {
				d.route(n, login.Route)
			}
		},
		"json":  func(n *node) { login.JSON = d.jsonObject(n) },
		"form":  func(n *node) { login.Form = d.textMap(n) },
		"token": func(n *node) { login.Token = d.text(n) },
		"scheme": func(n *node) {
			if login.Scheme = strings.TrimSpace(d.text(n)); !httpguts.ValidHeaderFieldName(login.Scheme) && !d.unexpanded(login.Scheme) {
				d.Failf(n, `"scheme" is the one word before the token, such as Bearer or Token`)
			}
		},
	})
	switch {
	case login.Scheme != "" && login.Token == "":
		d.Failf(n, `"scheme" needs a "token" to send`)
	case login.Route == "":
		d.Failf(n, `"login" needs a "route" to POST to`)
	case login.JSON != nil && login.Form != nil:
		d.Failf(n, `"login" takes "json" or "form", not both`)
	}
	return &login
}

var actorName = regexp.MustCompile(`^[A-Za-z][\w-]*$`)

func (d *decoder) actors(n *node) map[string]*Login {
	logins := map[string]*Login{}
	for _, member := range d.Members(n) {
		if member.Key == "anonymous" || !actorName.MatchString(member.Key) {
			d.Failf(member, "%q cannot be the name of an actor; use a word such as admin", member.Key)
		}
		d.object(member, textfile.Fields{"login": func(n *node) { logins[member.Key] = d.login(n) }})
		if logins[member.Key] == nil {
			d.Failf(member, `the actor %s needs a "login"`, member.Key)
		}
	}
	return logins
}
