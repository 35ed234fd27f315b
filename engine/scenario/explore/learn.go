package explore

import (
	"maps"
	"net/http"
	"regexp"
	"slices"

	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/generate"
	"reprobe/engine/scenario/page"
	"reprobe/engine/source/inputs"
)

// learn heeds each answer and tries again, from the try that gave x. It gives the answer that got furthest.
func (e *explorer) learn(op *operation, c *call, x *execute.Exchange) *execute.Exchange {
	var tries []*execute.Exchange
	var accepted *execute.Exchange
	var acceptedCall call
	for x != nil {
		tries, op.last = append(tries, x), x
		complaints := e.complaintsOf(op, c, x)
		hasNews := op.draft.Absorb(x.Trace.Inputs(), true)
		if x.Accepted() {
			accepted, acceptedCall = x, *c
			// What the handler has only now been seen to read is worth one fuller request.
			if !hasNews || op.role != creates && op.role != changes && op.role != signsUp || op.accepted == tries[0] && len(tries) > 1 {
				break
			}
			op.accepted = x
		} else if len(tries) >= e.mostTries() || !e.isWorthAnotherTry(op, x, complaints, hasNews) {
			break
		}
		next := c.again()
		if x.Accepted() && op.role != creates {
			next = e.prepare(op, c.as)
		}
		*c = *next
		x = e.do(op, c)
	}
	op.draft.Settle(op.last.Accepted())
	if accepted == nil {
		return op.last
	}
	if *c = acceptedCall; accepted != op.last {
		op.settled = &acceptedCall.sent
	}
	// In the light of the one that was accepted, the other tries were not valid.
	for _, try := range tries {
		try.Step.Intent.Varied = try.Step.Intent.Varied || !try.Accepted() && op.role != reads
	}
	op.accepted, op.actor, op.uses = accepted, c.as, slices.Sorted(maps.Keys(c.records))
	return accepted
}

var aboutToken = regexp.MustCompile(`(?i)csrf|xsrf|forgery`)

func (e *explorer) isWorthAnotherTry(op *operation, x *execute.Exchange, complaints []generate.Complaint, hasNews bool) bool {
	switch {
	case x.Unsent != "" || x.Hung || x.StoppedBySeal() || x.Limited() || op.restarts >= maxRestarts-2:
		return false
	case op.page == nil && e.tokenPage != nil && op.method != "GET" && (aboutToken.Match(x.Body) || x.Status == http.StatusForbidden && (x.IsHTML() || len(x.Handled) == 0)):
		op.page = e.tokenPage
		return true
	case op.role == logsIn && !op.basic && asksForBasic(x):
		op.basic = true
		return true
	case x.RefusesLogin() || x.Status == http.StatusMethodNotAllowed || op.role == reads && !x.Invalid():
		return hasNews && len(x.Handled) > 0 && op.role != reads
	case x.Failed() && !e.plan.Edges:
		return hasNews
	case hasNews:
		return true
	case op.method != "GET" && op.method != "DELETE" && e.copyListedShape(op):
		return true
	}
	return op.draft.Learn(complaints, op.method == "GET" || op.method == "DELETE" && !op.draft.TakesBody())
}

// complaintsOf reads what the app found wrong. A form's errors may be on the page that it redirects back to.
func (e *explorer) complaintsOf(op *operation, c *call, x *execute.Exchange) []generate.Complaint {
	if back := e.pageRedirectedTo(op, x); back != nil {
		read := func() (*execute.Exchange, []page.Error) {
			shown := e.do(back, &call{as: c.as, records: maps.Clone(c.records), onlyListed: true})
			if shown == nil || !shown.IsHTML() {
				return nil, nil
			}
			return shown, page.Parse(shown.Body).Errors
		}
		// A complaint is shown once. What stays, such as a red label on a record, is none.
		stays := func(errors []page.Error) bool { _, again := read(); return slices.Equal(errors, again) }
		if shown, errors := read(); len(errors) > 0 && !stays(errors) {
			x.Reject()
			return generate.Complaints(shown.Body, true)
		}
	}
	if x.Accepted() {
		return nil
	}
	complaints := generate.Complaints(x.Body, x.IsHTML())
	for _, thrown := range x.Trace.Errors {
		if x.Failed() || len(complaints) == 0 {
			complaints = append(complaints, generate.Complaint{Text: thrown.Title()})
		}
	}
	return complaints
}

func (e *explorer) pageRedirectedTo(op *operation, x *execute.Exchange) *operation {
	target, isOwn := e.resolve(x, x.Header.Get("Location"))
	if op.shownBy == nil || x.Status/100 != 3 || !isOwn || !x.Accepted() {
		return nil
	}
	path := scenario.Get("", target).Path()
	if r := e.rowFor("GET", path, false); r != nil && len(r.operations) > 0 && r.operations[0].role == reads &&
		(path == x.Sent.Path() || r.operations[0] == op.shownBy) {
		return r.operations[0]
	}
	return nil
}

// copyListedShape takes a body's fields from a record that the app lists, where nothing else shows
// any, or only one that is named after the record: {"user": ...}.
func (e *explorer) copyListedShape(op *operation) bool {
	noun := op.noun
	if subject := op.subject(); noun == "" && subject != nil {
		noun = subject.noun
	}
	wrapper, listed := op.draft.EmptyWrapper(), e.listedFor(op, noun)
	if len(listed) == 0 || op.draft.TakesBody() && scenario.PlainName(wrapper) != noun {
		return false
	}
	var fields []inputs.Field
	for _, name := range slices.Sorted(maps.Keys(listed[0].fields)) {
		if sample := listed[0].fields[name]; sample != nil {
			fields = append(fields, inputs.Field{Name: name, Shape: inputs.Shape{Type: inputs.TypeOf(sample)}})
		}
	}
	if wrapper != "" {
		fields = []inputs.Field{{Name: wrapper, Shape: inputs.Shape{Fields: fields}}}
	}
	return op.draft.Absorb(inputs.Request{Body: inputs.Shape{Fields: fields}}, false)
}
