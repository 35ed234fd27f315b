package expect

import (
	"bytes"
	"cmp"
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
	if old == nil {
		return f.add(declarations)
	}
	return f.replace(map[*Declaration][]string{old: declarations})
}

func (f *File) add(declarations []string) (*File, error) {
	f, list, err := f.asList()
	if err != nil || len(declarations) == 0 {
		return f, err
	}
	if len(list.Items) == 0 {
		inside := strings.TrimRight(f.Text[list.Start:list.End-1], " \t\n")
		return Parse(f.name, []byte(f.splice(list.Start, list.End-1, inside+"\n"+f.itemIndent(list)+f.items(list, declarations)+"\n"+f.indentAt(list.Start))))
	}
	end := list.Items[len(list.Items)-1].End
	return Parse(f.name, []byte(f.splice(end, end, ",\n"+f.itemIndent(list)+f.items(list, declarations))))
}

// replace puts other declarations, or none, in the place of some of f's.
func (f *File) replace(changes map[*Declaration][]string) (*File, error) {
	listed, list, err := f.asList()
	if err != nil {
		return nil, err
	}
	// From the end, so that the offsets of what is still to come stay true.
	edited := File{Text: listed.Text}
	for i, d := range slices.Backward(f.Declarations) {
		if with, changed := changes[d]; len(with) > 0 {
			edited.Text = edited.splice(list.Items[i].Start, list.Items[i].End, listed.items(list, with))
		} else if changed {
			edited.Text = edited.without(list, list.Items[i])
		}
	}
	return Parse(f.name, []byte(edited.Text))
}

// asList gives a file that has the same declarations as f, in a list, and that list.
func (f *File) asList() (*File, *node, error) {
	list := cmp.Or(f.root.Get("expectations"), f.root)
	var text string
	switch {
	case list == nil:
		text = strings.TrimLeft(f.Text+"\n[]\n", "\n")
	case list.Kind != textfile.List:
		indent := f.indentAt(list.Start)
		text = f.splice(list.Start, list.End, "[\n"+indent+"  "+strings.ReplaceAll(f.Text[list.Start:list.End], "\n", "\n  ")+"\n"+indent+"]")
	default:
		return f, list, nil
	}
	listed, err := Parse(f.name, []byte(text))
	if err != nil {
		return nil, nil, err
	}
	return listed.asList()
}

func (f *File) itemIndent(list *node) string {
	if len(list.Items) > 0 && strings.Contains(f.Text[list.Start:list.Items[0].Start], "\n") {
		return f.indentAt(list.Items[0].Start)
	}
	return f.indentAt(list.Start) + "  "
}

// items writes declarations as they would stand in list.
func (f *File) items(list *node, declarations []string) string {
	return strings.ReplaceAll(strings.Join(declarations, ",\n"), "\n", "\n"+f.itemIndent(list))
}

// written gives d as it stands in f, with the comments inside it.
func (f *File) written(d *Declaration) string {
	return strings.ReplaceAll(f.Text[d.node.Start:d.node.End], "\n"+f.indentAt(d.node.Start), "\n")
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
