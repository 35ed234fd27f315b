package explore

import (
	"cmp"
	"slices"

	"reprobe/engine/scenario"
)

// endAccounts logs out, changes and removes accounts that have records, and goes on to use their sessions.
func (e *explorer) endAccounts() {
	for _, op := range e.where(e.touchesAccount) {
		if op.last == nil && e.mustWait(op) {
			e.reach(op)
		}
		if op.accepted == nil || scenario.IsAnonymous(e.mainActor) || e.isLate {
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
