package differential

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"reprobe/engine/check/compare"
	"reprobe/engine/check/expect"
	"reprobe/engine/report"
	"reprobe/engine/report/comparison"
	"reprobe/engine/scenario"
	"reprobe/engine/textfile"
)

// BrokenExpectations gives the head's broken checks that the base did not break too, and counts those that it did.
func BrokenExpectations(base, head report.Answers) (changes []comparison.Change, old int) {
	alike := func(a, b report.Check) bool {
		return a.Route == b.Route && compare.Outline(a.Message) == compare.Outline(b.Message)
	}
	var listed []report.Check
	for _, check := range head.Checks {
		// The id of a check on a made-up record is new in every run.
		i := slices.IndexFunc(base.Checks, func(before report.Check) bool { return before.ID == check.ID })
		if i < 0 {
			i = slices.IndexFunc(base.Checks, func(before report.Check) bool { return alike(before, check) })
		}
		switch {
		case check.State != report.CheckBroken || slices.ContainsFunc(listed, func(other report.Check) bool { return alike(other, check) }):
		case i >= 0 && base.Checks[i].State == report.CheckBroken:
			old++
		default:
			listed = append(listed, check)
			change := comparison.Change{
				ID:   comparison.NewID(comparison.BrokeExpectation, check.Route, compare.Outline(check.Message)),
				Kind: comparison.BrokeExpectation, Route: check.Route, Before: "not broken", After: check.Message,
			}
			if expect.InOwnFile(check.Origin) {
				change.At = check.Origin
			}
			if strings.HasPrefix(check.Request, "/") && strings.HasPrefix(check.Route, "GET ") {
				change.Steps = scenario.Scenario{scenario.Get("", check.Request)}
			}
			changes = append(changes, change)
		}
	}
	return changes, old
}

// EditedExpectations gives the base's declarations that the head no longer asks as much of.
func EditedExpectations(base, head expect.Source) []comparison.Change {
	var changes []comparison.Change
	now := declarationsOf(head)
	for _, was := range declarationsOf(base) {
		if slices.ContainsFunc(now, func(n *textfile.Node) bool { return asksAsMuch(n, was) }) {
			continue
		}
		change := comparison.Change{Kind: comparison.ExpectationEdited, Before: was.JSON(), After: "removed, or made a draft"}
		if route := textOf(was, "route"); route != "" {
			change.Route = cmp.Or(textOf(was, "method"), "GET") + " " + route
		}
		if i := slices.IndexFunc(now, func(n *textfile.Node) bool { return subjectOf(n) == subjectOf(was) }); i >= 0 {
			change.After, change.At = now[i].JSON(), fmt.Sprintf("%s:%d", head.Path, now[i].Line)
		}
		change.ID = comparison.NewID(change.Kind, change.Before, change.After)
		changes = append(changes, change)
	}
	return changes
}

func textOf(n *textfile.Node, key string) string {
	if member := n.Get(key); member != nil {
		return member.Text
	}
	return ""
}

func subjectOf(n *textfile.Node) [3]string {
	return [3]string{textOf(n, "flow"), cmp.Or(textOf(n, "method"), "GET"), textOf(n, "route")}
}

// declarationsOf lists those in force, of a file that has been loaded.
func declarationsOf(source expect.Source) []*textfile.Node {
	root, err := textfile.ParseJSON(source.Path, textfile.Decode(source.Content))
	if err != nil || root == nil {
		return nil
	}
	all := textfile.Each(cmp.Or(root.Get("expectations"), root))
	return slices.DeleteFunc(slices.Clone(all), func(n *textfile.Node) bool { return textOf(n, "draft") == "true" })
}

// asksAsMuch allows for further checks and further steps, and for notes.
func asksAsMuch(now, was *textfile.Node) bool {
	same := func(a, b *textfile.Node) bool { return reflect.DeepEqual(a.Value(), b.Value()) }
	for _, key := range keysOf(now, was) {
		before, after := was.Get(key), now.Get(key)
		isCheck := slices.Contains([]string{"json", "body", "responseHeaders"}, key)
		switch {
		case slices.Contains([]string{"note", "draft", "flow", "$schema"}, key), before == nil && (isCheck || key == "status" || key == "capture"):
		case before == nil || after == nil:
			return false
		case key == "steps":
			if len(after.Items) < len(before.Items) || !slices.EqualFunc(after.Items[:len(before.Items)], before.Items, asksAsMuch) {
				return false
			}
		case isCheck && after.Kind == textfile.List:
			for _, check := range textfile.Each(before) {
				if !slices.ContainsFunc(after.Items, func(kept *textfile.Node) bool { return same(kept, check) }) {
					return false
				}
			}
		case !same(before, after):
			return false
		}
	}
	return true
}

func keysOf(objects ...*textfile.Node) (keys []string) {
	for _, object := range objects {
		for _, member := range object.Items {
			keys = append(keys, member.Key)
		}
	}
	return keys
}
