// Package comparison holds what `reprobe compare` and `reprobe bisect` found as
// plain data, the one function that decides a comparison's outcome, and their renderers.
package comparison

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"reprobe/engine/report"
	"reprobe/engine/scenario"
)

// Outcome is a comparison's result in one word. The zero value is no pass.
type Outcome string

// The outcomes, in the order in which they apply.
const (
	Regressed    Outcome = "regressed"
	Inconclusive Outcome = "inconclusive"
	Changed      Outcome = "changed"
	Compatible   Outcome = "compatible"
)

// ExitCode is good for Compatible, and for Changed where only a regression is to fail.
func (o Outcome) ExitCode(failOn Outcome) int {
	if o == Compatible || o == Changed && failOn == Regressed {
		return report.ExitGood
	}
	return report.ExitUnresolved
}

// Report is the result of one comparison. Call Conclude after filling it in.
type Report struct {
	Schema  int      `json:"schema"`
	Outcome Outcome  `json:"outcome"`
	Cause   string   `json:"cause"`
	Help    []string `json:"help,omitempty"`
	Scope   Scope    `json:"scope"`
	// Base and Head say what was run on each side.
	Base    report.App `json:"base"`
	Head    report.App `json:"head"`
	Changes []Change   `json:"changes"`
	// Known are the crashes that both sides have.
	Known []report.Crash `json:"known"`
	// Actors says how each actor of a change's steps signs up and logs in.
	Actors []scenario.Actor `json:"actors,omitempty"`
	// Doubts are the reasons why the comparison could not tell. Any one rules out a pass.
	Doubts []string      `json:"doubts,omitempty"`
	Notes  []string      `json:"notes,omitempty"`
	Effort report.Effort `json:"effort"`
}

// Scope is how much of the app, and of the change, an outcome speaks for.
type Scope struct {
	// Scope counts the routes of the head.
	report.Scope
	// Compared counts the routes that answered the same request on both sides.
	Compared int `json:"compared"`
	Lines
}

// Lines says how much of the changed code ran.
type Lines struct {
	ChangedLines int `json:"changedLines"`
	RanLines     int `json:"ranLines"`
	// NotRun lists the others, and FunctionsNotRun the changed functions that were never entered.
	NotRun          []Span `json:"notRun,omitempty"`
	FunctionsNotRun []Span `json:"functionsNotRun,omitempty"`
	// LeftOut lists the changed files that the app did not load as code.
	LeftOut []string `json:"leftOut,omitempty"`
}

// Span is some lines of a file of the head.
type Span struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	LastLine int    `json:"lastLine"`
	Function string `json:"function,omitempty"`
}

func (s Span) String() string {
	if s.LastLine > s.Line {
		return fmt.Sprintf("%s:%d-%d", s.File, s.Line, s.LastLine)
	}
	return fmt.Sprintf("%s:%d", s.File, s.Line)
}

// Change is one difference between the sides, at however many routes it shows.
type Change struct {
	// ID is the same in every comparison that finds the same change at the same routes.
	ID     string   `json:"id"`
	Kind   Kind     `json:"kind"`
	Route  string   `json:"route"`
	AlsoAt []string `json:"alsoAt"`
	// Steps is the shortest scenario found whose last answer shows the change.
	Steps  scenario.Scenario `json:"steps"`
	Before string            `json:"before"`
	After  string            `json:"after"`
	// At is file:line in the head, a changed line that the last step ran where there is one.
	At string `json:"at,omitempty"`
	// Accepted is the reason why the change is intended, if somebody gave one.
	Accepted string `json:"accepted,omitempty"`
}

// NewID names a change by what tells it from others. It begins with a letter, so that YAML reads it as text.
func NewID(kind Kind, parts ...string) string {
	sum := sha256.Sum256([]byte(string(kind) + "\x00" + strings.Join(parts, "\x00")))
	return fmt.Sprintf("c%x", sum[:5])
}

// Outcome is what the change alone leads to.
func (c Change) Outcome() Outcome {
	if c.Accepted != "" && c.Kind.Acceptable() {
		return Compatible
	}
	return c.Kind.Outcome()
}

// Accept records why a change is intended, and says whether there is one of that id that may be accepted.
func (r *Report) Accept(id, reason string) bool {
	i := slices.IndexFunc(r.Changes, func(c Change) bool { return c.ID == id && c.Kind.Acceptable() })
	if i >= 0 {
		r.Changes[i].Accepted = reason
	}
	return i >= 0
}

// Conclude works out the outcome and its cause. It may be called again.
func (r *Report) Conclude() {
	r.Schema = report.Schema
	r.Changes, r.Known = append([]Change{}, r.Changes...), append([]report.Crash{}, r.Known...)
	slices.SortStableFunc(r.Changes, func(a, b Change) int { return a.Kind.Rank() - b.Kind.Rank() })
	for i, c := range r.Changes {
		r.Changes[i].AlsoAt, r.Changes[i].Steps = append([]string{}, c.AlsoAt...), append(scenario.Scenario{}, c.Steps...)
	}
	regressions, changes := r.leadingTo(Regressed), r.leadingTo(Changed)
	switch {
	case len(regressions) > 0:
		r.Outcome, r.Cause = Regressed, causeOf(regressions)
	case len(r.Doubts) > 0:
		r.Outcome, r.Cause = Inconclusive, r.Doubts[0]
	case len(changes) > 0:
		r.Outcome, r.Cause = Changed, causeOf(changes)
	case r.Scope.Compared == 0:
		r.Outcome, r.Cause = Inconclusive, "No route answered on both sides, so nothing was compared."
	case slices.ContainsFunc(r.Changes, func(c Change) bool { return c.Accepted != "" }):
		r.Outcome, r.Cause = Compatible, "Nothing but what was accepted broke on the "+report.Count(r.Scope.Compared, "route")+" compared."
	default:
		r.Outcome, r.Cause = Compatible, "Nothing broke on the "+report.Count(r.Scope.Compared, "route")+" compared."
	}
}

func (r *Report) leadingTo(outcome Outcome) []Change {
	return slices.DeleteFunc(slices.Clone(r.Changes), func(c Change) bool { return c.Outcome() != outcome })
}

func causeOf(changes []Change) string {
	cause := changes[0].Kind.Title()
	if route := changes[0].Route; route != "" {
		cause += " at " + route
	}
	if more := len(changes) - 1; more > 0 {
		cause += ", and " + report.Count(more, "more change")
	}
	return cause + "."
}
