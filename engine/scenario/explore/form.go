package explore

import (
	"slices"

	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/page"
	"reprobe/engine/source/inputs"
)

// noteForms gives each form of a page to the operation that it is sent to.
func (e *explorer) noteForms(shownBy *operation, x *execute.Exchange) {
	if !x.IsHTML() {
		if shownBy.says("csrf xsrf") && len(shownBy.params) == 0 {
			e.needToken(shownBy, x, false)
		}
		return
	}
	parsed := page.Parse(x.Body)
	for _, form := range parsed.Forms {
		target, isOwn := e.resolve(x, form.Action)
		r := e.rowFor(form.Method, scenario.Get("", target).Path(), false)
		if !isOwn || r == nil || r.forbidden != "" || form.Method != "GET" && !e.plan.Writes {
			continue
		}
		op := e.operationOf(r, form.Method)
		request := inputs.Request{Encoding: inputs.Form, Body: inputs.Shape{Fields: form.Fields}}
		if form.Method == "GET" {
			request = inputs.Request{Query: slices.Clone(form.Fields)}
			// A search page is shown before anything has been typed.
			for i := range request.Query {
				request.Query[i].Presence = 0
			}
		}
		if op.shownBy != nil || op.accepted != nil && form.Method != "GET" {
			continue
		}
		op.draft.UseForm(request)
		op.shownBy, op.retry = shownBy, true
		if form.HasToken && form.Method != "GET" {
			op.page = shownBy
		}
	}
	inForm := slices.ContainsFunc(parsed.Forms, func(form page.Form) bool { return form.HasToken })
	if (parsed.Token != "" || inForm) && len(shownBy.params) == 0 {
		e.needToken(shownBy, x, parsed.Token != "" && inForm)
	}
}

// needToken remembers a page that holds a CSRF token, for the writes that no form was seen for.
// The best is one that the main actor gets, has the token both for a form and for a header, and is small.
func (e *explorer) needToken(shownBy *operation, x *execute.Exchange, hasBoth bool) {
	ranks := []int{rank(x.Step.Actor() != e.mainActor), rank(scenario.IsAnonymous(x.Step.Actor())), rank(!hasBoth), len(x.Body)}
	if e.tokenPage == nil || slices.Compare(ranks, e.tokenRanks) < 0 {
		e.tokenPage, e.tokenRanks = shownBy, ranks
	}
}
