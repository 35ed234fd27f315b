package compare

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/scenario"
)

// sameBody leaves out the parts in which the earlier bodies differ from each other.
func sameBody(before [][]byte, after []byte) bool {
	texts, documents := make([]string, len(before)), make([]any, len(before))
	document, isJSON := scenario.ParseJSON(after)
	for i, body := range before {
		var valid bool
		documents[i], valid = scenario.ParseJSON(body)
		texts[i], isJSON = string(body), isJSON && valid
	}
	if isJSON {
		return sameJSON(documents, document)
	}
	return sameText(texts, string(after), 0)
}

func sameJSON(before []any, after any) bool {
	equals := func(to any) func(any) bool { return func(v any) bool { return reflect.DeepEqual(v, to) } }
	if slices.ContainsFunc(before, equals(after)) {
		return true
	}
	if all(before, equals(before[0])) {
		return false
	}
	before = slices.DeleteFunc(slices.Clone(before), func(v any) bool { return reflect.TypeOf(v) != reflect.TypeOf(after) })
	if len(before) == 0 {
		return false
	}
	switch after := after.(type) {
	case map[string]any:
		return sameObject(before, after)
	case []any:
		return sameList(before, after)
	}
	return true
}

func sameObject(before []any, after map[string]any) bool {
	keysOf := func(v any) []string { return slices.Sorted(maps.Keys(v.(map[string]any))) }
	steadyKeys := all(before, func(v any) bool { return slices.Equal(keysOf(v), keysOf(before[0])) })
	if steadyKeys && !slices.Equal(keysOf(after), keysOf(before[0])) {
		return false
	}
	for key := range before[0].(map[string]any) {
		var values []any
		for _, object := range before {
			if value, has := object.(map[string]any)[key]; has {
				values = append(values, value)
			}
		}
		if value, has := after[key]; len(values) == len(before) && (!has || !sameJSON(values, value)) {
			return false
		}
	}
	return true
}

func sameList(before []any, after []any) bool {
	first := before[0].([]any)
	if !all(before, func(v any) bool { return len(v.([]any)) == len(first) }) {
		return len(after) > 0 || slices.ContainsFunc(before, func(v any) bool { return len(v.([]any)) == 0 })
	}
	if len(after) != len(first) {
		return false
	}
	if all(before, func(v any) bool { return slices.Equal(unordered(v.([]any)), unordered(first)) }) {
		return slices.Equal(unordered(after), unordered(first))
	}
	for i := range after {
		var values []any
		for _, list := range before {
			values = append(values, list.([]any)[i])
		}
		if !sameJSON(values, after[i]) {
			return false
		}
	}
	return true
}

func unordered(list []any) []string {
	items := make([]string, len(list))
	for i, item := range list {
		items[i] = fmt.Sprintf("%#v", item)
	}
	slices.Sort(items)
	return items
}

// textCuts split a text into lines, and then a line into words.
var textCuts = []*regexp.Regexp{regexp.MustCompile(`\n`), regexp.MustCompile(`[\s"'<>]+`)}

func sameText(before []string, after string, depth int) bool {
	if slices.Contains(before, after) {
		return true
	}
	if all(before, func(text string) bool { return text == before[0] }) {
		return false
	}
	if depth == len(textCuts) {
		return true
	}
	got := textCuts[depth].Split(after, -1)
	parts := make([][]string, len(before))
	for i, text := range before {
		parts[i] = textCuts[depth].Split(text, -1)
	}
	if !all(parts, func(p []string) bool { return len(p) == len(parts[0]) }) {
		return keepsEnds(parts, got)
	}
	if len(got) != len(parts[0]) {
		return isBinary(after)
	}
	for i := range got {
		column := make([]string, len(parts))
		for j := range parts {
			column[j] = parts[j][i]
		}
		if !sameText(column, got[i], depth+1) {
			return false
		}
	}
	return true
}

// isBinary spots random bytes, in which line ends fall by chance.
func isBinary(text string) bool { return text != strings.ToValidUTF8(text, "") }

// keepsEnds is for texts of varying length: what they all begin and end with must stay.
func keepsEnds(before [][]string, after []string) bool {
	for _, at := range []func(parts []string, i int) string{
		func(parts []string, i int) string { return parts[i] },
		func(parts []string, i int) string { return parts[len(parts)-1-i] },
	} {
		for i := 0; all(before, func(p []string) bool { return i < len(p) && at(p, i) == at(before[0], i) }); i++ {
			if i >= len(after) || at(after, i) != at(before[0], i) {
				return false
			}
		}
	}
	return true
}

func all[T any](list []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(list, func(item T) bool { return !holds(item) })
}

func firstDifference(before, after string) (was, now string) {
	const around = 30
	i := 0
	for i < len(before) && i < len(after) && before[i] == after[i] {
		i++
	}
	cut := func(text string) string {
		return strings.ToValidUTF8(text[max(i-around, 0):min(i+around, len(text))], "")
	}
	return cut(before), cut(after)
}
