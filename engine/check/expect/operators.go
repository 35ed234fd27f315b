package expect

import (
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"reprobe/engine/check/expect/formula"
	"reprobe/engine/prose"
	"reprobe/engine/report"
	"reprobe/engine/textfile"
	"reprobe/engine/value"
)

// condition is one operator with its operand.
type condition struct {
	name, operand string
	// wants completes "expected ...".
	wants       string
	wantsAbsent bool
	test        func(value.Found, formula.Scope) checkResult
}

type operator struct {
	// alsoOn lists what it can be applied to besides JSON.
	alsoOn []subject
	parse  func(p *parser, c *check, operand *node) condition
}

var jsonTypes = []string{"string", "number", "integer", "boolean", "null", "array", "object"}

func operators() map[string]operator {
	text, header := []subject{ofBody, ofHeader}, []subject{ofHeader}
	return map[string]operator{
		"equals":      {text, equals},
		"notEquals":   {text, notEquals},
		"oneOf":       {text, oneOf},
		"contains":    {text, contains},
		"notContains": {text, notContains},
		"matches":     {text, matches},
		"length":      {text, length},
		"exists":      {header, presence(true)},
		"absent":      {header, presence(false)},
		"equalsExpr":  {nil, equalsExpr},
		"type":        {nil, hasType},
		"min":         {nil, bound("at least ", 0, +1)},
		"max":         {nil, bound("at most ", 0, -1)},
		"greaterThan": {nil, bound("more than ", +1)},
		"lessThan":    {nil, bound("less than ", -1)},
		"every":       {nil, every},
		"schema":      {nil, fitsSchema},
	}
}

func (p *parser) condition(c *check, name string, operand *node) condition {
	cond := operators()[name].parse(p, c, operand)
	cond.name, cond.operand = name, value.JSON(operand.Value())
	return cond
}

func (c condition) onAbsent() checkResult {
	if c.wantsAbsent {
		return held("it is absent")
	}
	return broken("expected %s, but it is absent", c.wants)
}

// simple makes a condition out of a plain predicate.
func simple(wants string, holds func(got any) bool) condition {
	return condition{wants: wants, test: func(f value.Found, _ formula.Scope) checkResult {
		return verdict(holds(f.Value), wants, value.Show(f.Value))
	}}
}

func verdict(holds bool, wants, got string) checkResult {
	if holds {
		return held("got %s", got)
	}
	return broken("expected %s, got %s", wants, got)
}

// operand gives any JSON value for a JSON check, and text for the others.
func (p *parser) operand(c *check, n *node) any {
	if c.subject == ofJSON {
		return n.Value()
	}
	return p.Text(n)
}

func (c *check) equal(want, got any) bool {
	if c.subject == ofJSON {
		return value.Equal(want, got)
	}
	wanted, text := want.(string), got.(string)
	if c.subject == ofHeader && c.name == "content-type" && !strings.Contains(wanted, ";") {
		mediaType, _, _ := strings.Cut(text, ";")
		return strings.EqualFold(wanted, strings.TrimSpace(mediaType))
	}
	return strings.TrimRight(wanted, "\r\n") == text
}

func equals(p *parser, c *check, n *node) condition {
	want := p.operand(c, n)
	return condition{wants: value.Show(want), test: func(f value.Found, _ formula.Scope) checkResult {
		if !c.equal(want, f.Value) {
			return broken("%s", value.Contrast(want, f.Value))
		}
		return held("got %s", value.Show(f.Value))
	}}
}

func notEquals(p *parser, c *check, n *node) condition {
	unwanted := p.operand(c, n)
	return simple("anything but "+value.Show(unwanted), func(got any) bool { return !c.equal(unwanted, got) })
}

func oneOf(p *parser, c *check, n *node) condition {
	if n.Kind != textfile.List || len(n.Items) == 0 {
		p.Failf(n, `"oneOf" must be a list of the values allowed`)
	}
	var allowed []any
	for _, item := range n.Items {
		allowed = append(allowed, p.operand(c, item))
	}
	return simple("one of "+value.Show(allowed), func(got any) bool {
		return slices.ContainsFunc(allowed, func(want any) bool { return c.equal(want, got) })
	})
}

func contains(p *parser, c *check, n *node) condition {
	part := p.operand(c, n)
	return simple("it to contain "+value.Show(part), func(got any) bool {
		found, _ := within(got, part)
		return found
	})
}

func notContains(p *parser, c *check, n *node) condition {
	part := p.operand(c, n)
	return simple("it not to contain "+value.Show(part), func(got any) bool {
		found, searchable := within(got, part)
		return searchable && !found
	})
}

// within looks for text in text, an item in a list, or some fields in an object.
func within(whole, part any) (found, searchable bool) {
	switch whole := whole.(type) {
	case string:
		text, ok := part.(string)
		return ok && strings.Contains(whole, text), ok
	case []any:
		return slices.ContainsFunc(whole, func(item any) bool { return hasFields(item, part) }), true
	case map[string]any:
		return hasFields(whole, part), value.Type(part) == "object"
	default:
		return false, false
	}
}

func hasFields(got, want any) bool {
	wanted, wantsObject := want.(map[string]any)
	object, isObject := got.(map[string]any)
	if !wantsObject || !isObject {
		return value.Equal(got, want)
	}
	for key, field := range wanted {
		if found, ok := object[key]; !ok || !hasFields(found, field) {
			return false
		}
	}
	return true
}

func matches(p *parser, _ *check, n *node) condition {
	pattern, err := value.CompilePattern(p.Text(n))
	if err != nil {
		p.Failf(n, `"matches" is not a valid regular expression: %v`, err)
	}
	wants := "text that matches /" + n.Text + "/"
	return condition{wants: wants, test: func(f value.Found, _ formula.Scope) checkResult {
		text, isText := f.Value.(string)
		matched, err := pattern.Match(text)
		if err != nil {
			return unchecked("%v", err)
		}
		return verdict(isText && matched, wants, value.Show(f.Value))
	}}
}

func length(p *parser, c *check, n *node) condition {
	var limits []condition
	if n.Kind == textfile.Object {
		if !p.object(n, textfile.Fields{
			"min": func(n *node) { limits = append(limits, p.condition(c, "min", n)) },
			"max": func(n *node) { limits = append(limits, p.condition(c, "max", n)) },
		}) {
			return condition{}
		}
	} else {
		limits = append(limits, bound("", 0)(p, c, n))
	}
	if limits == nil {
		p.Failf(n, `"length" needs a number, or "min" or "max"`)
		return condition{}
	}
	return condition{wants: "a length of " + limits[0].wants, test: func(f value.Found, scope formula.Scope) checkResult {
		var size int
		switch got := f.Value.(type) {
		case string:
			size = utf8.RuneCountInString(got)
		case []any:
			size = len(got)
		case map[string]any:
			size = len(got)
		default:
			return broken("expected something with a length, got %s", value.Show(got))
		}
		outcomes := make([]checkResult, len(limits))
		for i, limit := range limits {
			outcomes[i] = limit.test(value.Found{Value: big.NewRat(int64(size), 1)}, scope)
		}
		return worst(outcomes)
	}}
}

func presence(meaning bool) func(*parser, *check, *node) condition {
	return func(p *parser, _ *check, n *node) condition {
		if p.Bool(n) == meaning {
			return simple("a value", func(any) bool { return true })
		}
		cond := simple("it to be absent", func(any) bool { return false })
		cond.wantsAbsent = true
		return cond
	}
}

func equalsExpr(p *parser, _ *check, n *node) condition {
	expression, err := formula.Parse(p.Text(n))
	if err != nil {
		p.Failf(n, "the expression %q is not valid: %v", prose.Cut(n.Text, 80), err)
	}
	return condition{wants: n.Text, test: func(f value.Found, scope formula.Scope) checkResult {
		want, same, err := expression.Compare(scope, f)
		if err != nil {
			return unchecked("%v", err)
		}
		return verdict(same, value.Show(want), value.Show(f.Value))
	}}
}

func hasType(p *parser, _ *check, n *node) condition {
	var names []string
	for _, item := range textfile.Each(n) {
		if !slices.Contains(jsonTypes, item.Text) {
			p.Failf(item, "unknown type %.40s; the types are %s", item.JSON(), strings.Join(jsonTypes, ", "))
		}
		names = append(names, item.Text)
	}
	if names == nil {
		p.Failf(n, `"type" is an empty list`)
	}
	return simple(strings.Join(names, " or "), func(got any) bool {
		number, isNumber := value.Number(got)
		return slices.Contains(names, value.Type(got)) || isNumber && number.IsInt() && slices.Contains(names, "integer")
	})
}

// bound allows the given results of comparing a number with the operand.
func bound(phrase string, allowed ...int) func(*parser, *check, *node) condition {
	return func(p *parser, _ *check, n *node) condition {
		limit, ok := value.ParseNumber(p.Number(n))
		if !ok {
			p.Failf(n, "%.40s is too large a number", n.Text)
		}
		wants := phrase + n.Text
		return condition{wants: wants, test: func(f value.Found, _ formula.Scope) checkResult {
			if value.Type(f.Value) == "string" {
				return verdict(false, wants, "the text "+value.Show(f.Value))
			}
			number, isNumber := value.Number(f.Value)
			return verdict(isNumber && slices.Contains(allowed, number.Cmp(limit)), wants, value.Show(f.Value))
		}}
	}
}

func every(p *parser, c *check, n *node) condition {
	checks := p.jsonChecks(n)
	if checks == nil {
		p.Failf(n, `"every" checks nothing`)
	}
	return condition{wants: "a list", test: func(f value.Found, scope formula.Scope) checkResult {
		title := c.describe(f.Path) + " every"
		items, isList := f.Value.([]any)
		if !isList {
			return verdict(false, "a list", value.Show(f.Value)).about(title)
		}
		if len(items) == 0 {
			return unchecked("the list is empty, so there was nothing to check").about(title)
		}
		result := held("%s held", report.Count(len(items), "item"))
		for i, item := range items {
			scope.Item, scope.ItemPath = item, value.Item(f.Path, i)
			for _, inner := range checks {
				result = worst([]checkResult{result, inner.applyWithin(value.Found{Path: scope.ItemPath, Value: item}, scope)})
			}
			if result.state != report.CheckHeld {
				break
			}
		}
		return result
	}}
}

func fitsSchema(p *parser, _ *check, n *node) condition {
	schema, err := value.CompileSchema(n.Value())
	if err != nil {
		p.Failf(n, `"schema" cannot be used: %v`, err)
	} else if !value.Constrains(n.Value()) {
		p.Failf(n, `this "schema" allows anything, so it checks nothing`)
	}
	p.refuseUnknownKeywords(n)
	return condition{wants: "a value that fits the schema", test: func(f value.Found, _ formula.Scope) checkResult {
		return holdAgainst(schema, f.Value)
	}}
}

func holdAgainst(schema *value.Schema, got any) checkResult {
	switch mismatch, err := schema.Mismatch(got); {
	case err != nil:
		return unchecked("%v", err)
	case mismatch != "":
		return broken("%s", mismatch)
	default:
		return held("it fits")
	}
}
