package repair

import (
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
	"reprobe/engine/repair/internal/reply"
)

// lookUpFirst refuses before anything is written, where the handler writes first and finds a record missing afterwards.
func lookUpFirst(c *crashContext, origin flow.Origin, q search, unfit func(string) string) []fix {
	lookup := code.First(keep(origin.Trail, func(holder node) bool { return !code.IsVariable(holder) && reply.CanAnswer(c.Tracer, holder) })...)
	if !lookup.Exists() || c.problem.Sent.HasSafeMethod() || c.problem.Sent.Method == "" || lookup.Is("subscript") {
		return nil
	}
	statement, style := code.Statement(lookup), edit.StyleOf(lookup)
	loop := statement.Parent().Parent()
	inLoop := loop.Is("for_in_statement") || style.Python && loop.Is("for_statement")
	if inLoop && !code.VisibleAt(lookup, statement.Parent().Child(0)) {
		return nil
	}
	return attempt(q.summary(c), q.assumption(), func(p *edit.Patch) bool {
		moved, target := lookup, code.Target(lookup)
		if inLoop {
			moved = loop.Field("right")
		}
		for _, place := range placesBefore(c, moved) {
			conditions, known := conditionsOf(moved, place)
			if !known || len(conditions) > 0 || !code.VisibleAt(moved, place) || !changesData(c, place, 2) || place == statement {
				continue
			}
			refuse, value := c.writer(p).Lines(place, q.refusal(c)), code.Outer(lookup).Text()
			if code.IsAwaited(lookup) && style.Python {
				value = "(" + value + ")"
			}
			switch {
			case inLoop:
				head := strings.TrimSpace(loop.Text()[:loop.Field("body").Start()-loop.Start()])
				lines := slices.Concat([]string{head + style.ByLanguage(" {", "")}, edit.Nested(style.If(unfit(value), refuse...)))
				if !style.Python {
					lines = append(lines, "}")
				}
				p.Before(place, lines...)
			case code.IsVariable(target) && place.Parent() == statement.Parent() && !strings.Contains(statement.Text(), "\n"):
				p.Before(place, append([]string{statement.Text()}, style.If(unfit(target.Text()), refuse...)...)...)
				p.Remove(statement)
			default:
				p.Before(place, style.If(unfit(value), refuse...)...)
			}
			return len(refuse) > 0
		}
		return false
	})
}
