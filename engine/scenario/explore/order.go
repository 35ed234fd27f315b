package explore

import (
	"slices"
	"time"

	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
)

// The most routes that one experiment goes on to.
const (
	mostReads = 6
	mostUsers = 8
)

// reorder sends valid requests in the orders that code forgets.
func (e *explorer) reorder(deadline time.Time) {
	if !e.plan.Writes {
		// The same read twice, since the second may come from a cache.
		e.readEverything()
		return
	}
	e.plan.OnPhase("Sending requests in other orders")
	order := e.where(func(op *operation) bool { return op.accepted != nil && op.role != reads && !e.mustWait(op) })
	slices.SortStableFunc(order, func(a, b *operation) int { return rank(!e.favours(a)) - rank(!e.favours(b)) })
	for i, op := range order {
		if time.Now().After(deadline) {
			e.outOfTime("requests in other orders", len(order)-i)
			break
		}
		switch op.role {
		case creates, signsUp:
			e.repeat(op)
			e.createBare(op)
		case changes:
			e.repeat(op)
			e.changeAfterOthers(op)
			e.nestInCircle(op)
		case removes:
			if !e.touchesAccount(op) {
				e.removeParents(op)
				e.useRemoved(op)
			}
		}
	}
	e.readEverything()
}

// perform makes a valid call, and gives the record that it made or was about. That is nil if it was refused.
func (e *explorer) perform(op *operation, c *call) (*execute.Exchange, *record) {
	if op.restarts >= maxRestarts {
		return nil, nil
	}
	x := e.do(op, c)
	switch subject := op.subject(); {
	case x == nil || !x.Accepted():
		return x, nil
	case op.role == creates && e.named[op.noun]:
		return x, e.locate(op, c, x)
	case subject != nil:
		return x, c.records[subject.noun]
	}
	return x, nil
}

func (e *explorer) prepareAsAccepted(op *operation) *call {
	if op.role == recovers || op.role == logsIn {
		return e.prepare(op, scenario.Shown(op.actor))
	}
	return e.prepare(op, e.actorFor(op, e.mainActor))
}

// repeated gives a step to send once more. Nothing rests on that, and the app may well refuse it.
func repeated(step scenario.Step) scenario.Step {
	step.Capture, step.Intent.Makes, step.Intent.Varied = nil, "", true
	return step
}

// repeat sends the very same request twice.
func (e *explorer) repeat(op *operation) {
	c := e.prepareAsAccepted(op)
	x := e.do(op, c)
	if x == nil || !x.Accepted() {
		return
	}
	again := repeated(x.Step)
	if op.role == signsUp {
		again.As = e.guest()
	}
	if e.send(op, again).Accepted() && op.role != signsUp {
		if subject := op.subject(); subject != nil {
			e.readAround(c.as, c.records[subject.noun], mostReads, false)
		}
		e.readLists(op)
	}
}

// createBare makes a record with only its required fields, and uses it everywhere.
func (e *explorer) createBare(op *operation) {
	if !op.draft.HasOptional() {
		return
	}
	c := e.prepareAsAccepted(op)
	c.minimal = true
	if x, r := e.perform(op, c); x != nil && x.Accepted() {
		e.buildOn(op, c.as, r)
	} else if x != nil {
		x.Step.Intent.Varied = true
	}
}

// buildOn takes a record that is unlike the others through all that can be done with one.
func (e *explorer) buildOn(op *operation, as string, r *record) {
	e.readAround(as, r, mostReads, false)
	e.readLists(op)
	if r == nil || r.account != nil {
		return
	}
	// An update would mend the record before the actions had seen it.
	users := e.usersOf(op, r.noun, creates, changes)
	slices.SortStableFunc(users, func(a, b *operation) int { return rank(a.noun == "") - rank(b.noun == "") })
	for _, user := range users {
		if _, made := e.perform(user, on(e.actorFor(user, as), r)); made != nil && made != r {
			e.readAround(as, made, 2, false)
		}
	}
	if len(users) > 0 {
		e.readAround(as, r, mostReads, false)
	}
}

// usersOf lists the operations whose accepted request named a record of that kind.
func (e *explorer) usersOf(near *operation, noun string, roles ...role) []*operation {
	return firstOf(nearest(near, e.where(func(op *operation) bool {
		subject := op.subject()
		isAboutIt := subject != nil && subject.noun == noun || slices.Contains(op.uses, noun) && !op.names(noun)
		return op.accepted != nil && slices.Contains(roles, op.role) && isAboutIt && !e.touchesAccount(op)
	})), mostUsers)
}

// changeAfterOthers takes an action on a record that each other action has been taken on.
func (e *explorer) changeAfterOthers(op *operation) {
	subject := op.subject()
	if subject == nil || op.noun == "" {
		return
	}
	for _, earlier := range firstOf(e.usersOf(op, subject.noun, changes, creates), 4) {
		if earlier == op || earlier.noun == "" {
			continue
		}
		c := e.prepareAsAccepted(op)
		if r := e.recordFor(op, subject.noun, c, true); r != nil && r.made {
			e.perform(earlier, on(e.actorFor(earlier, c.as), r))
			c.varied = true
			if _, changed := e.perform(op, c); changed != nil {
				e.readAround(c.as, r, 2, false)
			}
		}
	}
}
