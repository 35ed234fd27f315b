package textfile

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// Reader takes typed values out of nodes and keeps the first fault, so that a
// file format can be written down as a table of its keys.
type Reader struct {
	// Err is nil or a *report.InputError.
	Err error
}

// Fields says what to do with each known key of an object.
type Fields map[string]func(*Node)

// Failf records a fault at n, unless there is one already.
func (r *Reader) Failf(n *Node, format string, args ...any) {
	if r.Err == nil {
		r.Err = n.Errorf(format, args...)
	}
}

func (r *Reader) mismatch(n *Node, want string) {
	name := "this"
	if n.Key != "" {
		name = quote(n.Key)
	}
	found := n.Kind.String()
	if n.Kind != Null && n.Kind < List {
		found = n.JSON()
	}
	r.Failf(n, "%s must be %s, not %.60s", name, want, found)
}

// Members gives the members of an object with any keys.
func (r *Reader) Members(n *Node) []*Node {
	if n.Kind != Object {
		r.mismatch(n, "an object of keys and values")
		return nil
	}
	return n.Items
}

// Object hands each member to its field, and refuses any other key.
func (r *Reader) Object(n *Node, fields Fields) {
	for _, member := range r.Members(n) {
		if read, known := fields[member.Key]; known {
			read(member)
		} else {
			r.Failf(member, "unknown key %q; the nearest known key is %q", member.Key, Nearest(member.Key, slices.Collect(maps.Keys(fields))))
		}
	}
}

// Each gives the items of a list, or any other value as a list of one.
func Each(n *Node) []*Node {
	if n.Kind == List {
		return n.Items
	}
	return []*Node{n}
}

// Text gives a string, number or boolean as it was typed.
func (r *Reader) Text(n *Node) string {
	if n.Kind == Null || n.Kind >= List {
		r.mismatch(n, "text")
	}
	return n.Text
}

// Bool also takes "true", yes and on, and their opposites.
func (r *Reader) Bool(n *Node) bool {
	switch strings.ToLower(n.Text) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
	default:
		r.mismatch(n, "true or false")
	}
	return false
}

// Number gives the digits of a number, which may stand in quotes.
func (r *Reader) Number(n *Node) string {
	digits := strings.TrimSpace(n.Text)
	if !jsonNumber.MatchString(digits) {
		r.mismatch(n, "a number")
		return "0"
	}
	return digits
}

// RefuseGarbled fails at the first key or value that has lost a character in decoding. n may be nil.
func RefuseGarbled(n *Node) error {
	if n == nil {
		return nil
	}
	if strings.ContainsRune(n.Key+n.Text, utf8.RuneError) {
		return n.Errorf("this line is not UTF-8; save the file as UTF-8")
	}
	for _, item := range n.Items {
		if err := RefuseGarbled(item); err != nil {
			return err
		}
	}
	return nil
}
