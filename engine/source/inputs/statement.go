package inputs

import (
	"cmp"
	"slices"
	"strconv"

	"reprobe/engine/source/syntax"
)

// frame is one call of a function.
type frame struct {
	result value
	// given lists what a predicate has demanded so far, on pain of returning false.
	given []fact
}

// run steps through a statement, taking both ways wherever it cannot tell. It says whether the code surely left.
func (r *reader) run(n syntax.Node, s *scope) (left bool) {
	if !n.Exists() || r.spent() || r.nesting > maxNesting {
		return false
	}
	r.nesting++
	defer func() { r.nesting-- }()
	if n == r.branch.Body && !n.Contains(r.branch.Test) {
		defer r.record()()
	}
	switch n.Kind() {
	case "statement_block", "block", "else_clause", "lexical_declaration", "variable_declaration", "finally_clause":
		return r.runAll(n.Children(), s)
	case "variable_declarator":
		v := r.eval(n.Field("value"), s)
		r.annotate(v, n.Field("type").Child(0))
		r.bind(n.Field("name"), v, s, true)
	case "function_declaration", "function_definition":
		s.variables[n.Field("name")] = &closure{node: n, scope: s}
	case "decorated_definition":
		r.run(n.Field("definition"), s)
	case "return_statement":
		r.frame.result = prefer(r.frame.result, r.eval(n.Child(0), s))
		return true
	case "throw_statement", "raise_statement":
		return true
	case "if_statement":
		return r.runIf(n, n.Children()[min(2, len(n.Children())):], s)
	case "switch_statement":
		r.runSwitch(n, s)
	case "for_in_statement", "for_statement":
		r.runLoop(n, s)
	case "assert_statement":
		r.insist(testOf(r.eval(n.Child(0), s)).ifTrue)
	case "try_statement", "with_statement", "while_statement", "do_statement", "match_statement", "case_clause":
		for child := range n.Each() {
			r.run(child, s)
		}
	case "catch_clause", "except_clause", "class_declaration", "class_definition":
	default:
		r.eval(n, s)
	}
	return false
}

func (r *reader) runAll(statements []syntax.Node, s *scope) (left bool) {
	guards := r.guards
	defer func() { r.guards = guards }()
	for _, statement := range statements {
		if r.run(statement, s) {
			return true
		}
		// The rest of the block stands behind a router's guard.
		if statement.Parent() == r.branch.Body && statement.Contains(r.branch.Test) {
			defer r.record()()
		}
	}
	return false
}

// record takes down what the code does until the function that it gives is called.
func (r *reader) record() (stop func()) {
	recording, guards := r.recording, r.guards
	r.recording, r.guards, r.reachedBranch = true, nil, true
	return func() { r.recording, r.guards = recording, guards }
}

// runIf runs an if or an elif, and the clauses that follow it.
func (r *reader) runIf(n syntax.Node, rest []syntax.Node, s *scope) (left bool) {
	then, otherwise := n.Field("consequence"), syntax.Node{}
	if len(rest) > 0 {
		otherwise = rest[0]
	}
	runThen := func() bool { return r.run(then, s) }
	runElse := func() bool {
		if otherwise.Is("elif_clause") {
			return r.runIf(otherwise, rest[1:], s)
		}
		return r.run(otherwise, s)
	}
	condition := r.eval(n.Field("condition"), s)
	switch condition {
	case true:
		return runThen()
	case false:
		return runElse()
	}
	t := testOf(condition)
	thenRefuses, elseRefuses := refuses(then), refuses(otherwise)
	if !otherwise.Exists() && exitOf(then).Exists() && !thenRefuses {
		elseRefuses = refuses(lastResort(n))
	}
	switch {
	case exitOf(then).Child(0).Is("false"):
		r.frame.given = bounded(slices.Concat(r.frame.given, t.ifFalse))
		return runElse()
	case thenRefuses && !elseRefuses, givesUp(then, t.ifTrue) && !elseRefuses:
		r.insist(t.ifFalse)
		r.guarded(nil, runThen)
		return runElse()
	case elseRefuses && !thenRefuses:
		r.insist(t.ifTrue)
		runThen()
		r.guarded(nil, runElse)
		return false
	}
	r.consider(t)
	thenLeft, elseLeft := r.guarded(guardOf(t.ifTrue), runThen), r.guarded(guardOf(t.ifFalse), runElse)
	if thenLeft && len(t.ifTrue) > 0 {
		r.guards = append(slices.Clip(r.guards), guardOf(t.ifFalse))
	}
	return thenLeft && elseLeft
}

// guarded runs code that only some requests reach: those that have the guard, if there is one.
func (r *reader) guarded(guard *place, run func() bool) bool {
	guards := r.guards
	r.guards = append(slices.Clip(guards), guard)
	defer func() { r.guards = guards }()
	return run()
}

func guardOf(facts []fact) *place {
	if len(facts) > 0 && facts[0].present {
		return facts[0].of
	}
	return nil
}

func (r *reader) runSwitch(n syntax.Node, s *scope) {
	subject := r.eval(n.Field("value"), s)
	cases, matched := &test{}, false
	for i, clause := range n.Field("body").Children() {
		label := clause.Field("value")
		body := slices.DeleteFunc(clause.Children(), func(child syntax.Node) bool { return child == label })
		equal := r.equals(subject, r.eval(label, s))
		switch {
		case equal == false && !matched:
			continue
		case !label.Exists() && refuses(clause):
			r.insist(cases.ifTrue)
		case i == 0:
			cases = testOf(equal)
		default:
			cases = cases.or(testOf(equal))
		}
		r.consider(testOf(equal))
		r.runCase(clause, body, equal == true || matched, s)
		if matched = (equal == true || matched) && len(body) == 0; equal == true && !matched {
			return
		}
	}
}

func (r *reader) runCase(clause syntax.Node, body []syntax.Node, sure bool, s *scope) {
	if clause == r.branch.Body || clause.Field("value").Contains(r.branch.Test) || clause == r.branch.Test {
		defer r.record()()
		sure = true
	}
	if sure {
		r.runAll(body, s)
	} else {
		r.guarded(nil, func() bool { return r.runAll(body, s) })
	}
}

func (r *reader) runLoop(n syntax.Node, s *scope) {
	if !n.Field("right").Exists() {
		for child := range n.Each() {
			r.run(child, s)
		}
		return
	}
	over := r.eval(n.Field("right"), s)
	if _, isPlace := over.(*place); isPlace && n.HasToken("in") && !n.File().IsPython() {
		over = nil // its keys
	}
	r.each(over, func(item value) {
		r.bind(n.Field("left"), item, s, true)
		r.run(n.Field("body"), s)
	})
}

// each visits the items of a list, or one that stands for all of them.
func (r *reader) each(over value, visit func(item value)) {
	switch over := over.(type) {
	case *list:
		for _, item := range slices.Clone(over.items) {
			visit(item)
		}
	case *object:
		for _, key := range slices.Clone(over.keys) {
			visit(key)
		}
	case class:
		for _, member := range r.constants(over) {
			visit(member)
		}
	case *place:
		r.guarded(over, func() bool {
			if over.parent == nil && (over != r.body || len(over.fields) > 0) {
				visit(nil)
			} else {
				visit(r.see(over.item()))
			}
			return false
		})
	case request:
		visit(rawBody{})
	default:
		r.guarded(nil, func() bool {
			visit(nil)
			return false
		})
	}
}

// bind gives a value to a name, a member or a pattern.
func (r *reader) bind(target syntax.Node, v value, s *scope, fresh bool) {
	if r.spent() {
		return
	}
	switch target.Kind() {
	case "identifier", "shorthand_property_identifier_pattern":
		name := target.Declaration().Name
		if holder := s.holder(name); holder != nil && !fresh {
			holder.variables[name] = reassigned(holder.variables[name], v)
		} else if name.Exists() {
			s.variables[name] = v
		}
	case "assignment_pattern", "object_assignment_pattern":
		fallback := r.eval(target.Field("right"), s)
		if p, ok := v.(*place); ok {
			r.fallBack(p, fallback)
		}
		r.bind(target.Field("left"), prefer(v, fallback), s, fresh)
	case "object_pattern":
		for entry := range target.Each() {
			if entry.Is("rest_pattern") {
				r.bind(entry.Child(0), v, s, fresh)
				continue
			}
			key := cmp.Or(entry.Field("key"), entry.Field("left"), entry).Key()
			r.bind(cmp.Or(entry.Field("value"), entry), r.member(v, key), s, fresh)
		}
	case "array_pattern", "pattern_list", "tuple_pattern", "list_pattern":
		for i, element := range target.Elements() {
			r.bind(element, r.member(v, strconv.Itoa(i)), s, fresh)
		}
	default:
		if owner, name := r.memberParts(target, s); owner.Exists() {
			r.assignMember(owner, r.eval(owner, s), name, v)
		}
	}
}

// reassigned forgets a constant, since either of the two may be what the variable holds.
func reassigned(was, now value) value {
	if fromRequest(now, 0) || was == nil && TypeOf(now) == "" {
		return now
	} else if fromRequest(was, 0) {
		return was
	} else if TypeOf(now) == "" {
		return now
	}
	return nil
}

func (r *reader) assignMember(ownerNode syntax.Node, owner value, name string, v value) {
	switch owner := owner.(type) {
	case *object:
		owner.set(name, v)
	case request:
		r.attached.set(name, v)
	}
	if p, ok := v.(*place); ok && name != "" {
		record := &object{}
		record.set(name, p)
		r.store(r.modelOf(ownerNode, owner), record, false)
	}
}
