package explore

import (
	"fmt"
	"maps"
	"slices"

	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/value"
)

const (
	// Of a list's items, the first few are probed, and then each that differs from all before it.
	leadingItems = 5
	maxItems     = 30
	// maxChoices is the most values that a field may have and still be taken for an enum.
	maxChoices  = 8
	maxSeenText = 5
)

// item is one entry of a list in an answer.
type item struct {
	at    string
	value any
}

// harvest keeps the records that a first read lists.
func (e *explorer) harvest(op *operation, c *call, x *execute.Exchange) {
	document, isJSON := scenario.ParseJSON(x.Body)
	if !isJSON {
		return
	}
	from := sourceOf(x)
	items, key := listIn(document, "", "", 0)
	for _, noun := range slices.Compact([]string{op.noun, nounIn(key)}) {
		if noun == op.noun && noun != "" || e.named[noun] {
			e.keepListed(op, from, noun, items, c.records)
		}
	}
	eachObject(document, func(object map[string]any, _, _ string, _ int) {
		for _, name := range slices.Sorted(maps.Keys(object)) {
			e.see(name, object[name])
			e.see(op.noun+name, object[name])
		}
	})
	for _, listed := range firstOf(items, maxSeenText) {
		e.see(op.noun, listed.value)
		e.see(nounIn(key), listed.value)
	}
	// One record may hold a list of others.
	if object, isObject := document.(map[string]any); isObject && op.noun == "" {
		e.keepNested(op, from, object, "", c.records, key)
	}
}

func (e *explorer) keepListed(op *operation, from *source, noun string, items []item, parents map[string]*record) {
	for _, chosen := range distinct(items) {
		r := &record{name: e.newName(noun), noun: noun, source: from, parents: parents, from: op}
		if r.fields, _ = chosen.value.(map[string]any); r.fields != nil {
			r.at = chosen.at
			family := maps.Clone(parents)
			family[noun] = r
			e.keepNested(op, from, r.fields, r.at, family, "")
		} else if isKey(chosen.value) {
			r.id, r.where = chosen.value, chosen.at
		} else {
			continue
		}
		if len(e.listed[noun]) < 10*maxItems {
			e.listed[noun] = append(e.listed[noun], r)
		}
	}
}

func (e *explorer) keepNested(op *operation, from *source, object map[string]any, at string, parents map[string]*record, except string) {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		list, _ := object[key].([]any)
		noun := nounIn(key)
		if _, holdsRecords := firstItem(list).(map[string]any); holdsRecords && key != except && e.named[noun] && !e.nouns[noun] &&
			parents[noun] == nil {
			e.keepListed(op, from, noun, itemsAt(list, value.Field(at, key)), parents)
		}
	}
}

func firstItem(list []any) any {
	if len(list) == 0 {
		return nil
	}
	return list[0]
}

func (e *explorer) see(name string, v any) {
	name = scenario.PlainName(name)
	if name != "" && isKey(v) && len(e.seen[name]) < maxSeenText && !slices.Contains(e.seen[name], v) {
		e.seen[name] = append(e.seen[name], v)
	}
}

func (e *explorer) valuesSeen(name string) []any { return e.seen[scenario.PlainName(name)] }

var listWrappers = []string{"data", "items", "results", "result", "rows", "records", "docs", "content", "_embedded"}

// listIn finds the list that an answer is about, bare or wrapped, and the key that holds it.
func listIn(v any, at, key string, depth int) ([]item, string) {
	object, isObject := v.(map[string]any)
	if !isObject || depth > 2 {
		list, _ := v.([]any)
		return itemsAt(list, at), key
	}
	keys := slices.Sorted(maps.Keys(object))
	for _, name := range slices.Concat(listWrappers, keys) {
		if name == "links" || name == "_links" || name == "errors" {
			continue
		}
		_, isList := object[name].([]any)
		items, inner := listIn(object[name], value.Field(at, name), name, depth+1)
		if len(items) > 0 && (isList || slices.Contains(listWrappers, name)) {
			return items, inner
		}
	}
	// An object of records is a list whose keys are the ids.
	var items []item
	for _, name := range keys {
		if _, isRecord := object[name].(map[string]any); !isRecord || slices.Contains(listWrappers, name) {
			return nil, ""
		}
		items = append(items, item{value: name})
	}
	return items, key
}

func itemsAt(list []any, at string) []item {
	items := make([]item, len(list))
	for i, v := range list {
		items[i] = item{value.Item(at, i), v}
	}
	return items
}

// distinct picks the items that lack a field, hold an empty one, another type or another
// value of an enum, at any depth, since those are the ones that crash.
func distinct(items []item) []item {
	traits, choices := make([]map[string]string, len(items)), map[string]map[string]bool{}
	for i, listed := range items {
		traits[i] = map[string]string{}
		describe(listed.value, "", traits[i], 0)
		for path, text := range traits[i] {
			if choices[path] == nil {
				choices[path] = map[string]bool{}
			}
			choices[path][text] = true
		}
	}
	var chosen []item
	seen := map[string]bool{}
	for i, listed := range items {
		isNew := len(chosen) < leadingItems
		for path, text := range traits[i] {
			if isValue := path[0] == '='; !isValue || len(choices[path]) <= min(maxChoices, len(items)/2) {
				isNew, seen[path+text] = isNew || !seen[path+text], true
			}
		}
		if isNew && len(chosen) < maxItems {
			chosen = append(chosen, listed)
		}
	}
	return chosen
}

// describe notes the type at each path of a value, and under "=path" each text.
func describe(v any, path string, traits map[string]string, depth int) {
	trait := fmt.Sprintf("%T", v)
	switch v := v.(type) {
	case map[string]any:
		trait += fmt.Sprint(slices.Sorted(maps.Keys(v)))
		for key, member := range v {
			if depth < 4 {
				describe(member, path+"."+key, traits, depth+1)
			}
		}
	case []any:
		trait += fmt.Sprint(len(v) == 0)
		for _, member := range firstOf(v, 20) {
			describe(member, path+"[]", traits, depth+1)
		}
	case string:
		trait += fmt.Sprint(v == "")
		traits["="+path] = v
	default:
		trait += fmt.Sprint(slices.Contains([]string{"0", "false"}, fmt.Sprint(v)))
	}
	// The items of a list share a path, and each adds its own trait.
	traits[":"+path+" "+trait] = ""
}
