package inputs

import (
	"cmp"
	"slices"
	"strings"
)

// Merge joins two accounts of a request. The trusted one wins wherever both know something.
func Merge(trusted, other Request) Request {
	return Request{
		Encoding: cmp.Or(trusted.Encoding, other.Encoding),
		Body:     MergeShapes(trusted.Body, other.Body),
		Path:     mergeFields(trusted.Path, other.Path, sameName),
		Query:    mergeFields(trusted.Query, other.Query, sameName),
		Headers:  mergeFields(trusted.Headers, other.Headers, strings.EqualFold),
	}
}

// MergeShapes is Merge for one value. What the other says of a value of another type is dropped.
func MergeShapes(trusted, other Shape) Shape {
	merged := trusted
	merged.Refers, merged.Unique = cmp.Or(trusted.Refers, other.Refers), trusted.Unique || other.Unique
	merged.SameAs = cmp.Or(trusted.SameAs, other.SameAs)
	if !compatible(trusted.Type, other.Type) {
		return merged
	}
	merged.Type = cmp.Or(trusted.Type, other.Type)
	merged.Format, merged.Pattern = cmp.Or(trusted.Format, other.Format), cmp.Or(trusted.Pattern, other.Pattern)
	merged.Min, merged.Max = cmp.Or(trusted.Min, other.Min), cmp.Or(trusted.Max, other.Max)
	if merged.Min != nil && merged.Max != nil && *merged.Min > *merged.Max {
		merged.Min, merged.Max = trusted.Min, trusted.Max
	}
	if len(merged.Enum) == 0 {
		merged.Enum = other.Enum
	}
	if len(merged.Examples) == 0 {
		merged.Examples = other.Examples
	}
	merged.Fields, merged.Closed = mergeFields(trusted.Fields, other.Fields, sameName), trusted.Closed || other.Closed && len(trusted.Fields) == 0
	if trusted.Closed {
		// Uploads are taken out of a body before it is validated.
		merged.Fields = slices.DeleteFunc(merged.Fields, func(f Field) bool { return trusted.Field(f.Name) == nil && !f.HasFile() })
	}
	if merged.Items = cmp.Or(trusted.Items, other.Items); trusted.Items != nil && other.Items != nil {
		merged.Items = new(MergeShapes(*trusted.Items, *other.Items))
	}
	return merged
}

func compatible(a, b Type) bool {
	return a == "" || b == "" || a == b || a.isNumeric() && b.isNumeric()
}

func (t Type) isNumeric() bool { return t == Integer || t == Number }

func sameName(a, b string) bool { return a == b }

func mergeFields(trusted, other []Field, same func(a, b string) bool) []Field {
	merged := slices.Clone(trusted)
	for _, field := range other {
		i := slices.IndexFunc(merged, func(known Field) bool { return same(known.Name, field.Name) })
		if i < 0 {
			merged = append(merged, field)
			continue
		}
		merged[i].Shape, merged[i].Presence = MergeShapes(merged[i].Shape, field.Shape), cmp.Or(merged[i].Presence, field.Presence)
	}
	return merged
}
