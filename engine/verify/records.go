package verify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"

	"reprobe/engine/check/compare"
	"reprobe/engine/host/launch"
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
	if _, cannotBoot := errors.AsType[*launch.SetupError](err); cannotBoot {
		return unseen, nil
	} else if err != nil {
		return "", err
	}
	changed, err := t.confirm(ctx, reference, s.rewrite(t.Project, nil, nil), patched, func(change compare.Change) bool {
		return change.Position != last || change.Kind == DataChanged || addsOnlyTheRecord(change, m.answer, s.unsound[0]) && len(s.sound) > 0 ||
			len(s.sound) == 0 && change.After.Accepted
	})
	if err != nil {
		return "", err
	} else if len(changed) > 0 {
		return "with the record that crashed left out, " + changed[0], nil
	}
	return t.judgeUnsound(m, s, reference), nil
}

// addsOnlyTheRecord allows for a patch that mends the record before any loop sees it, so that it could
// not be left out. The answer is then the whole one: each item of the shorter, and one for that record.
func addsOnlyTheRecord(change compare.Change, whole *execute.Exchange, record loops.Record) bool {
	before, wasJSON := scenario.ParseJSON(change.Before.Body)
	after, isJSON := scenario.ParseJSON(change.After.Body)
	own, _ := scenario.ParseJSON([]byte(record.Text))
	added := false
	var holds func(before, after any) bool
	holds = func(before, after any) bool {
		members, isObject := before.(map[string]any)
		membersNow, _ := after.(map[string]any)
		if isObject && len(members) == len(membersNow) {
			return !slices.ContainsFunc(slices.Collect(maps.Keys(members)), func(name string) bool { return !holds(members[name], membersNow[name]) })
		}
		items, isList := before.([]any)
		itemsNow, _ := after.([]any)
		for i, item := range itemsNow {
			if isList && reflect.DeepEqual(items, slices.Delete(slices.Clone(itemsNow), i, i+1)) && isMadeOf(item, own) {
				added = true
				return true
			}
		}
		return reflect.DeepEqual(before, after)
	}
	return wasJSON && isJSON && bytes.Equal(change.After.Body, whole.Body) && holds(before, after) && added
}

// isMadeOf says that at least half of an item's values are the record's.
func isMadeOf(item, record any) bool {
	values, own := leavesOf(item), leavesOf(record)
	foreign := slices.DeleteFunc(slices.Clone(values), func(value string) bool { return slices.Contains(own, value) })
	return len(values) > 0 && len(foreign)*2 <= len(values)
}

// leavesOf lists the texts and numbers of a document that are not empty or zero.
func leavesOf(document any) (leaves []string) {
	switch document := document.(type) {
	case map[string]any:
		return leavesOf(slices.Collect(maps.Values(document)))
	case []any:
		for _, item := range document {
			leaves = append(leaves, leavesOf(item)...)
		}
	case string, json.Number:
		if text := scenario.Text(document); text != "" && text != "0" {
			return []string{text}
		}
	}
	return leaves
}
