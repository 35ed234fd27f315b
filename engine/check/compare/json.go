package compare

import (
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"strings"

	"reprobe/engine/report"
	"reprobe/engine/report/comparison"
	"reprobe/engine/scenario"
)

func typeOf(value any) string {
	switch value.(type) {
	case map[string]any:
		return "an object"
	case []any:
		return "a list"
	case string:
		return "text"
	case json.Number:
		return "a number"
	case bool:
		return "true or false"
	default:
		return "null"
	}
}

func show(place string, value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It came from JSON.
	return labelled(place, strings.TrimSpace(text.String()))
}

func labelled(place, text string) string { return strings.TrimPrefix(place+": "+text, ": ") }

func (d *differ) value(place, field string, before, after any) {
	if typeOf(before) != typeOf(after) {
		kind := comparison.TypeChanged
		if before == nil {
			kind = ValueChanged
		}
		d.add(Difference{Kind: kind, Place: place, Field: field, Before: show(place, before), After: show(place, after)})
		return
	}
	switch before := before.(type) {
	case map[string]any:
		d.object(place, before, after.(map[string]any))
	case []any:
		d.list(place, field, before, after.([]any))
	default:
		d.leaf(place, field, before, after)
	}
}

func (d *differ) leaf(place, field string, before, after any) {
	if before == after {
		return
	}
	depth := inNumbers
	if was, isNumber := before.(json.Number); !isNumber {
		depth = d.depth(scenario.Text(before), scenario.Text(after))
	} else if sameNumber(was, after.(json.Number)) {
		return
	}
	d.add(Difference{Kind: ValueChanged, Place: place, Field: field, Before: show(place, before), After: show(place, after), Depth: depth})
}

// sameNumber takes 1.0 for 1, and keeps the digits of a long id.
func sameNumber(a, b json.Number) bool {
	x, okX := new(big.Float).SetPrec(256).SetString(a.String())
	y, okY := new(big.Float).SetPrec(256).SetString(b.String())
	return okX && okY && x.Cmp(y) == 0
}

// members names an object's members plainly, since a key may be an id. Those that are then alike become a list.
func (a Answer) members(object map[string]any) map[string]any {
	grouped := map[string][]any{}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		plain := a.Plain(key)
		grouped[plain] = append(grouped[plain], object[key])
	}
	members := map[string]any{}
	for key, values := range grouped {
		if members[key] = values[0]; len(values) > 1 {
			slices.SortStableFunc(values, func(x, y any) int { return strings.Compare(a.canonical(x), a.canonical(y)) })
			members[key] = values
		}
	}
	return members
}

func (d *differ) object(place string, before, after map[string]any) {
	before, after = d.before.members(before), d.after.members(after)
	keys := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		field := key
		// A key that is an id, a number or a date is data, and no part of the answer's shape.
		isData := strings.Contains(key, "{{") || outline(key) == "#" && key[0] <= '9'
		if isData {
			field = outline(key)
		}
		inner := strings.TrimPrefix(place+"."+field, ".")
		was, had := before[key]
		now, has := after[key]
		found := Difference{Kind: ValueChanged, Place: inner, Field: field, Before: labelled(inner, "absent"), After: labelled(inner, "absent")}
		switch {
		case had && has:
			d.value(inner, field, was, now)
			continue
		case had:
			if found.Before = show(inner, was); !isData {
				found.Kind = comparison.FieldRemoved
			}
		default:
			if found.After = show(inner, now); !isData {
				found.Kind = comparison.FieldAdded
			}
		}
		d.add(found)
	}
}

// canonical is equal for values that differ only in what is made up.
func (a Answer) canonical(value any) string { return a.Plain(scenario.Text(value)) }

// identity is the id of a record, or empty.
func (a Answer) identity(value any) string {
	record, _ := value.(map[string]any)
	for _, key := range []string{"id", "_id", "uuid", "slug"} {
		if id, has := record[key]; has && a.canonical(id) != scenario.Ref("id") {
			return a.canonical(id)
		}
	}
	return ""
}

// partners finds, for each item before, the position of the one after that is most like it, or -1.
func (d *differ) partners(before, after []any) (partners, spare []int) {
	partners, taken := slices.Repeat([]int{-1}, len(before)), make([]bool, len(after))
	for _, keyOf := range []func(Answer, any) string{
		Answer.identity, Answer.canonical, func(a Answer, item any) string { return outline(a.canonical(item)) },
	} {
		if !slices.Contains(partners, -1) {
			break
		}
		waiting := map[string][]int{}
		for j, item := range after {
			if !taken[j] {
				key := keyOf(d.after, item)
				waiting[key] = append(waiting[key], j)
			}
		}
		for i, item := range before {
			if partners[i] >= 0 {
				continue
			}
			if key := keyOf(d.before, item); key != "" && len(waiting[key]) > 0 {
				partners[i], waiting[key] = waiting[key][0], waiting[key][1:]
				taken[partners[i]] = true
			}
		}
	}
	for j := range after {
		if !taken[j] {
			spare = append(spare, j)
		}
	}
	return partners, spare
}

func (d *differ) list(place, field string, before, after []any) {
	partners, spare := []int{-1}, []int{0}
	if len(before) != 1 || len(after) != 1 {
		partners, spare = d.partners(before, after)
	}
	found := Difference{Kind: ValueChanged, Place: place + "[]#", Field: field + "[]"}
	switch {
	case len(before) != len(after):
		found.Before, found.After = labelled(place, report.Count(len(before), "item")), labelled(place, report.Count(len(after), "item"))
		d.add(found)
	case len(spare) == 0 && !slices.IsSorted(partners):
		found.Before, found.After, found.Reordered = show(place, before), show(place+" in another order", after), true
		d.add(found)
	}
	for i, j := range partners {
		if j < 0 && len(before) == len(after) {
			j, spare = spare[0], spare[1:]
		}
		if j >= 0 {
			d.value(place+"[]", field, before[i], after[j])
		}
	}
}
