package explore

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/generate"
)

// maxLogouts bounds the restarts for a session that some request has ended.
const maxLogouts = 10

// accounts is what is known of how to get into the app.
type accounts struct {
	// declaredActor is user if the owner says how to be one, and mainActor if anything does.
	declaredActor, mainActor string
	// privileged are the actors to try where the main one is refused.
	privileged []string
	// recipe makes another account. It is nil in an app that has no sign-up.
	recipe *recipe
	known  map[string]*account
	// canary is a read that only works with a login.
	canary          *execute.Exchange
	canaryOperation *operation
	// seeded holds logins that the app may come with, beside those of its seeds.
	seeded  []map[string]any
	logouts int
	// key opens what a login does not, and namedKeys holds the placeholders of those that stand in paths.
	key       *apiKey
	namedKeys map[string]string
}

func newAccounts() accounts {
	return accounts{declaredActor: scenario.Anonymous, mainActor: scenario.Anonymous, known: map[string]*account{}, namedKeys: map[string]string{}}
}

// account is one actor's login.
type account struct {
	name string
	// fields holds what it was signed up with, and values those of them that have a placeholder, by kind.
	fields map[string]any
	values map[string]any
	// captured holds the names of what its own steps capture, such as "id" and "refreshtoken".
	captured []string
	record   *record
}

func (a *account) ref(name string) string { return scenario.Ref(a.name + "." + name) }

func (a *account) value(kind generate.Kind) (any, bool) {
	return a.ref(string(kind)), a.values[string(kind)] != nil
}

// key gives the value by which a parameter or field names the account.
func (a *account) key(name string) (any, bool) {
	kind := generate.KindOf(name)
	if kind == generate.Username && a.values[string(kind)] != nil && scenario.PlainName(name) != "user" || kind == generate.Email {
		return a.value(kind)
	}
	if slices.Contains(a.captured, "id") && (strings.HasSuffix(scenario.PlainName(name), "id") || a.values[string(generate.Username)] == nil) {
		return a.ref("id"), true
	}
	if !strings.HasSuffix(scenario.PlainName(name), "id") && scenario.PlainName(name) != "pk" {
		return a.value(generate.Username)
	}
	return nil, false
}

// newAccount takes its login from the fields of a sign-up, or of a seed.
func (e *explorer) newAccount(name string, fields map[string]any) *account {
	a := &account{name: name, fields: fields, values: map[string]any{}}
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		kind := generate.KindOf(field)
		if (kind == generate.Email || kind == generate.Username || kind == generate.Password) && a.values[string(kind)] == nil {
			a.values[string(kind)] = fields[field]
		}
	}
	for _, kind := range []generate.Kind{generate.Email, generate.Username} {
		if login := a.values[string(kind)]; login != nil {
			a.values["basic"] = base64.StdEncoding.EncodeToString(fmt.Append(nil, login, ":", a.values[string(generate.Password)]))
		}
	}
	e.known[name] = a
	return a
}

// actor writes the account as one that takes these steps.
func (a *account) actor(steps scenario.Scenario, headers map[string]string) scenario.Actor {
	actor := scenario.Actor{Name: a.name, Values: map[string]any{}, Steps: steps, Headers: headers}
	usesBasic := slices.ContainsFunc(append(slices.Clip(steps), scenario.Step{Headers: headers}), func(step scenario.Step) bool {
		return slices.Contains(step.Uses(), a.name+".basic")
	})
	for kind, value := range a.values {
		if kind != "basic" || usesBasic || len(steps) <= 1 {
			actor.Values[a.name+"."+kind] = value
		}
	}
	for i, step := range steps {
		steps[i].As = ""
		for name := range step.Capture {
			a.captured = append(a.captured, strings.TrimPrefix(name, a.name+"."))
		}
	}
	return actor
}

func (e *explorer) accountNamed(name string) *account { return e.known[name] }

// accountOf is the account that a call is about: the one that it was lent, or its sender's, or user's.
func (e *explorer) accountOf(c *call) *account {
	return cmp.Or(c.account, e.known[c.as], e.known[scenario.User])
}

func (e *explorer) guest() string { return e.newName(scenario.Guest) }

// spare signs up one more account, so that what is done to it spoils no other. It is nil where there is no sign-up.
func (e *explorer) spare() *account {
	if e.recipe == nil {
		return nil
	}
	return e.signUp(e.recipe, e.spareName())
}

func (e *explorer) spareName() string {
	return scenario.User + strings.TrimPrefix(e.newName("spare"), "spare")
}

func (e *explorer) isAccountNoun(noun string) bool {
	if e.recipe == nil {
		return false
	}
	return noun == e.recipe.signUp.noun || noun == "user" || (noun == "profile" || noun == "account" || noun == "member") && !e.isMade(noun)
}

func (e *explorer) isMade(noun string) bool {
	return slices.ContainsFunc(e.operations, func(op *operation) bool { return op.role == creates && op.noun == noun })
}

// accountRecord gives an account as a record, and looks for its id if its own steps did not show that.
func (e *explorer) accountRecord(a *account, noun string) *record {
	if a == nil {
		return nil
	}
	if a.record == nil {
		a.record = &record{name: e.newName("account"), noun: noun, account: a, sent: a.fields}
		if !slices.Contains(a.captured, "id") {
			pages := e.where(func(op *operation) bool {
				return op.role == reads && len(op.params) == 0 && op.accepted != nil &&
					(op.noun == noun || op.endsIn("me profile account whoami self user"))
			})
			e.search(a.record, &call{as: a.name}, pages)
		}
	}
	return a.record
}

// touchesAccount says that an operation may end, change or remove the account that it is sent by or about.
func (e *explorer) touchesAccount(op *operation) bool {
	subject := op.subject()
	return op.role == endsAccount || (op.role == changes || op.role == removes) && op.noun == "" && subject != nil && e.isAccountNoun(subject.noun)
}

// lendAccount gives a call the spare account that its operation needs.
func (e *explorer) lendAccount(op *operation, c *call) {
	switch {
	case op.role == signsUp:
		c.as = e.guest()
	case op.role == logsIn || op.role == recovers:
		// Wrong passwords may lock an account, and a new login end its older ones.
		if op.account == nil || op.role == recovers || op.accepted != nil && op.last != nil && !op.last.Accepted() {
			op.account = cmp.Or(e.spare(), op.account, e.known[scenario.User])
		}
		if c.account = op.account; scenario.IsAnonymous(c.as) {
			c.as = e.guest()
		} else if c.account != nil && e.recipe != nil {
			c.as = c.account.name
		}
	case e.touchesAccount(op):
		if c.account = e.spare(); c.account != nil && scenario.Shown(c.as) == scenario.User {
			c.as = c.account.name
		}
	}
}

// mustWait says that an operation can only be tried on what others need, and so comes last.
func (e *explorer) mustWait(op *operation) bool {
	return op.role == wipes || op.role == setsUp || op.role == endsAccount && e.recipe == nil && !scenario.IsAnonymous(e.mainActor)
}

// spoils starts afresh after a request that has harmed what others rest on.
func (e *explorer) spoils(op *operation, c *call, x *execute.Exchange) {
	subject := op.subject()
	removedListed := op.role == removes && subject != nil && c.records[subject.noun] != nil && !c.records[subject.noun].made &&
		c.records[subject.noun].account == nil
	if x.Accepted() && (removedListed || e.mustWait(op)) {
		op.restarts++
		e.endSession()
	}
}

// accountValue fills a field that asks for part of a login.
func (e *explorer) accountValue(op *operation, c *call, f *generate.Field) (any, bool) {
	a, kind := e.accountOf(c), f.Kind()
	asksForLogin := op.role == logsIn || op.role == recovers
	switch {
	case a == nil || op.role == signsUp || op.role == setsUp:
		return nil, false
	case kind == generate.Token, op.role == recovers && slices.Contains([]string{"code", "key", "hash", "pin"}, scenario.PlainName(f.Name)):
		token := e.tokenFor(op, f.Name, c)
		return token, token != ""
	case kind == generate.OldPassword, kind == generate.Password && (op.role == logsIn || op.role == endsAccount && !isRepeat(op, f)):
		return a.value(generate.Password)
	case !asksForLogin || kind == generate.Password || kind == generate.NewPassword:
		return nil, false
	case kind == generate.Email:
		return a.value(generate.Email)
	case kind == generate.Username:
		if value, known := a.value(op.loginName); known {
			return value, true
		}
		if name, known := lookUp(a.fields, f.Name); known {
			return name, true
		}
		return a.value(generate.Email)
	}
	return lookUp(a.fields, f.Name)
}

// isRepeat says that a field for a password repeats the new one, or is the new one beside a field for the old.
func isRepeat(op *operation, f *generate.Field) bool {
	return op.draft.Has(generate.OldPassword) ||
		op.draft.Has(generate.NewPassword) && scenario.FindWord(f.Name, "confirm", "confirmation", "repeat") != ""
}

// actorsToTry lists who may be let in at an operation, the least privileged first.
func (e *explorer) actorsToTry(op *operation) []string {
	switch op.role {
	case signsUp, logsIn:
		return []string{scenario.Anonymous}
	case recovers:
		return slices.Compact([]string{scenario.Anonymous, e.mainActor})
	}
	return append([]string{e.mainActor}, e.privileged...)
}

// actorFor gives who should send an operation on behalf of an actor: the same, unless it took more rights.
func (e *explorer) actorFor(op *operation, as string) string {
	if slices.Contains(e.privileged, op.actor) {
		return op.actor
	}
	return as
}
