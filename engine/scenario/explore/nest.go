package explore

import (
	"slices"

	"reprobe/engine/scenario"
	"reprobe/engine/scenario/generate"
)

func namesParent(f *generate.Field) bool { return scenario.FindWord(f.Name, "parent") != "" }

// nestInCircle makes each of two records the other's parent, since code that walks up a tree expects to reach its top.
func (e *explorer) nestInCircle(op *operation) {
	subject := op.subject()
	if subject == nil || e.touchesAccount(op) || !slices.ContainsFunc(op.draft.Body.Members, namesParent) {
		return
	}
	first, second := e.prepareAsAccepted(op), e.prepareAsAccepted(op)
	first.inside, second.inside = e.recordFor(op, subject.noun, second, true), e.recordFor(op, subject.noun, first, true)
	for _, c := range []*call{first, second} {
		c.varied = true
		if _, moved := e.perform(op, c); moved == nil {
			return
		}
	}
	e.readAround(first.as, first.inside, mostReads, true)
	e.readLists(op)
	// The circle would spoil every later read.
	e.endSession()
}
