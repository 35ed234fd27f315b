package generate

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"reprobe/engine/scenario"
	"reprobe/engine/source/inputs"
)

// The values that are wrong in one way.
const (
	// Malformed is no number, date, id or JSON.
	Malformed   = "abc"
	UnknownUUID = "00000000-0000-4000-8000-999999999999"
	// Punctuated has what breaks a query, a pattern or a format that is put together from text.
	Punctuated = `a[b(c'd"e%f`
	foreign    = "Zoë 東京 🙂"
	brokenJSON = `{"name": `
)

var (
	longText = strings.Repeat("long", 1250)
	// A large number there asks for a long wait or a long answer, which would be our own doing.
	quantityName = regexp.MustCompile(
		`(?i)delay|sleep|wait|timeout|seconds|duration|status|codes|size|bytes|count|length|times|repeat|rounds|^(n|ms)$`,
	)
	uuidShape = regexp.MustCompile(`^[0-9a-fA-F]{8}-[0-9a-fA-F-]{27}$`)
	objectID  = regexp.MustCompile(`^[0-9a-f]{24}$`)
)

// Variation is one thing that is changed in a valid request.
type Variation struct {
	// rank orders variations, so that a small budget goes to those that find most.
	rank int
	// Of is the field that is varied, or nil for the whole body.
	Of     *Field
	change func(v *Values)
}

// Apply changes values that were made for this variation alone.
func (v Variation) Apply(values Values) Values {
	v.change(&values)
	return values
}

type absence struct{}

// wrong is a value that a field should not have, and how soon to try it.
type wrong struct {
	rank  int
	value any
}

// wrongHeaders has one value twice, since a header may be a key by which the app knows a repeated request.
var wrongHeaders = []wrong{{0, Malformed}, {1, absence{}}, {2, Malformed}, {3, ""}, {4, Punctuated}}

// Variations lists what may be changed in a request of the draft, likeliest to crash first.
func (d *Draft) Variations(takesBody bool) []Variation {
	var all []Variation
	var of *Field
	add := func(rank int, change func(v *Values)) { all = append(all, Variation{rank, of, change}) }
	if takesBody {
		add(1, func(v *Values) { v.Body = nil })
		if d.encoding() == inputs.JSON {
			add(1, func(v *Values) { v.Text = brokenJSON })
			add(3, func(v *Values) { v.Body = map[string]any{} })
			add(5, func(v *Values) { v.Body = []any{} })
		}
		all = append(all, d.varyMembers(d.Body, nil)...)
	}
	for _, f := range d.Query.Members {
		of = f
		name := f.Name
		if name == "*" {
			name = Malformed
		}
		valid := wrong{1, scalar(f, f.Shape(), 1)}
		for _, w := range append(wrongTexts(f), valid, wrong{4, []any{valid.value, valid.value}}) {
			add(w.rank, func(v *Values) { set(v.Query, name, w.value) })
		}
	}
	for _, f := range d.Headers.Members {
		of = f
		for _, w := range wrongHeaders {
			add(w.rank, func(v *Values) { set(v.Headers, f.Name, w.value) })
		}
	}
	slices.SortStableFunc(all, func(a, b Variation) int { return cmp.Compare(a.rank, b.rank) })
	return all
}

// HeaderVariation sends one header as given.
func HeaderVariation(name, value string) Variation {
	return Variation{change: func(v *Values) { v.Headers[name] = value }}
}

func set(object map[string]any, name string, value any) {
	if _, isAbsent := value.(absence); isAbsent {
		delete(object, name)
	} else {
		object[name] = value
	}
}

func (d *Draft) varyMembers(parent *Field, path []string) []Variation {
	var all []Variation
	vary := func(f *Field, at []string, values []wrong) {
		for _, w := range values {
			all = append(all, Variation{w.rank + len(at) - 1, f, func(v *Values) { v.Body = replaced(v.Body, at, w.value) }})
		}
		all = append(all, d.varyMembers(f, at)...)
	}
	for _, f := range parent.Members {
		if f.omitted || f.Name == "*" {
			continue
		}
		all = append(all, choicesWithLargeNumbers(parent, f, path)...)
		if d.encoding() == inputs.JSON && f.Shape().Type != inputs.File {
			vary(f, append(slices.Clip(path), f.Name), wrongValues(f))
		} else {
			vary(f, append(slices.Clip(path), f.Name), append(wrongTexts(f), wrong{4, []any{Malformed, Malformed}}))
		}
	}
	if parent.Item != nil && parent.Shape().Type == inputs.Array && d.encoding() == inputs.JSON {
		vary(parent.Item, append(slices.Clip(path), ""), wrongValues(parent.Item)[1:])
	}
	return all
}

// choicesWithLargeNumbers sends each of a field's choices with the numbers beside it at their top,
// since a table of prices or limits is looked up by both.
func choicesWithLargeNumbers(parent, choice *Field, path []string) (all []Variation) {
	large := map[string]int64{}
	for _, f := range parent.Members {
		shape := f.Shape()
		isAmount := (shape.Type == inputs.Integer || shape.Type == inputs.Number) && shape.Refers == "" && len(shape.Enum) == 0
		if isAmount && !f.omitted && !quantityName.MatchString(f.Name) {
			large[f.Name] = int64(min(*cmp.Or(shape.Max, new(1000.0)), 1e15))
		}
	}
	choices := choice.Shape().Enum
	for i := 1; i < min(len(choices), 12) && len(large) > 0; i++ {
		all = append(all, Variation{5, choice, func(v *Values) {
			v.Body = replaced(v.Body, append(slices.Clip(path), choice.Name), choices[i])
			for name, number := range large {
				v.Body = replaced(v.Body, append(slices.Clip(path), name), number)
			}
		}})
	}
	return all
}

// replaced gives a copy with the value at a path changed. An empty name stands for a list's first item.
func replaced(whole any, path []string, value any) any {
	if len(path) == 0 {
		return value
	}
	if list, isList := whole.([]any); isList && path[0] == "" && len(list) > 0 {
		return append([]any{replaced(list[0], path[1:], value)}, list[1:]...)
	}
	object, isObject := whole.(map[string]any)
	if !isObject || len(path) > 1 && object[path[0]] == nil {
		return whole
	}
	object = maps.Clone(object)
	set(object, path[0], replaced(object[path[0]], path[1:], value))
	return object
}

// wrongValues are for a field of a JSON body. The first is its absence.
func wrongValues(f *Field) []wrong {
	values := []wrong{{0, absence{}}, {2, nil}}
	switch shape := f.Shape(); shape.Type {
	case inputs.Object:
		return append(values, wrong{2, Malformed}, wrong{3, map[string]any{}}, wrong{5, []any{}})
	case inputs.Array:
		return append(values, wrong{2, Malformed}, wrong{2, []any{}}, wrong{5, map[string]any{}}, wrong{5, 123})
	case inputs.Boolean:
		return append(values, wrong{2, false}, wrong{3, Malformed})
	case inputs.Integer, inputs.Number:
		values = append(values, wrong{4, map[string]any{"a": 1}})
	default:
		values = append(values, wrong{2, 123}, wrong{4, map[string]any{"a": 1}}, wrong{6, []any{Malformed}})
	}
	return append(values, wrongTexts(f)[1:]...)
}

// wrongTexts are the values that a query or a form can carry too. The first is the field's absence.
func wrongTexts(f *Field) []wrong {
	shape := f.Shape()
	values := []wrong{{0, absence{}}}
	for _, other := range shape.Enum[min(len(shape.Enum), 1):min(len(shape.Enum), 12)] {
		values = append(values, wrong{1, other})
	}
	switch {
	case shape.Type == inputs.File:
		empty, mislabelled := file(f.Name, shape.Format), file(f.Name, shape.Format)
		empty.Content, mislabelled.Content = nil, []byte(Malformed+"\xff")
		return append(values, wrong{2, mislabelled}, wrong{3, empty}, wrong{3, file("", "txt")})
	case shape.Refers != "":
		values = append(values, wrong{1, 999999}, wrong{2, Malformed}, wrong{2, UnknownUUID}, wrong{3, strings.Repeat("0", 24)}, wrong{3, ""})
		return append(values, wrong{5, json.Number("99999999999999999999")})
	case shape.Type == inputs.Integer || shape.Type == inputs.Number:
		values = append(values, wrong{0, Malformed}, wrong{2, 0}, wrong{2, -1}, wrong{3, ""}, wrong{5, 1.5})
		if quantityName.MatchString(f.Name) {
			return values
		}
		if shape.Max != nil && *shape.Max < 1e15 {
			values = append(values, wrong{4, int64(*shape.Max)}, wrong{5, int64(*shape.Max) + 1})
		}
		return append(values, wrong{3, 3_000_000_000}, wrong{4, 999}, wrong{5, json.Number("99999999999999999999")})
	case shape.Format == "date" || shape.Format == "date-time":
		values = append(values, awkwardDates(f, shape.Format)...)
	case len(f.seen) > 0 && len(shape.Enum) == 0:
		// A value that the app itself shows, such as an offer's code, may open a branch that none made up does.
		values = append(values, wrong{4, f.seen[0]})
	}
	values = append(values, wrong{0, Malformed}, wrong{2, ""}, wrong{2, Punctuated}, wrong{3, longText}, wrong{4, foreign})
	return append(values, wrong{6, " "}, wrong{6, "-1"})
}

// awkwardDates are a date that does not exist, days that the next month or year lacks, and a time with no zone.
func awkwardDates(f *Field, format string) []wrong {
	usual, values := moment(f, 0), []wrong{{3, "2021-13-45"}}
	layout := time.DateOnly
	if format == "date-time" {
		layout, values = time.RFC3339, append(values, wrong{3, usual.Format("2006-01-02T15:04:05")})
	}
	leapYear := usual.Year() - usual.Year()%4
	for _, day := range []time.Time{time.Date(leapYear, 1, 31, 10, 0, 0, 0, time.UTC), time.Date(leapYear, 2, 29, 10, 0, 0, 0, time.UTC)} {
		values = append(values, wrong{4, day.Format(layout)})
	}
	return values
}

// WrongIDs are for a parameter of a path, where known is a value that worked, or "".
func WrongIDs(p inputs.Field, known string) []string {
	if quantityName.MatchString(p.Name) {
		return []string{Malformed}
	}
	return []string{UnknownID(p, known), Malformed, Punctuated, "0", "-1", "99999999999999999999", foreign}
}

// UnknownID is well formed, and names no record.
func UnknownID(p inputs.Field, known string) string {
	switch {
	case p.Format == "uuid" || uuidShape.MatchString(known):
		return UnknownUUID
	case p.Format == "object-id" || objectID.MatchString(known):
		return strings.Repeat("0", 24)
	case KindOf(p.Name) == Email:
		return "nobody@example.com"
	default:
		return "999999"
	}
}

// IsPlainValue says that a parameter of a path is a setting or an amount, which names no record.
func IsPlainValue(p inputs.Field) bool {
	return len(p.Enum) > 0 || scenario.FindWord(p.Name, strings.Fields(`n count page size limit offset year month day date delay seconds bytes
		numbytes lang language locale q query term search keyword value text amount`)...) != "" && !strings.HasSuffix(scenario.PlainName(p.Name), "id")
}
