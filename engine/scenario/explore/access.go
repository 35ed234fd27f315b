package explore

import (
	"slices"
	"strings"

	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
)

// noteAccess records the status that an actor got for a valid request. One that was accepted outweighs the others.
func (e *explorer) noteAccess(op *operation, x *execute.Exchange) {
	actor := scenario.Shown(x.Step.Actor())
	_, known := op.row.access[actor]
	if x.Status != 0 && !x.Limited() && (!known || x.Accepted()) && !strings.HasPrefix(actor, "seeded") && op == op.row.operations[0] {
		op.row.access[actor] = x.Status
	}
}

// recordAccess has each other actor ask for what the main one may.
func (e *explorer) recordAccess() {
	if scenario.IsAnonymous(e.mainActor) && len(e.privileged) == 0 {
		return
	}
	actors := []string{scenario.Anonymous}
	for _, name := range append([]string{scenario.Other}, e.privileged...) {
		if _, defined := e.executor.Actor(name); defined {
			actors = append(actors, name)
		}
	}
	e.plan.OnPhase("Asking as each actor")
	for _, op := range e.withRole(reads, creates, changes, removes, endsAccount) {
		for _, as := range actors {
			if _, asked := op.row.access[as]; op.accepted != nil && op.gate == nil && (!asked || op.subject() != nil && e.plan.Writes) && !e.mustWait(op) {
				e.askAs(op, as)
			}
		}
	}
}

func (e *explorer) askAs(op *operation, as string) {
	// Sent by another, a request about one's own account would spoil that other's.
	if op.role == endsAccount && as != scenario.Anonymous || op.restarts >= maxRestarts || slices.Contains(e.privileged, as) && op.actor == as {
		return
	}
	c := e.prepare(op, e.actorFor(op, e.mainActor))
	c.onlyListed = !e.plan.Writes
	step, built := e.build(op, c)
	if !built {
		return
	}
	if step.As = as; as == scenario.Anonymous {
		step.As = e.guest()
	}
	// A page that the actor may not see has no token for them, and that refusal is not the one to record.
	if step.Page != "" && e.tokenPage != nil && op.page.subject() != nil {
		step.Page = e.tokenPage.row.Path
	}
	x := e.send(op, step)
	delete(op.row.access, as)
	e.noteAccess(op, x)
	// What a second person does to a record may show only to the first.
	if subject := op.subject(); subject != nil && x.Accepted() && as == scenario.Other && (op.role == creates || op.role == changes) {
		e.readAround(c.as, c.records[subject.noun], mostReads, true)
	}
	e.spoils(op, c, x)
}
