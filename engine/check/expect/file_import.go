package expect

import (
	"slices"
	"strings"
)

// Import gives f with other's declarations and comments, and names those of its own that made way for them.
func (f *File) Import(other *File) (merged *File, replaced []string, err error) {
	if strings.Trim(f.Text, "[] \t\n") == "" {
		return other, nil, nil
	}
	if merged, replaced, err = f.takeIn(other, other.Declarations); err != nil {
		return nil, nil, err
	}
	var rest []string
	for _, p := range other.layout().pieces {
		rest = append(rest, p.comments()...)
	}
	if rest = slices.DeleteFunc(rest, func(comment string) bool { return strings.Contains(merged.Text, comment) }); len(rest) > 0 {
		merged, err = merged.edit(nil, commentPieces(rest))
	}
	return merged, replaced, err
}

// takeIn puts some of other's declarations where f's for the same requests stood, or else at the end.
func (f *File) takeIn(other *File, incoming []*Declaration) (merged *File, replaced []string, err error) {
	listed, list, err := other.asList()
	if err != nil {
		return nil, nil, err
	}
	theirs := layOut(listed.Text, list)
	written := func(d *Declaration) []piece {
		item := list.Items[slices.Index(other.Declarations, d)]
		pieces := theirs.around(slices.IndexFunc(theirs.pieces, func(p piece) bool { return p.node == item }))
		return slices.DeleteFunc(pieces, func(p piece) bool { return p.isComment() && strings.Contains(f.Text, p.text) })
	}
	taken := map[string]bool{}
	for _, d := range incoming {
		for _, key := range d.keys {
			taken[key] = taken[key] || !d.Draft
		}
	}
	waiting := (&File{Declarations: incoming}).Beyond(f)
	changes := map[*Declaration][]piece{}
	for _, d := range f.Beyond(other) {
		if d.Draft || !slices.ContainsFunc(d.keys, func(key string) bool { return taken[key] }) {
			continue
		}
		with, comments := d.except(taken), f.pieceOf(d).comments()
		if i := slices.IndexFunc(waiting, d.Overlaps); i >= 0 {
			comments = without(comments, new(other.pieceOf(waiting[i])))
			with, waiting = append(with, written(waiting[i])...), slices.Delete(waiting, i, i+1)
		}
		changes[d], replaced = append(commentPieces(comments), with...), append(replaced, d.Label())
	}
	var added []piece
	for _, d := range waiting {
		added = append(added, written(d)...)
	}
	merged, err = f.edit(changes, added)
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
func (d *Declaration) except(taken map[string]bool) []piece {
	rest := slices.DeleteFunc(slices.Clone(d.node.Items), func(n *node) bool {
		return slices.Contains([]string{"route", "method", "params", "query"}, n.Key)
	})
	var kept []piece
	for i, request := range d.requests {
		members := []*node{textNode("route", request.Target)}
		if request.Method != "" {
			members = append([]*node{textNode("method", request.Method)}, members...)
		}
		if !taken[d.keys[i]] {
			kept = append(kept, pieceOf(objectNode("", append(members, rest...)...)))
		}
	}
	return kept
}
