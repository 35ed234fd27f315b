package expect

import (
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/textfile"
	"reprobe/engine/value"
)

var (
	// gapToken reads what stands between two values: a comment, a key up to its colon, or one character.
	gapToken   = regexp.MustCompile(`^(?s:(?://|#)[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|.)`)
	lineIndent = regexp.MustCompile(`^[ \t]*`)
)

// piece is a comment or a value, as it was typed.
type piece struct {
	// space stands before it, and key, with its colon, before a member's value.
	space, key, text string
	// node is nil for a comment. Its offsets are into source.
	node   *node
	source string
}

func (p piece) isComment() bool { return p.node == nil }

// trails says that p is a comment on the line of what comes before it.
func (p piece) trails() bool { return p.isComment() && !strings.Contains(p.space, "\n") }

func (p piece) value() string { return value.JSON(p.node.Value()) }

// comments lists p if it is a comment, and else all that stand within it.
func (p piece) comments() []string {
	if p.isComment() {
		return []string{p.text}
	}
	var comments []string
	if p.node.Kind >= textfile.List {
		for _, inner := range layOut(p.source, p.node).pieces {
			comments = append(comments, inner.comments()...)
		}
	}
	return comments
}

// layout is a list, an object or a whole file, taken apart so that it can be changed and the rest of its text kept.
type layout struct {
	open, shut string
	pieces     []piece
	// end is the space before shut, and indent that of the line on which it opens.
	end, indent   string
	trailingComma bool
}

func layOut(source string, n *node) layout {
	l := split(source, n.Start+1, n.End-1, n.Items)
	l.open, l.shut, l.indent = source[n.Start:n.Start+1], source[n.End-1:n.End], indentAt(source, n.Start)
	return l
}

func (f *File) layout() layout {
	if f.root == nil {
		return split(f.Text, 0, len(f.Text), nil)
	}
	return split(f.Text, 0, len(f.Text), []*node{f.root})
}

func split(source string, from, to int, items []*node) layout {
	var l layout
	readGap := func(gap string) (key string) {
		for l.end = ""; gap != ""; {
			token := gapToken.FindString(gap)
			gap = gap[len(token):]
			switch {
			case token[0] == '/' || token[0] == '#':
				l.pieces, l.end = append(l.pieces, piece{space: l.end, text: token}), ""
			case token == ",":
				l.trailingComma = true
			case key != "" || token[0] == '"':
				key += token
			default:
				l.end += token
			}
		}
		return key
	}
	for _, item := range items {
		key := readGap(source[from:item.Start])
		l.pieces = append(l.pieces, piece{l.end, key, source[item.Start:item.End], item, source})
		from, l.trailingComma = item.End, false
	}
	readGap(source[from:to])
	return l
}

func indentAt(text string, offset int) string {
	return lineIndent.FindString(text[strings.LastIndex(text[:offset], "\n")+1:])
}

// newLine is the space before a piece that has a line of its own.
func (l layout) newLine() string {
	for _, p := range l.pieces {
		if i := strings.LastIndex(p.space, "\n"); i >= 0 {
			return p.space[i:]
		}
	}
	if l.open == "" {
		return "\n"
	}
	return "\n" + l.indent + "  "
}

func (l layout) String() string {
	var out strings.Builder
	out.WriteString(l.open)
	inComment, newLine, last := false, l.newLine(), lastValue(l.pieces)
	for i, p := range l.pieces {
		switch {
		case inComment && !strings.Contains(p.space, "\n"):
			p.space = newLine
		case i > 0 && p.space == "":
			p.space = " "
		}
		out.WriteString(p.space + p.key + p.text)
		if !p.isComment() && (i < last || l.trailingComma) {
			out.WriteString(",")
		}
		inComment = p.isComment() && !strings.HasPrefix(p.text, "/*")
	}
	if inComment && !strings.Contains(l.end, "\n") {
		l.end = "\n" + l.indent
	}
	return out.String() + l.end + l.shut
}

func lastValue(pieces []piece) int {
	for i, p := range slices.Backward(pieces) {
		if !p.isComment() {
			return i
		}
	}
	return -1
}

// around gives the value at i with the comments that lead up to it, and those on its last line.
func (l layout) around(i int) []piece {
	first, last := i, i
	for first > 0 && l.pieces[first-1].isComment() && !l.pieces[first-1].trails() {
		first--
	}
	for last+1 < len(l.pieces) && l.pieces[last+1].trails() {
		last++
	}
	return slices.Clone(l.pieces[first : last+1])
}

// commentPieces gives each comment a line of its own.
func commentPieces(comments []string) []piece {
	pieces := make([]piece, len(comments))
	for i, comment := range comments {
		pieces[i] = piece{space: "\n", text: comment}
	}
	return pieces
}

// fit indents pieces that come from elsewhere, or from nowhere, as l's own are.
func (l layout) fit(pieces []piece) []piece {
	fitted, newLine := slices.Clone(pieces), l.newLine()
	for i, p := range fitted {
		if p.trails() {
			continue
		}
		if fitted[i].space = newLine; !p.isComment() {
			fitted[i].text = strings.ReplaceAll(p.text, "\n"+indentAt(p.source, p.node.Start), newLine)
		}
	}
	return fitted
}

// without leaves out of comments those that others hold.
func without(comments []string, others ...*piece) []string {
	for _, other := range others {
		if other != nil {
			known := other.comments()
			comments = slices.DeleteFunc(comments, func(comment string) bool { return slices.Contains(known, comment) })
		}
	}
	return comments
}
