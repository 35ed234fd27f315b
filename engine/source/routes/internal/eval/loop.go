package eval

import "reprobe/engine/source/syntax"

func (m *Machine) execLoop(n syntax.Node, s *scope) flow {
	ended := onward
	turn := func(s *scope) bool {
		if ended = m.exec(n.Field("body"), s); ended == returned {
			return false
		}
		stop := ended == broke
		ended = onward
		return !stop
	}
	python := n.File().IsPython()
	switch over := n.Field("right"); {
	case over.Exists():
		items := m.eval(over, s)
		if object, ok := items.(*Object); ok && (python || n.HasToken("in")) {
			items = object.view("keys")
		} else if list, ok := items.(*List); ok && !python && n.HasToken("in") {
			items = m.listMethod(list, "keys", &Call{})
		}
		certain := m.each(items, func(item Value, _ int) bool {
			inner := s
			if !python {
				inner = m.newScope(s, false)
			}
			m.bind(n.Field("left"), item, inner, inner)
			return turn(inner)
		})
		if !certain {
			return onward
		}
	case n.Is("for_statement"):
		return m.execCounting(n, m.newScope(s, false))
	default:
		m.eval(n.Field("condition"), s)
		m.maybe(func() flow { return m.exec(n.Field("body"), s) })
	}
	return ended
}

// execCounting runs for(;;) for as long as its test is known, and then once more.
func (m *Machine) execCounting(n syntax.Node, s *scope) flow {
	m.exec(n.Field("initializer"), s)
	test := n.Field("condition")
	if test.Is("expression_statement") {
		test = test.Child(0)
	}
	m.frame.loops++
	defer func() { m.frame.loops-- }()
	for start, first := m.steps, true; m.mayRepeat(start); first = false {
		holds, known := truth(m.eval(test, s))
		if !known || !holds && first && m.exploring {
			m.maybe(func() flow {
				for _, counter := range s.vars.keys {
					s.vars.set(counter, nil)
				}
				return m.exec(n.Field("body"), s)
			})
		}
		if !known || !holds {
			break
		}
		assumed := m.assumed
		ended := m.exec(n.Field("body"), s)
		if m.assumed = assumed; ended == returned {
			return ended
		} else if ended == broke {
			break
		}
		m.eval(n.Field("increment"), s)
	}
	return onward
}

// each visits the items of a list until visit gives false. What is not known to be
// a list is visited once, with an unknown item; each then gives false.
func (m *Machine) each(items Value, visit func(item Value, i int) bool) (certain bool) {
	if object, ok := items.(*Object); ok {
		items = object.view("entries")
	}
	frame := m.frame
	frame.loops++
	defer func() { frame.loops-- }()
	list, ok := items.(*List)
	if !ok || len(list.Items) == 0 && m.exploring {
		list = &List{[]Value{nil}}
	}
	certain = true
	start, assumed := m.steps, m.assumed
	for i, item := range list.Items {
		more := true
		if item == nil {
			certain = false
			m.maybe(func() flow { visit(nil, i); return onward })
		} else {
			more = visit(item, i)
		}
		m.steps++
		if m.assumed = assumed; !more || !m.mayRepeat(start) {
			return certain && !more
		}
	}
	return certain
}

func (m *Machine) mayRepeat(start int) bool {
	const exploringLoop = 500
	if m.exploring && m.idleSince(start) > exploringLoop {
		return false
	}
	return m.idleSince(start) < m.frame.budget/2 && !m.exhausted()
}

// comprehend evaluates a Python comprehension, from one of its clauses on.
func (m *Machine) comprehend(clauses []syntax.Node, s *scope, emit func(*scope)) {
	switch {
	case len(clauses) == 0:
		emit(s)
	case clauses[0].Is("for_in_clause"):
		items := m.eval(clauses[0].Field("right"), s)
		if object, ok := items.(*Object); ok {
			items = object.view("keys")
		}
		m.each(items, func(item Value, _ int) bool {
			m.bind(clauses[0].Field("left"), item, s, s)
			m.comprehend(clauses[1:], s, emit)
			return true
		})
	default:
		if holds, known := truth(m.eval(clauses[0].Child(0), s)); holds || !known {
			m.comprehend(clauses[1:], s, emit)
		}
	}
}
