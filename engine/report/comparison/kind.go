package comparison

import "slices"

// Kind says what changed.
type Kind string

// The kinds of change.
const (
	NoBoot            Kind = "no-boot"
	NewCrash          Kind = "new-crash"
	AccessOpened      Kind = "access-opened"
	BrokeExpectation  Kind = "broke-expectation"
	RouteRemoved      Kind = "route-removed"
	StatusChanged     Kind = "status-changed"
	FieldRemoved      Kind = "field-removed"
	TypeChanged       Kind = "type-changed"
	ValueChanged      Kind = "value-changed"
	ExpectationEdited Kind = "expectation-edited"
	AccessClosed      Kind = "access-closed"
	CrashFixed        Kind = "crash-fixed"
	RouteAdded        Kind = "route-added"
	FieldAdded        Kind = "field-added"
)

type kindFacts struct {
	kind    Kind
	outcome Outcome
	title   string
}

// kinds has the gravest first.
var kinds = []kindFacts{
	{NoBoot, Regressed, "The app no longer starts"},
	{NewCrash, Regressed, "A new crash"},
	{AccessOpened, Regressed, "Somebody who was refused gets in"},
	{BrokeExpectation, Regressed, "A declared answer broke"},
	{RouteRemoved, Regressed, "A route is gone"},
	{StatusChanged, Regressed, "A request that was accepted is refused"},
	{FieldRemoved, Regressed, "A field is gone"},
	{TypeChanged, Regressed, "A value has another type"},
	{ValueChanged, Changed, "An answer differs"},
	{ExpectationEdited, Changed, "An expectation was altered or removed"},
	{AccessClosed, Compatible, "Somebody who got in is refused"},
	{CrashFixed, Compatible, "A crash is gone"},
	{RouteAdded, Compatible, "A new route"},
	{FieldAdded, Compatible, "A new field"},
}

// Rank is lower for a graver kind, and lowest for one that is unknown.
func (k Kind) Rank() int {
	return slices.IndexFunc(kinds, func(f kindFacts) bool { return f.kind == k })
}

func (k Kind) facts() kindFacts {
	if i := k.Rank(); i >= 0 {
		return kinds[i]
	}
	return kindFacts{k, Regressed, string(k)}
}

// Outcome is what a change of this kind leads to, unless it is accepted.
func (k Kind) Outcome() Outcome { return k.facts().outcome }

// Title says the kind in a few words.
func (k Kind) Title() string { return k.facts().title }

// Acceptable says that a change of this kind fails a comparison, and that its owner may say it is intended.
func (k Kind) Acceptable() bool { return k != NewCrash && k.Outcome() != Compatible }
