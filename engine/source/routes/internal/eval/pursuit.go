package eval

import "slices"

// pursuit is an exploration that follows its arguments further than Explore does:
// down chains of callbacks, and into a function that is running already.
type pursuit struct {
	// began is the step from which new functions close over the arguments.
	began     int
	reentries int
}

const (
	// Each link of a chain of middleware is about three calls deep.
	maxPursuitDepth = 120
	maxReentries    = 200
)

// Pursue is Explore for a function that may hand its arguments on through callbacks.
func (m *Machine) Pursue(function Value, c *Call) {
	outer := m.pursuit
	m.pursuit = &pursuit{began: m.steps}
	m.Explore(function, c)
	m.pursuit = outer
}

// leadsOn says whether a value is one of the pursued arguments, holds one, or closes over them.
func (p *pursuit) leadsOn(v Value) bool {
	switch v := v.(type) {
	case *Function:
		return v.properties.born > p.began || slices.ContainsFunc(v.leading, isHost)
	case *Object:
		return v != nil && v.born > p.began && slices.ContainsFunc(v.values, isHost)
	}
	return isHost(v)
}

func (m *Machine) isPursued(function *Function, c *Call) bool {
	p := m.pursuit
	return p != nil && m.exploring && (p.leadsOn(function) || p.leadsOn(function.this) || slices.ContainsFunc(c.Args, p.leadsOn))
}

// mayPursue lets a function be entered again, unless that would only repeat a call in progress.
func (m *Machine) mayPursue(function *Function, c *Call) bool {
	reenters := false
	for at := m.frame; at != nil; at = at.caller {
		if at.function != nil && at.function.Node == function.Node {
			if at.function.scope == function.scope && at.function.this == function.this && slices.Equal(at.args, c.Args) {
				return false
			}
			reenters = true
		}
	}
	if reenters {
		m.pursuit.reentries++
	}
	return (!reenters || m.pursuit.reentries <= maxReentries) && m.frame.depth < maxPursuitDepth && !m.exhausted() && m.hasBudget(hostShare)
}

// anyStep is what steps[i] may be when i is not known: each of a list's functions.
func anyStep(steps *List) Value {
	each := &choice{}
	for _, step := range steps.Items {
		if function, ok := step.(*Function); ok {
			each.options = append(each.options, option{unknownCondition, function})
		}
	}
	if len(each.options) == 0 {
		return nil
	}
	return each
}
