package expect

import (
	"slices"
	"strings"

	"reprobe/engine/value"
)

// pair gives, for each of before, the index of what it became in after, or -1. It
// tries each likeness in turn on what is still unpaired. An empty likeness matches nothing.
func pair[T any](before, after []T, likenesses ...func(T) string) []int {
	became, taken := slices.Repeat([]int{-1}, len(before)), make([]bool, len(after))
	for _, likeness := range likenesses {
		free := map[string][]int{}
		for j, item := range after {
			if !taken[j] {
				key := likeness(item)
				free[key] = append(free[key], j)
			}
		}
		for i, item := range before {
			if became[i] >= 0 {
				continue
			}
			if key := likeness(item); key != "" && len(free[key]) > 0 {
				became[i], free[key] = free[key][0], free[key][1:]
				taken[became[i]] = true
			}
		}
	}
	return became
}

// Successors gives, for each of f's declarations, its index in a later version of the file, or -1 if it is gone.
func (f *File) Successors(later *File) []int {
	became := pair(f.Declarations, later.Declarations, (*Declaration).Fingerprint, (*Declaration).subject,
		func(d *Declaration) string { return kinship(d.node) })
	// What was rewritten from top to bottom is known by its place.
	for i := range became {
		if became[i] < 0 && len(became) == len(later.Declarations) && !slices.Contains(became, i) &&
			isFlow(f.Declarations[i].node) == isFlow(later.Declarations[i].node) {
			became[i] = i
		}
	}
	return became
}

// subject is the same for two declarations that ask the same.
func (d *Declaration) subject() string { return strings.Join(d.keys, "\n") }

// subjectOf is what a step asks, or what a check looks at.
func subjectOf(n *node) string {
	return membersOf(n, "as", "method", "route", "params", "query", "headers", "path")
}

// kinship survives a change of a declaration's values, or of a flow's name.
func kinship(n *node) string {
	if n.Get("route") == nil {
		return membersOf(n, "steps")
	}
	path, _, _ := strings.Cut(n.Get("route").Text, "?")
	return membersOf(n, "method") + path
}

func membersOf(n *node, keys ...string) string {
	var text string
	for _, key := range keys {
		if member := n.Get(key); member != nil {
			text += key + value.JSON(member.Value())
		}
	}
	return text
}
