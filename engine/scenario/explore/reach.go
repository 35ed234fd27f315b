package explore

import (
	"net/http"
	"slices"
	"time"

	"reprobe/engine/scenario/execute"
)

const (
	// maxTries bounds the requests with which one operation's complaints are heeded.
	maxTries = 24
	// maxRestarts bounds the boots that one operation may cost.
	maxRestarts = 5
	passes      = 3
)

// reachAll looks for a request that each operation accepts. What one shows may help another, so it goes round again.
func (e *explorer) reachAll() {
	e.plan.OnPhase("Making records, and using every route")
	for pass := range passes {
		if pass == 1 {
			e.findAPIKey()
		}
		for _, role := range []role{creates, reads, changes, removes, signsUp, logsIn, recovers, endsAccount} {
			order := e.withRole(role)
			slices.SortStableFunc(order, func(a, b *operation) int { return len(a.params) - len(b.params) })
			for _, op := range order {
				if op.accepted == nil && (op.isUntried() || op.retry || op.role == reads && !op.hasLearnt && e.mayGetFurther(op)) && !e.mustWait(op) {
					e.reach(op)
				}
			}
		}
	}
	// An action that has been reached in this way may be what the next one waits for.
	tried := map[[2]*operation]bool{}
	for count := -1; count != len(tried); {
		count = len(tried)
		for _, op := range e.where(func(op *operation) bool { return op.accepted == nil && op.last != nil && !e.mustWait(op) }) {
			e.reachAfterOthers(op, tried)
		}
	}
	e.noteLateness()
	e.readEverything()
}

// mayGetFurther says that a first read may only have lacked a record, a confirmation or more rights.
func (e *explorer) mayGetFurther(read *operation) bool {
	return read.subject() != nil || gateIn(read, read.last) != nil || len(e.privileged) > 0 && read.last.RefusesLogin()
}

// reach tries each actor until one is let in, and learns from what the app says.
func (e *explorer) reach(op *operation) {
	e.making[op], op.retry = true, false
	defer delete(e.making, op)
	e.readFormOf(op)
	for _, as := range e.actorsToTry(op) {
		c := e.prepare(op, as)
		x := e.do(op, c)
		if x == nil && e.findNounByParam(op, as) {
			c = e.prepare(op, as)
			x = e.do(op, c)
		}
		if x == nil {
			e.tryPlainValues(op, as)
			return
		}
		if e.findGate(op, x) {
			x.Step.Intent.Varied, c = true, e.prepare(op, as)
			x = e.do(op, c)
		}
		op.hasLearnt = true
		if x = e.learn(op, c, x); e.mayAimAtOthers(op, x) {
			op.aimsAtOthers = true
			c = e.prepare(op, as)
			x = e.learn(op, c, e.do(op, c))
		}
		// A request that gives the password may have got its sender through a gate, and no further.
		op.retry = op.retry || len(x.Handled) == 0 && op.method != "GET" && x.Header.Get("Location") == x.Target()
		e.noteAccess(op, x)
		if x.Accepted() {
			e.showAround(op, c, x)
		}
		if e.spoils(op, c, x); !x.RefusesLogin() {
			return
		}
	}
}

// mayAimAtOthers is for an action that nobody may take on themselves, such as following.
func (e *explorer) mayAimAtOthers(op *operation, x *execute.Exchange) bool {
	subject := op.subject()
	return x.Status/100 == 4 && !op.aimsAtOthers && op.role != reads && op.noun != "" && subject != nil && e.isAccountNoun(subject.noun)
}

// prepare gives a call that leaves the shared records and accounts as they are.
func (e *explorer) prepare(op *operation, as string) *call {
	c := &call{as: as, records: map[string]*record{}, fresh: op.role == changes || op.role == removes || len(op.before) > 0}
	if e.lendAccount(op, c); op.gate != nil {
		e.passGate(op, c)
	}
	if subject := op.subject(); len(op.before) > 0 && subject != nil {
		e.recordFor(op, subject.noun, c, true)
	}
	for _, earlier := range op.before {
		step := c.again()
		step.as = e.actorFor(earlier, c.as)
		e.do(earlier, step)
	}
	return c
}

// readFormOf reads the page at an operation's own path, which may hold its form.
func (e *explorer) readFormOf(op *operation) {
	r := e.rowFor("GET", op.row.Path, false)
	if op.shownBy != nil || op.method == "GET" || r == nil || len(r.operations) == 0 || r.Path != op.row.Path {
		return
	}
	if shows := r.operations[0]; shows.role == reads && shows.accepted == nil && !shows.hasLearnt && shows.subject() != nil && !e.making[shows] {
		e.reach(shows)
	}
}

// showAround takes from an operation's first success what others may need: forms, links, mail, and a record to share.
func (e *explorer) showAround(op *operation, c *call, x *execute.Exchange) {
	switch op.role {
	case reads:
		e.noteForms(op, x)
	case creates:
		if key := (sharedKey{op, c.as}); e.shared[key] == nil {
			e.shared[key] = e.locate(op, c, x)
		}
	case recovers, endsAccount:
		if e.session != nil && op.says("forgot forgotten recover recovery resend send request reset") {
			op.mail = e.session.AwaitMail(e.ctx, time.Second/2)
		}
		for _, waiting := range e.withRole(recovers) {
			waiting.retry = waiting.retry || op.mail != ""
		}
	}
}

// undoingWords end the path of an action on a record that has been removed.
const undoingWords = "restore undelete undo recover untrash unarchive purge permanent force"

// reachAfterOthers is for an action that a new record is not ready for, as an empty order is not for paying.
func (e *explorer) reachAfterOthers(op *operation, tried map[[2]*operation]bool) {
	subject, x := op.subject(), op.last
	failedValidation := len(x.Handled) == 0 && len(x.Matched) > 0 && x.Invalid() && op.takesBody()
	isSwitchedOff := len(x.Handled) == 0 && x.Status == http.StatusNotFound && !op.endsIn(undoingWords)
	if op.role == logsIn || op.role == signsUp || op.role == recovers || x.Status/100 != 4 || x.RefusesLogin() || failedValidation || isSwitchedOff {
		return
	}
	earlier := nearest(op, e.where(func(other *operation) bool {
		isRelated := subject == nil && other.role == creates || subject != nil && slices.Contains(other.uses, subject.noun)
		isUndone := other.role == removes && op.role != reads && op.endsIn(undoingWords) && !e.touchesAccount(other)
		return other.accepted != nil && (other.role == creates || other.role == changes || isUndone) && isRelated
	}))
	for _, other := range firstOf(earlier, 6) {
		if tried[[2]*operation{op, other}] {
			continue
		}
		tried[[2]*operation{op, other}] = true
		op.before = append(slices.Clone(other.before), other)
		c := e.prepare(op, e.mainActor)
		if x := e.do(op, c); x != nil && x.Accepted() {
			e.noteAccess(op, e.learn(op, c, x))
			return
		}
	}
	op.before = nil
}
