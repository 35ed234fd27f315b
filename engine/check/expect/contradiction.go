package expect

import (
	"fmt"
	"slices"
	"strings"

	"reprobe/engine/check/expect/formula"
	"reprobe/engine/report"
	"reprobe/engine/textfile"
	"reprobe/engine/value"
)

// Warning is something in a valid file that its owner will not have meant.
type Warning struct {
	Line    int
	Message string
}

// Contradictions finds checks on one request that no answer could all satisfy.
func (f *File) Contradictions() []Warning {
	var warnings []Warning
	warn := func(later, earlier *node, what string) {
		w := Warning{later.Line, fmt.Sprintf("%s contradicts line %d, so one of them breaks on every answer", what, earlier.Line)}
		if later.Line == earlier.Line {
			w.Message = what + " contradicts another check on its line, so one of them breaks on every answer"
		}
		if !slices.Contains(warnings, w) {
			warnings = append(warnings, w)
		}
	}
	asking := map[string][]*Declaration{}
	for _, d := range f.Declarations {
		for _, step := range d.steps {
			step.contradicts(step, warn)
		}
		for _, key := range d.keys {
			if !d.Draft {
				asking[key] = append(asking[key], d)
			}
			for _, earlier := range asking[key] {
				d.contradicts(earlier, warn)
			}
		}
	}
	return warnings
}

func (d *Declaration) contradicts(earlier *Declaration, warn func(later, earlier *node, what string)) {
	overlap := func(a string) bool {
		return slices.ContainsFunc(earlier.statuses, func(b string) bool { return a == b || a[0] == b[0] && strings.Contains(a+b, "x") })
	}
	if d.statuses != nil && earlier.statuses != nil && !slices.ContainsFunc(d.statuses, overlap) {
		warn(d.node.Get("status"), earlier.node.Get("status"), "the status")
	}
	for i, c := range d.checks {
		others := earlier.checks
		if earlier == d {
			others = others[:i+1]
		}
		for _, other := range others {
			if c.subject == other.subject && c.name == other.name && c.written == nil && other.written == nil && c.excludes(other) {
				warn(c.node, other.node, "the check of "+c.describe(c.name))
			}
		}
	}
}

func (c *check) excludes(other *check) bool {
	for _, a := range c.conditions {
		for _, b := range other.conditions {
			if a.wantsAbsent != b.wantsAbsent || c.rulesOut(a, b) || c.rulesOut(b, a) {
				return true
			}
		}
	}
	return false
}

// rulesOut says that no value which a allows satisfies b.
func (c *check) rulesOut(a, b condition) bool {
	var allowed []any
	operand, _ := textfile.ParseJSON("", a.operand) // It was written from a value.
	switch a.name {
	case "equals":
		allowed = []any{(&parser{}).operand(c, operand)}
	case "oneOf":
		for _, item := range operand.Items {
			allowed = append(allowed, (&parser{}).operand(c, item))
		}
	case "type":
		shared := func(n *node) bool { return strings.Contains(asNumber.Replace(b.operand), asNumber.Replace(n.Text)) }
		return b.name == "type" && !slices.ContainsFunc(textfile.Each(operand), shared)
	case "min", "greaterThan":
		low, _ := value.ParseNumber(strings.Trim(a.operand, `" `))
		high, _ := value.ParseNumber(strings.Trim(b.operand, `" `))
		if b.name != "max" && b.name != "lessThan" || low == nil || high == nil {
			return false
		}
		return low.Cmp(high) > 0 || low.Cmp(high) == 0 && (a.name != "min" || b.name != "max")
	default:
		return false
	}
	// A media type equals any header that begins with it.
	return c.name != "content-type" && b.name != "equalsExpr" && b.name != "every" && !slices.ContainsFunc(allowed, func(v any) bool {
		return b.test(value.Found{Value: v}, formula.Scope{}).state != report.CheckBroken
	})
}

var asNumber = strings.NewReplacer("integer", "number")
