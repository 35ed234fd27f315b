package textfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"reprobe/engine/report"
)

// Kind is the JSON type of a Node.
type Kind int

// The kinds of Node.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Object
)

func (k Kind) String() string {
	return [...]string{"null", "true or false", "a number", "text", "a list", "an object"}[k]
}

// maxDepth bounds nesting, so that no file can overflow the stack.
const maxDepth = 200

// Node is one value of a JSON or YAML document. Objects keep their order, and
// numbers their digits.
type Node struct {
	Kind Kind
	// Key is the value's name in the object that holds it.
	Key string
	// Text is a string's value, or any other scalar as it was typed.
	Text string
	// Items are the items of a list, or the members of an object.
	Items []*Node

	File string
	// Line is that of the key, where there is one.
	Line int
	// Start and End are the byte offsets of a JSON value in the decoded text.
	Start, End int
}

// Get gives an object's member, or nil. It may be called on nil.
func (n *Node) Get(key string) *Node {
	if n == nil || n.Kind != Object {
		return nil
	}
	for _, member := range n.Items {
		if member.Key == key {
			return member
		}
	}
	return nil
}

// Errorf makes a *report.InputError at this value's file and line.
func (n *Node) Errorf(format string, args ...any) error {
	return &report.InputError{File: n.File, Line: n.Line, Err: fmt.Errorf(format, args...)}
}

// Value gives what encoding/json would decode, with json.Number for numbers.
func (n *Node) Value() any {
	switch n.Kind {
	case Bool:
		return strings.EqualFold(n.Text, "true")
	case Number:
		return json.Number(n.Text)
	case String:
		return n.Text
	case List:
		list := make([]any, len(n.Items))
		for i, item := range n.Items {
			list[i] = item.Value()
		}
		return list
	case Object:
		object := make(map[string]any, len(n.Items))
		for _, member := range n.Items {
			object[member.Key] = member.Value()
		}
		return object
	default:
		return nil
	}
}

// JSON writes the value on one line.
func (n *Node) JSON() string {
	var out strings.Builder
	n.write(&out)
	return out.String()
}

func (n *Node) write(out *strings.Builder) {
	switch n.Kind {
	case Null:
		out.WriteString("null")
	case Bool:
		out.WriteString(strings.ToLower(n.Text))
	case Number:
		out.WriteString(n.Text)
	case String:
		out.WriteString(quote(n.Text))
	case List, Object:
		open, shut := n.brackets()
		if n.Kind == Object && len(n.Items) > 0 {
			open, shut = "{ ", " }"
		}
		out.WriteString(open)
		for i, item := range n.Items {
			if i > 0 {
				out.WriteString(", ")
			}
			out.WriteString(n.label(item))
			item.write(out)
		}
		out.WriteString(shut)
	}
}

// Pretty writes the value as a person would: what is short stays on one line.
// Each line after the first begins with indent.
func (n *Node) Pretty(indent string) string {
	const width = 88
	line := n.JSON()
	if len(n.Items) == 0 || len(indent)+len(n.Key)+len(line) <= width && !n.holdsRecords() {
		return line
	}
	lines := make([]string, len(n.Items))
	for i, item := range n.Items {
		lines[i] = indent + "  " + n.label(item) + item.Pretty(indent+"  ")
	}
	open, shut := n.brackets()
	return open + "\n" + strings.Join(lines, ",\n") + "\n" + indent + shut
}

// holdsRecords finds a list of objects, which reads and diffs best at one to a line.
func (n *Node) holdsRecords() bool {
	for _, item := range n.Items {
		if n.Kind == List && item.Kind == Object || item.holdsRecords() {
			return true
		}
	}
	return false
}

func (n *Node) brackets() (open, shut string) {
	if n.Kind == Object {
		return "{", "}"
	}
	return "[", "]"
}

func (n *Node) label(item *Node) string {
	if n.Kind == Object {
		return quote(item.Key) + ": "
	}
	return ""
}

func quote(text string) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // A string always encodes.
	return strings.TrimSuffix(out.String(), "\n")
}

func refuseDuplicates(object *Node) error {
	firstLine := make(map[string]int, len(object.Items))
	for _, member := range object.Items {
		if line, seen := firstLine[member.Key]; seen {
			return member.Errorf("duplicate key %q; it is also on line %d", member.Key, line)
		}
		firstLine[member.Key] = member.Line
	}
	return nil
}

func dropShadowed(object *Node) {
	last := make(map[string]*Node, len(object.Items))
	for _, member := range object.Items {
		last[member.Key] = member
	}
	object.Items = slices.DeleteFunc(object.Items, func(member *Node) bool { return last[member.Key] != member })
}
