package generate

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/scenario"
	"reprobe/engine/source/inputs"
)

// Kind is the part that a field plays in an account.
type Kind string

// The kinds. Most fields have none.
const (
	Email    Kind = "email"
	Username Kind = "username"
	// Password is also a field that repeats it. OldPassword and NewPassword are those of a change.
	Password    Kind = "password"
	OldPassword Kind = "old password"
	NewPassword Kind = "new password"
	// Token is something that the app gave out: by mail, or at a login.
	Token Kind = "token"
)

var kinds = []struct {
	kind Kind
	name *regexp.Regexp
}{
	{Token, regexp.MustCompile(`token$|^(otp|(verification|confirmation|activation|reset|otp)(code|key))$`)},
	{OldPassword, regexp.MustCompile(`(old|current|existing|previous)(password|pass|pwd)|password(old|current)`)},
	{NewPassword, regexp.MustCompile(`new(password|pass|pwd)`)},
	{Password, regexp.MustCompile(`password|passwd|passphrase|^(pass|pwd|pw|confirm|confirmation|pass2)$`)},
	{Email, regexp.MustCompile(`^(user|account|login|confirm|new)?(email|mail)(address|id|confirm|confirmation|2)?$`)},
	{Username, regexp.MustCompile(`^(username|user|login|loginid|handle|nickname|nick|identifier|uname|account|` +
		`usernameoremail|emailorusername|accountname|screenname)$`)},
}

// Kind says what part the field plays in an account, if any.
func (f *Field) Kind() Kind {
	shape := inputs.MergeShapes(f.taught, f.known)
	if len(f.Members) > 0 || shape.Type != "" && shape.Type != inputs.String || len(shape.Enum) > 0 {
		return ""
	}
	if kind := KindOf(f.Name); kind != "" || shape.Format != "password" {
		return kind
	}
	return Password
}

// KindOf goes by a name alone.
func KindOf(name string) Kind {
	// A form writes user[email].
	name = scenario.PlainName(strings.TrimSuffix(name[strings.LastIndex(name, "[")+1:], "]"))
	for _, k := range kinds {
		if k.name.MatchString(name) {
			return k.kind
		}
	}
	return ""
}

var credential = regexp.MustCompile(`(?i)authori[sz]ation|authenticat|^auth|[-_]auth($|[-_])|cookie|token|key$|secret|session|signature|jwt|password`)

// IsCredential says that a header of that name says who is asking.
func IsCredential(header string) bool {
	return credential.MatchString(header) && !strings.Contains(strings.ToLower(header), "idempoten")
}

// hint is what the last word of a name suggests, where nothing says otherwise.
type hint struct {
	words string
	shape inputs.Shape
}

func text(format string) inputs.Shape { return inputs.Shape{Type: inputs.String, Format: format} }

func example(t inputs.Type, value any) inputs.Shape {
	return inputs.Shape{Type: t, Examples: []any{value}}
}

var hints = []hint{
	{"email mail", text("email")},
	{"url uri link website homepage image avatar photo picture thumbnail webhook callback href", text("uri")},
	{"phone mobile tel telephone", text("phone")},
	{"date day on birthday dob birthdate deadline due born since until", text("date")},
	{"at datetime timestamp", text("date-time")},
	{"time", text("time")},
	{"uuid guid", text("uuid")},
	{"ip", text("ipv4")},
	{"color colour", text("color")},
	{"slug", text("slug")},
	{"code sku reference ref plate", text("code")},
	{"isbn", text("isbn")},
	{"description body content text message comment note notes bio summary reason review details about", text("sentence")},
	{"currency", example(inputs.String, "EUR")},
	{"country", example(inputs.String, "DE")},
	{"language lang locale", example(inputs.String, "en")},
	{"timezone tz", example(inputs.String, "UTC")},
	{"zip zipcode postcode postal", example(inputs.String, "10115")},
	{"lat latitude lon lng longitude", example(inputs.Number, 12.5)},
	{"price amount cost total fee salary weight height width length distance rate value", example(inputs.Number, 12)},
	{"quantity qty count number num page pages position order level priority rank nights days hours minutes seconds " +
		"duration seats guests size index n delay", example(inputs.Integer, 2)},
	{"offset skip", example(inputs.Integer, 0)},
	{"limit take stock capacity balance cents points percent discount bytes", example(inputs.Integer, 50)},
	{"rating score stars month", example(inputs.Integer, 3)},
	{"age", example(inputs.Integer, 30)},
	{"year", example(inputs.Integer, 2020)},
	{"active done completed enabled published public private accept terms agree remember verified available", inputs.Shape{Type: inputs.Boolean}},
	{"tags labels items categories keywords list ids", inputs.Shape{Type: inputs.Array}},
	{"file upload attachment document", inputs.Shape{Type: inputs.File}},
}

// withName fills in what is not known of a field from its name.
func withName(name string, shape inputs.Shape) inputs.Shape {
	words := scenario.Words(name)
	if len(words) == 0 || shape.Type == inputs.Object || shape.Type == inputs.File {
		return shape
	}
	last := words[len(words)-1]
	if slices.Contains([]string{"id", "ids", "pk", "uuid", "slug"}, last) && len(words) > 1 && shape.Refers == "" && KindOf(name) == "" {
		shape.Refers = strings.Join(words[:len(words)-1], "")
		if last == "ids" && shape.Type == "" {
			shape.Type = inputs.Array
		}
		return shape
	}
	if len(shape.Enum) > 0 || shape.Refers != "" {
		return shape
	}
	suggested := hinted(name, words)
	if shape.Type == "" && (shape.Format != "" || shape.Pattern != "") {
		shape.Type = inputs.String
	}
	isNumber := func(t inputs.Type) bool { return t == inputs.Integer || t == inputs.Number }
	if shape.Type != "" && shape.Type != suggested.Type && (!isNumber(shape.Type) || !isNumber(suggested.Type)) {
		return shape
	}
	shape.Type, shape.Format = cmp.Or(shape.Type, suggested.Type), cmp.Or(shape.Format, suggested.Format)
	shape.Examples = slices.Concat(shape.Examples, suggested.Examples)
	return shape
}

func hinted(name string, words []string) inputs.Shape {
	switch kind := KindOf(name); {
	case kind == Email:
		return text("email")
	case kind == Username:
		return text("username")
	case kind == Password || kind == OldPassword || kind == NewPassword:
		return text("password")
	case len(words) > 1 && slices.Contains([]string{"is", "has", "can", "should", "accept", "agree", "remember"}, words[0]):
		return inputs.Shape{Type: inputs.Boolean}
	case slices.Contains(words, "phone"):
		return text("phone")
	case words[0] == "date":
		return text("date")
	}
	for _, h := range hints {
		if slices.Contains(strings.Fields(h.words), words[len(words)-1]) {
			return h.shape
		}
	}
	return inputs.Shape{}
}

// alternatives are the other shapes that a field may have, to try when the app refuses it and does not say why.
func (f *Field) alternatives(known inputs.Shape) []inputs.Shape {
	var others []inputs.Shape
	exactly := func(values []any) {
		for _, value := range values[:min(len(values), 3)] {
			others = append(others, inputs.Shape{Type: inputs.TypeOf(value), Enum: []any{value}})
		}
	}
	if len(known.Enum) > 0 {
		exactly(known.Enum[1:])
		return append(others, inputs.Shape{Refers: f.Name})
	}
	exactly(slices.Concat(known.Examples, f.seen))
	record := inputs.Shape{Refers: f.Name}
	switch known.Type {
	case "":
		others = append(others, example(inputs.Integer, 2), record, text(""), text("date"), inputs.Shape{Type: inputs.Array},
			inputs.Shape{Type: inputs.Boolean}, text("date-time"), text("code"), text("digits"), inputs.Shape{Type: inputs.Object})
	case inputs.String:
		others = append(others, record)
		for _, format := range []string{"username", "digits", "code", "date", "date-time", "sentence", "email"} {
			others = append(others, inputs.Shape{Type: inputs.String, Format: format, Min: known.Min, Max: known.Max})
		}
	case inputs.Integer, inputs.Number:
		others = append(others, record, example(inputs.Integer, 1), example(inputs.Integer, 100), example(inputs.Integer, 2020))
	case inputs.Boolean:
		exactly([]any{false})
	case inputs.Array:
		others = append(others, inputs.Shape{Type: inputs.Array, Refers: f.Name})
	case inputs.File:
		for _, format := range []string{"png", "csv", "txt", "pdf", "json", "jpeg"} {
			others = append(others, inputs.Shape{Type: inputs.File, Format: format})
		}
	}
	return others
}
