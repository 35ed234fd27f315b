package repair

import (
	"slices"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
)

// failedLookups lists the values at the failure that come from a look-up, whether that gave nothing or raised.
func failedLookups(c *crashContext) []node {
	suspects := slices.Concat(c.absent(), c.missedKeys())
	if c.is("DoesNotExist", "NoResultFound", "StopIteration", "NotFoundError", "EntityNotFoundError") || c.says("StopIteration", "P2025") {
		suspects = c.failedCalls()
	}
	return keep(suspects, func(n node) bool { return c.Trace(n).Kind == flow.Lookup })
}

// listedRecord keeps a 404 from being offered for a record that the app lists: it is the look-up that is wrong.
func listedRecord(c *crashContext) []fix {
	earlier := c.crash.Steps[:max(len(c.crash.Steps)-1, 0)]
	if !c.problem.Listed || slices.ContainsFunc(earlier, deletes) {
		return nil
	}
	segments := segmentsOf(c.crash.Route)
	return each(failedLookups(c), func(value node) []fix {
		origin := c.Trace(value)
		q := searchOf(c, origin)
		at := slices.Index(segments, ":"+q.input.Name)
		isOwn := at == len(segments)-1 && !followsA404(value) || at > 0 && code.HasWord(segments[at-1], q.noun)
		if q.input.In != "path" || q.indirect || q.repeated || !isOwn {
			return nil
		}
		return append(
			comparedAsText(c, origin),
			ask("The app lists "+c.crash.Request+", and the look-up at "+origin.Node.Location()+" does not find it.",
				"Does it search by the right field, of the right type, in the right place?")...)
	})
}

// comparedAsText mends user.id === req.params.id, where the ids are numbers and the path is text.
func comparedAsText(c *crashContext, origin flow.Origin) []fix {
	var comparisons []node
	for _, selector := range origin.Selectors {
		comparisons = append(comparisons, keep(slices.Collect(selector.Find(code.Binaries...)), isEquality)...)
	}
	return each(comparisons, func(comparison node) []fix {
		stored, given := comparison.Child(0), comparison.Child(1)
		if c.Trace(stored).Kind == flow.Request {
			stored, given = given, stored
		}
		field := c.Trace(stored)
		records := siblings(c, field)
		if c.Trace(given).Input.In != "path" || field.Kind != flow.Field || len(records) == 0 ||
			slices.ContainsFunc(records, func(r record) bool { return kindOf(r[field.Key]) != "0" }) {
			return nil
		}
		return always(
			"Compare "+brief(stored)+" as text, which is how the path has it.",
			"The path holds the record's `"+field.Key+"`.",
			func(p *edit.Patch) {
				p.Wrap(stored, edit.StyleOf(stored).ByLanguage("String(", "str("), ")")
			},
		)
	})
}
