package explore

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/generate"
	"reprobe/engine/source/routes"
)

// The budget is counted in requests, so that it ends at the same place on every run. Only a large or slow app meets the clock.
const (
	variationBudget = 20_000
	mostVariations  = 120
	leastVariations = 30
	// firstRound is how many each route gets before any gets more. It is all that one gets which never accepted a request.
	firstRound = 12
)

// experiment makes one thing wrong in a call.
type experiment func(c *call)

// queue is what is left to try at one operation.
type queue struct {
	op          *operation
	experiments []experiment
	// planned holds the fields that it has experiments for.
	planned map[*generate.Field]bool
	sent    int
	// next is a call whose records and account no accepted request has changed.
	next *call
}

// vary sends each request with one thing wrong, and builds on those that the app takes.
func (e *explorer) vary(deadline time.Time) {
	e.plan.OnPhase("Probing with made-up values")
	e.reachedNewLines()
	var queues []*queue
	for _, op := range e.where(e.isWorthVarying) {
		experiments := append(e.pathExperiments(op), e.negotiations(op)...)
		queues = append(queues, &queue{op: op, experiments: experiments, planned: map[*generate.Field]bool{}})
	}
	// The clock may run out, so what the caller favours goes first.
	slices.SortStableFunc(queues, func(a, b *queue) int { return rank(!e.favours(a.op)) - rank(!e.favours(b.op)) })
	share := min(max(variationBudget/max(len(queues), 1), leastVariations), mostVariations)
	for _, limit := range []int{firstRound, leastVariations, share} {
		for _, q := range queues {
			if q.op.accepted != nil && !q.op.isSlow() || limit == firstRound {
				e.runQueue(q, e.limitOf(q, limit), deadline)
			}
		}
	}
	cut := 0
	for _, q := range queues {
		e.result.Edges.Requests += q.sent
		e.result.Edges.Routes += rank(q.sent > 0)
		cut += rank(len(q.experiments) > 0 && q.op.accepted != nil)
	}
	switch {
	case cut == 0 || e.stopped != "":
	case time.Now().After(deadline):
		e.outOfTime("made-up values", cut)
	default:
		e.executor.HitLimit(fmt.Sprintf("The budget for made-up values ran out at %s: each gets at most %d requests and %d restarts.",
			report.Count(cut, "route"), share, maxRestarts))
	}
	e.tryBadLogins()
	e.tryVersions()
	if e.plan.Writes {
		e.readEverything()
	}
}

func (e *explorer) isWorthVarying(op *operation) bool {
	if op.row.isFallback() || op.role == wipes || op.role == setsUp || op.row.isOnlyTheFrontDoor() && op.accepted == nil {
		return false
	}
	if op.accepted == nil && op.last == nil && !e.plan.Writes && op.role == reads {
		e.tryPlainValues(op, e.mainActor)
	}
	x := op.last
	return op.accepted != nil || x == nil ||
		x.Unsent == "" && !x.Hung && !x.StoppedBySeal() && !x.Limited() && (!x.RefusesLogin() || op.role == logsIn) &&
			x.Miss != report.ReasonNotServed
}

// pathExperiments lists the wrong ids, and the wrong cookies.
func (e *explorer) pathExperiments(op *operation) []experiment {
	var experiments []experiment
	known := map[string]string{}
	if op.accepted != nil {
		known, _ = op.row.Match(op.accepted.Sent.Path())
	}
	for _, p := range slices.Backward(op.params) {
		for _, id := range generate.WrongIDs(p.Field, known[p.Name]) {
			experiments = append(experiments, func(c *call) { c.values[p.Name] = id })
		}
	}
	for _, p := range op.row.Params {
		if p.In == routes.InCookie && (op.accepted == nil || scenario.IsAnonymous(op.actor)) {
			for _, value := range []string{generate.Malformed, ""} {
				experiments = append(experiments, func(c *call) { c.variation = new(generate.HeaderVariation("Cookie", p.Name+"="+value)) })
			}
		}
	}
	return experiments
}

// plan adds the experiments for the fields that have none yet: a handler may show what else it reads once a value has got past its first check.
func (q *queue) plan() {
	var added []experiment
	fields := map[*generate.Field]bool{}
	for _, v := range q.op.draft.Variations(q.op.takesBody()) {
		if !q.planned[v.Of] {
			fields[v.Of] = true
			added = append(added, func(c *call) { c.variation = &v })
		}
	}
	// The first two wrong ids find most, and the rest can wait.
	head := min(len(q.experiments), 2)
	if len(q.planned) > 0 {
		head = len(q.experiments)
	}
	q.experiments = slices.Insert(q.experiments, head, added...)
	maps.Copy(q.planned, fields)
}

func (e *explorer) runQueue(q *queue, limit int, deadline time.Time) {
	op, stored := q.op, false
	for q.plan(); len(q.experiments) > 0 && q.sent < limit && op.restarts < maxRestarts && time.Now().Before(deadline) && e.stopped == ""; {
		if q.next == nil {
			q.next = e.baseCall(op)
		}
		c := q.next.again()
		c.varied, c.fresh = true, q.next.fresh
		q.experiments[0](c)
		q.experiments, q.sent = q.experiments[1:], q.sent+1
		x, r := e.perform(op, c)
		if x == nil {
			return
		}
		if q.next.records = c.records; op.draft.Absorb(x.Trace.Inputs(), false) || op.role == reads {
			q.plan()
		}
		switch {
		case x.Hung:
			op.restarts = maxRestarts
		case x.RefusesLogin() && op.accepted == nil && op.role != logsIn:
			q.experiments = nil
		case x.Status == http.StatusConflict && op.role == changes && op.accepted != nil && !x.Failed():
			// A refusal may leave a lock held or a transaction open.
			after := q.next.again()
			after.varied, q.next = true, nil
			if x := e.do(op, after); x != nil && x.Hung {
				op.restarts = maxRestarts
			}
		case op.role == reads || !x.Accepted() && !x.Failed():
		case !x.Accepted() || op.role == logsIn || op.role == recovers:
			q.next = nil
		case op.role != removes && e.reachedNewLines():
			q.next = nil
			e.buildOn(op, c.as, r)
			e.reachedNewLines()
		default:
			q.next, stored = nil, true
			e.readAround(c.as, r, 2, op.role == removes)
		}
		if len(c.values) == 0 || op.role != removes {
			e.spoils(op, c, x)
		}
	}
	if stored {
		e.readLists(op)
	}
}

// baseCall is the valid call that an experiment changes. Where no record could be had, its ids are made up too.
func (e *explorer) baseCall(op *operation) *call {
	c := e.prepareAsAccepted(op)
	c.values, c.onlyListed = map[string]string{}, !e.plan.Writes || op.accepted == nil && op.last == nil
	for _, p := range op.params {
		if op.accepted == nil && op.last == nil && p.given == "" && !p.optional {
			c.values[p.Name] = generate.WrongIDs(p.Field, "")[0]
		}
	}
	// Where only a link or an owner's request showed a value.
	if _, _, filled := e.fillPath(op, c); !filled && op.last != nil {
		c.values, _ = op.row.Match(op.last.Sent.Path())
	}
	if c.values == nil {
		c.values = map[string]string{}
	}
	return c
}

// tryBadLogins sends a token that is none to one route, since all of them share the code that reads it.
func (e *explorer) tryBadLogins() {
	actor, _ := e.executor.Actor(e.mainActor)
	if e.canary == nil {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(actor.Headers)) {
		scheme, _, _ := strings.Cut(actor.Headers[name], "{{")
		if scheme == actor.Headers[name] {
			continue
		}
		for _, value := range slices.Compact([]string{scheme + generate.Malformed, generate.Malformed}) {
			e.do(e.canaryOperation, &call{as: e.guest(), varied: true, onlyListed: true, variation: new(generate.HeaderVariation(name, value))})
		}
	}
}
