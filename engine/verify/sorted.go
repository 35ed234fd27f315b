package verify

import (
	"maps"
	"regexp"
	"slices"

	"reprobe/engine/check/crash"
	"reprobe/engine/scenario/execute"
)

var sorting = regexp.MustCompile(`(^|\.)(sort|sorted|toSorted|sortBy|orderBy)$`)

// sortsAbsentFirst refuses a default under which a record with no value outranks one that has it.
func (t *trial) sortsAbsentFirst(f crash.Finding, a *execute.Exchange) string {
	order := t.orderThatCrashed(f)
	for _, items := range listsIn(a.Body) {
		for i := 1; i < len(items) && order != ""; i++ {
			earlier, _ := items[i-1].(map[string]any)
			later, _ := items[i].(map[string]any)
			keys := slices.DeleteFunc(slices.Sorted(maps.Keys(later)), func(name string) bool { return !hasWord(order, name) })
			// With several keys, an absent value may rightly end each group.
			if len(keys) == 1 && earlier != nil && earlier[keys[0]] == nil && later[keys[0]] != nil {
				return "a record with no " + keys[0] + " now sorts ahead of those that have one"
			}
		}
	}
	return ""
}

// orderThatCrashed gives the text of the key or comparison of the sort in which the crash came, if it came in one.
func (t *trial) orderThatCrashed(f crash.Finding) string {
	for _, frame := range f.Crash.Frames {
		file := t.Project.File(frame.File)
		if !frame.App || file == nil {
			continue
		}
		for call := range file.Root().Find("call", "call_expression") {
			arguments := call.Field("arguments")
			if sorting.MatchString(call.Callee().Text()) && arguments.Line() <= frame.Line && frame.Line <= file.LineOf(call.End()-1) {
				return arguments.Text()
			}
		}
		return ""
	}
	return ""
}
