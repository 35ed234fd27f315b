package probe

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

const (
	// Of a list's items, the first few are probed, and then each of a new shape.
	leadingItems = 5
	maxItems     = 12
)

// listedID is one id out of a list answer.
type listedID struct {
	value    string
	position int
}

// idsIn gives the values for a parameter that a list answer holds. With
// ownList, the list is that of the parameter's own resource, so that its items'
// ids are meant; otherwise only a field of the parameter's very name will do.
func idsIn(body []byte, parameter string, ownList bool) []listedID {
	var ids []listedID
	shapes, seen := map[string]bool{}, map[string]bool{}
	for position, item := range itemsOf(body) {
		value, shape := idOf(item, parameter, ownList), shapeOf(item)
		if value == "" || seen[value] || len(ids) >= leadingItems && shapes[shape] {
			continue
		}
		seen[value], shapes[shape] = true, true
		if ids = append(ids, listedID{value, position}); len(ids) == maxItems {
			break
		}
	}
	return ids
}

func itemsOf(body []byte) []any {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	var document any
	if decoder.Decode(&document) != nil {
		return nil
	}
	return unwrapList(document, 0)
}

var listWrappers = []string{"data", "items", "results", "rows", "records", "docs", "content", "_embedded"}

func unwrapList(value any, depth int) []any {
	object, isObject := value.(map[string]any)
	if !isObject || depth > 2 {
		list, _ := value.([]any)
		return list
	}
	keys := slices.Sorted(maps.Keys(object))
	for _, key := range slices.Concat(listWrappers, keys) {
		if key == "links" || key == "_links" || key == "errors" {
			continue
		}
		_, isList := object[key].([]any)
		if list := unwrapList(object[key], depth+1); len(list) > 0 && (isList || slices.Contains(listWrappers, key)) {
			return list
		}
	}
	// An object of records is a list whose keys are the ids.
	var list []any
	for _, key := range keys {
		if _, isRecord := object[key].(map[string]any); !isRecord || slices.Contains(listWrappers, key) {
			return nil
		}
		list = append(list, key)
	}
	return list
}

var nameSuffixes = []string{"uuid", "id", "pk", "slug", "code", "key", "number", "name"}

func idOf(item any, parameter string, ownList bool) string {
	record, isRecord := item.(map[string]any)
	if !isRecord {
		if !ownList {
			return ""
		}
		return scalar(item)
	}
	wanted := []string{plainName(parameter)}
	if ownList {
		// orderId, or mid, is the id of an item of its own list.
		if i := slices.IndexFunc(nameSuffixes, func(suffix string) bool { return strings.HasSuffix(wanted[0], suffix) }); i >= 0 {
			wanted = append(wanted, nameSuffixes[i])
		}
		wanted = append(wanted, nameSuffixes[:6]...)
	}
	keys := slices.Sorted(maps.Keys(record))
	for _, name := range wanted {
		for _, key := range keys {
			if plainName(key) == name && scalar(record[key]) != "" {
				return scalar(record[key])
			}
		}
	}
	for _, key := range keys {
		// An article's author has the username.
		if nested, isRecord := record[key].(map[string]any); isRecord && !ownList && idOf(nested, parameter, false) != "" {
			return idOf(nested, parameter, false)
		}
	}
	// book_id is the id in a list of books.
	for _, key := range keys {
		if ownList && strings.HasSuffix(plainName(key), "id") && len(plainName(key)) > 2 && onlyKeyEndingInID(keys, key) {
			return scalar(record[key])
		}
	}
	return ""
}

// onlyKeyEndingInID takes bookingid, which reads like paid or valid, only where the record has nothing else.
func onlyKeyEndingInID(keys []string, key string) bool {
	isID := func(k string) bool {
		return strings.HasSuffix(k, "_id") || strings.HasSuffix(k, "Id") || strings.HasSuffix(k, "ID") ||
			strings.HasSuffix(k, "id") && len(keys) == 1
	}
	return isID(key) && !slices.ContainsFunc(keys, func(other string) bool { return other != key && isID(other) })
}

func plainName(name string) string {
	return strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(name))
}

func scalar(value any) string {
	switch value := value.(type) {
	case json.Number:
		return value.String()
	case string:
		if len(value) <= 200 && value != "." && value != ".." {
			return value
		}
	}
	return ""
}

// shapeOf tells apart the items that lack a field or hold an empty one, since those are the ones that crash.
func shapeOf(item any) string {
	record, _ := item.(map[string]any)
	var shape strings.Builder
	for _, key := range slices.Sorted(maps.Keys(record)) {
		value := fmt.Sprint(record[key])
		fmt.Fprintf(&shape, "%s %T %t,", key, record[key], slices.Contains([]string{"", "0", "[]", "map[]", "false"}, value))
	}
	return shape.String()
}

// lookup is where in a list answer a request's id came from.
type lookup struct {
	list, parameter string
	ownList         bool
	id              listedID
	// active is set once the id is known to be gone after a restart.
	active bool
}

// HasListedID says that its path holds an id which the app itself listed, so that the record exists.
func (r Request) HasListedID() bool { return r.lookup != nil && r.lookup.ownList }

// IsListed says that the request is for an item of one of the app's own lists.
func (r Request) IsListed() bool {
	return r.HasListedID() && strings.HasSuffix(strings.TrimRight(r.Target, "/"), "/"+url.PathEscape(r.lookup.id.value))
}

// FollowID has a request find its id in the list again on each boot, for an app
// that makes new ids as it starts. It says whether that is news.
func (r Request) FollowID() bool {
	if r.lookup == nil || r.lookup.active {
		return false
	}
	r.lookup.active = true
	return true
}

func (c *Client) refreshed(ctx context.Context, r Request) Request {
	l := r.lookup
	if l == nil || !l.active {
		return r
	}
	items := itemsOf(c.fire(ctx, Request{Target: l.list}, false).Body)
	if l.id.position < len(items) {
		if id := idOf(items[l.id.position], l.parameter, l.ownList); id != "" {
			r.Target = strings.Replace(r.Target, "/"+url.PathEscape(l.id.value), "/"+url.PathEscape(id), 1)
			r.lookup = nil
		}
	}
	return r
}
