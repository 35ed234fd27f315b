package expect

import (
	"slices"
	"unicode/utf8"

	"reprobe/engine/textfile"
)

// File is a parsed expectations file.
type File struct {
	// Text is the file as decoded.
	Text         string
	Declarations []*Declaration
	name         string
	// root is nil in a file without a value.
	root *node
}

// Parse reads an expectations file. Its error joins a
// *report.InputError, with name and the line, for each fault.
func Parse(name string, content []byte) (*File, error) {
	f := &File{name: name, Text: textfile.Decode(content)}
	var err error
	if f.root, err = textfile.ParseJSON(name, f.Text); err != nil {
		return nil, err
	}
	p := &parser{}
	// A draft may quote a replacement character that the app really sent.
	if !utf8.Valid(content) {
		p.Err = textfile.RefuseGarbled(f.root)
	}
	for _, entry := range p.entries(f.root) {
		d := p.declaration(entry)
		sameName := func(other *Declaration) bool { return other.flow == d.flow && other.Draft == d.Draft }
		if i := slices.IndexFunc(f.Declarations, sameName); d.flow != "" && i >= 0 {
			p.Failf(entry, "the flow on line %d is also named %q", f.Declarations[i].Line(), d.flow)
		}
		f.Declarations = append(f.Declarations, d)
	}
	if err := p.err(); err != nil {
		return nil, err
	}
	return f, nil
}

func (p *parser) entries(root *node) []*node {
	if root == nil {
		return nil
	}
	// An object that holds declarations is a wrapper, even with its key misspelt.
	wraps := root.Get("expectations") != nil || root.Kind == textfile.Object && root.Get("route") == nil && !isFlow(root) &&
		slices.ContainsFunc(root.Items, func(n *node) bool { return len(n.Items) > 0 && (n.Items[0].Get("route") != nil || isFlow(n.Items[0])) })
	if !wraps {
		return textfile.Each(root)
	}
	var entries []*node
	p.Object(root, textfile.Fields{
		"$schema":      func(n *node) { p.Text(n) },
		"expectations": func(n *node) { entries = textfile.Each(n) },
	})
	return entries
}
