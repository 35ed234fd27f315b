package explore

import (
	"slices"
	"time"

	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/generate"
)

// mailedLink takes the path and query of the first link that has something secret in it.
const mailedLink = `https?://[^/\s"'<>]+(/[^\s"'<>]*[\w-]{12,}[^\s"'<>]*)`

// mailedTokens are the ways in which a mail holds a token: in a link's query, at the end of its path, or as a code to type.
var mailedTokens = []string{
	`[?&][A-Za-z_]*(?:[Tt]oken|code|key|hash)=([\w.~-]+)`,
	`https?://[^\s"'<>]*/([\w.~:-]{12,})/?(?:[\s"'<>]|$)`,
	`(?:[Cc]ode|[Tt]oken|PIN|OTP)\b[^\w]{1,4}(?:is\W{1,3})?([A-Za-z]*\d[\w.-]{3,})`,
	`\b(\d{4,8})\b`,
	`\b([\w.-]{20,})`,
}

// tokenInMail gives the capture that takes a token out of such a mail, or "".
func tokenInMail(text string) string {
	for _, pattern := range mailedTokens {
		if _, found := scenario.Pick(scenario.Answer{Mail: text}, scenario.FromMail+pattern); found {
			return scenario.FromMail + pattern
		}
	}
	return ""
}

func (e *explorer) latestMail(x *execute.Exchange) string {
	if mail := e.executor.App().Mail(); len(mail) > 0 && e.isCurrent(x) {
		return mail[len(mail)-1].Text
	}
	return ""
}

// awaitMail is for an app that answers first, and sends its mail afterwards.
func (e *explorer) awaitMail() string {
	for range 50 {
		if mail := e.executor.App().Mail(); len(mail) > 0 {
			return mail[len(mail)-1].Text
		}
		time.Sleep(20 * time.Millisecond)
	}
	return ""
}

// withConfirmation adds to a sign-up what its mail asks for: to follow a link, or to send back a code.
func (e *explorer) withConfirmation(plain *recipe, mail string, logins, locked []*operation) *recipe {
	type way struct {
		name, where string
		step        func(a *account) scenario.Step
	}
	var ways []way
	if link, found := scenario.Pick(scenario.Answer{Mail: mail}, scenario.FromMail+mailedLink); found {
		if target := e.rowFor("GET", scenario.Get("", scenario.Text(link)).Path(), false); target != nil {
			follow := scenario.Step{Method: "GET", Route: scenario.Ref(self + ".link"), Intent: scenario.Intent{Route: target.Name()}}
			ways = append(ways, way{"link", scenario.FromMail + mailedLink, func(*account) scenario.Step { return follow }})
		}
	}
	for _, op := range e.where(func(op *operation) bool {
		return op.says("verify verification confirm activate") && !op.says("resend send")
	}) {
		if where := tokenInMail(mail); where != "" {
			ways = append(ways, way{"mailed", where, func(a *account) scenario.Step { return e.confirmStep(op, a) }})
		}
	}
	for _, w := range firstOf(ways, 3) {
		r := &recipe{signUp: plain.signUp, signUpCaptures: scenario.Step{Capture: plain.signUpCaptures}.Capturing(self+"."+w.name, w.where).Capture}
		r.confirm = scenario.Scenario{w.step(&account{name: self, values: map[string]any{"email": "", "username": ""}, captured: []string{"mailed"}})}
		r.logins, r.headers = e.learnLogins(e.signUp(r, e.spareName()), logins, locked)
		// In an app without passwords the link itself logs in.
		if (len(r.logins) > 0 || len(locked) > 0) && e.works(r, locked) {
			e.countConfirmation(r.confirm.Last().Intent.Route)
			return r
		}
	}
	return nil
}

// countConfirmation gives a route the confirmation that it accepted during a sign-up, since a token may work only once.
func (e *explorer) countConfirmation(route string) {
	i := slices.IndexFunc(e.rows, func(r *row) bool { return r.Name() == route })
	if i < 0 || e.session == nil {
		return
	}
	for _, x := range slices.Backward(e.session.Transcript().Logins) {
		if x.Route == route && x.Accepted() {
			e.rows[i].exchanges = append(e.rows[i].exchanges, x)
			return
		}
	}
}

// confirmStep sends back what was mailed, in whichever field the operation has for it.
func (e *explorer) confirmStep(op *operation, a *account) scenario.Step {
	// One request shows what it takes.
	if x := e.do(op, &call{as: e.guest(), onlyListed: true, varied: true}); x != nil {
		op.draft.Absorb(x.Trace.Inputs(), true)
		op.draft.Learn(generate.Complaints(x.Body, x.IsHTML()), op.method == "GET")
		op.draft.Settle(false)
	}
	role := op.role
	op.role = recovers
	defer func() { op.role = role }()
	step, _ := e.build(op, &call{account: a, onlyListed: true, varied: true})
	step.Intent = scenario.Intent{Route: op.row.Name()}
	return step
}

// tokenFor gives a token that the account has been given: at its login, or in a mail that some operation sends.
func (e *explorer) tokenFor(op *operation, name string, c *call) string {
	a := e.accountOf(c)
	switch {
	case a == nil:
		return ""
	case a.name == self:
		return a.ref("mailed")
	case slices.Contains(a.captured, "refreshtoken") && (op.says("refresh logout") || scenario.FindWord(name, "refresh") != ""):
		return a.ref("refreshtoken")
	case c.onlyListed:
		return ""
	}
	senders := e.where(func(other *operation) bool { return other != op && tokenInMail(other.mail) != "" })
	topic := func(op *operation) bool { return op.says("password reset forgot recover recovery") }
	if i := slices.IndexFunc(senders, func(sender *operation) bool { return topic(sender) == topic(op) }); i >= 0 {
		as := e.guest()
		if !scenario.IsAnonymous(senders[i].actor) {
			as = a.name
		}
		step, _ := e.build(senders[i], &call{as: as, account: a, onlyListed: true})
		token := e.newName("mailed")
		e.sources[token] = sourceOf(e.send(senders[i], step.Capturing(token, tokenInMail(senders[i].mail))))
		return scenario.Ref(token)
	}
	if !topic(op) && slices.Contains(a.captured, "mailed") {
		return a.ref("mailed")
	}
	return ""
}
