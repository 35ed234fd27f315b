package generate

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/scenario"
	"reprobe/engine/source/inputs"
)

// Context is what differs from one request of a draft to the next.
type Context struct {
	// Serial makes the values differ from those of any other serial, where their shapes allow.
	Serial int
	// Minimal leaves out the optional fields, and FullQuery sends those of the query too.
	Minimal, FullQuery bool
	// Bare leaves out each field that is not known to be needed, to be part of a login, or to be a choice.
	Bare bool
	// Changes says that the request is about a record which only its body can name.
	Changes bool
	// Find supplies what cannot be made up, such as the id of a record or an account's password. It may be nil.
	Find func(f *Field, shape inputs.Shape) (value any, found bool)
}

// Values are those of one request.
type Values struct {
	Encoding inputs.Encoding
	// Body is nil for none. An upload in it is a scenario.File.
	Body           any
	Query, Headers map[string]any
	// Text is sent in place of Body.
	Text string
}

// Make gives a request that is meant to be valid.
func (d *Draft) Make(c Context) Values {
	m := maker{Context: c, same: map[Kind]any{}}
	m.Minimal = c.Minimal || d.minimal
	v := Values{Encoding: d.encoding()}
	if d.TakesBody() {
		v.Body, _ = m.value(d.Body)
	}
	v.Query, v.Headers = m.texts(d.Query, c.FullQuery || d.fullQuery), m.texts(d.Headers, false)
	return v
}

type maker struct {
	Context
	// same holds the values that must be repeated, as in a field that confirms a password.
	same map[Kind]any
}

// texts makes a query or the headers, of which as a rule only the required ones are sent.
func (m maker) texts(part *Field, all bool) map[string]any {
	values := map[string]any{}
	for _, f := range part.Members {
		if f.Name == "*" || f.omitted || f.Presence != inputs.Required && !all {
			continue
		}
		if value, made := m.value(f); made {
			values[f.Name] = value
		}
	}
	return values
}

// serverSet are the fields of a model that a client is not meant to send.
var serverSet = []string{"id", "createdat", "updatedat", "deletedat", "v"}

func (m maker) value(f *Field) (value any, made bool) {
	shape := f.Shape()
	if m.Find != nil && shape.Type != inputs.Array && shape.Type != inputs.Object {
		if value, found := m.Find(f, shape); found {
			return value, true
		}
	}
	switch shape.Type {
	case inputs.Object:
		return m.object(f), true
	case inputs.Array:
		return m.list(f, shape)
	}
	// A made-up id of a record is worse than none.
	if shape.Refers != "" && f.Presence != inputs.Required && len(shape.Enum) == 0 {
		return nil, false
	}
	kind := f.Kind()
	if kind == NewPassword {
		kind = Password
	}
	if kind != Password && (kind != Email || !confirms.MatchString(f.Name)) || m.same[kind] == nil {
		m.same[kind] = scalar(f, shape, m.Serial)
	}
	return m.same[kind], true
}

var confirms = regexp.MustCompile(`(?i)confirm|repeat|again|2$`)

func (m maker) object(f *Field) map[string]any {
	object := map[string]any{}
	for _, member := range f.Members {
		unwanted := m.Minimal && member.Presence == inputs.Optional ||
			member.Presence != inputs.Required && slices.Contains(serverSet, scenario.PlainName(member.Name)) && (!m.Changes || !member.IsOwnID())
		isSpare := m.Bare && member.Presence != inputs.Required && member.Kind() == "" && len(member.Shape().Enum) == 0
		if member.omitted || unwanted || isSpare || member.Name == "*" {
			continue
		}
		if value, made := m.value(member); made {
			object[member.Name] = value
		}
	}
	return object
}

// IsOwnID says that the field names the record that the request is about.
func (f *Field) IsOwnID() bool { return scenario.PlainName(f.Name) == "id" }

func (m maker) list(f *Field, shape inputs.Shape) (any, bool) {
	item := f.item()
	if len(item.Members) == 0 && shape.Refers != "" {
		item.known.Refers = shape.Refers
	}
	item.Presence, item.seen = f.Presence, f.seen
	count := 1
	if shape.Min != nil {
		count = min(max(int(*shape.Min), 1), 20)
	}
	items := []any{}
	for i := range count {
		other := m
		other.Serial += i * 7919
		if value, made := other.value(item); made {
			items = append(items, value)
		}
	}
	return items, true
}

// Step writes the values into a step that has its method and path.
func (v Values) Step(step scenario.Step) scenario.Step {
	if len(v.Query) > 0 {
		step.Route += "?" + encodeQuery(v.Query)
	}
	if len(v.Headers) > 0 {
		step.Headers = maps.Clone(step.Headers)
		if step.Headers == nil {
			step.Headers = map[string]string{}
		}
		for name, value := range v.Headers {
			step.Headers[name] = scenario.Text(value)
		}
	}
	object, isObject := v.Body.(map[string]any)
	switch {
	case v.Text != "":
		step.SendText = v.Text
	case v.Body == nil || step.HasSafeMethod():
	case isObject && (v.Encoding != inputs.JSON || holdsFile(object)):
		step.SendForm = map[string]any{}
		flatten(&step, "", object)
	default:
		step.Send = v.Body
	}
	return step
}

func holdsFile(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), holdsFile)
	case []any:
		return slices.ContainsFunc(value, holdsFile)
	}
	_, isFile := value.(scenario.File)
	return isFile
}

// flatten writes a nested value as forms do: user[name].
func flatten(step *scenario.Step, name string, value any) {
	switch value := value.(type) {
	case nil:
		step.SendForm[name] = ""
	case scenario.File:
		if step.SendFiles == nil {
			step.SendFiles = map[string]scenario.File{}
		}
		step.SendFiles[name] = value
	case map[string]any:
		for key, member := range value {
			if name != "" {
				key = name + "[" + key + "]"
			}
			flatten(step, key, member)
		}
	case []any:
		if holdsFile(value) {
			flatten(step, name, value[0])
			return
		}
		texts := make([]any, len(value))
		for i, item := range value {
			texts[i] = scenario.Text(item)
		}
		step.SendForm[name] = texts
	default:
		step.SendForm[name] = scenario.Text(value)
	}
}

// KeepPlaceholders takes the escapes off the braces in an escaped path or query.
func KeepPlaceholders(escaped string) string {
	return strings.NewReplacer("%7B%7B", "{{", "%7D%7D", "}}").Replace(escaped)
}

func encodeQuery(values map[string]any) string {
	query := url.Values{}
	for name, value := range values {
		items, isList := value.([]any)
		if !isList {
			items = []any{value}
		}
		for _, item := range items {
			query.Add(name, scenario.Text(item))
		}
	}
	return KeepPlaceholders(query.Encode())
}
