package eval

import (
	"strconv"
	"strings"

	"reprobe/engine/prose"
	"reprobe/engine/source/syntax"
)

// Value is one of this package's types, or a Host. Nil is a value that is not known.
type Value any

// Text is a string, of which some stretches may be unknown.
type Text struct {
	// S holds each unknown stretch as the source of its expression, between marks.
	S string
	// Guessed says that it rests on a default, which a setting may override.
	Guessed bool
}

const holeStart, holeEnd = "\x00", "\x01"

// Known says whether all of the text is known.
func (t Text) Known() bool { return !strings.Contains(t.S, holeStart) }

// WithoutHoles gives the labels of the unknown stretches, and the text with a placeholder for each.
func (t Text) WithoutHoles(placeholder string) (labels []string, text string) {
	for rest := t.S; ; {
		before, after, found := strings.Cut(rest, holeStart)
		if text += before; !found {
			return labels, text
		}
		var label string
		label, rest, _ = strings.Cut(after, holeEnd)
		labels, text = append(labels, label), text+placeholder
	}
}

// Plus joins two texts.
func (t Text) Plus(other Text) Text {
	if len(t.S)+len(other.S) > maxTextBytes {
		return Hole("…")
	}
	return Text{t.S + other.S, t.Guessed || other.Guessed}
}

// Hole is a text that is wholly unknown, and is described by a label.
func Hole(label string) Text {
	const longest = 40
	return Text{S: holeStart + prose.Line(label[:min(len(label), 10*longest)], longest) + holeEnd}
}

// TextOf writes a value as text, or else as a hole named after the expression that gave it.
func TextOf(v Value, from syntax.Node) Text {
	switch v := v.(type) {
	case Text:
		return v
	case Number:
		return Text{S: strconv.FormatFloat(float64(v), 'f', -1, 64)}
	case filePath:
		return Text{S: v.name}
	}
	if !from.Exists() {
		return Text{S: holeStart + "…" + holeEnd}
	}
	return Hole(from.Text())
}

// StringOf gives a value that is wholly known text.
func StringOf(v Value) (string, bool) {
	text := TextOf(v, syntax.Node{})
	if !text.Known() {
		return "", false
	}
	return text.S, true
}

// Number is a number.
type Number float64

// Bool is true or false.
type Bool bool

// Nothing is undefined, null or None.
type Nothing struct{}

// Regexp is a regular expression's source.
type Regexp string

// List is an array, a list, a tuple or a set. An item that is nil may stand for several.
type List struct{ Items []Value }

// Items gives a list's items, nested lists flattened; any other value is one item, and Nothing none.
func Items(v Value) []Value {
	var items []Value
	var add func(v Value, depth int)
	add = func(v Value, depth int) {
		if list, ok := v.(*List); ok && depth < 4 && len(items) < maxItems {
			for _, item := range list.Items {
				add(item, depth+1)
			}
		} else if v != (Nothing{}) {
			items = append(items, v)
		}
	}
	add(v, 0)
	return items
}

func listOfStrings(items []string) *List {
	list := &List{}
	for _, item := range items {
		list.Items = append(list.Items, Text{S: item})
	}
	return list
}

// Outside is something from beyond the project: a name in a package, or what a call of one gave.
type Outside struct {
	// Package is empty for the language's own globals.
	Package string
	// Name is dotted, and starts at the package or else at From.
	Name string
	From *Outside
	// Call is set when this is the result of calling Name.
	Call *Call
}

// Is says whether this is one of the names of a package, or the result of calling it.
func (o *Outside) Is(pkg string, names ...string) bool {
	if o == nil || o.From != nil || o.Package != pkg {
		return false
	}
	for _, name := range names {
		if o.Name == name {
			return true
		}
	}
	return false
}

// Last is the last word of Name.
func (o *Outside) Last() string { return o.Name[strings.LastIndexByte(o.Name, '.')+1:] }

// Host is a value that a model of a library supplies.
type Host interface {
	// Get gives a property, or nil.
	Get(name string) Value
	// Call calls a method; the method is empty when the value itself is called.
	Call(method string, c *Call) Value
}

// Native is a function that a model supplies.
type Native struct{ Run func(c *Call) Value }

// Get knows no property.
func (*Native) Get(string) Value { return nil }

// Call runs the function.
func (n *Native) Call(method string, c *Call) Value {
	if method != "" {
		return nil
	}
	return n.Run(c)
}

// Copied is a Host whose properties a spread copies.
type Copied interface {
	Host
	Copied()
}

// Setter is a Host that wants to hear of assignments to its properties.
type Setter interface{ Set(name string, v Value) }

// Namer is a Host that wants to know the variable that it is put in.
type Namer interface{ Named(variable string) }

// Joiner is a Host that can be part of a longer text.
type Joiner interface {
	// Join gives the text with another value after it, or else before it.
	Join(other Value, after bool) Value
}

// Combiner is a Host that can stand for itself and another at once, when either may be the value.
type Combiner interface {
	// Or gives nil when the two cannot be combined.
	Or(other Value) Value
}

// guess marks a value as one of several that are possible.
func guess(v Value) Value {
	switch v := v.(type) {
	case Text:
		return Text{v.S, true}
	case Number:
		return Text{TextOf(v, syntax.Node{}).S, true}
	case Bool, Nothing:
		return nil
	}
	return v
}

// either picks the more telling of two values that are both possible; of two texts, the first.
func either(a, b Value) Value {
	if a == b {
		return a
	}
	if combiner, ok := a.(Combiner); ok {
		if both := combiner.Or(b); both != nil {
			return both
		}
	}
	if weight(a) > weight(b) || weight(a) == weight(b) && weight(a) <= textWeight {
		return guess(a)
	}
	return guess(b)
}

const textWeight = 3

func weight(v Value) int {
	switch v := v.(type) {
	case nil, Nothing, Bool:
		return 0
	case *Outside:
		return 1
	case Text:
		if !v.Known() {
			return textWeight - 1
		}
		return textWeight
	case Number:
		return textWeight
	case Host:
		return textWeight + 2
	}
	return textWeight + 1
}
