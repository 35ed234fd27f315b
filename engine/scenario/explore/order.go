package explore

import (
	"cmp"
	"slices"

	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
)

// The most routes that one experiment goes on to.
const (
	mostReads = 6
	mostUsers = 8
)

// reorder sends valid requests in the orders that code forgets.
func (e *explorer) reorder() {
	if !e.plan.Writes {
		// The same read twice, since the second may come from a cache.
		e.readEverything()
		return
	}
	e.plan.OnPhase("Sending requests in other orders")
	for _, op := range e.where(func(op *operation) bool { return op.accepted != nil && !e.mustWait(op) }) {
		switch op.role {
		case creates, signsUp:
			e.repeat(op)
			e.createBare(op)
		case changes:
			e.repeat(op)
			e.changeAfterOthers(op)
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

// repeat sends the very same request twice.
func (e *explorer) repeat(op *operation) {
	c := e.prepareAsAccepted(op)
	x := e.do(op, c)
	if x == nil || !x.Accepted() {
		return
	}
	again := x.Step
	if again.Capture, again.Intent.Makes, again.Intent.Varied = nil, "", true; op.role == signsUp {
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

// removeParents removes a record that another names, and then reads that other.
func (e *explorer) removeParents(op *operation) {
	subject := op.subject()
	if subject == nil {
		return
	}
	for _, user := range e.usersOf(op, subject.noun, creates, changes) {
		c := e.prepareAsAccepted(op)
		parent := e.recordFor(op, subject.noun, c, true)
		if parent == nil || !parent.made || user.role == changes && user.noun == "" && user.names(subject.noun) {
			continue
		}
		use := on(e.actorFor(user, c.as), parent)
		use.fresh = true
		x, child := e.perform(user, use)
		if x == nil || !x.Accepted() {
			continue
		}
		if removal := e.do(op, c); removal == nil || !removal.Accepted() {
			continue
		}
		if child != nil && child != parent {
			e.readAround(c.as, child, mostReads, true)
			for _, action := range e.usersOf(user, child.noun, changes, removes) {
				orphan := on(e.actorFor(action, c.as), child)
				orphan.varied = true
				e.do(action, orphan)
			}
		}
		e.readLists(user)
	}
}

// removeListed removes a record that the app came with, since only those may have children that no route makes.
func (e *explorer) removeListed() {
	for _, op := range e.withRole(removes) {
		subject := op.subject()
		if op.accepted == nil || subject == nil || e.touchesAccount(op) {
			continue
		}
		for _, r := range firstOf(e.listedFor(op, subject.noun), 1) {
			c := on(e.actorFor(op, e.mainActor), r)
			c.varied, c.onlyListed = true, true
			if x, _ := e.perform(op, c); x != nil && x.Accepted() {
				e.readListedOthers(op, subject.noun)
				e.readLists(op)
			}
		}
	}
}

// readListedOthers reads the first few of the app's own records of each other kind.
func (e *explorer) readListedOthers(near *operation, except string) {
	others := e.where(func(op *operation) bool { return op.isWorthReading() && op.subject() != nil && !op.names(except) })
	for _, op := range firstOf(nearest(near, others), mostReads) {
		for _, c := range firstOf(e.listedCalls(op, e.actorFor(op, e.mainActor)), leadingItems) {
			c.varied = true
			e.do(op, c)
		}
	}
}

// useRemoved sends each request that takes such a record with one that is gone.
func (e *explorer) useRemoved(op *operation) {
	c := e.prepareAsAccepted(op)
	x, r := e.perform(op, c)
	if r == nil {
		return
	}
	for _, user := range slices.Concat(e.usersOf(op, r.noun, reads), e.usersOf(op, r.noun, creates, changes, removes)) {
		gone := on(e.actorFor(user, c.as), r)
		if gone.varied = true; user.restarts < maxRestarts {
			e.do(user, gone)
		}
	}
	e.readAround(c.as, r, mostReads, true)
	e.readLists(op)
	e.spoils(op, c, x)
}

// endAccounts logs out, changes and removes accounts that have records, and goes on to use their sessions.
func (e *explorer) endAccounts() {
	for _, op := range e.where(e.touchesAccount) {
		if op.last == nil && e.mustWait(op) {
			e.reach(op)
		}
		if op.accepted == nil || scenario.IsAnonymous(e.mainActor) {
			continue
		}
		for _, withRecords := range []bool{false, true}[:1+rank(op.method == "DELETE" || op.role == removes)] {
			e.useEndedAccount(op, withRecords)
		}
	}
}

func (e *explorer) useEndedAccount(op *operation, withRecords bool) {
	c := e.prepareAsAccepted(op)
	owner := cmp.Or(c.account, e.known[c.as], &account{name: c.as}).name
	makers := firstOf(e.where(func(maker *operation) bool {
		return maker.role == creates && maker.accepted != nil && len(maker.params) == 0 && maker.actor == e.mainActor
	}), mostUsers)
	var records []*record
	for _, maker := range makers {
		if withRecords {
			_, r := e.perform(maker, &call{as: owner})
			records = append(records, r)
		}
	}
	x := e.do(op, c)
	if x == nil || !x.Accepted() {
		return
	}
	locked := e.where(func(read *operation) bool {
		return read.isWorthReading() && read.subject() == nil && read.actor == e.mainActor
	})
	for _, user := range slices.Concat(firstOf(nearest(op, locked), listsAfterWrite), makers, []*operation{op}) {
		e.do(user, &call{as: owner, account: c.account, varied: true, onlyListed: user != op})
	}
	// A new password or address shows its faults only at the next login.
	for _, login := range e.withRole(logsIn) {
		if login.accepted != nil && c.account != nil {
			e.do(login, &call{as: e.guest(), account: c.account, varied: true})
		}
	}
	if owner != e.mainActor {
		for _, r := range records {
			e.readAround(e.mainActor, r, 2, true)
		}
		e.readLists(op)
	}
	e.spoils(op, c, x)
}

// wipe comes last, since it takes away what everything else rests on. Then it reads what is left.
func (e *explorer) wipe() {
	for _, op := range e.withRole(wipes) {
		for _, as := range e.actorsToTry(op) {
			c := &call{as: as}
			x := e.learn(op, c, e.do(op, c))
			if e.noteAccess(op, x); x.Accepted() {
				e.readLists(op)
			}
			if e.spoils(op, c, x); !x.RefusesLogin() {
				break
			}
		}
	}
}
