package generate

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"reprobe/engine/scenario"
	"reprobe/engine/source/inputs"
)

// Learn changes the draft for what the app complained of. With inQuery, a field that
// is new goes there and not in the body. It is false when there is nothing left to try.
func (d *Draft) Learn(complaints []Complaint, inQuery bool) bool {
	if d.undo != nil && !d.isProgress(complaints) {
		d.undo()
		complaints = d.complaints
	}
	d.undo, d.complaints = nil, complaints
	before := d.signature()
	var suspects []*Field
	collided := false
	for _, c := range complaints {
		fields := d.fieldsOf(c, inQuery)
		for _, f := range fields {
			f.heed(sentenceAbout(c, f, fields))
		}
		suspects = append(suspects, fields...)
		collided = collided || taken.MatchString(c.Text)
	}
	switch {
	case d.signature() != before:
		return true
	case collided && d.collisions < 2:
		// The next serial gives other values.
		d.collisions++
		return true
	}
	return d.tryOtherEncoding(complaints, suspects, inQuery) || guessAgain(suspects) || d.tryFallback(inQuery)
}

// Settle ends the learning. A draft that was never accepted goes back from its guesses to what is known.
func (d *Draft) Settle(accepted bool) {
	if d.undo != nil && !accepted {
		d.undo()
	}
	d.undo, d.encodingKnown = nil, d.encodingKnown || accepted && d.TakesBody()
	for _, f := range d.All() {
		if !accepted {
			f.guess, f.exhausted = 0, false
		}
	}
}

// isProgress says that a guess about the whole request got further than the try before it.
func (d *Draft) isProgress(now []Complaint) bool {
	sameText := func(a, b Complaint) bool { return a.String() == b.String() }
	return len(now) > 0 && !slices.EqualFunc(now, d.complaints, sameText) && !slices.ContainsFunc(now, func(c Complaint) bool {
		return missing.MatchString(c.Text) || unreadable.MatchString(c.Text)
	})
}

var unreadable = regexp.MustCompile(`(?i)media type|content.type|json|parse|undefined|NoneType`)

// tryOtherEncoding is for an app that misses what was sent, since it could not read the body at all.
func (d *Draft) tryOtherEncoding(complaints []Complaint, suspects []*Field, inQuery bool) bool {
	if inQuery || d.encodingKnown || !d.TakesBody() {
		return false
	}
	sawNothing := len(suspects) == 0 || len(d.Body.Members) > 0 && slices.Contains(suspects, d.Body.Members[0])
	if !sawNothing || len(suspects) > 0 && !slices.ContainsFunc(complaints, func(c Complaint) bool {
		return missing.MatchString(c.Text) || unreadable.MatchString(c.Text)
	}) {
		return false
	}
	was := d.Encoding
	if d.Encoding, d.encodingKnown = inputs.JSON, true; was == "" || was == inputs.JSON {
		d.Encoding = inputs.Form
	}
	d.undo = func() { d.Encoding = was }
	return true
}

// guessAgain tries the next alternative of one field at a time, those whose names tell least first.
func guessAgain(suspects []*Field) bool {
	suspects = slices.Compact(slices.Clone(suspects))
	doubtful := func(f *Field) int {
		if f.guess > 0 || withName(f.Name, f.known).Type == "" && !isLabel.MatchString(f.Name) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(suspects, func(a, b *Field) int { return doubtful(a) - doubtful(b) })
	for _, f := range suspects {
		// An account's own values are right, whatever else is wrong.
		if f.exhausted || len(f.Members) > 0 || f.Kind() != "" && f.Kind() != Username {
			continue
		}
		most := len(f.alternatives(inputs.MergeShapes(f.taught, f.known)))
		if len(suspects) > 1 {
			most = min(most, 4)
		}
		if f.guess++; f.guess <= most {
			return true
		}
		if f.guess, f.exhausted = 0, true; f.Presence != inputs.Required && len(suspects) == 1 {
			f.omitted = true
			return true
		}
	}
	return false
}

// tryFallback makes the moves that need no field to be named.
func (d *Draft) tryFallback(inQuery bool) bool {
	before := d.signature()
	moves := []func() (undo func()){
		func() func() { d.fullQuery = true; return func() { d.fullQuery = false } },
		func() func() { d.minimal = true; return func() { d.minimal = false } },
	}
	for d.fallback < len(moves) {
		d.undo = moves[d.fallback]()
		if d.fallback++; d.signature() != before {
			return true
		}
		d.undo()
	}
	d.undo = nil
	part := d.Body
	if inQuery {
		part = d.Query
	}
	return guessAgain(slices.DeleteFunc(part.descendants(), func(f *Field) bool {
		return f.guess == 0 && (inputs.MergeShapes(f.taught, f.known).Type != "" && len(f.seen) == 0 || isLabel.MatchString(f.Name))
	}))
}

// fieldsOf gives the fields that a complaint is about, and adds those that are new.
func (d *Draft) fieldsOf(c Complaint, inQuery bool) []*Field {
	part := d.Body
	if inQuery {
		part = d.Query
	}
	if f := d.fieldAt(part, c); f != nil {
		return []*Field{f}
	}
	fields := slices.DeleteFunc(d.All(), func(f *Field) bool { return !mentions(c.String(), f.Name) })
	// A wrapper is mentioned along with what is in it.
	if leaves := slices.DeleteFunc(slices.Clone(fields), func(f *Field) bool { return len(f.Members) > 0 }); len(leaves) > 0 {
		fields = leaves
	}
	for _, name := range demandedNames(c.Text) {
		switch {
		case slices.ContainsFunc(d.All(), func(f *Field) bool { return mentions(name, f.Name) || mentions(f.Name, name) }):
		case strings.HasPrefix(strings.ToLower(name), "x-") || strings.Contains(strings.ToLower(c.Text), "header"):
			if mayMakeUp(name) {
				fields = append(fields, d.Headers.member(name))
			}
		default:
			fields = append(fields, part.member(name))
		}
	}
	return fields
}

// fieldAt follows a complaint's path. A field that it names alone may be anywhere in the body.
func (d *Draft) fieldAt(part *Field, c Complaint) *Field {
	path := c.Path
	parts := map[string]*Field{"body": d.Body, "form": d.Body, "query": d.Query, "querystring": d.Query, "header": d.Headers, "headers": d.Headers}
	if len(path) > 1 && (path[0] == "path" || path[0] == "params" || path[0] == "cookie") {
		return &Field{}
	}
	if len(path) > 1 && parts[path[0]] != nil {
		part, path = parts[path[0]], path[1:]
	}
	if len(path) == 0 || part == d.Headers && !mayMakeUp(path[0]) {
		return nil
	}
	isKnown := func(f *Field) bool { return f.Name == path[0] }
	if i := slices.IndexFunc(d.All(), isKnown); i >= 0 && !slices.ContainsFunc(part.Members, isKnown) {
		part = &Field{Members: []*Field{d.All()[i]}}
	} else if i < 0 && (!missing.MatchString(c.Text) || !fieldName.MatchString(path[0]) || parts[path[0]] != nil) {
		return nil
	} else if i < 0 && len(part.Members) == 1 && part.Members[0].isWrapper() {
		part = part.Members[0]
		part.taught.Type = inputs.Object
	}
	for _, name := range path {
		if _, err := strconv.Atoi(name); err == nil {
			part.taught.Type = inputs.Array
			part = part.item()
		} else {
			part = part.member(name)
		}
	}
	return part
}

// isWrapper says that the field is, or may well be, the one object that holds the whole body.
func (f *Field) isWrapper() bool {
	return len(f.Members) > 0 || f.known.Type == inputs.Object ||
		f.known.Type == "" && f.demanded && !isLabel.MatchString(f.Name) && f.Shape().Format != "email"
}

var fieldName = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)

// mentions says that a text has a field's name, in whichever way its words are joined.
func mentions(text, name string) bool {
	wanted := strings.Join(scenario.Words(name), " ")
	if wanted == "" {
		return false
	}
	// "orderId" does not mention "id".
	for token := range strings.FieldsFuncSeq(text, func(r rune) bool { return !fieldName.MatchString("a" + string(r)) }) {
		if scenario.PlainName(token) == scenario.PlainName(name) {
			return true
		}
	}
	said := " " + strings.Join(scenario.Words(text), " ") + " "
	stem, isID := strings.CutSuffix(strings.TrimSuffix(wanted, "s"), " id")
	return strings.Contains(wanted, " ") && strings.Contains(said, " "+wanted+" ") || isID && strings.Contains(said, " "+stem+" ")
}

// sentenceAbout gives the part of a complaint that is about one of several fields.
func sentenceAbout(c Complaint, f *Field, fields []*Field) string {
	if len(fields) == 1 {
		return c.Text
	}
	var about []string
	for _, sentence := range clauseEnd.Split(c.Text, -1) {
		if mentions(sentence, f.Name) {
			about = append(about, sentence)
		}
	}
	text := strings.Join(about, ". ")
	// Of "name and a price of 5 or more are required", only the demand is about both.
	if slices.ContainsFunc(fields, func(other *Field) bool { return other != f && mentions(text, other.Name) }) && !strings.Contains(text, "must") {
		return missing.FindString(text)
	}
	return text
}

var clauseEnd = regexp.MustCompile(`[.;] |, ["'` + "`" + `]|, \w+: `)
