package explore

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/generate"
	"reprobe/engine/source/inputs"
	"reprobe/engine/value"
)

// recipe is how to get an account that is logged in. In its templates the account is named self.
type recipe struct {
	signUp *operation
	// signUpCaptures are taken from the sign-up's answer, and confirm is what its mail asks for.
	signUpCaptures map[string]string
	confirm        scenario.Scenario
	logins         []login
	headers        map[string]string
}

type login struct {
	op       *operation
	captures map[string]string
}

const self = "self"

// makeAccounts finds the app's sign-up and login, and makes user and other.
func (e *explorer) makeAccounts() {
	locked := e.lockedOperations()
	logins := e.withRole(logsIn)
	if len(locked)+len(logins) > 0 {
		e.plan.OnPhase("Signing up and logging in")
		for _, op := range e.signUpCandidates() {
			if e.recipe = e.learnRecipe(op, logins, locked); e.recipe != nil {
				op.role = signsUp
				break
			}
		}
	}
	before := e.mainActor
	if e.recipe != nil {
		if before == scenario.Anonymous {
			e.signUp(e.recipe, scenario.User)
		}
		if _, declared := e.executor.Actor(scenario.Other); !declared {
			e.signUp(e.recipe, scenario.Other)
		}
		e.mainActor = scenario.User
	}
	e.useSeededAccount(logins, locked)
	for _, op := range e.withRole(signsUp) {
		if e.recipe == nil && op.noun != "" && len(logins) == 0 {
			op.role = creates
		}
	}
	if e.mainActor == scenario.Anonymous && len(logins) > 0 {
		e.result.NoAccount = e.whyNoAccount(logins[0])
	}
	if e.mainActor != before {
		// Without the accounts that it took to learn this.
		e.endSession()
		e.readFirst(e.mainActor)
	}
	e.findCanary(locked)
}

// lockedOperations lists some that turn a stranger away: reads, or if no read does, writes.
func (e *explorer) lockedOperations() []*operation {
	refuses := func(op *operation) bool {
		return slices.ContainsFunc(
			op.row.exchanges,
			func(x *execute.Exchange) bool { return scenario.IsAnonymous(x.Step.Actor()) && x.RefusesLogin() },
		)
	}
	locked := e.where(func(op *operation) bool { return op.role == reads && len(op.params) == 0 && refuses(op) })
	if len(locked) == 0 && (len(e.withRole(logsIn, signsUp)) > 0 || e.mainActor != scenario.Anonymous) {
		for _, op := range firstOf(e.where(func(op *operation) bool { return op.role == creates && len(op.params) == 0 }), 20) {
			x := e.do(op, &call{as: e.guest(), onlyListed: true, varied: true})
			if op.draft.Absorb(x.Trace.Inputs(), true); x.RefusesLogin() && !aboutToken.Match(x.Body) {
				locked = append(locked, op)
			}
		}
	}
	slices.SortStableFunc(locked, func(a, b *operation) int { return rank(a.says("admin users")) - rank(b.says("admin users")) })
	return locked
}

// signUpCandidates lists the operations that are named so, and then those that make something with a password.
func (e *explorer) signUpCandidates() []*operation {
	return append(e.withRole(signsUp), e.where(func(op *operation) bool {
		return op.role == creates && len(op.params) == 0 &&
			(op.draft.Has(generate.Password) || !op.draft.TakesBody() && op.endsIn("users user accounts account members customers owners"))
	})...)
}

func (e *explorer) learnRecipe(signUp *operation, logins, locked []*operation) *recipe {
	role := signUp.role
	signUp.role = signsUp
	defer func() { signUp.role = role }()
	c := &call{as: e.guest(), onlyListed: true}
	x := e.learn(signUp, c, e.do(signUp, c))
	if e.noteAccess(signUp, x); !x.Accepted() {
		// It may be an ordinary write that happens to take a password.
		signUp.retry = x.RefusesLogin()
		return nil
	}
	r := &recipe{signUp: signUp, signUpCaptures: idCapture(x, leaves(c.sent.Body))}
	// Before any login, while the session still has the sign-up's cookies and mail.
	direct, grants := e.grantOf(x, locked)
	mail := e.latestMail(x)

	a := e.signUp(r, e.spareName())
	r.logins, r.headers = e.learnLogins(a, logins, locked)
	mayConfirm := len(logins) > 0 || mail != "" && !grants
	if len(r.logins) == 0 && mayConfirm || !e.works(r, locked) && len(r.logins) > 0 {
		if confirmed := e.withConfirmation(r, cmp.Or(mail, e.awaitMail()), logins, locked); confirmed != nil {
			return confirmed
		}
	}
	if len(r.logins) > 0 && e.works(r, locked) {
		return r
	}
	alone := &recipe{signUp: signUp, signUpCaptures: r.signUpCaptures, headers: direct.headers}
	maps.Copy(alone.signUpCaptures, direct.captures)
	switch {
	case grants && e.works(alone, locked):
		return alone
	case len(locked) > 0 && asksForBasic(locked[0].row.exchanges[0]):
		alone.headers = map[string]string{"Authorization": "Basic " + scenario.Ref(self+".basic")}
		return alone
	case len(r.logins) > 0 && e.works(r, nil):
		// The login works, and what is locked takes more rights.
		return r
	}
	return nil
}

// works signs up with a recipe, and says whether that gets in.
func (e *explorer) works(r *recipe, locked []*operation) bool {
	a := e.signUp(r, e.spareName())
	if e.openSession(); e.stopped != "" {
		return false
	}
	e.provide(scenario.Step{Intent: scenario.Intent{After: e.prelude}})
	failure := e.session.LogIn(e.ctx, a.name)
	if logins := e.session.Transcript().Logins; failure != "" && logins[len(logins)-1].Limited() {
		e.endSession()
		return e.unlocks(a.name, nil, locked)
	}
	return failure == "" && (len(locked) == 0 || e.unlocks(a.name, nil, locked))
}

// signUp defines an actor who will sign up and log in at their first request.
func (e *explorer) signUp(r *recipe, name string) *account {
	c := &call{onlyListed: true}
	role := r.signUp.role
	r.signUp.role = signsUp
	step, _ := e.build(r.signUp, c)
	r.signUp.role = role
	a := e.newAccount(name, leaves(c.sent.Body))
	step = withPlaceholders(step, a)
	step.Capture, step.Intent.Route = r.signUpCaptures, r.signUp.row.Name()
	e.define(a, append(scenario.Scenario{step}, r.confirm...), r.logins, r.headers)
	return a
}

// define makes an account an actor, with the account's own name for self.
func (e *explorer) define(a *account, steps scenario.Scenario, logins []login, headers map[string]string) {
	for _, l := range logins {
		step, _ := e.build(l.op, &call{account: a, onlyListed: true})
		step.Capture, step.Intent.Route = l.captures, l.op.row.Name()
		steps = append(steps, step)
	}
	rename := func(name string) string {
		if rest, isOwn := strings.CutPrefix(name, self+"."); isOwn {
			return a.name + "." + rest
		}
		return name
	}
	for i, step := range steps {
		steps[i] = step.Rename(rename)
	}
	e.executor.Define(a.actor(steps, scenario.Step{Headers: headers}.Rename(rename).Headers))
}

// withPlaceholders writes an account's login in a step by name.
func withPlaceholders(step scenario.Step, a *account) scenario.Step {
	return step.Replace(func(text string) string {
		for _, kind := range []generate.Kind{generate.Email, generate.Username, generate.Password} {
			if a.values[string(kind)] == text {
				return a.ref(string(kind))
			}
		}
		return text
	})
}

// idCapture finds the new account's id in an answer that shows it.
func idCapture(x *execute.Exchange, sent map[string]any) map[string]string {
	r := &record{noun: "user", sent: sent}
	if !findInAnswer(r, x) {
		return map[string]string{}
	}
	return map[string]string{self + ".id": value.Field(r.at, keyField(r.fields, "id", r.noun))}
}

func (e *explorer) findCanary(locked []*operation) {
	for _, op := range locked {
		i := slices.IndexFunc(op.row.exchanges, func(x *execute.Exchange) bool { return x.Step.Actor() == e.mainActor && x.Accepted() })
		if i >= 0 && op.role == reads && e.canary == nil {
			e.canary, e.canaryOperation = op.row.exchanges[i], op
		}
	}
}

func (e *explorer) whyNoAccount(login *operation) string {
	why := "it has no sign-up, and no account of its seeds was found"
	for _, op := range e.signUpCandidates() {
		switch {
		case op.role != signsUp && len(e.withRole(signsUp)) > 0:
		case op.accepted != nil && login.last != nil:
			why = "after signing up at " + op.row.Name() + ", " + login.row.Name() + " " + login.last.Outcome() + quoteComplaint(login.last)
		case op.last != nil:
			why = op.row.Name() + " " + op.last.Outcome() + quoteComplaint(op.last)
		}
	}
	kind, fields := "json", []string{}
	if login.draft.Encoding != "" && login.draft.Encoding != inputs.JSON {
		kind = "form"
	}
	for _, f := range login.draft.All() {
		if f.Kind() != "" {
			fields = append(fields, f.Name+`: "${`+strings.ToUpper(scenario.PlainName(f.Name))+`}"`)
		}
	}
	return fmt.Sprintf(
		"Reprobe has no account in this app: %s. Put `login: { route: %s, %s: { %s } }` in .reprobe/config.yaml, with an account that it has.",
		strings.TrimSuffix(why, "."),
		login.row.Path,
		kind,
		strings.Join(fields, ", "),
	)
}
