package explore

import (
	"net/http"
	"slices"
	"time"

	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/generate"
	"reprobe/engine/scenario/page"
)

// gate is a page that stands in for a sensitive one, until somebody who is logged in gives their password again, or a code that is mailed.
type gate struct {
	path, field string
	wantsCode   bool
}

// gateIn knows one by a form with just that field, which came in the handler's place.
func gateIn(op *operation, x *execute.Exchange) *gate {
	if x.Status != http.StatusOK || !x.IsHTML() || len(x.Matched) == 0 || len(x.Handled) > 0 || len(op.params) > 0 ||
		scenario.IsAnonymous(x.Step.Actor()) {
		return nil
	}
	for _, form := range page.Parse(x.Body).Forms {
		if form.Method != http.MethodPost || form.Action != "" && form.Action != op.row.Path || len(form.Fields) != 1 {
			continue
		}
		field := form.Fields[0].Name
		if wantsCode := scenario.FindWord(field, "code", "otp", "pin") != ""; wantsCode || generate.KindOf(field) == generate.Password {
			return &gate{op.row.Path, field, wantsCode}
		}
	}
	return nil
}

// findGate says that an answer shows a gate which was not known. It stands before each method of the path.
func (e *explorer) findGate(op *operation, x *execute.Exchange) bool {
	found := gateIn(op, x)
	if found == nil || op.gate != nil {
		return false
	}
	for _, other := range e.where(func(other *operation) bool { return other.row.Path == op.row.Path }) {
		other.gate, other.retry = found, other != op
	}
	return true
}

// passGate has a new account go through, since an app mails a code only once.
func (e *explorer) passGate(op *operation, c *call) {
	shows, takes := e.rowFor(http.MethodGet, op.gate.path, false), e.rowFor(http.MethodPost, op.gate.path, false)
	if c.account == nil || c.as != c.account.name {
		c.account = e.spare()
	}
	if c.account == nil || shows == nil || takes == nil || slices.Contains(e.closedRows, shows) || slices.Contains(e.closedRows, takes) {
		return
	}
	c.as = c.account.name
	answer, _ := c.account.value(generate.Password)
	if op.gate.wantsCode {
		ask := scenario.Get(c.as, op.gate.path)
		ask.Intent.Varied = true
		x := e.send(e.operationOf(shows, http.MethodGet), ask)
		if !e.isCurrent(x) {
			return
		}
		where := tokenInMail(e.session.AwaitMail(e.ctx, time.Second))
		if where == "" {
			return
		}
		answer = e.capture(sourceOf(x), e.newName("code"), where)
	}
	name := e.newName("gate")
	e.sources[name] = sourceOf(e.send(e.operationOf(takes, http.MethodPost), scenario.Step{
		As: c.as, Method: http.MethodPost, Route: op.gate.path, Page: op.gate.path, SendForm: map[string]any{op.gate.field: answer},
		Intent: scenario.Intent{Varied: true, Makes: name},
	}))
	c.passed = name
}
