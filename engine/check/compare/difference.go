package compare

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"reprobe/engine/report/comparison"
	"reprobe/engine/scenario"
)

// The places of a difference that is not in the body.
const (
	InStatus   = "(status)"
	inLocation = "(location)"
	inType     = "(content type)"
	inBody     = "(body)"
	// inText begins each place in a text.
	inText = "(text"
)

// Difference is one way in which two answers to a step differ.
type Difference struct {
	Kind Kind
	// Place is where in the answer: data[].total. Field is its last name, which is the same at every route that shows it.
	Place, Field  string
	Before, After string
	Depth         Depth
	// Reordered says that the same things came in another order, which chance may well repeat.
	Reordered bool
}

// differ gathers the differences of one pair of answers.
type differ struct {
	before, after Answer
	found         []Difference
}

// Differences lists all that differs between two answers to one step, also what varies by itself.
func Differences(before, after Answer) []Difference {
	d := &differ{before: before, after: after}
	switch kind := statusChange(before, after); {
	case kind != "":
		d.add(Difference{Kind: kind, Place: InStatus, Field: InStatus, Before: before.brief(), After: after.brief()})
	case before.Answered() && after.Answered():
		d.leaf(inLocation, inLocation, before.sample.Location, after.sample.Location)
		d.body()
	}
	return d.found
}

func statusChange(before, after Answer) Kind {
	isStranger := scenario.IsAnonymous(before.Step.Actor()) || before.Step.Actor() == scenario.Other
	switch {
	case !before.Answered():
		return ""
	case after.Failed():
		return NewCrash
	case !after.Answered():
		return ""
	case before.Taken() && !after.Taken() && isStranger && after.LockedOut():
		return comparison.AccessClosed
	case before.Taken() && !after.Taken():
		return StatusChanged
	case !before.Taken() && after.Taken() && before.LockedOut():
		return AccessOpened
	case before.Status != after.Status || before.Taken() != after.Taken():
		return ValueChanged
	}
	return ""
}

// brief is the status, with where it leads or how the body begins.
func (a Answer) brief() string {
	switch body := a.sample.Body; {
	case a.sample.Location != "":
		return a.Outcome() + ", leading to " + a.sample.Location
	case len(body) == 0 || !utf8.Valid(body):
		return a.Outcome()
	case a.IsHTML():
		return a.Outcome() + ": " + strings.Join(wordsOfPage(body), " ")
	default:
		return a.Outcome() + ": " + string(body)
	}
}

// add softens what is gone from a refusal: no caller that works rests on its shape.
func (d *differ) add(found Difference) {
	if found.Place != InStatus && found.Kind.Outcome() == comparison.Regressed && !d.before.Taken() {
		found.Kind = ValueChanged
	}
	found.Depth = cmp.Or(found.Depth, inWords)
	d.found = append(d.found, found)
}

func (d *differ) body() {
	before, after := d.before.sample, d.after.sample
	was, now := d.before.mediaType(), d.after.mediaType()
	switch {
	case before.StatusOnly || after.StatusOnly || before.Location != "" && before.Status/100 == 3:
	case was != now && len(before.Body) > 0:
		d.add(Difference{Kind: comparison.TypeChanged, Place: inType, Field: inType, Before: "sent " + was, After: "sent " + cmp.Or(now, "no type")})
	case before.Truncated && after.Truncated || bytes.Equal(before.Body, after.Body):
	default:
		d.content(before.Body, after.Body)
	}
}

func (d *differ) content(before, after []byte) {
	was, wasJSON := scenario.ParseJSON(before)
	now, isJSON := scenario.ParseJSON(after)
	switch {
	case wasJSON && isJSON:
		d.value("", inBody, was, now)
	case !utf8.Valid(before) || !utf8.Valid(after):
		size := func(body []byte) string { return fmt.Sprintf("%d bytes", len(body)) }
		d.add(Difference{Kind: ValueChanged, Place: inBody, Field: inBody, Before: size(before), After: size(after) + ", not the same"})
	case d.before.IsHTML():
		d.text(wordsOfPage(before), wordsOfPage(after))
		d.value("forms", "forms", formsOf(before), formsOf(after))
	default:
		d.text(strings.Fields(string(before)), strings.Fields(string(after)))
	}
}

func (d *differ) depth(before, after string) Depth {
	if before == after {
		return same
	}
	switch was, now := d.before.Plain(before), d.after.Plain(after); {
	case was == now:
		return inMadeUp
	case outline(was) == outline(now):
		return inNumbers
	default:
		return inWords
	}
}

// Noise is what has been seen to vary between runs of one version, and how deeply.
type Noise map[string]Depth

func noiseKey(a Answer, d Difference) string {
	if d.Place == InStatus {
		return a.Step.Intent.Route
	}
	return fmt.Sprint(a.Step.Intent.Route, " ", a.Status, " ", d.Place, " ", d.Reordered, d.Kind == ValueChanged)
}

// Learn takes in two runs of one scenario on one version.
func (n Noise) Learn(one, other []Answer) { n.learn(one, other, inWords) }

// LearnFromLong takes no word of a page for noise. In a long list, records that chance
// has reordered differ in every word, which would hide a change that one record shows.
func (n Noise) LearnFromLong(one, other []Answer) { n.learn(one, other, inNumbers) }

func (n Noise) learn(one, other []Answer, deepestInText Depth) {
	for i := range min(len(one), len(other)) {
		found := Differences(one[i], other[i])
		if one[i].Failed() {
			found = Differences(other[i], one[i])
		}
		for _, d := range found {
			if strings.HasPrefix(d.Place, inText) && !d.Reordered {
				d.Depth = min(d.Depth, deepestInText)
			}
			key := noiseKey(one[i], d)
			n[key] = max(n[key], d.Depth)
		}
	}
}

// Explains says that values have been seen to differ as much at that place. It never
// explains a status, a type or a field's presence, which Unsteady only casts doubt on.
func (n Noise) Explains(before Answer, d Difference) bool {
	return d.Kind == ValueChanged && d.Place != InStatus && n[noiseKey(before, d)] >= d.Depth
}

// Unsteady says that chance could well account for the difference, so that it takes more runs to confirm.
func (n Noise) Unsteady(before Answer, d Difference) bool {
	return d.Reordered || n[noiseKey(before, d)] > same
}
