package eval

import (
	"reprobe/engine/source/syntax"
)

// flow is how a statement ended.
type flow int

const (
	onward flow = iota
	broke
	continued
	returned
)

func (m *Machine) exec(n syntax.Node, s *scope) flow {
	if m.steps++; !n.Exists() || m.tooDeep() {
		return onward
	}
	m.nesting++
	defer func() { m.nesting-- }()
	switch n.Kind() {
	case "statement_block":
		return m.execAll(n, m.newScope(s, false))
	case "block", "expression_statement", "ERROR":
		return m.execAll(n, s)
	case "lexical_declaration", "variable_declaration":
		m.declare(n, s)
	case "function_definition", "class_definition", "class_declaration", "abstract_class_declaration", "enum_declaration":
		m.write(&s.vars, n.Field("name").Text(), m.eval(n, s))
	case "decorated_definition":
		definition := n.Field("definition")
		m.write(&s.vars, definition.Field("name").Text(), m.decorate(definition, s))
	case "export_statement":
		m.export(n, s)
	case "import_statement", "import_from_statement":
		if n.File().IsPython() {
			m.importPython(n, s)
		}
	case "if_statement":
		return m.execIf(n, s)
	case "switch_statement":
		return m.execSwitch(n, s)
	case "for_in_statement", "for_statement", "while_statement", "do_statement":
		return m.execLoop(n, s)
	case "try_statement":
		return m.execTry(n, s)
	case "with_statement", "else_clause", "finally_clause", "labeled_statement":
		return m.execAll(n, s)
	case "match_statement", "case_clause", "catch_clause", "except_clause":
		m.maybe(func() flow { return m.execAll(n, s) })
	case "return_statement":
		m.frame.give(m.evalOr(n.Child(0), s, Nothing{}))
		return returned
	case "throw_statement", "raise_statement":
		return returned
	case "break_statement":
		return broke
	case "continue_statement":
		return continued
	case "global_statement", "nonlocal_statement":
		if s.outer == nil {
			s.outer = map[string]bool{}
		}
		for name := range n.Each() {
			s.outer[name.Text()] = true
		}
	case "function_declaration", "generator_function_declaration", "interface_declaration", "type_alias_declaration", "ambient_declaration":
	default:
		m.eval(n, s)
	}
	return onward
}

func (m *Machine) execAll(block syntax.Node, s *scope) flow {
	m.hoist(block, s)
	for statement := range block.Each() {
		if ended := m.exec(statement, s); ended != onward {
			return ended
		}
	}
	return onward
}

// hoist defines a block's functions before its statements run.
func (m *Machine) hoist(block syntax.Node, s *scope) {
	for statement := range block.Each() {
		if statement.Is("export_statement") {
			statement = statement.Field("declaration")
		}
		if statement.Is("function_declaration", "generator_function_declaration") {
			s.vars.set(statement.Field("name").Text(), m.function(statement, s))
		}
	}
}

func (m *Machine) declare(declaration syntax.Node, s *scope) {
	into := s
	if declaration.Is("variable_declaration") {
		into = s.function()
	}
	for declarator := range declaration.Each() {
		m.bind(declarator.Field("name"), m.evalOr(declarator.Field("value"), s, Nothing{}), s, into)
	}
}

// execTry takes the body to succeed, and its handlers to be possible.
func (m *Machine) execTry(n syntax.Node, s *scope) flow {
	ended := onward
	for part := range n.Each() {
		if part.Is("catch_clause", "except_clause") {
			result, gave := m.frame.result, m.frame.gave
			if m.exec(part, s); gave {
				m.frame.result = result
			}
			continue
		}
		ended = max(ended, m.exec(part, s))
	}
	if ended == returned && !m.frame.gave {
		return onward // it threw, and was caught
	}
	return ended
}

// execIf runs an if, or one of Python's elifs with all that follows it.
func (m *Machine) execIf(n syntax.Node, s *scope) flow {
	clauses := []syntax.Node{n}
	for part := range n.Each() {
		if part.FieldName() == "alternative" {
			clauses = append(clauses, part)
		}
	}
	return m.execClauses(clauses, s)
}

func (m *Machine) execClauses(clauses []syntax.Node, s *scope) flow {
	if len(clauses) == 0 {
		return onward
	}
	test, body, rest := clauses[0].Field("condition"), clauses[0].Field("consequence"), clauses[1:]
	if !test.Exists() {
		return m.exec(clauses[0], s)
	}
	value := m.eval(test, s)
	then := func() flow { return m.exec(body, s) }
	otherwise := func() flow { return m.execClauses(rest, s) }
	elseBody := syntax.Node{}
	if len(rest) > 0 {
		elseBody = rest[0]
	}
	if holds, known := truth(value); known && !m.exploring {
		taken, skipped, run, skip := body, elseBody, then, otherwise
		if !holds {
			taken, skipped, run, skip = elseBody, body, otherwise, then
		}
		m.ran[taken] = true
		// A switch that is off still declares what is behind it; a missing entry of a table does not.
		if value != (Nothing{}) && m.frame.loops == 0 && skipped.Exists() {
			m.leave(skipped, func() { m.maybe(skip) })
		}
		return run()
	}
	condition := conditionOf(value)
	first := m.maybe(func() flow {
		m.assume(condition.whenTrue, test, body)
		return then()
	})
	if !elseBody.Exists() {
		if first != onward {
			m.assumeFalse(condition, test, clauses[0].Parent())
		}
		return onward
	}
	return min(first, m.maybe(func() flow {
		m.assumeFalse(condition, test, elseBody)
		return otherwise()
	}))
}

func (m *Machine) execSwitch(n syntax.Node, s *scope) flow {
	subject := m.eval(n.Field("value"), s)
	s = m.newScope(s, false)
	// selected is what leads into the next case: its own label, or falling through.
	var selected Value = Bool(false)
	for clause := range n.Field("body").Each() {
		label := clause.Field("value")
		if label.Exists() {
			selected = anyOf(selected, equal(subject, m.eval(label, s)))
		} else {
			selected = anyOf(selected, Bool(true))
		}
		holds, known := truth(selected)
		if known = known && !m.exploring; known && !holds || !clause.Field("body").Exists() {
			continue
		}
		if known && label.Exists() {
			if ended := m.execAll(clause, s); ended == broke {
				return onward
			} else if ended != onward {
				return ended
			}
			continue
		}
		m.maybe(func() flow {
			m.assume(conditionOf(selected).whenTrue, clause, clause)
			return m.execAll(clause, s)
		})
		selected = Bool(false)
	}
	return onward
}
