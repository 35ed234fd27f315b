package repair

import (
	"slices"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
)

// missedEntry mends Python's TABLE[key], which raises where other look-ups give nothing.
func (s *scene) missedEntry(subscript node) []fix {
	origin := s.Trace(subscript)
	if origin.Kind != flow.Lookup {
		return nil
	}
	if fixes := s.accumulator(subscript); len(fixes) > 0 {
		return fixes
	}
	q, table, key := s.searchOf(origin), code.Owner(subscript), code.Index(subscript)
	if q.isSubject(s) || !q.repeated && q.input.In != "" && s.answersOnlyWith(subscript) {
		return attempt(q.summary(s), q.assumption(), func(p *edit.Patch) bool {
			return s.refuseWhen(p, subscript, key.Text()+" not in "+table.Text(), q.refusal(s), key, table)
		})
	}
	return q.asNull(func(p *edit.Patch) bool {
		u := s.nulling(p)
		if u.computation(subscript) != subscript || isInText(subscript) {
			return u.when(key.Text()+" in "+table.Text(), subscript)
		}
		readWithDefault(p, subscript, "")
		return u.settles(subscript)
	})
}

// raisedByLookup mends the other Python look-ups that raise: next(), an index, and an ORM's get() and one().
func (s *scene) raisedByLookup() []fix {
	switch {
	case s.says("StopIteration"):
		return each(keep(s.near("call"), func(call node) bool { return call.Callee().Text() == "next" && len(call.Arguments()) == 1 }), s.exhausted)
	case s.is("IndexError"):
		return each(s.pinned(s.near("subscript")), s.pastTheEnd)
	case s.is("DoesNotExist", "NoResultFound") || s.is("ValueError") && s.says("is not in list"):
		return each(keep(s.failedCalls(), func(call node) bool {
			return code.Named(call, "get", "one", "scalar_one", "get_one", "index", "latest")
		}), s.raisingQuery)
	}
	return nil
}

func (s *scene) exhausted(call node) []fix {
	q, target := s.searchOf(s.Trace(call)), code.Target(call)
	if code.IsVariable(target) {
		q.noun = nounOf(s.Trace(target))
	}
	if !q.isSubject(s) && (q.repeated || !s.answersOnlyWith(call)) {
		return q.asNull(func(p *edit.Patch) bool {
			p.AddArgument(call, "None")
			return s.nulling(p).computation(call) == call && s.nulling(p).settles(call)
		})
	}
	return attempt(q.summary(s), q.assumption(), func(p *edit.Patch) bool {
		style, statement, refuse := edit.StyleOf(call), code.Statement(call), s.writer(p).Lines(call, q.refusal(s))
		if code.IsVariable(target) {
			p.AddArgument(call, "None")
			p.After(statement, style.If(style.Missing(target.Text()), refuse...)...)
			return len(refuse) > 0
		}
		name := code.FreeName(statement, code.Words(q.noun)...)
		p.Replace(call, name)
		p.Before(statement, append([]string{style.Declare(name, "next("+call.Argument(0).Text()+", None)")}, style.If(style.Missing(name), refuse...)...)...)
		return len(refuse) > 0 && code.VisibleAt(call, statement) && !code.IsConditional(call, statement)
	})
}

func (s *scene) pastTheEnd(subscript node) []fix {
	origin, list, index := s.Trace(subscript), code.Owner(subscript), code.Index(subscript)
	if origin.Kind != flow.Lookup {
		return nil
	}
	q := s.searchOf(origin)
	if target := code.Target(subscript); code.IsVariable(target) {
		q.noun = nounOf(s.Trace(target))
	}
	switch {
	case !q.isSubject(s) && !slices.Contains(origin.Selectors, index):
		return s.withoutMembers(subscript, list)
	case !q.isSubject(s):
		return nil
	case slices.Contains(origin.Selectors, index):
		return attempt(q.summary(s), q.assumption(), func(p *edit.Patch) bool {
			size := "len(" + list.Text() + ")"
			return s.refuseWhen(p, subscript, "not 0 <= "+index.Text()+" < "+size, q.refusal(s), index, list)
		})
	}
	return s.guards(q.summary(s), q.assumption(), guard{list, edit.StyleOf(list).Not, q.refusal(s), "matches"})
}

func (s *scene) raisingQuery(call node) []fix {
	origin := flow.Origin{Node: call, Selectors: slices.Collect(call.Find("argument_list")), Trail: []node{code.Target(call), call}}
	q := s.searchOf(origin)
	if !q.isSubject(s) {
		return nil
	}
	return attempt(q.summary(s), q.assumption(), func(p *edit.Patch) bool {
		class := s.class
		switch {
		case s.is("DoesNotExist") && code.Root(call).Declaration().Exists() && code.HasWord(call.Text(), "object"):
			class = code.Root(call).Text() + ".DoesNotExist"
		case s.is("DoesNotExist"):
			class = p.Import(call, "django.core.exceptions", "ObjectDoesNotExist")
		case s.is("NoResultFound"):
			class = p.Import(call, "sqlalchemy.exc", class)
		}
		return s.catchAround(p, call, class, q.refusal(s), q.noun)
	})
}

// returnedNothing mends a view that hands the framework the None of a look-up.
func (s *scene) returnedNothing() []fix {
	if !s.returnedNone() {
		return nil
	}
	return each(s.Handler.Returns(), func(result node) []fix {
		origin := s.Trace(result)
		if origin.Kind != flow.Lookup || !s.searchOf(origin).isSubject(s) {
			return nil
		}
		return s.refuseMissing(result, origin, s.searchOf(origin))
	})
}

// returnedNone says whether a Python framework complains that the view gave it None.
func (s *scene) returnedNone() bool {
	return s.says("either returned None", "It returned None") || s.is("ResponseValidationError") && s.says("'loc': ('response',)") && s.says("'input': None")
}
