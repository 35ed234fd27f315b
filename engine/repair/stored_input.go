package repair

import (
	"slices"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
)

// storedInput mends a crash on a value of the wrong type that an earlier request stored, by refusing that request.
// A field that was left out is another matter: the caller may have been right to.
func storedInput(c *crashContext) []fix {
	if !c.is("TypeError", "AttributeError") {
		return nil
	}
	return each(c.near(slices.Concat(code.Accesses, []string{"identifier", "call"})...), func(use node) []fix {
		path, need := storedPath(c, use), storedNeed(c, use)
		if len(path) == 0 || need == 0 {
			return nil
		}
		for _, write := range slices.Backward(c.problem.Earlier) {
			sent := typeAt(write.Sent, path)
			if slices.Contains(satisfying[need], sent) || sent == jsonUnreached || len(path) == 1 && (sent == jsonAbsent || sent == jsonNull) {
				continue
			}
			writer := newCrashContext(Problem{Failure: write, Project: c.Project})
			d := demand{use: storedFrom(writer, path), path: path, need: need, broke: []jsonType{sent}}
			summary := "Refuse " + write.Crash.Route + " when `" + d.name() + "` is of the wrong type."
			return attempt(summary, "No record with such a value is stored yet.", func(p *edit.Patch) bool {
				return d.use.Exists() && guardField(writer, p, d, len(path) == 1)
			})
		}
		return nil
	})
}

// storedPath is the field of a record that a value is, or is an item of.
func storedPath(c *crashContext, value node) []string {
	origin := c.Trace(value)
	if origin.Node.IsFallback() {
		origin = c.Trace(origin.Node.Field("left"))
	}
	switch list := c.Trace(origin.Owner); {
	case origin.Kind == flow.Field:
		return []string{origin.Key}
	case origin.Kind == flow.Element && list.Kind == flow.Field:
		return []string{list.Key, flow.Item}
	}
	return nil
}

func storedNeed(c *crashContext, use node) need {
	if code.Outer(use).Parent().IsFallback() {
		use = code.Outer(use).Parent()
	}
	if use.Parent().Is("generator_expression") && code.IsCall(code.CallTaking(use.Parent()), "sum") {
		return needsNumber
	}
	if need, _ := needOf(c, use, jsonUnreached); need == needsText || need == needsList || need == needsNumber {
		return need
	}
	return 0
}

// storedFrom is where a handler hands on a field of its body, or else the whole body.
func storedFrom(c *crashContext, path []string) node {
	uses := keep(bodyUses(c), func(use node) bool { return isHandedOn(c, use) && !code.IsTested(code.CallTaking(use)) })
	for _, wanted := range [][]string{path[:1], nil} {
		for _, use := range uses {
			if held, _ := c.BodyPath(use); slices.Equal(held, wanted) {
				return use
			}
		}
	}
	return node{}
}
