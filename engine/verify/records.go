package verify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/check/compare"
	"reprobe/engine/host/launch"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/verify/loops"
)

// soundRecords judges the mends of crashes in a loop, where one record took the answer for all the others with it.
// With such records left out of both, the app as given and the app patched must answer the same.
func (t *trial) soundRecords(ctx context.Context) ([]string, error) {
	for _, m := range t.mended {
		if m.refusesEarlier() || !m.answer.Accepted() && (m.answer.Step.Intent.Varied || !m.answer.Sent.Reads() || m.answer.RefusesLogin()) {
			continue
		}
		why, err := t.judgeRecords(ctx, m)
		if err != nil {
			return nil, err
		} else if why != "" {
			return []string{why}, nil
		}
	}
	return nil, nil
}

func (t *trial) judgeRecords(ctx context.Context, m mend) (string, error) {
	request := m.answer.Sent.String()
	unseen := request + " crashed in a loop that could not be watched, so it cannot be told whether the other records come out as they did"
	s, err := t.sift(ctx, m.Finding)
	switch {
	case err != nil:
		return "", err
	case s.unseen:
		return unseen, nil
	case s.outcome == nil:
		return "", nil
	case !m.answer.Accepted():
		if len(s.sound) > 0 && (m.answer.Status == http.StatusNotFound || !readsRequest(t.Declared, m.Finding)) {
			return fmt.Sprintf("%s now answers %d for one record's fault, and so withholds the sound ones", request, m.answer.Status), nil
		}
		return "", nil
	}
	// Where every record crashed, the fault is the code's, and there is nothing to hold the answer to.
	if len(s.sound) == 0 && m.Crash.Steps.Reads() && !t.gainsFallback() {
		return "", nil
	}
	reference, last := referenceOf(m.Finding), len(m.Crash.Steps)-1
	reference.add(s.outcome)
	// A loop that has moved may be in a new file.
	moved := slices.DeleteFunc(slices.Sorted(maps.Keys(t.changes)), func(path string) bool { return t.Project.File(path) != nil })
	patched, err := reference.Run(ctx, t.Executor, s.rewrite(t.examiner.Project, t.changes, moved))
	if _, cannotBoot := errors.AsType[*launch.Obstacle](err); cannotBoot {
		return unseen, nil
	} else if err != nil {
		return "", err
	}
	changed, err := t.confirm(ctx, reference, s.rewrite(t.Project, nil, nil), patched, func(change compare.Change) bool {
		return change.Position != last || change.Kind == DataChanged || keepsAllItems(change, m.answer) && len(s.sound) > 0 ||
			len(s.sound) == 0 && change.After.Accepted
	})
	if err != nil {
		return "", err
	} else if len(changed) > 0 {
		return "with the record that crashed left out, " + changed[0], nil
	}
	return t.judgeUnsound(m, s, reference), nil
}

// keepsAllItems allows for a patch that mends the record before any loop sees it, so that it
// could not be left out: the answer is then the whole one, and must hold each item of the shorter.
func keepsAllItems(change compare.Change, whole *execute.Exchange) bool {
	before, wasJSON := scenario.ParseJSON(change.Before.Body)
	after, isJSON := scenario.ParseJSON(change.After.Body)
	longer := false
	var holds func(before, after any) bool
	holds = func(before, after any) bool {
		switch before := before.(type) {
		case map[string]any:
			members, _ := after.(map[string]any)
			return len(members) == len(before) && !slices.ContainsFunc(slices.Collect(maps.Keys(before)), func(name string) bool { return !holds(before[name], members[name]) })
		case []any:
			items, _ := after.([]any)
			longer = longer || len(items) == len(before)+1
			return len(items) <= len(before)+1 && !slices.ContainsFunc(before, func(item any) bool {
				return !slices.ContainsFunc(items, func(other any) bool { return reflect.DeepEqual(item, other) })
			})
		}
		return before == after
	}
	return wasJSON && isJSON && bytes.Equal(change.After.Body, whole.Body) && holds(before, after) && longer
}

// judgeUnsound looks at what the patch makes of the records that crashed.
func (t *trial) judgeUnsound(m mend, s *sifting, without *Reference) string {
	request, record := m.answer.Sent.String(), s.unsound[0]
	whole := m.answer.Transcript.Exchanges[:m.answer.Position+1]
	leavesTrace := slices.ContainsFunc(without.Changes(whole, t.Copy.Root()), func(c compare.Change) bool { return c.Position == m.answer.Position })
	readsOtherField := slices.ContainsFunc(slices.Collect(maps.Keys(record.Kinds())), func(name string) bool { return isOnlyIn(name, s.sound) && t.newlyNames(name) })
	mayDangle := len(record.Kinds()) == 0 || slices.ContainsFunc(m.Crash.Steps, removes)
	selects := t.selects(m, s.loop)
	switch missing, other := s.otherName(m); {
	case other != "" && !readsOtherField:
		return fmt.Sprintf("the record that crashed %s has no %s, but has %s, which no other has and the patch does not read", request, missing, other)
	case selects && leavesTrace && t.gainsFallback() && !readsOtherField && (len(s.sound) > 0 || !m.Crash.Steps.Reads()):
		return fmt.Sprintf("a default now decides that %s shows the record that crashed it, and whether it may cannot be told", request)
	case !selects && !leavesTrace && !mayDangle && m.answer.Sent.Reads() && givesOneEach(s, m.answer):
		return request + " now skips the record that crashed it"
	}
	return ""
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
		crashed := slices.ContainsFunc(m.Crash.Frames, func(frame report.Frame) bool { return frame.File == n.File().Path && frame.Line == test.Line() })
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
	parts := []any{document}
	if members, isObject := document.(map[string]any); isObject {
		parts = slices.Collect(maps.Values(members))
		if isMap && loop.Node.Is("dictionary_comprehension") && len(members) == len(s.sound) {
			return true
		}
	}
	isFlattened := strings.Contains(loop.Node.Parent().Parent().Text(), ".flat(") || strings.Contains(loop.Node.Text(), ".extend(")
	return (isMap || isPlainLoop) && !isFlattened && slices.ContainsFunc(parts, func(part any) bool {
		items, isList := part.([]any)
		return isList && len(items) == len(s.sound)
	})
}
