package syntax

import (
	"fmt"
	"iter"
	"slices"
)

type node struct {
	start, end uint32
	parent     int32
	// after is the index of the first node that is not a descendant.
	after       int32
	kind, field uint16
}

// Node is a place in a File, with tree-sitter's kinds and field names. Nodes
// compare with ==. The zero Node stands for "none", and every method works on
// it, so look-ups can be chained.
type Node struct {
	file  *File
	index int32
}

func (n Node) data() *node { return &n.file.nodes[n.index] }

func (n Node) named() bool { return n.file.grammar.kinds[n.data().kind].named }

// Exists is false for the zero Node.
func (n Node) Exists() bool { return n.file != nil }

// File is the file that holds the node.
func (n Node) File() *File { return n.file }

// Kind is the grammar's name for the node, such as "call_expression".
func (n Node) Kind() string {
	if !n.Exists() {
		return ""
	}
	return n.file.grammar.kinds[n.data().kind].name
}

// Is says whether the node is of one of the kinds.
func (n Node) Is(kinds ...string) bool {
	return n.Exists() && n.named() && slices.Contains(kinds, n.Kind())
}

// Start is the byte offset at which the node begins.
func (n Node) Start() int {
	if !n.Exists() {
		return 0
	}
	return int(n.data().start)
}

// End is the byte offset just past the node.
func (n Node) End() int {
	if !n.Exists() {
		return 0
	}
	return int(n.data().end)
}

// Text is the node's source.
func (n Node) Text() string {
	if !n.Exists() {
		return ""
	}
	return string(n.file.Source[n.Start():n.End()])
}

// Line is the line, from 1, on which the node begins.
func (n Node) Line() int {
	if !n.Exists() {
		return 0
	}
	return n.file.LineOf(n.Start())
}

// Location is "file:line".
func (n Node) Location() string {
	if !n.Exists() {
		return ""
	}
	return fmt.Sprintf("%s:%d", n.file.Path, n.Line())
}

// Parent is the node that holds this one.
func (n Node) Parent() Node {
	if !n.Exists() || n.data().parent < 0 {
		return Node{}
	}
	return Node{n.file, n.data().parent}
}

// Ancestor is the nearest enclosing node of one of the kinds.
func (n Node) Ancestor(kinds ...string) Node {
	at := n.Parent()
	for at.Exists() && !at.Is(kinds...) {
		at = at.Parent()
	}
	return at
}

// Contains says whether other is this node or lies inside it.
func (n Node) Contains(other Node) bool {
	return n.Exists() && n.file == other.file && n.index <= other.index && other.index < n.data().after
}

// FieldName is the field under which the parent holds this node.
func (n Node) FieldName() string {
	if !n.Exists() {
		return ""
	}
	return n.file.grammar.fields[n.data().field]
}

// Field is the first child under that field name.
func (n Node) Field(name string) Node {
	for child := range n.parts() {
		if child.FieldName() == name {
			return child
		}
	}
	return Node{}
}

// Each yields the named children, without comments.
func (n Node) Each() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for child := range n.parts() {
			if child.named() && !child.Is("comment", "line_continuation") && !yield(child) {
				return
			}
		}
	}
}

// Children are the named children, without comments.
func (n Node) Children() []Node { return slices.Collect(n.Each()) }

// Child is one of Children, by position.
func (n Node) Child(i int) Node {
	for child := range n.Each() {
		if i == 0 {
			return child
		}
		i--
	}
	return Node{}
}

// ChildOf is the first child of one of the kinds.
func (n Node) ChildOf(kinds ...string) Node {
	for child := range n.parts() {
		if child.Is(kinds...) {
			return child
		}
	}
	return Node{}
}

// HasToken says whether a keyword or operator, such as "async", is a direct part of the node.
func (n Node) HasToken(token string) bool {
	for child := range n.parts() {
		if !child.named() && child.Kind() == token {
			return true
		}
	}
	return false
}

// Find yields the node and its descendants of the given kinds, in document order.
func (n Node) Find(kinds ...string) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		if !n.Exists() {
			return
		}
		for i := n.index; i < n.data().after; i++ {
			if at := (Node{n.file, i}); at.Is(kinds...) && !yield(at) {
				return
			}
		}
	}
}

func (n Node) parts() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		if !n.Exists() {
			return
		}
		for i := n.index + 1; i < n.data().after; i = n.file.nodes[i].after {
			if !yield(Node{n.file, i}) {
				return
			}
		}
	}
}
