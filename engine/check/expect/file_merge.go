package expect

import (
	"slices"
	"strings"
)

// Merge brings into f what changed from base to theirs. Where both changed the
// declarations of one request, f's stay, and the request is among the clashes.
func (f *File) Merge(base, theirs *File) (merged *File, clashes []string, err error) {
	mine := slices.Concat(f.Beyond(base), base.Beyond(f))
	clashing := func(d *Declaration) bool {
		clash := slices.ContainsFunc(mine, d.Overlaps)
		if clash && !slices.Contains(clashes, d.Label()) {
			clashes = append(clashes, d.Label())
		}
		return clash
	}
	dropped := map[*Declaration][]string{}
	for _, removed := range base.Beyond(theirs) {
		if stale := f.Find(removed.Fingerprint()); stale != nil && !clashing(removed) {
			dropped[stale] = nil
		}
	}
	var added []string
	for _, d := range theirs.Beyond(base) {
		if f.Find(d.Fingerprint()) == nil && !clashing(d) {
			added = append(added, theirs.written(d))
		}
	}
	if merged, err = f.replace(dropped); err == nil {
		merged, err = merged.add(added)
	}
	return merged, clashes, err
}

// Import gives f with other's declarations, and names those of its own that made way for them.
func (f *File) Import(other *File) (merged *File, replaced []string, err error) {
	if strings.Trim(f.Text, "[] \t\n") == "" {
		return other, nil, nil
	}
	return f.takeIn(other, other.Declarations)
}

// takeIn puts some of other's declarations where f's for the same requests stood, or else at the end.
func (f *File) takeIn(other *File, incoming []*Declaration) (merged *File, replaced []string, err error) {
	taken := map[string]bool{}
	for _, d := range incoming {
		for _, key := range d.keys {
			taken[key] = taken[key] || !d.Draft
		}
	}
	waiting := (&File{Declarations: incoming}).Beyond(f)
	changes := map[*Declaration][]string{}
	for _, d := range f.Beyond(other) {
		if d.Draft || !slices.ContainsFunc(d.keys, func(key string) bool { return taken[key] }) {
			continue
		}
		changes[d], replaced = d.except(taken), append(replaced, d.Label())
		if i := slices.IndexFunc(waiting, d.Overlaps); i >= 0 {
			changes[d], waiting = append(changes[d], other.written(waiting[i])), slices.Delete(waiting, i, i+1)
		}
	}
	var added []string
	for _, d := range waiting {
		added = append(added, other.written(d))
	}
	if merged, err = f.replace(changes); err == nil {
		merged, err = merged.add(added)
	}
	return merged, replaced, err
}

// Beyond lists the declarations that other lacks.
func (f *File) Beyond(other *File) []*Declaration {
	return slices.DeleteFunc(slices.Clone(f.Declarations), func(d *Declaration) bool { return other.Find(d.Fingerprint()) != nil })
}

// Overrides says whether f, as the app's own file, sets aside any request of d.
func (f *File) Overrides(d *Declaration) bool {
	return slices.ContainsFunc(f.Declarations, d.Overlaps)
}

// Adopt gives the app's own file with each approved declaration that it
// overrides, in place of its own for the same requests.
func (s Source) Adopt(approved *File) ([]byte, error) {
	own, err := Parse(s.Path, s.Content)
	if err != nil {
		return nil, err
	}
	overridden := slices.DeleteFunc(approved.Beyond(own), func(d *Declaration) bool { return !own.Overrides(d) })
	if own, _, err = own.takeIn(approved, overridden); err != nil {
		return nil, err
	}
	return s.savedAlike(own.Text), nil
}

// except writes one declaration for each of d's other requests.
func (d *Declaration) except(taken map[string]bool) []string {
	rest := slices.DeleteFunc(slices.Clone(d.node.Items), func(n *node) bool { return n.Key == "route" || n.Key == "params" || n.Key == "query" })
	var kept []string
	for i, request := range d.requests {
		if !taken[d.keys[i]] {
			kept = append(kept, objectNode("", append([]*node{textNode("route", request.Target)}, rest...)...).Pretty(""))
		}
	}
	return kept
}
