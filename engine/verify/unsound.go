package verify

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/check/compare"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/verify/loops"
)

// judgeUnsound looks at what the patch makes of the records that crashed.
func (t *trial) judgeUnsound(m mend, s *sifting, without *Reference) string {
	request, record := m.answer.Sent.String(), s.unsound[0]
	whole := m.answer.Transcript.Exchanges[:m.answer.Position+1]
	leavesTrace := slices.ContainsFunc(without.Changes(whole, t.Copy.Root()), func(c compare.Change) bool { return c.Position == m.answer.Position })
	readsOtherField := slices.ContainsFunc(
		slices.Collect(maps.Keys(record.Kinds())),
		func(name string) bool { return isOnlyIn(name, s.sound) && t.newlyNames(name) },
	)
	mayDangle := len(record.Kinds()) == 0 || slices.ContainsFunc(m.Crash.Steps, removes)
	selects := t.selects(m, s.loop)
	switch missing, other := s.otherName(m); {
	case longestList(m.answer.Body) < longestList(s.outcome.Last().Body):
		return request + " shows fewer of the sound records when the one that crashed is among them"
	case other != "" && !readsOtherField:
		return fmt.Sprintf(
			"the record that crashed %s has no %s, but has %s, which no other has and the patch does not read",
			request,
			missing,
			other,
		)
	case selects && leavesTrace && t.gainsFallback() && !readsOtherField && (len(s.sound) > 0 || !m.Crash.Steps.Reads()):
		return fmt.Sprintf("a default now decides that %s shows the record that crashed it, and whether it may cannot be told", request)
	case !leavesTrace && (record.Kinds()["id"] != "" || record.Kinds()["_id"] != "") && t.editsRemoval(m):
		return "the removal now takes with it the record that crashed " + request + ", and deleting more is no fix"
	case !selects && !leavesTrace && !mayDangle && m.answer.Sent.Reads() && givesOneEach(s, m.answer):
		return request + " now skips the record that crashed it"
	}
	return ""
}

// longestList counts the items of an answer that is a list, or of the longest list in one that is an object.
func longestList(body []byte) (longest int) {
	for _, items := range listsIn(body) {
		longest = max(longest, len(items))
	}
	return longest
}

func listsIn(body []byte) (lists [][]any) {
	document, _ := scenario.ParseJSON(body)
	parts := []any{document}
	if members, isObject := document.(map[string]any); isObject {
		parts = slices.Collect(maps.Values(members))
	}
	for _, part := range parts {
		if items, isList := part.([]any); isList {
			lists = append(lists, items)
		}
	}
	return lists
}

// editsRemoval says that the patch changes the handler of an earlier step which removes a record.
func (t *trial) editsRemoval(m mend) bool {
	return slices.ContainsFunc(m.Crash.Steps[:len(m.Crash.Steps)-1], func(step scenario.Step) bool {
		route := step.Intent.Route
		return removes(step) && plain(routeNamed(t.Declared, route).Handler) != plain(routeNamed(t.declared, route).Handler)
	})
}

func isOnlyIn(name string, others []loops.Record) bool {
	return !slices.ContainsFunc(others, func(r loops.Record) bool { return r.Kinds()[name] != "" })
}

// otherName finds a field that the crash missed, and one of the same kind that only the unsound record has in its place.
func (s *sifting) otherName(m mend) (missing, other string) {
	if len(s.sound) == 0 || !m.Crash.Steps.Reads() {
		return "", ""
	}
	usual, own := s.sound[0].Kinds(), s.unsound[0].Kinds()
	for _, missing := range slices.Sorted(maps.Keys(usual)) {
		for _, other := range slices.Sorted(maps.Keys(own)) {
			isRead := regexp.MustCompile(`(\.|\[['"]|get\(['"])` + regexp.QuoteMeta(other) + `\b`).Match(s.loop.Node.File().Source)
			if own[missing] == "" && own[other] == strings.TrimPrefix(usual[missing], "empty ") && isOnlyIn(other, s.sound) && !isRead {
				return missing, other
			}
		}
	}
	return "", ""
}

var keepsOrSkips = regexp.MustCompile(`\b(push|append|add|continue|yield)\b`)

// selects says that the crash came in the test which decides whether a record is taken.
func (t *trial) selects(m mend, loop loops.Loop) bool {
	if slices.Contains([]string{"filter", "find", "some", "every"}, loop.Method) {
		return true
	}
	patched := t.examiner.Project.File(loop.Node.File().Path)
	for n := range loop.Node.Find("if_clause", "if_statement") {
		test := n
		if n.Is("if_statement") {
			test = n.Field("condition")
		}
		crashed := slices.ContainsFunc(
			m.Crash.Frames,
			func(frame report.Frame) bool { return frame.File == n.File().Path && frame.Line == test.Line() },
		)
		isEdited := patched != nil && !strings.Contains(plain(patched.Root()), plain(test))
		if crashed && (n.Is("if_clause") && isEdited || keepsOrSkips.MatchString(n.Field("consequence").Text())) {
			return true
		}
	}
	return false
}

// givesOneEach says that the loop makes an item of each record, and that the answer shows as many as there are sound ones.
func givesOneEach(s *sifting, answer *execute.Exchange) bool {
	document, isJSON := scenario.ParseJSON(answer.Body)
	loop := s.loop
	isMap := loop.Method == "map" || loop.Node.Is("list_comprehension", "dictionary_comprehension") && !loop.Node.ChildOf("if_clause").Exists()
	if !isJSON {
		return isMap && answer.IsHTML()
	}
	isPlainLoop := loop.Node.Is("for_statement", "for_in_statement") || loop.Method == "forEach"
	// A test or a loop within it may rightly make nothing of a record.
	for n := range loop.Node.Find("if_statement", "for_statement", "for_in_statement", "spread_element") {
		isPlainLoop = isPlainLoop && n == loop.Node
	}
	if members, isObject := document.(map[string]any); isObject && isMap && loop.Node.Is("dictionary_comprehension") && len(members) == len(s.sound) {
		return true
	}
	isFlattened := strings.Contains(loop.Node.Parent().Parent().Text(), ".flat(") || strings.Contains(loop.Node.Text(), ".extend(")
	return (isMap || isPlainLoop) && !isFlattened &&
		slices.ContainsFunc(listsIn(answer.Body), func(items []any) bool { return len(items) == len(s.sound) })
}
