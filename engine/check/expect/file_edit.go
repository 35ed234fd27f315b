package expect

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"reprobe/engine/textfile"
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

// Add gives the file with these declarations at its end.
func (f *File) Add(declarations ...*Declaration) (*File, error) {
	var added []piece
	for _, d := range declarations {
		added = append(added, pieceOf(d.node))
	}
	return f.edit(nil, added)
}

// Remove gives the file without d. The comments around d stay.
func (f *File) Remove(d *Declaration) (*File, error) {
	return f.edit(map[*Declaration][]piece{d: nil}, nil)
}

// Change gives the file with old made to say what changed says. Only the values
// that differ are written anew, and every comment stays.
func (f *File) Change(old, changed *Declaration) (*File, error) {
	if old == nil {
		return f.Add(changed)
	}
	indent := indentAt(f.Text, old.node.Start)
	plain, wanted := indented(old.node, indent), indented(changed.node, indent)
	text, _ := (&merger{}).value(place{}, &plain, new(f.pieceOf(old)), &wanted)
	return Parse(f.name, []byte(f.splice(old.node, text)))
}

func (f *File) pieceOf(d *Declaration) piece {
	return piece{text: f.Text[d.node.Start:d.node.End], node: d.node, source: f.Text}
}

func pieceOf(n *node) piece { return indented(n, "") }

func indented(n *node, indent string) piece {
	source := indent + n.Pretty(indent)
	written, _ := textfile.ParseJSON("", source) // Pretty writes JSON.
	return piece{text: source[len(indent):], node: written, source: source}
}

// edit puts other pieces, or none, in the place of some declarations, and adds some at the end.
func (f *File) edit(changes map[*Declaration][]piece, added []piece) (*File, error) {
	listed, list, err := f.asList()
	if err != nil {
		return nil, err
	}
	l := layOut(listed.Text, list)
	var pieces []piece
	for _, p := range l.pieces {
		i := slices.Index(list.Items, p.node)
		if i < 0 {
			pieces = append(pieces, p)
		} else if with, changed := changes[f.Declarations[i]]; changed {
			pieces = append(pieces, l.fit(with)...)
		} else {
			pieces = append(pieces, p)
		}
	}
	if l.pieces = append(pieces, l.fit(added)...); added != nil {
		l.end = "\n" + l.indent
	}
	return Parse(f.name, []byte(listed.splice(list, l.String())))
}

// asList gives a file that has the same declarations as f, in a list, and that list.
func (f *File) asList() (*File, *node, error) {
	list := cmp.Or(f.root.Get("expectations"), f.root)
	var text string
	switch {
	case list == nil:
		text = strings.TrimLeft(f.Text+"\n[]\n", "\n")
	case list.Kind != textfile.List:
		indent := indentAt(f.Text, list.Start)
		text = f.splice(list, "[\n"+indent+"  "+strings.ReplaceAll(f.Text[list.Start:list.End], "\n", "\n  ")+"\n"+indent+"]")
	default:
		return f, list, nil
	}
	listed, err := Parse(f.name, []byte(text))
	if err != nil {
		return nil, nil, err
	}
	return listed.asList()
}

func (f *File) splice(n *node, text string) string { return f.Text[:n.Start] + text + f.Text[n.End:] }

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
