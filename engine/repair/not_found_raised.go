package repair

import (
	"slices"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
)

// missedEntry mends Python's TABLE[key], which raises where other look-ups give nothing.
func missedEntry(c *crashContext, subscript node) []fix {
	origin := c.Trace(subscript)
	if origin.Kind != flow.Lookup {
		return nil
	}
	if fixes := accumulator(c, subscript); len(fixes) > 0 {
		return fixes
	}
	q, table, key := searchOf(c, origin), code.Owner(subscript), code.Index(subscript)
	if q.isSubject(c) || !q.repeated && q.input.In != "" && answersOnlyWith(c, subscript) {
		return attempt(q.summary(c), q.assumption(), func(p *edit.Patch) bool {
			return refuseWhen(c, p, subscript, key.Text()+" not in "+table.Text(), q.refusal(c), key, table)
		})
	}
	return danglingReference(c, subscript, q, func(p *edit.Patch) bool {
		u := c.nulling(p)
		if u.computation(subscript) != subscript || isInText(subscript) {
			return u.when(key.Text()+" in "+table.Text(), subscript)
		}
		readWithDefault(p, subscript, "")
		return u.settles(subscript)
	})
}

// raisedByLookup mends the other Python look-ups that raise: next(), an index, and an ORM's get() and one().
func raisedByLookup(c *crashContext) []fix {
	switch {
	case c.says("StopIteration"):
		return c.each(keep(c.near("call"), func(call node) bool { return call.Callee().Text() == "next" && len(call.Arguments()) == 1 }), exhausted)
	case c.is("KeyError"):
		return c.each(keep(c.near("call"), func(call node) bool { return code.Named(call, "pop") && len(call.Arguments()) == 1 }), poppedEntry)
	case c.is("IndexError"):
		return c.each(c.pinned(c.near("subscript")), pastTheEnd)
	case c.is("DoesNotExist", "NoResultFound") || c.is("ValueError") && c.says("is not in list"):
		return c.each(keep(c.failedCalls(), func(call node) bool {
			return code.Named(call, "get", "one", "scalar_one", "get_one", "index", "latest")
		}), raisingQuery)
	}
	return nil
}

// poppedEntry mends TABLE.pop(key), which removes what the request names.
func poppedEntry(c *crashContext, call node) []fix {
	table, key := code.Receiver(call), call.Argument(0)
	q := searchOf(c, flow.Origin{Node: call, Selectors: []node{key}, Trail: []node{table}})
	return attempt(q.summary(c), q.assumption(), func(p *edit.Patch) bool {
		return q.isSubject(c) && (!c.problem.Listed || followsDelete(c)) &&
			refuseWhen(c, p, call, key.Text()+" not in "+table.Text(), q.refusal(c), key, table)
	})
}

func exhausted(c *crashContext, call node) []fix {
	q, target := searchOf(c, c.Trace(call)), code.Target(call)
	if code.IsVariable(target) {
		q.noun = nounOf(c.Trace(target))
	}
	if !q.isSubject(c) && (q.repeated || !answersOnlyWith(c, call)) {
		return q.asNull(func(p *edit.Patch) bool {
			p.AddArgument(call, "None")
			return c.nulling(p).computation(call) == call && c.nulling(p).settles(call)
		})
	}
	return attempt(q.summary(c), q.assumption(), func(p *edit.Patch) bool {
		style, statement, refuse := edit.StyleOf(call), code.Statement(call), c.writer(p).Lines(call, q.refusal(c))
		if code.IsVariable(target) {
			p.AddArgument(call, "None")
			p.After(statement, style.If(style.Missing(target.Text()), refuse...)...)
			return len(refuse) > 0
		}
		name := code.FreeName(statement, code.Words(q.noun)...)
		p.Replace(call, name)
		p.Before(
			statement,
			append([]string{style.Declare(name, "next("+call.Argument(0).Text()+", None)")}, style.If(style.Missing(name), refuse...)...)...)
		return len(refuse) > 0 && code.VisibleAt(call, statement) && !code.IsConditional(call, statement)
	})
}

func pastTheEnd(c *crashContext, subscript node) []fix {
	origin, list, index := c.Trace(subscript), code.Owner(subscript), code.Index(subscript)
	if origin.Kind != flow.Lookup {
		return nil
	}
	q := searchOf(c, origin)
	if target := code.Target(subscript); code.IsVariable(target) {
		q.noun = nounOf(c.Trace(target))
	}
	switch {
	case !q.isSubject(c) && !slices.Contains(origin.Selectors, index):
		return withoutMembers(c, subscript, list)
	case !q.isSubject(c):
		return nil
	case slices.Contains(origin.Selectors, index):
		return attempt(q.summary(c), q.assumption(), func(p *edit.Patch) bool {
			size := "len(" + list.Text() + ")"
			return refuseWhen(c, p, subscript, "not 0 <= "+index.Text()+" < "+size, q.refusal(c), index, list)
		})
	}
	return guardFixes(c, q.summary(c), q.assumption(), guard{list, edit.StyleOf(list).Not, q.refusal(c), "matches"})
}

func raisingQuery(c *crashContext, call node) []fix {
	origin := flow.Origin{Node: call, Selectors: slices.Collect(call.Find("argument_list")), Trail: []node{code.Target(call), call}}
	q := searchOf(c, origin)
	if !q.isSubject(c) {
		return nil
	}
	return attempt(q.summary(c), q.assumption(), func(p *edit.Patch) bool {
		class := c.class
		switch {
		case c.is("DoesNotExist") && call.ChainRoot().Declaration().Exists() && code.HasWord(call.Text(), "object"):
			class = call.ChainRoot().Text() + ".DoesNotExist"
		case c.is("DoesNotExist"):
			class = p.Import(call, "django.core.exceptions", "ObjectDoesNotExist")
		case c.is("NoResultFound"):
			class = p.Import(call, "sqlalchemy.exc", class)
		}
		return catchAround(c, p, call, class, q.refusal(c), q.noun)
	})
}

// returnedNothing mends a view that hands the framework the None of a look-up.
func returnedNothing(c *crashContext) []fix {
	if !returnedNone(c) {
		return nil
	}
	return each(c.Handler.Returns(), func(result node) []fix {
		origin := c.Trace(result)
		if origin.Kind != flow.Lookup || !searchOf(c, origin).isSubject(c) {
			return nil
		}
		return refuseMissing(c, result, origin, searchOf(c, origin))
	})
}

// returnedNone says whether a Python framework complains that the view gave it None.
func returnedNone(c *crashContext) bool {
	return c.says("either returned None", "It returned None") ||
		c.is("ResponseValidationError") && c.says("'loc': ('response',)") && c.says("'input': None")
}
