package explore

import (
	"fmt"
	"slices"

	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/generate"
	"reprobe/engine/source/routes"
)

// reader is the state of the first reads: those of the data as they stood after set-up.
type reader struct {
	// asked holds each first read by its actor and request, and positions where its answer stands in the result's Reads.
	asked     map[string]*execute.Exchange
	positions map[string]int
	links     []link
	// turn moves through the lists of an app that has too many to read after each write.
	turn int
	// tokenPage is a read that gives a CSRF token, and tokenRanks says how well.
	tokenPage  *operation
	tokenRanks []int
}

func newReader() reader {
	return reader{asked: map[string]*execute.Exchange{}, positions: map[string]int{}}
}

// readFirst reads each route that it has values for, and follows links and lists until they lead nowhere new.
func (e *explorer) readFirst(as string) {
	e.readRequested(as)
	// The fewer parameters a route has, the sooner its answer supplies the others.
	order := e.withRole(reads)
	slices.SortStableFunc(order, func(a, b *operation) int { return len(a.params) - len(b.params) })
	e.links = append(e.links, link{method: "GET", target: "/", isFrontDoor: true})
	done := map[*operation]int{}
	for asked := -1; asked != len(e.asked); {
		asked = len(e.asked)
		for _, op := range order {
			calls := e.listedCalls(op, as)
			for _, c := range calls[min(done[op], len(calls)):] {
				if step, built := e.build(op, c); built {
					e.readOnce(op, c, step)
					done[op]++
				}
			}
		}
		e.followLinks(as)
	}
}

// readRequested sends the owner's requests. After a sign-up, it sends again only those that needed a login.
func (e *explorer) readRequested(as string) {
	for _, step := range e.plan.Requests {
		r := e.rowFor("GET", step.Path(), true)
		if r == nil {
			r = e.addRow(routes.Route{Route: report.Route{Method: "GET", Path: step.Path(), Sources: []report.Source{report.FromExpectation}}})
		}
		op := &operation{row: r, method: "GET", draft: generate.NewDraft()}
		if r.forbidden == "" {
			op = e.operationOf(r, "GET")
		}
		step.As = as
		if e.readOnce(op, &call{as: as, records: map[string]*record{}}, step); !step.Reads() && e.plan.Writes {
			e.endSession()
		}
	}
}

// listedCalls gives a call for each record of the app's own that the operation can be asked for.
func (e *explorer) listedCalls(op *operation, as string) []*call {
	plain := &call{as: as, onlyListed: true}
	subject := op.subject()
	if subject == nil || subject.example != "" {
		return []*call{plain}
	}
	var calls []*call
	if subject.optional {
		calls = append(calls, plain)
	}
	for _, r := range e.listedFor(op, subject.noun) {
		if r.fields == nil || keyField(r.fields, subject.Name, r.noun) != "" {
			c := on(as, r)
			c.onlyListed, calls = true, append(calls, c)
		}
	}
	if len(calls) == 0 && namesItself(subject.Name) {
		for _, seen := range e.valuesSeen(subject.Name) {
			calls = append(calls, &call{as: as, onlyListed: true, values: map[string]string{subject.Name: scenario.Text(seen)}})
		}
	}
	return firstOf(calls, maxItems)
}

// readOnce sends a first read, unless this actor has had its answer, and takes from that all that it can.
func (e *explorer) readOnce(op *operation, c *call, step scenario.Step) {
	key := e.requestKey(step)
	if x := e.asked[step.As+key]; x != nil {
		if x.Route != op.row.Name() && len(op.row.exchanges) == 0 {
			op.row.exchanges = append(op.row.exchanges, x)
		}
		x.Step.Intent.Existing = x.Step.Intent.Existing || step.Intent.Existing
		return
	}
	x := e.send(op, step)
	e.asked[step.As+key] = x
	e.keepRead(key, x)
	if x.Unsent != "" {
		return
	}
	op.draft.Absorb(x.Trace.Inputs(), true)
	if op.last = x; x.Invalid() && op.accepted == nil && !op.hasLearnt && len(step.Headers) == 0 && !e.plan.Declares(x.Sent, x.Status) {
		op.hasLearnt = true
		if learnt := e.learn(op, c, x); learnt.Accepted() {
			x = learnt
		}
	}
	e.noteAccess(op, x)
	if x.Answered() && x.Status < 400 {
		e.noteLinks(x)
	}
	if x.Accepted() {
		if op.accepted == nil {
			op.accepted, op.actor = x, step.As
		}
		e.noteForms(op, x)
		e.harvest(op, c, x)
	}
}

// requestKey is equal for reads that ask the same, whether an id was captured or written out.
func (e *explorer) requestKey(step scenario.Step) string {
	values := map[string]any{}
	for _, name := range step.Uses() {
		if from := e.sources[name]; from != nil {
			values[name], _ = scenario.Pick(scenario.Answer{Header: from.exchange.Header, Body: from.exchange.Body}, from.step.Capture[name])
		}
	}
	return fmt.Sprint(" ", step.Fill(values).Route, step.Headers)
}

// keepRead keeps the first answer to a request, unless that only asked for a login which the owner did not expect.
func (e *explorer) keepRead(key string, x *execute.Exchange) {
	position, known := e.positions[key]
	if !known {
		e.positions[key] = len(e.result.Reads)
		e.result.Reads = append(e.result.Reads, x)
		return
	}
	first := e.result.Reads[position]
	if (first.RefusesLogin() || first.Miss != "" && len(e.prelude) > 0) && !e.plan.Declares(first.Sent, first.Status) && x.Unsent == "" {
		e.result.Reads[position] = x
	}
}

// readAround reads what shows a record: its own routes, and those of the records that hold it.
func (e *explorer) readAround(as string, r *record, most int, varied bool) {
	if r == nil || r.from == nil {
		return
	}
	c := on(as, r)
	showing := nearest(r.from, e.where(func(op *operation) bool {
		subject := op.subject()
		return op.isWorthReading() && subject != nil && (subject.noun == r.noun || c.records[subject.noun] != nil && r.from.names(subject.noun))
	}))
	slices.SortStableFunc(showing, func(a, b *operation) int { return rank(!a.names(r.noun)) - rank(!b.names(r.noun)) })
	for _, op := range firstOf(showing, most) {
		own := c.again()
		own.as, own.varied, own.onlyListed = e.actorFor(op, as), varied, true
		e.reread(op, own)
	}
}

func rank(later bool) int {
	if later {
		return 1
	}
	return 0
}

// listsAfterWrite bounds the reads that follow one write, so that a run grows in step with the app.
const listsAfterWrite = 12

// readLists reads the routes that take no record, since any of them may show what an operation has stored.
func (e *explorer) readLists(after *operation) {
	lists := e.where(func(op *operation) bool { return op.isWorthReading() && op.subject() == nil })
	if len(lists) > listsAfterWrite {
		near := firstOf(nearest(after, lists), listsAfterWrite/3)
		e.turn = (e.turn + listsAfterWrite/3) % len(lists)
		lists = slices.Concat(near, firstOf(lists[e.turn:], listsAfterWrite/3))
	}
	for _, op := range lists {
		e.reread(op, &call{as: e.actorFor(op, e.mainActor), onlyListed: true})
	}
}

// readEverything reads each route once more, with all that has been stored.
func (e *explorer) readEverything() {
	if e.isLate {
		return
	}
	for _, op := range e.where((*operation).isWorthReading) {
		e.reread(op, &call{as: e.actorFor(op, e.mainActor), onlyListed: !e.plan.Writes})
	}
}

// maxFailures ends the reading of a route that a stored record keeps crashing.
const maxFailures = 4

func (op *operation) isWorthReading() bool {
	return op.role == reads && op.accepted != nil && op.failures < maxFailures && !op.accepted.Truncated && op.restarts < maxRestarts &&
		!op.isSlow() && op.gate == nil
}

// reread starts afresh after a crash, since what caused it would hide any other cause from then on.
func (e *explorer) reread(op *operation, c *call) {
	if x := e.do(op, c); x != nil && x.Failed() && op.subject() == nil && e.plan.Writes {
		e.endSession()
	}
}
