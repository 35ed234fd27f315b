package explore

import (
	"slices"
	"strings"

	"reprobe/engine/scenario"
	"reprobe/engine/scenario/generate"
	"reprobe/engine/source/inputs"
)

// findNounByParam is for a path such as /ping/:code, which does not say whose code it takes.
// It tries the records that other paths name by the same parameter.
func (e *explorer) findNounByParam(op *operation, as string) bool {
	subject := op.subject()
	// Any small number names some record, so only an id that cannot be guessed shows that it is the right kind.
	if subject == nil || subject.Format != "uuid" || op.role == removes {
		return false
	}
	own := subject.noun
	var nouns []string
	for _, other := range e.operations {
		theirs := other.subject()
		if other.accepted != nil && theirs != nil && theirs.Name == subject.Name && theirs.Format == subject.Format &&
			theirs.noun != own && !e.isAccountNoun(theirs.noun) && !slices.Contains(nouns, theirs.noun) {
			nouns = append(nouns, theirs.noun)
		}
	}
	for _, subject.noun = range firstOf(nouns, 4) {
		c := e.prepare(op, as)
		c.varied = true
		if x := e.do(op, c); x != nil && x.Accepted() {
			e.shareNoun(op, subject)
			return true
		}
	}
	subject.noun = own
	return false
}

// shareNoun tells the routes below a path what its parameter names.
func (e *explorer) shareNoun(op *operation, known *param) {
	before, _, _ := strings.Cut(op.row.Path, ":"+known.Name)
	for _, other := range e.where(func(other *operation) bool { return strings.HasPrefix(other.row.Path, before+":"+known.Name+"/") }) {
		if i := slices.IndexFunc(other.params, func(p param) bool { return p.Name == known.Name }); i >= 0 && other.accepted == nil {
			other.params[i].noun = known.noun
		}
	}
}

// tryPlainValues is for a path whose parameters are amounts, settings or keys. It counts only if the app accepts them.
func (e *explorer) tryPlainValues(op *operation, as string) {
	if !e.plan.Edges || op.hasLearnt {
		return
	}
	c := &call{as: as, values: map[string]string{}, varied: true}
	for i, p := range op.params {
		if guess := e.guessParam(op, i, c); guess != "" {
			c.values[p.Name] = guess
		}
	}
	if len(c.values) == 0 {
		return
	}
	if x := e.do(op, c); x != nil && x.Accepted() {
		x.Step.Intent.Varied, op.accepted, op.actor = false, x, as
		for i, p := range op.params {
			op.params[i].example = c.values[p.Name]
		}
		e.noteAccess(op, x)
	}
}

func (e *explorer) guessParam(op *operation, position int, c *call) string {
	p := op.params[position]
	isUnknown := !e.isMade(p.noun) && len(e.listed[p.noun]) == 0 && !e.isAccountNoun(p.noun)
	switch {
	case p.wildcard && !op.row.isFallback():
		return "sample"
	case generate.IsPlainValue(p.Field):
		return scenario.Text(generate.Scalar(p.Field, 0))
	case !isUnknown || !e.plan.Writes:
		return ""
	case position > 0 && p.Type == inputs.Integer:
		return "1"
	}
	if key := e.keyNamed(p.Name, c.as); key != "" {
		return key
	}
	// Some record may have a field of that name, such as a slug.
	for _, maker := range e.withRole(creates) {
		if r := e.shared[sharedKey{maker, c.as}]; r != nil && position > 0 && p.Name != "id" && isKey(r.fields[p.Name]) {
			key, _ := e.keyOf(r, p.Name, c)
			return scenario.Text(key)
		}
	}
	return ""
}
