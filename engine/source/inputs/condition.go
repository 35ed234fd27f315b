package inputs

import (
	"math"
	"regexp"
	"slices"
	"strings"
)

// fact is something that may be true of a place.
type fact struct {
	of              *place
	shape           Shape
	present, absent bool
}

// test is a condition on the request. Each list of facts is enough to make it come out that way.
type test struct{ ifTrue, ifFalse []fact }

// holds is the test that a place is there, and has a shape.
func holds(p *place, shape Shape) *test {
	return &test{ifTrue: []fact{{of: p, shape: shape, present: true}}}
}

func isPresent(p *place) *test {
	return &test{ifTrue: []fact{{of: p, present: true}}, ifFalse: []fact{{of: p, absent: true}}}
}

func (t *test) not() *test { return &test{ifTrue: t.ifFalse, ifFalse: t.ifTrue} }

func (t *test) and(other *test) *test {
	return &test{ifTrue: bounded(slices.Concat(t.ifTrue, other.ifTrue)), ifFalse: either(t.ifFalse, other.ifFalse)}
}

func (t *test) or(other *test) *test { return t.not().and(other.not()).not() }

func bounded(facts []fact) []fact { return facts[:min(len(facts), 2*maxFields)] }

// either keeps what both ways say of a shape, and requires only what both require.
func either(a, b []fact) []fact {
	var facts []fact
	for _, f := range bounded(slices.Concat(a, b)) {
		requires := func(other fact) bool { return other.of == f.of && other.present }
		f.present = slices.ContainsFunc(a, requires) && slices.ContainsFunc(b, requires)
		i := slices.IndexFunc(facts, func(known fact) bool { return known.of == f.of && len(known.shape.Enum) > 0 })
		if i >= 0 && len(f.shape.Enum) > 0 {
			for _, v := range f.shape.Enum {
				facts[i].shape.Enum = withChoice(facts[i].shape.Enum, v)
			}
		} else {
			facts = append(facts, f)
		}
	}
	return facts
}

// testOf gives what a value's truth says of the request.
func testOf(v value) *test {
	switch v := v.(type) {
	case *test:
		return v
	case *place:
		return isPresent(v)
	case lengthOf:
		return holds(v.place, Shape{Min: new(1.0)})
	}
	return &test{}
}

// insist takes in facts without which the request is refused.
func (r *reader) insist(facts []fact) {
	for _, f := range facts {
		if !r.recording {
			return
		}
		r.see(f.of).check(f.shape)
		if f.present {
			r.require(f.of)
		} else if f.absent {
			r.allowAbsent(f.of)
		}
	}
}

// consider takes in a test after which the code goes on either way.
func (r *reader) consider(t *test) {
	for _, f := range slices.Concat(t.ifTrue, t.ifFalse) {
		if !r.recording {
			return
		}
		r.hint(r.see(f.of), Shape{Type: f.shape.Type, Format: f.shape.Format})
		for _, v := range f.shape.Enum {
			f.of.compared = withChoice(f.of.compared, v)
		}
		if f.absent {
			r.allowAbsent(f.of)
		}
	}
}

var mirrored = map[string]string{"<": ">", "<=": ">=", ">": "<", ">=": "<="}

func (r *reader) compare(left value, operator string, right value) value {
	switch operator {
	case "!=", "!==", "is not":
		return negate(r.compare(left, "==", right))
	case "not in":
		return negate(r.contains(right, left))
	case "in":
		return r.contains(right, left)
	case "instanceof":
		return r.isInstance(left, right)
	case "==", "===", "is":
		if fromRequest(right, 0) {
			left, right = right, left
		}
		return r.equals(left, right)
	}
	if fromRequest(right, 0) {
		left, operator, right = right, mirrored[operator], left
	}
	if limit, ok := right.(float64); ok {
		return r.exceeds(left, operator, limit)
	}
	return nil
}

func negate(v value) value {
	if known, ok := v.(bool); ok {
		return !known
	}
	if !fromRequest(v, 0) {
		return nil
	}
	return testOf(v).not()
}

func (r *reader) equals(left, right value) value {
	switch left := left.(type) {
	case *place:
		switch right.(type) {
		case null:
			return isPresent(left).not()
		case string, float64, bool:
			if right == "" {
				return &test{ifFalse: []fact{{of: left, shape: Shape{Type: String, Min: new(1.0)}}}}
			}
			return holds(left, Shape{Enum: []any{right}})
		}
	case kindOf:
		if right == "undefined" {
			return isPresent(left.place).not()
		} else if name, ok := right.(string); ok {
			return holds(left.place, kinds[name])
		}
		return r.isInstance(left.place, right)
	case lengthOf:
		if n, ok := right.(float64); ok && n == 0 {
			return testOf(left).not()
		} else if ok {
			return holds(left.place, Shape{Min: &n, Max: &n})
		}
	case *test: // the length of a list of faults, or what indexOf or a match gave
		if right == false || right == 0.0 || right == -1.0 || right == (null{}) {
			return left.not()
		}
		return left
	case method:
		if name, ok := right.(string); ok {
			return strings.EqualFold(name, string(left))
		}
	case string:
		if name, ok := right.(method); ok {
			return strings.EqualFold(left, string(name))
		}
	}
	return nil
}

func (r *reader) exceeds(v value, operator string, limit float64) value {
	var p *place
	switch v := v.(type) {
	case *test:
		if strings.HasPrefix(operator, "<") {
			return v.not()
		}
		return v
	case lengthOf:
		p = v.place
	case *place:
		p = r.hint(v, Shape{Type: Number})
	default:
		return nil
	}
	step := Number
	if limit == math.Trunc(limit) {
		step = Integer
	}
	// The limit parts the values below from those above.
	below, above := limit, limit
	if operator == "<" || operator == ">=" {
		below = Inside(limit, step, -1)
	} else {
		above = Inside(limit, step, 1)
	}
	t := &test{ifTrue: []fact{{of: p, shape: Shape{Min: &above}}}, ifFalse: []fact{{of: p, shape: Shape{Max: &below}}}}
	if strings.HasPrefix(operator, "<") {
		return t.not()
	}
	return t
}

func (r *reader) contains(container, item value) value {
	switch item := item.(type) {
	case *place:
		if values := r.constants(container); len(values) > 0 {
			return holds(item, Shape{Enum: values})
		}
	case method:
		if values := r.constants(container); len(values) > 0 {
			return slices.Contains(values, any(string(item)))
		}
	case string:
		p, ok := container.(*place)
		switch {
		case !ok:
		case item == "@":
			return holds(p, Shape{Type: String, Format: "email"})
		case p.parent == nil || fieldName.MatchString(item) && p.checked.Type != String && p.hinted.Type != String:
			return isPresent(r.see(p.field(item)))
		}
	}
	return nil
}

var fieldName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (r *reader) isInstance(v, of value) value {
	p, ok := v.(*place)
	if !ok {
		return nil
	}
	var shape Shape
	for _, candidate := range itemsOf(of) {
		// Of (int, float) the wider counts.
		if name, ok := candidate.(*outside); ok && (shape.Type == "" || shape.Type == Integer && name.name == "float") {
			shape = kinds[ruleName(name.name)]
		}
	}
	return holds(p, shape)
}

func itemsOf(v value) []value {
	if items, ok := v.(*list); ok {
		return items.items
	}
	return []value{v}
}

// matches is the test that a place fits a regular expression.
func matches(v value, expression string) value {
	p, ok := v.(*place)
	if !ok || expression == "" {
		return nil
	}
	shape := Shape{Type: String, Pattern: expression}
	if compiled, err := regexp.Compile(expression); strings.Contains(expression, "@") &&
		(err != nil || compiled.MatchString("name@example.com") && !compiled.MatchString("name")) {
		shape.Format = "email"
	}
	return holds(p, shape)
}
