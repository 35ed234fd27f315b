package inputs

import (
	"fmt"
	"strings"
)

// String writes a request on one line, such as `json {name!: string 3..20, tags?: [string]} query {page: integer}`.
func (r Request) String() string {
	var parts []string
	if r.Body.Type != "" {
		parts = append(parts, strings.TrimSpace(string(r.Encoding)+" "+r.Body.String()))
	}
	for i, fields := range [][]Field{r.Path, r.Query, r.Headers} {
		if len(fields) > 0 {
			parts = append(parts, []string{"path ", "query ", "headers "}[i]+Shape{Type: Object, Fields: fields}.String())
		}
	}
	return strings.Join(parts, " ")
}

// String marks a required field with ! and an optional one with ?.
func (f Field) String() string {
	return strings.TrimSuffix(f.Name+map[Presence]string{Required: "!", Optional: "?"}[f.Presence]+": "+f.Shape.String(), ": ")
}

func (s Shape) String() string {
	words := []string{string(s.Type), s.Format}
	if len(s.Fields) > 0 {
		words[0] = "{" + join(s.Fields, ", ") + "}"
	} else if s.Items != nil {
		words[0] = "[" + s.Items.String() + "]"
	}
	if s.Pattern != "" {
		words = append(words, "/"+s.Pattern+"/")
	}
	if len(s.Enum) > 0 {
		words = append(words, "("+join(s.Enum, "|")+")")
	}
	if s.Min != nil || s.Max != nil {
		words = append(words, limitText(s.Min)+".."+limitText(s.Max))
	}
	if len(s.Examples) > 0 {
		words = append(words, "e.g. "+join(s.Examples, "|"))
	}
	if s.Refers != "" {
		words = append(words, "->"+s.Refers)
	}
	if s.SameAs != "" {
		words = append(words, "="+s.SameAs)
	}
	if s.Unique {
		words = append(words, "unique")
	}
	if s.Closed {
		words = append(words, "closed")
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

func limitText(limit *float64) string {
	if limit == nil {
		return ""
	}
	return fmt.Sprint(*limit)
}

func join[T any](items []T, separator string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return strings.Join(texts, separator)
}
