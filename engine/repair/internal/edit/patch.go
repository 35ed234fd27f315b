// Package edit collects changes to parsed files and writes them in each file's
// own style. In the lines that it is given, a leading tab is one level of indentation.
package edit

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/source/syntax"
)

type node = syntax.Node

// Patch is a set of edits. Its zero value is empty and ready to use.
type Patch struct {
	splices   []splice
	imports   []wanted
	wrappings []wrapping
	// opened holds the bodies that were turned into blocks.
	opened map[node]bool
}

type splice struct {
	file       *syntax.File
	start, end int
	text       string
	// cosmetic marks indentation, which gives way to a replacement of the same text.
	cosmetic bool
	// rank orders insertions at one offset.
	rank int
}

type wrapping struct {
	around        node
	before, after string
}

// Splice replaces a range of a file's bytes.
func (p *Patch) Splice(file *syntax.File, start, end int, text string) {
	if s := (splice{file: file, start: start, end: end, text: text}); !slices.Contains(p.splices, s) {
		p.splices = append(p.splices, s)
	}
}

// Replace puts text in the place of a node.
func (p *Patch) Replace(n syntax.Node, text string) { p.Splice(n.File(), n.Start(), n.End(), text) }

// Wrap puts text on both sides of a node, leaving what is inside open to other edits.
func (p *Patch) Wrap(n syntax.Node, before, after string) {
	if w := (wrapping{n, before, after}); !slices.Contains(p.wrappings, w) {
		p.wrappings = append(p.wrappings, w)
		// What closes an inner node goes before what closes an outer one, and the reverse for what opens.
		size := n.End() - n.Start()
		p.splices = append(p.splices,
			splice{file: n.File(), start: n.Start(), end: n.Start(), text: before, rank: math.MaxInt32 - size},
			splice{file: n.File(), start: n.End(), end: n.End(), text: after, rank: size - math.MaxInt32})
	}
}

// Loosen wraps an expression in an operator that binds weakly, such as ?? or a
// conditional, with parentheses where its place calls for them.
func (p *Patch) Loosen(n syntax.Node, before, after string) {
	parent := n.Parent()
	free := parent.Is(
		"pair",
		"keyword_argument",
		"arguments",
		"argument_list",
		"array",
		"list",
		"tuple",
		"variable_declarator",
		"assignment",
		"assignment_expression",
		"return_statement",
		"parenthesized_expression",
		"template_substitution",
		"for_in_statement",
		"for_statement",
	) ||
		parent.IsFunction()
	if !free {
		before, after = "("+before, after+")"
	}
	p.Wrap(n, before, after)
}

// Remove deletes a statement with its line, or an entry of a list with its comma.
func (p *Patch) Remove(n syntax.Node) {
	file := n.File()
	switch next, previous := code.Next(n), code.Previous(n); {
	case n.Parent().Is(syntax.Blocks...) && startsLine(n):
		p.Splice(file, file.LineStart(n.Line()), file.LineStart(file.LineOf(n.End())+1), "")
	case next.Exists():
		p.Splice(file, n.Start(), next.Start(), "")
	case previous.Exists():
		p.Splice(file, previous.End(), n.End(), "")
	default:
		p.Replace(n, "")
	}
}

// Files gives the new content of each edited file. It is nil when there are no edits, or two collide.
func (p *Patch) Files() map[string][]byte {
	whole := Patch{splices: slices.Clone(p.splices)}
	whole.addImports(p.imports)
	byFile := map[*syntax.File][]splice{}
	for _, s := range whole.splices {
		if s.file == nil {
			return nil
		}
		byFile[s.file] = append(byFile[s.file], s)
	}
	var files map[string][]byte
	for file, splices := range byFile {
		content, ok := apply(file, splices)
		if !ok {
			return nil
		}
		if files == nil {
			files = map[string][]byte{}
		}
		files[file.Path] = content
	}
	return files
}

func apply(file *syntax.File, splices []splice) ([]byte, bool) {
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Or(a.start-b.start, a.end-b.end, cmp.Compare(a.rank, b.rank)) })
	newline := StyleOf(file.Root()).newline
	var content []byte
	at := 0
	for _, s := range splices {
		if s.start < at && s.cosmetic {
			continue
		} else if s.start < at || s.end < s.start {
			return nil, false
		}
		text := strings.ReplaceAll(strings.ReplaceAll(s.text, "\r\n", "\n"), "\n", newline)
		content = append(append(content, file.Source[at:s.start]...), text...)
		at = s.end
	}
	return append(content, file.Source[at:]...), true
}
