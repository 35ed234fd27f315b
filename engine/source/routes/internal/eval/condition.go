package eval

import (
	"slices"

	"reprobe/engine/source/syntax"
)

// Way is a set of facts that hold together. What a fact is, is up to the Host that states it.
type Way []any

// Condition is a truth that depends on facts about a Host. It lists the ways
// in which it can be true and false; a way with no facts says nothing.
type Condition struct{ whenTrue, whenFalse []Way }

// When is the condition that some facts hold.
func When(facts ...any) *Condition { return &Condition{[]Way{facts}, []Way{nil}} }

// Tested is a Host whose truth is a Condition, as that of a regular expression's match is.
type Tested interface{ Condition() *Condition }

// Compared is a Host that can be compared with a value.
type Compared interface {
	// Equals gives a Condition, a Bool or nil.
	Equals(other Value) Value
}

var unknownCondition = &Condition{[]Way{nil}, []Way{nil}}

func conditionOf(v Value) *Condition {
	switch v := v.(type) {
	case *Condition:
		return v
	case Tested:
		return v.Condition()
	}
	return unknownCondition
}

func (c *Condition) not() *Condition { return &Condition{c.whenFalse, c.whenTrue} }

func (c *Condition) and(other *Condition) *Condition {
	whenFalse := slices.CompactFunc(slices.Concat(c.whenFalse, other.whenFalse), func(a, b Way) bool { return len(a)+len(b) == 0 })
	return &Condition{bothWays(c.whenTrue, other.whenTrue), whenFalse[:min(len(whenFalse), maxWays)]}
}

func (c *Condition) or(other *Condition) *Condition { return c.not().and(other.not()).not() }

const maxWays = 256

func bothWays(first, second []Way) []Way {
	var ways []Way
	for _, a := range first {
		for _, b := range second {
			if len(ways) < maxWays && len(a)+len(b) < maxWays {
				ways = append(ways, slices.Concat(a, b))
			}
		}
	}
	return ways
}

// Assumption is what must hold for some code to run.
type Assumption struct {
	// Ways takes in those of Outer.
	Ways  []Way
	Outer *Assumption
	// Test is where the facts are tested, and Body the code that they lead to.
	Test, Body syntax.Node
	// Callee is the first of the project's functions that Body calls with two Hosts, as with a request and its response.
	Callee syntax.Node
}

// Assumed is what holds where the machine now is, or nil.
func (m *Machine) Assumed() *Assumption { return m.assumed }

// assume holds until the branch, the function or the turn of the loop ends.
func (m *Machine) assume(ways []Way, test, body syntax.Node) {
	if !slices.ContainsFunc(ways, func(way Way) bool { return len(way) > 0 }) {
		return
	}
	if m.assumed != nil {
		ways = bothWays(m.assumed.Ways, ways)
	}
	m.cutShort = m.cutShort || m.pursuit != nil && len(ways) >= maxWays
	m.assumed = &Assumption{Ways: ways, Outer: m.assumed, Test: test, Body: body}
	m.hooks.Assume(m.assumed)
}

// assumeFalse assumes only what follows for certain from a condition's failing.
func (m *Machine) assumeFalse(c *Condition, test, body syntax.Node) {
	if !slices.ContainsFunc(c.whenFalse, func(way Way) bool { return len(way) == 0 }) {
		m.assume(c.whenFalse, test, body)
	}
}

// choice is the entry of a table that a Host's facts select.
type choice struct{ options []option }

type option struct {
	when  *Condition
	value Value
}

// choose looks a Host up in a table.
func choose(table *Object, key Compared) Value {
	chosen := &choice{}
	for _, name := range table.keys {
		if when, ok := key.Equals(Text{S: name}).(*Condition); ok {
			chosen.options = append(chosen.options, option{when, table.Get(name)})
		}
	}
	if len(chosen.options) == 0 {
		return nil
	}
	return chosen
}

// through applies a look-up to each entry.
func (c *choice) through(lookup func(Value) Value) Value {
	next := &choice{}
	for _, entry := range c.options {
		switch v := lookup(entry.value).(type) {
		case Nothing:
		case *choice:
			for _, inner := range v.options {
				next.options = append(next.options, option{entry.when.and(inner.when), inner.value})
			}
		default:
			next.options = append(next.options, option{entry.when, v})
		}
	}
	return next
}

// eachOption runs code for each entry, under the facts that select it.
func (m *Machine) eachOption(c *choice, at syntax.Node, run func(Value)) {
	for _, entry := range c.options {
		m.maybe(func() flow {
			test := at
			if function, ok := entry.value.(*Function); ok {
				test = function.Node
			}
			m.assume(entry.when.whenTrue, test, test)
			run(entry.value)
			return onward
		})
	}
}
