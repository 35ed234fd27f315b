package eval

import (
	"strconv"

	"reprobe/engine/source/syntax"
)

type scope struct {
	vars   Object
	parent *scope
	// whole marks the scope of a function or a file, as opposed to a block's.
	whole bool
	// outer lists the names that Python's global and nonlocal send elsewhere.
	outer map[string]bool
}

func (m *Machine) newScope(parent *scope, whole bool) *scope {
	return &scope{vars: Object{born: m.steps}, parent: parent, whole: whole}
}

func (s *scope) lookup(name string) (Value, bool) {
	for at := s; at != nil; at = at.parent {
		if v, ok := at.vars.lookup(name); ok {
			return v, true
		}
	}
	return nil, false
}

func (s *scope) value(name string) Value {
	v, _ := s.lookup(name)
	return v
}

// holder is the scope in which assigning to a name puts it.
func (s *scope) holder(name string, python bool) *scope {
	if python && !s.outer[name] {
		return s
	}
	at := s
	for at.parent != nil && !at.vars.Has(name) {
		at = at.parent
	}
	return at
}

func (s *scope) function() *scope {
	for !s.whole {
		s = s.parent
	}
	return s
}

// bind gives a value to each name of a pattern. It declares them in into, or assigns to them when that is nil.
func (m *Machine) bind(pattern syntax.Node, v Value, s, into *scope) {
	switch pattern = pattern.Unwrap(); pattern.Kind() {
	case "identifier", "shorthand_property_identifier_pattern":
		name := pattern.Text()
		if namer, ok := v.(Namer); ok {
			namer.Named(name)
		}
		if into == nil {
			m.write(&s.holder(name, pattern.File().IsPython()).vars, name, v)
		} else {
			into.vars.set(name, v)
		}
	case "assignment_pattern", "object_assignment_pattern":
		m.bind(pattern.Field("left"), m.orDefault(v, pattern.Field("right"), s), s, into)
	case "object_pattern":
		m.bindProperties(pattern, v, s, into)
	case "array_pattern", "pattern_list", "tuple_pattern", "list_pattern":
		for i, element := range pattern.Elements() {
			if element.Is("rest_pattern", "list_splat_pattern") {
				m.bind(element.Child(0), m.method(v, "slice", &Call{Args: []Value{Number(i)}}), s, into)
			} else if element.Exists() {
				m.bind(element, m.Get(v, strconv.Itoa(i)), s, into)
			}
		}
	case "member_expression", "attribute":
		object, name := pattern.Member()
		m.setIndex(m.eval(object, s), Text{S: name}, v)
	case "subscript_expression", "subscript":
		m.setIndex(m.eval(pattern.Child(0), s), m.eval(subscriptOf(pattern), s), v)
	}
}

func (m *Machine) bindProperties(pattern syntax.Node, v Value, s, into *scope) {
	for entry := range pattern.Each() {
		switch entry.Kind() {
		case "pair_pattern":
			m.bind(entry.Field("value"), m.index(v, m.key(entry.Field("key"), s)), s, into)
		case "object_assignment_pattern":
			m.bind(entry, m.Get(v, entry.Field("left").Text()), s, into)
		case "rest_pattern":
			m.bind(entry.Child(0), v, s, into)
		default:
			m.bind(entry, m.Get(v, entry.Text()), s, into)
		}
	}
}

// orDefault applies the default of a parameter or of a pattern.
func (m *Machine) orDefault(v Value, fallback syntax.Node, s *scope) Value {
	switch v.(type) {
	case Nothing:
		if fallback.Exists() {
			return m.eval(fallback, s)
		}
	case nil, *Outside:
		if text, ok := m.eval(fallback, s).(Text); ok {
			return guess(text)
		}
	}
	return v
}

func subscriptOf(n syntax.Node) syntax.Node {
	if n.Is("subscript") {
		return n.Field("subscript")
	}
	return n.Field("index")
}

// branch is code that may or may not run. What it overwrites is remembered, so
// that afterwards either value counts as possible.
type branch struct {
	began       int
	overwritten []overwrite
}

type overwrite struct {
	object *Object
	name   string
	old    Value
}

func (m *Machine) write(o *Object, name string, v Value) {
	if m.branch != nil && o.born < m.branch.began && o.Has(name) {
		m.branch.overwritten = append(m.branch.overwritten, overwrite{o, name, o.Get(name)})
	}
	o.set(name, v)
}

// maybe runs code that may not run.
func (m *Machine) maybe(run func() flow) flow {
	m.steps++
	outer, assumed, inner := m.branch, m.assumed, &branch{began: m.steps}
	m.branch = inner
	ended := run()
	m.branch, m.assumed = outer, assumed
	for i := len(inner.overwritten) - 1; i >= 0; i-- {
		was := inner.overwritten[i]
		now := was.object.Get(was.name)
		if was.old != (Nothing{}) || weight(now) == 0 {
			now = either(was.old, now)
		}
		was.object.set(was.name, was.old)
		m.write(was.object, was.name, now)
	}
	return ended
}
