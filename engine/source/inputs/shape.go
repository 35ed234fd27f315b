// Package inputs works out what a route takes, from its validators, its source
// and its documents.
package inputs

import (
	"math"
	"slices"
)

// Type is the JSON type of a value. It is empty when nothing shows it.
type Type string

// The types.
const (
	String  Type = "string"
	Integer Type = "integer"
	Number  Type = "number"
	Boolean Type = "boolean"
	Object  Type = "object"
	Array   Type = "array"
	// File is an upload.
	File Type = "file"
)

// Shape is what is known of one value of a request. Every field may be unknown.
type Shape struct {
	Type Type
	// Format is JSON Schema's word: email, uri, uuid, date, date-time, time, ipv4;
	// or password, object-id, phone, csrf-token. For a File it is a media type or an extension.
	Format string
	// Pattern is a regular expression that the value must match.
	Pattern string
	// Enum lists the values that are allowed, and Examples some that are likely to be. A number is a float64.
	Enum, Examples []any
	// Min and Max bound a number, the length of a string, or the items of an array. Both are inclusive.
	Min, Max *float64
	// Fields are those of an Object, in the order in which they were declared.
	Fields []Field
	// Closed says that an Object with any other field is refused.
	Closed bool
	// Items is the shape of each item of an Array.
	Items *Shape
	// Refers names the model, table or collection of which the value is an id.
	Refers string
	Unique bool
	// SameAs names the field beside it that it must equal, as a repeated password must.
	SameAs string
}

// Field is a named value: a member of an object, a query parameter or a header.
type Field struct {
	Name string
	Shape
	Presence Presence
}

// Presence says whether a field must be sent. The zero value is that nothing shows it.
type Presence int

// The presences.
const (
	Required Presence = iota + 1
	Optional
)

// Encoding is how a body is written. It is empty when nothing shows it.
type Encoding string

// The encodings.
const (
	JSON      Encoding = "json"
	Form      Encoding = "form"
	Multipart Encoding = "multipart"
)

// Request is what is known of all that a route takes.
type Request struct {
	Encoding Encoding
	// Body has no Type when the route is not known to take one.
	Body                 Shape
	Path, Query, Headers []Field
}

// Field gives the field of that name, or nil.
func (s Shape) Field(name string) *Field {
	if i := slices.IndexFunc(s.Fields, func(f Field) bool { return f.Name == name }); i >= 0 {
		return &s.Fields[i]
	}
	return nil
}

// TypeOf gives the type of a decoded JSON value.
func TypeOf(v any) Type {
	switch v := v.(type) {
	case string:
		return String
	case bool:
		return Boolean
	case float64:
		if v == math.Trunc(v) {
			return Integer
		}
		return Number
	case []any:
		return Array
	case map[string]any:
		return Object
	}
	return ""
}

// HasFile says whether the value is or holds an upload.
func (s Shape) HasFile() bool {
	return s.Type == File || s.Items != nil && s.Items.HasFile() || slices.ContainsFunc(s.Fields, Field.HasFile)
}
