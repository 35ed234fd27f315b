package explore

import (
	"slices"
)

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
		if op.accepted == nil || subject == nil || e.touchesAccount(op) || e.isLate {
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
	e.changeFirst(op, c)
	x, r := e.perform(op, c)
	if r == nil {
		return
	}
	defer e.makeAgain(r)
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

// changeFirst updates the record that a call is about to remove, since work that an update puts off may then find it gone.
func (e *explorer) changeFirst(removal *operation, c *call) {
	subject := removal.subject()
	if subject == nil {
		return
	}
	updates := slices.DeleteFunc(e.usersOf(removal, subject.noun, changes), func(op *operation) bool { return op.noun != "" })
	for _, update := range firstOf(updates, 1) {
		if r := e.recordFor(removal, subject.noun, c, true); r != nil && r.made {
			e.perform(update, on(e.actorFor(update, c.as), r))
		}
	}
}

// makeAgain repeats the request that made a removed record, whose row may be kept and still hold its unique values.
func (e *explorer) makeAgain(r *record) {
	if made := e.sources[r.making()]; made != nil && e.isCurrent(made.exchange) {
		e.send(r.from, repeated(made.step))
	}
}

// stockUp gives a wipe something to take away or to leave: a new record of each kind nearby, and one that each action was taken on.
func (e *explorer) stockUp(wipe *operation, as string) {
	writes := e.where(func(op *operation) bool {
		return op.accepted != nil && !e.touchesAccount(op) && (op.role == creates || op.role == changes && op.subject() != nil)
	})
	writes = firstOf(nearest(wipe, writes), mostUsers)
	for _, op := range writes {
		e.perform(op, e.prepare(op, e.actorFor(op, as)))
	}
}

// wipe comes last, since it takes away what everything else rests on. Then it reads what is left.
func (e *explorer) wipe() {
	for _, op := range e.withRole(wipes) {
		for _, as := range e.actorsToTry(op) {
			e.stockUp(op, as)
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
