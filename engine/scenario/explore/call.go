package explore

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/generate"
	"reprobe/engine/source/inputs"
)

// call is one way to use an operation. Building its step fills in what it leaves open.
type call struct {
	as string
	// account is whose login fills the fields that ask for one.
	account *account
	// records holds the record to use for each noun, and values the text for a parameter of the path.
	records map[string]*record
	values  map[string]string
	// onlyListed keeps the call from making a record, and fresh has it make each that its path names anew.
	onlyListed, fresh bool
	minimal, bare     bool
	// varied marks a call that is wrong on purpose, and variation is how, if its values are.
	varied    bool
	variation *generate.Variation

	// sent holds its values once it has been built, and after the names of the records that it rests on.
	sent  generate.Values
	after []string
	// passed names the step by which its sender got through a gate.
	passed string
	// inside is the record that a field for a parent is to name.
	inside *record
	// inBody holds the nouns that a field of the body has named.
	inBody map[string]*generate.Field
}

// again gives a call by the same actor on the same records.
func (c *call) again() *call {
	return &call{
		as: c.as, account: c.account, records: maps.Clone(c.records), values: maps.Clone(c.values), onlyListed: c.onlyListed, passed: c.passed,
	}
}

// on gives a call about a record, and the records that hold it.
func on(as string, r *record) *call {
	c := &call{as: as, records: map[string]*record{r.noun: r}}
	for noun, parent := range r.parents {
		if noun != r.noun {
			c.records[noun] = parent
		}
	}
	return c
}

// do builds a call's step and sends it. It gives nil when there is no value for a parameter of the path.
func (e *explorer) do(op *operation, c *call) *execute.Exchange {
	step, built := e.build(op, c)
	if !built {
		return nil
	}
	return e.send(op, step)
}

func (e *explorer) build(op *operation, c *call) (step scenario.Step, built bool) {
	if c.records == nil {
		c.records = map[string]*record{}
	}
	c.after, c.inBody = nil, map[string]*generate.Field{}
	path, intent, built := e.fillPath(op, c)
	if !built {
		return step, false
	}
	step = scenario.Step{As: c.as, Method: op.method, Route: path, Intent: intent}
	if op.page != nil {
		step.Page, _, _ = e.fillPath(op.page, c)
	}
	if op.basic && c.account != nil {
		step.Headers = map[string]string{"Authorization": "Basic " + c.account.ref("basic")}
	}
	c.sent = e.makeValues(op, c)
	if c.variation != nil {
		c.sent = c.variation.Apply(c.sent)
	}
	if c.passed != "" {
		c.after = append(c.after, c.passed)
	}
	step.Intent.After, step.Intent.Varied = c.after, c.varied
	return c.sent.Step(step), true
}

func (e *explorer) makeValues(op *operation, c *call) generate.Values {
	if op.settled != nil {
		settled := *op.settled
		settled.Query, settled.Headers = maps.Clone(settled.Query), maps.Clone(settled.Headers)
		return settled
	}
	// A read asks the same in every run, whatever was sent before it, so that a check of its answer keeps its id.
	serial := 0
	if op.role != reads {
		e.serial++
		serial = e.serial
	}
	op.draft.Suggest(e.valuesSeen)
	values := op.draft.Make(generate.Context{
		Serial: serial, Minimal: c.minimal, Bare: c.bare, FullQuery: c.varied && op.accepted == nil, Changes: op.role != creates && len(op.params) == 0,
		Find: func(f *generate.Field, shape inputs.Shape) (any, bool) { return e.find(op, c, f, shape) },
	})
	for name, value := range e.givenValues(op.row) {
		if !slices.ContainsFunc(op.params, func(p param) bool { return p.Name == name }) {
			values.Query[name] = value
		}
	}
	return values
}

// fillPath goes from the last parameter to the first, since a record knows which others hold it.
func (e *explorer) fillPath(op *operation, c *call) (path string, intent scenario.Intent, filled bool) {
	values := map[string]string{}
	for _, p := range slices.Backward(op.params) {
		value := cmp.Or(c.values[p.Name], p.given)
		if value == "" && c.onlyListed && c.records[p.noun] == nil {
			value = p.example
		}
		if value == "" && (!p.optional || c.records[p.noun] != nil) {
			value = e.valueOfParam(op, p, c)
			intent.Existing = intent.Existing || value != "" && p.noun != "" && c.records[p.noun] != nil && !c.varied
		}
		if value = cmp.Or(value, p.example); value == "" && !p.optional {
			return "", intent, false
		}
		values[p.Name] = value
	}
	if subject := op.subject(); subject != nil && c.values[subject.Name] == "" && c.records[subject.noun] != nil {
		intent.Seeded = !c.records[subject.noun].made && c.records[subject.noun].account == nil
	}
	path, _ = op.row.Fill(values)
	return generate.KeepPlaceholders(path), intent, true
}

func (e *explorer) valueOfParam(op *operation, p param, c *call) string {
	if p.noun == "" && !p.wildcard {
		return e.tokenFor(op, p.Name, c)
	}
	if r := e.recordFor(op, p.noun, c, c.fresh); r != nil {
		if value, known := e.keyOf(r, p.Name, c); known {
			return scenario.Text(value)
		}
	}
	if seen := e.valuesSeen(p.Name); len(seen) > 0 && namesItself(p.Name) {
		return scenario.Text(seen[0])
	}
	return ""
}

// namesItself says that a name means the same in any answer, as orderId does and id does not.
func namesItself(name string) bool {
	plain := scenario.PlainName(name)
	return strings.HasSuffix(plain, "id") && len(plain) > 4 || slices.Contains([]string{"username", "email", "sku", "isbn"}, plain)
}

// find supplies the values of a body or a query that cannot be made up.
func (e *explorer) find(op *operation, c *call, f *generate.Field, shape inputs.Shape) (any, bool) {
	if value, known := e.accountValue(op, c, f); known {
		return value, true
	}
	if c.inside != nil && namesParent(f) {
		return e.keyOf(c.inside, "id", c)
	}
	noun := e.nounOfField(op, f, shape)
	if noun == "" {
		return nil, false
	}
	// Two fields that name the same kind of record, as the two sides of a transfer do, name two of them.
	if first := c.inBody[noun]; first != nil && first != f && e.isAccountNoun(noun) {
		return e.keyOf(e.accountRecord(e.accountNamed(scenario.Other), noun), f.Name, c)
	} else if first != nil && first != f {
		return e.keyOf(e.create(op, noun, &call{as: c.as, onlyListed: c.onlyListed}), f.Name, c)
	}
	c.inBody[noun] = f
	return e.keyOf(e.recordFor(op, noun, c, c.fresh && f.IsOwnID()), f.Name, c)
}

// people are the words by which a record names an account.
var people = strings.Fields(`user owner author creator createdby assignee assignedto member recipient receiver sender friend follower to from`)

// nounOfField says of which records a field names one, if it does.
func (e *explorer) nounOfField(op *operation, f *generate.Field, shape inputs.Shape) string {
	wanted := stemOf(shape.Refers)
	isIDLike := shape.Format == "object-id" || shape.Format == "uuid" || shape.Type == inputs.Integer ||
		len(shape.Enum) > 0 && looksLikeID.MatchString(scenario.Text(shape.Enum[0]))
	switch {
	case f.IsOwnID() && op.role != creates && op.role != signsUp && op.noun != "":
		return op.noun
	case wanted == "" && isIDLike && e.nouns[stemOf(f.Name)]:
		wanted = stemOf(f.Name)
	case shape.Refers == "" || len(shape.Enum) > 0 && !isIDLike:
		return ""
	}
	if wanted == "parent" {
		return ""
	}
	best := ""
	for _, noun := range slices.Sorted(maps.Keys(e.nouns)) {
		fits := noun != "" &&
			(noun == wanted || len(noun) > 2 && strings.HasSuffix(wanted, noun) || len(wanted) > 2 && strings.HasSuffix(noun, wanted))
		if fits && best != wanted && (noun == wanted || len(noun) > len(best)) {
			best = noun
		}
	}
	switch {
	case best != "":
		return best
	case e.recipe != nil && (slices.Contains(people, wanted) || strings.HasSuffix(wanted, "user")):
		return "user"
	}
	// A field such as sku may name the records that have one.
	for _, other := range e.withRole(creates) {
		if other != op &&
			slices.ContainsFunc(other.draft.All(), func(own *generate.Field) bool { return own.Name == f.Name && own.Shape().Refers == "" }) {
			return other.noun
		}
	}
	return ""
}
