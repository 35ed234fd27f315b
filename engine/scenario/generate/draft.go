// Package generate makes up the values of a request: valid ones from what is
// known of a route and what the app complains of, and then ones that are wrong in
// one way each. It is deterministic, and sends nothing.
package generate

import (
	"cmp"
	"slices"

	"reprobe/engine/prose"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/page"
	"reprobe/engine/source/inputs"
)

// Draft is the best idea so far of a valid request to one route.
type Draft struct {
	Encoding             inputs.Encoding
	Body, Query, Headers *Field

	// encodingKnown is set once something has shown the encoding, so that no other is tried.
	encodingKnown bool
	// fallback counts the moves that were tried on complaints which named no field.
	fallback int
	// collisions counts the tries that were repeated because a value was taken.
	collisions int
	// undo takes back the latest move, if it was only a guess, and complaints are those that led to it.
	undo       func()
	complaints []Complaint
	// minimal leaves out the optional fields, and fullQuery sends the query's too.
	minimal, fullQuery bool
}

// Field is one value of a request, with all that it holds.
type Field struct {
	Name     string
	Presence inputs.Presence
	Members  []*Field
	Item     *Field

	// taught is what the app's complaints said, which outranks what is known from elsewhere.
	known, taught inputs.Shape
	prefix        string
	tense         tense
	// seen holds values that answers had under the same name.
	seen []any
	// demanded says that the app asked for the field, and omitted that it refused to have it.
	demanded, omitted bool
	// guess counts the alternatives that have been tried; see alternatives.
	guess     int
	exhausted bool
}

// NewDraft knows of no field yet.
func NewDraft() *Draft { return &Draft{Body: &Field{}, Query: &Field{}, Headers: &Field{}} }

// Absorb adds what a source says. A trusted one wins over those before it. It says whether any of it was new.
func (d *Draft) Absorb(r inputs.Request, trusted bool) bool {
	before := d.signature()
	if r.Encoding != "" && (!d.encodingKnown || trusted && r.Encoding == inputs.Multipart) {
		d.Encoding, d.encodingKnown = r.Encoding, trusted
	}
	d.Body.absorb(r.Body, trusted, 0)
	d.Query.absorb(inputs.Shape{Fields: r.Query}, trusted, 0)
	d.Headers.absorb(
		inputs.Shape{Fields: slices.DeleteFunc(slices.Clone(r.Headers), func(f inputs.Field) bool { return !mayMakeUp(f.Name) })},
		trusted,
		0,
	)
	return d.signature() != before
}

// UseForm takes in a page's form, which settles the encoding.
func (d *Draft) UseForm(form inputs.Request) {
	if d.Absorb(form, false); form.Encoding != "" && d.Encoding != inputs.Multipart {
		d.Encoding, d.encodingKnown = form.Encoding, true
	}
}

// mayMakeUp leaves out the headers that carry the request itself or a login.
func mayMakeUp(header string) bool {
	return !slices.Contains([]string{"host", "contentlength", "contenttype", "connection", "transferencoding", "upgrade", "expect", "cookie"},
		scenario.PlainName(header)) && !IsCredential(header)
}

const maxDepth = 6

func (f *Field) absorb(shape inputs.Shape, trusted bool, depth int) {
	fields, items := shape.Fields, shape.Items
	shape.Fields, shape.Items = nil, nil
	if len(fields) > 0 && shape.Type == "" {
		shape.Type = inputs.Object
	}
	if trusted {
		f.known = inputs.MergeShapes(shape, f.known)
	} else {
		f.known = inputs.MergeShapes(f.known, shape)
	}
	if depth == maxDepth {
		return
	}
	for _, field := range fields {
		// A step's page supplies that.
		if page.IsTokenName(field.Name) {
			continue
		}
		member := f.member(field.Name)
		if field.Presence != 0 && (trusted || member.Presence == 0) && !member.insisted() {
			member.Presence = field.Presence
		}
		member.absorb(field.Shape, trusted, depth+1)
	}
	if items != nil {
		f.item().absorb(*items, trusted, depth+1)
	}
}

// insisted says that the app itself has asked for the field.
func (f *Field) insisted() bool { return f.Presence == inputs.Required && f.demanded }

func (f *Field) member(name string) *Field {
	if i := slices.IndexFunc(f.Members, func(m *Field) bool { return m.Name == name }); i >= 0 {
		return f.Members[i]
	}
	f.Members = append(f.Members, &Field{Name: name})
	return f.Members[len(f.Members)-1]
}

func (f *Field) item() *Field {
	if f.Item == nil {
		f.Item = &Field{Name: singular(f.Name)}
	}
	return f.Item
}

// singular names one item of a list, so that its name suggests no list again.
func singular(name string) string {
	if one := prose.Singular(name); one != name {
		return one
	}
	return name + "Item"
}

// Shape is what the field's values are made from: what is known, or else what its name suggests.
func (f *Field) Shape() inputs.Shape {
	shape := inputs.MergeShapes(f.taught, f.known)
	if len(f.Members) > 0 && shape.Type == "" {
		shape.Type = inputs.Object
	}
	if others := f.alternatives(shape); f.guess > 0 && f.guess <= len(others) {
		return others[f.guess-1]
	}
	return withName(f.Name, shape)
}

// All lists the fields of the body, the query and the headers, each before those inside it.
func (d *Draft) All() []*Field {
	return slices.Concat(d.Body.descendants(), d.Query.descendants(), d.Headers.descendants())
}

func (f *Field) descendants() []*Field {
	var all []*Field
	for _, member := range f.Members {
		all = append(append(all, member), member.descendants()...)
	}
	if f.Item != nil {
		all = append(all, f.Item.descendants()...)
	}
	return all
}

// TakesBody says that something is known of a body.
func (d *Draft) TakesBody() bool { return len(d.Body.Members) > 0 || d.Body.Item != nil }

// EmptyWrapper names the body's only field, if that may be an object of which nothing is known.
func (d *Draft) EmptyWrapper() string {
	if only := d.Body.Members; len(only) == 1 && len(only[0].Members) == 0 && cmp.Or(only[0].known.Type, inputs.Object) == inputs.Object {
		return only[0].Name
	}
	return ""
}

// Has says that the body has a field of that kind.
func (d *Draft) Has(kind Kind) bool {
	return slices.ContainsFunc(d.Body.descendants(), func(f *Field) bool { return f.Kind() == kind })
}

// HasOptional says that a request with only the required fields would be another one.
func (d *Draft) HasOptional() bool {
	return slices.ContainsFunc(d.Body.descendants(), func(f *Field) bool { return f.Presence == inputs.Optional && !f.omitted })
}

// Suggest gives each field the values that were seen under its name, to try if its own are refused.
func (d *Draft) Suggest(seen func(name string) []any) {
	for _, f := range d.All() {
		if len(f.seen) == 0 {
			f.seen = seen(f.Name)
		}
	}
}

func (d *Draft) encoding() inputs.Encoding { return cmp.Or(d.Encoding, inputs.JSON) }

// signature changes whenever the request that the draft makes does.
func (d *Draft) signature() string {
	return d.Make(Context{Find: func(_ *Field, shape inputs.Shape) (any, bool) { return "record", shape.Refers != "" }}).
		Step(scenario.Step{Method: "POST"}).
		Key()
}
