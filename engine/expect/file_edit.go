package expect

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/textfile"
)

var (
	// nextComma skips the comments that may stand between a value and its comma.
	nextComma  = regexp.MustCompile(`^(?:[\s\p{Z}]|(?://|#)[^\n]*\n|/\*(?:[^*]|\*+[^*/])*\*+/)*,`)
	lineIndent = regexp.MustCompile(`^[ \t]*`)
)

// Find gives the declaration with that Fingerprint, or nil.
func (f *File) Find(fingerprint string) *Declaration {
	for _, d := range f.Declarations {
		if d.Fingerprint() == fingerprint {
			return d
		}
	}
	return nil
}

// Edit gives the file with old replaced by these declarations, each in JSON.
// Without old they go at the end. The rest of the text, with its comments, stays as it is.
func (f *File) Edit(old *Declaration, declarations ...string) (*File, error) {
	list := f.root
	if inner := list.Get("expectations"); inner != nil {
		list = inner
	}
	switch {
	case list == nil:
		return f.viaList(strings.TrimLeft(f.Text+"\n[]\n", "\n"), old, declarations)
	case list.Kind != textfile.List:
		indent := f.indentAt(list.Start)
		wrapped := "[\n" + indent + "  " + strings.ReplaceAll(f.Text[list.Start:list.End], "\n", "\n  ") + "\n" + indent + "]"
		return f.viaList(f.splice(list.Start, list.End, wrapped), old, declarations)
	}
	indent := f.indentAt(list.Start) + "  "
	if len(list.Items) > 0 && strings.Contains(f.Text[list.Start:list.Items[0].Start], "\n") {
		indent = f.indentAt(list.Items[0].Start)
	}
	added := strings.ReplaceAll(strings.Join(declarations, ",\n"), "\n", "\n"+indent)
	text := f.Text
	switch {
	case old != nil && added != "":
		text = f.splice(old.node.Start, old.node.End, added)
	case old != nil:
		text = f.without(list, old.node)
	case added == "":
	case len(list.Items) == 0:
		inside := strings.TrimRight(f.Text[list.Start:list.End-1], " \t\n")
		text = f.splice(list.Start, list.End-1, inside+"\n"+indent+added+"\n"+f.indentAt(list.Start))
	default:
		end := list.Items[len(list.Items)-1].End
		text = f.splice(end, end, ",\n"+indent+added)
	}
	return Parse(f.name, []byte(text))
}

// viaList edits a text that has the same declarations as f, in a list.
func (f *File) viaList(text string, old *Declaration, declarations []string) (*File, error) {
	listed, err := Parse(f.name, []byte(text))
	if err != nil {
		return nil, err
	}
	if old != nil {
		old = listed.Declarations[0]
	}
	return listed.Edit(old, declarations...)
}

func (f *File) splice(start, end int, text string) string {
	return f.Text[:start] + text + f.Text[end:]
}

func (f *File) indentAt(offset int) string {
	return lineIndent.FindString(f.Text[strings.LastIndex(f.Text[:offset], "\n")+1:])
}

// without also takes the item's comma, or for the last item the one before it.
func (f *File) without(list, item *node) string {
	before, after := strings.TrimRight(f.Text[:item.Start], " \t"), f.Text[item.End:]
	if comma := nextComma.FindString(after); comma != "" {
		after = after[len(comma):]
	} else if i := slices.Index(list.Items, item); i > 0 {
		end := list.Items[i-1].End
		end += len(nextComma.FindString(before[end:]))
		before = before[:end-1] + before[end:]
	}
	return strings.TrimSuffix(before, "\n") + "\n" + strings.TrimPrefix(strings.TrimLeft(after, " \t"), "\n")
}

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
	merged = f
	for _, removed := range base.Beyond(theirs) {
		if stale := merged.Find(removed.Fingerprint()); stale != nil && !clashing(removed) {
			if merged, err = merged.Edit(stale); err != nil {
				return nil, nil, err
			}
		}
	}
	for _, added := range theirs.Beyond(base) {
		if merged.Find(added.Fingerprint()) == nil && !clashing(added) {
			if merged, err = merged.Edit(nil, added.JSON()); err != nil {
				return nil, nil, err
			}
		}
	}
	return merged, clashes, nil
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
	var adopted []string
	taken := map[string]bool{}
	for _, d := range approved.Beyond(own) {
		if own.Overrides(d) {
			adopted = append(adopted, d.JSON())
			for _, key := range d.keys {
				taken[key] = true
			}
		}
	}
	for _, d := range own.Beyond(approved) {
		if kept := d.except(taken); !d.Draft && len(kept) < len(d.requests) {
			if own, err = own.Edit(own.Find(d.Fingerprint()), append(kept, adopted...)...); err != nil {
				return nil, err
			}
			adopted = nil
		}
	}
	if own, err = own.Edit(nil, adopted...); err != nil {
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

// savedAlike keeps the file's line ends and byte-order mark, so that a patch touches only what changed.
func (s Source) savedAlike(text string) []byte {
	if bytes.Contains(s.Content, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if bytes.HasPrefix(s.Content, []byte("\ufeff")) {
		text = "\ufeff" + text
	}
	return []byte(text)
}
