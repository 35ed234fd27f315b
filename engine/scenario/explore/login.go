package explore

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/generate"
	"reprobe/engine/source/routes"
	"reprobe/engine/value"
)

// grant is what a login's answer gives, and how to send it back.
type grant struct {
	captures, headers map[string]string
}

// learnLogins finds those that take the account. An app may have one for its pages and another for its API.
func (e *explorer) learnLogins(a *account, candidates, locked []*operation) (logins []login, headers map[string]string) {
	headers = map[string]string{}
	for _, op := range firstOf(candidates, 4) {
		x := e.logIn(op, a)
		if !x.Accepted() {
			continue
		}
		g, unlocked := e.grantOf(x, locked)
		if len(logins) > 0 && (!unlocked || len(g.headers) > 0 == (len(headers) > 0)) {
			continue
		}
		if !slices.Contains(a.captured, "id") {
			maps.Copy(g.captures, idCapture(x, a.fields))
		}
		logins = append(logins, login{op, g.captures})
		maps.Copy(headers, g.headers)
	}
	return logins, headers
}

// logIn tries the account's name and its address, since a field for the one often takes the other.
func (e *explorer) logIn(op *operation, a *account) (x *execute.Exchange) {
	for _, op.loginName = range []generate.Kind{generate.Username, generate.Email} {
		c := &call{as: e.guest(), account: a, onlyListed: true}
		x = e.learn(op, c, e.do(op, c))
		if e.noteAccess(op, x); x.Accepted() {
			op.account = a
			break
		}
		if !op.draft.Has(generate.Username) || a.values[string(generate.Username)] == nil || a.values[string(generate.Email)] == nil {
			break
		}
	}
	return x
}

// grantOf works out how the app wants back what it gave at a login: as a cookie, or in which header.
func (e *explorer) grantOf(x *execute.Exchange, locked []*operation) (g grant, unlocked bool) {
	g.captures = map[string]string{}
	tokens := tokenPaths(x)
	for name, where := range tokens {
		g.captures[self+"."+name] = where
	}
	as, hasCookies := x.Step.Actor(), len(x.Header.Values("Set-Cookie")) > 0
	if tokens["token"] == "" {
		return g, hasCookies && (len(locked) == 0 || e.unlocks(as, nil, locked))
	}
	token := e.capture(sourceOf(x), e.newName("token"), tokens["token"])
	forms := tokenHeaders(locked)
	sent := func(form [2]string, token string) map[string]string {
		return map[string]string{form[0]: form[1] + token}
	}
	if given, _ := scenario.Pick(scenario.Answer{Header: x.Header, Body: x.Body}, tokens["token"]); strings.Contains(scenario.Text(given), " ") {
		forms = slices.Insert(forms, 0, [2]string{"Authorization", ""})
	}
	g.headers = sent(forms[0], scenario.Ref(self+".token"))
	if len(locked) == 0 {
		return g, true
	}
	for _, form := range forms {
		if e.unlocks(as, sent(form, token), locked) {
			g.headers = sent(form, scenario.Ref(self+".token"))
			return g, true
		}
	}
	return g, false
}

// tokenHeaders lists the ways to send a token, as a header and what stands before it.
func tokenHeaders(locked []*operation) [][2]string {
	forms := [][2]string{{"Authorization", "Bearer "}, {"Authorization", "Token "}, {"Authorization", ""}, {"Authorization", "JWT "}}
	for _, op := range locked {
		for _, p := range op.row.Params {
			form := [2]string{p.Name, ""}
			if p.In == routes.InHeader && generate.IsCredential(p.Name) && p.Name != "authorization" && p.Name != "cookie" &&
				!slices.Contains(forms, form) {
				forms = slices.Insert(forms, 1, form)
			}
		}
	}
	for _, name := range []string{"x-access-token", "x-auth-token", "auth-token", "token", "x-token", "x-api-key"} {
		forms = append(forms, [2]string{name, ""})
	}
	// A page's script may put the token in a cookie.
	for _, name := range []string{"token", "jwt", "access_token"} {
		forms = append(forms, [2]string{"Cookie", name + "="})
	}
	return forms
}

// unlocks says whether an actor, with these headers, gets into something that turned a stranger away.
func (e *explorer) unlocks(as string, headers map[string]string, locked []*operation) bool {
	// The first and the last, since an app's pages and its API may each have a login.
	sample := slices.Concat(firstOf(locked, 2), locked[max(len(locked)-1, min(len(locked), 2)):])
	return slices.ContainsFunc(sample, func(op *operation) bool {
		step, _ := e.build(op, &call{as: as, onlyListed: true, varied: true})
		step.Headers = headers
		x := e.send(op, step)
		// Some apps call a token that they cannot read a bad request.
		return x.Answered() && !x.RefusesLogin() && (!x.Invalid() || !speaksOfLogin(x.Body))
	})
}

func speaksOfLogin(body []byte) bool {
	lower := strings.ToLower(string(body))
	return slices.ContainsFunc([]string{"token", "jwt", "authoris", "authoriz", "credential"}, func(word string) bool {
		return strings.Contains(lower, word)
	})
}

func asksForBasic(x *execute.Exchange) bool {
	return strings.HasPrefix(strings.ToLower(x.Header.Get("WWW-Authenticate")), "basic")
}

var (
	accessTokenName = regexp.MustCompile(
		`^((access|auth|id|session|bearer|user|api|jwt)?token|jwt|access|key|apikey|bearer|sessionid|authorization)$`,
	)
	webToken = `^\s*"?((?:Bearer )?eyJ[\w-]+\.[\w-]+\.[\w-]+)`
)

// tokenPaths says where an answer holds tokens. The one that logs in is named "token".
func tokenPaths(x *execute.Exchange) map[string]string {
	paths := map[string]string{}
	document, _ := scenario.ParseJSON(x.Body)
	eachObject(document, func(object map[string]any, at, outer string, _ int) {
		for _, key := range slices.Sorted(maps.Keys(object)) {
			text, _ := object[key].(string)
			name := scenario.PlainName(key)
			switch {
			case len(text) < 4 || strings.Contains(at, "["):
			case strings.Contains(name, "refresh") || name == "token" && strings.Contains(scenario.PlainName(outer), "refresh"):
				paths["refreshtoken"] = cmp.Or(paths["refreshtoken"], value.Field(at, key))
			case accessTokenName.MatchString(name) || strings.HasPrefix(text, "eyJ"):
				paths["token"] = cmp.Or(paths["token"], value.Field(at, key))
			}
		}
	})
	for _, name := range []string{"Authorization", "X-Auth-Token", "Auth-Token", "X-Access-Token", "Access-Token", "Token"} {
		if x.Header.Get(name) != "" && paths["token"] == "" {
			paths["token"] = scenario.FromHeader + name
		}
	}
	_, found := scenario.Pick(scenario.Answer{Body: x.Body[:min(len(x.Body), 5000)]}, scenario.FromFirstMatch+webToken)
	if found && paths["token"] == "" {
		paths["token"] = scenario.FromFirstMatch + webToken
	}
	return paths
}

// tokensIn gives the tokens that an answer holds, so that they can be masked.
func tokensIn(x *execute.Exchange) []string {
	if x.Sent.Method == "GET" && !speaksOfLogin(x.Body) {
		return nil
	}
	var tokens []string
	for _, where := range tokenPaths(x) {
		// A field named key may hold any plain word.
		if token, _ := scenario.Pick(scenario.Answer{Header: x.Header, Body: x.Body}, where); len(scenario.Text(token)) >= 16 {
			tokens = append(tokens, scenario.Text(token))
		}
	}
	return tokens
}
