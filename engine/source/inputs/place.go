package inputs

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

const maxFields = 200

// place is one value of the request, with all that the code has shown of it so far.
type place struct {
	name   string
	parent *place
	depth  int
	fields []*place
	items  *place

	// checked is what the code insists on, stored what its column holds, and hinted what its use suggests.
	checked, stored, hinted Shape
	// compared lists the values that the code tells apart.
	compared []any
	presence Presence
	// hasDefault says that a usable value stands in when it is absent.
	hasDefault bool
	// seen says that the route's own code touched it.
	seen bool
	// declared says that a schema or a type lists all of its fields.
	declared bool
}

func (p *place) field(name string) *place {
	if known := p.known(name); known != nil {
		return known
	}
	field := &place{name: name, parent: p, depth: p.depth + 1}
	if len(p.fields) < maxFields && p.depth < maxDepth && name != "" {
		p.fields = append(p.fields, field)
	}
	return field
}

func (p *place) known(name string) *place {
	if i := slices.IndexFunc(p.fields, func(f *place) bool { return f.name == name }); i >= 0 {
		return p.fields[i]
	}
	return nil
}

func (p *place) item() *place {
	if p.depth >= maxDepth {
		return &place{depth: p.depth}
	}
	if p.items == nil {
		p.items = &place{parent: p, depth: p.depth + 1}
	}
	return p.items
}

func (p *place) isWithin(outer *place) bool {
	for p = p.parent; p != nil; p = p.parent {
		if p == outer {
			return true
		}
	}
	return false
}

// check adds a demand. Of two limits the tighter holds.
func (p *place) check(demand Shape) {
	was := p.checked
	p.checked = MergeShapes(was, demand)
	if was.Type == Number && demand.Type == Integer {
		p.checked.Type = Integer
	}
	if was.Min != nil && demand.Min != nil {
		p.checked.Min = new(max(*was.Min, *demand.Min))
	}
	if was.Max != nil && demand.Max != nil {
		p.checked.Max = new(min(*was.Max, *demand.Max))
	}
}

func (p *place) shape() Shape {
	var read Shape
	for _, field := range p.fields {
		if field.seen {
			read.Type, read.Fields = Object, append(read.Fields, Field{Name: field.name, Shape: field.shape(), Presence: field.presence})
		}
	}
	if p.items != nil && p.items.seen && read.Type == "" {
		read.Type, read.Items = Array, new(p.items.shape())
	}
	if p.hinted.Type == File || p.hinted.Type == Array && read.Items == nil {
		read = Shape{}
	}
	shape := MergeShapes(MergeShapes(MergeShapes(p.checked, read), p.stored), p.hinted)
	if fits, _ := regexp.MatchString(shape.Pattern, "2030-01-15"); fits && shape.Format == "date-time" && strings.HasSuffix(shape.Pattern, "$") {
		shape.Format = "date"
	}
	for _, v := range p.compared {
		if len(shape.Enum) > 0 {
			shape.Enum = withChoice(shape.Enum, v)
		} else {
			shape.Examples = withChoice(shape.Examples, v)
		}
	}
	if values := slices.Concat(shape.Enum, shape.Examples); len(values) > 0 {
		shape.Type = cmp.Or(shape.Type, TypeOf(values[0]))
	}
	if shape.Type == "" && cmp.Or(shape.Min, shape.Max) != nil {
		shape.Type = String // Only its length was tested.
	}
	if shape.Min != nil && shape.Max != nil && *shape.Min > *shape.Max {
		shape.Min, shape.Max = nil, nil
	}
	return shape
}

func withChoice(values []any, v any) []any {
	if t := TypeOf(v); t == Object || t == Array || slices.Contains(values, v) {
		return values
	}
	return append(slices.Clip(values), v)
}

// see notes that the route reads a place.
func (r *reader) see(p *place) *place {
	for at := p; at != nil && r.recording; at = at.parent {
		at.seen = true
	}
	return p
}

func (r *reader) hint(p *place, shape Shape) *place {
	if r.recording && (p.parent != nil || shape.Type == Array && p == r.body) {
		p.hinted = MergeShapes(p.hinted, shape)
	}
	return p
}

// require holds only where the code runs for every request that has the place's parent.
func (r *reader) require(p *place) {
	always := !slices.ContainsFunc(r.guards, func(guard *place) bool { return guard == nil || !p.isWithin(guard) })
	if r.recording && always && !p.hasDefault {
		p.presence = Required
		if p.parent != nil {
			r.require(p.parent)
		}
	}
}

func (r *reader) allowAbsent(p *place) {
	if r.recording {
		p.presence = cmp.Or(p.presence, Optional)
	}
}

// fallBack notes the value that stands in when a place is absent.
func (r *reader) fallBack(p *place, v value) {
	if p.parent == nil {
		return
	}
	r.allowAbsent(p)
	switch v := v.(type) {
	case string, float64, bool:
		hint := Shape{Type: TypeOf(v)}
		if hint.Type == Integer {
			hint.Type = Number
		}
		if v != "" {
			hint.Examples, p.hasDefault = []any{v}, r.recording
		}
		r.hint(p, hint)
	case *list:
		r.hint(p, Shape{Type: Array})
	}
}

// declare takes in a schema or a type that the place is held against.
func (r *reader) declare(p *place, shape Shape) {
	if !r.recording {
		return
	}
	fields, items := shape.Fields, shape.Items
	shape.Fields, shape.Items, shape.Closed = nil, nil, false
	r.see(p).check(shape)
	p.declared = p.declared || len(fields) > 0
	for _, field := range fields {
		inner := p.field(field.Name)
		inner.presence, inner.hasDefault = cmp.Or(field.Presence, inner.presence), field.Presence == Optional
		r.declare(inner, field.Shape)
	}
	if items != nil {
		r.declare(p.item(), *items)
	}
}
