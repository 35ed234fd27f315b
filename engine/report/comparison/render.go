package comparison

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"reprobe/engine/prose"
	"reprobe/engine/report"
)

const mostListed = 12

var (
	levels     = map[Outcome]string{Regressed: "error", Changed: "warning", Compatible: "note"}
	notRunRule = report.Rule{ID: "not-run", Title: "Changed, and never run", Help: "No scenario reached these lines.", Level: "warning"}
)

func (s Scope) String() string {
	lines := "no line of the app's code changed"
	if s.ChangedLines > 0 {
		lines = fmt.Sprintf("ran %d of %s", s.RanLines, report.Count(s.ChangedLines, "changed line"))
	}
	if s.Probed == 0 && s.ChangedLines == 0 {
		lines = "ran nothing"
	}
	return fmt.Sprintf("%s, compared %d of %s", lines, s.Compared, report.Count(s.Discovered, "route"))
}

// Name is the change's kind and place: "field-removed at GET /orders".
func (c Change) Name() string {
	if place := cmp.Or(c.Route, c.At); place != "" {
		return string(c.Kind) + " at " + place
	}
	return string(c.Kind)
}

// StepLines numbers the steps, one a line.
func (c Change) StepLines() []string {
	lines := report.Crash{Steps: c.Steps}.StepLines()
	if len(lines) == 0 && len(c.Steps) == 1 {
		return []string{report.Printable("1. " + c.Steps[0].Actor() + ": " + prose.CutMiddle(c.Steps[0].String(), 200))}
	}
	return lines
}

// details are the lines under a change's name.
func (c Change) details() []string {
	lines := append(c.StepLines(), "- before: "+report.Printable(c.Before), "+ after:  "+report.Printable(c.After))
	if len(c.AlsoAt) > 0 {
		lines = append(lines, "also at "+report.Printable(list(c.AlsoAt)))
	}
	if c.Accepted != "" {
		lines = append(lines, "accepted: "+report.Printable(c.Accepted))
	}
	return lines
}

func list[T any](items []T) string {
	var texts []string
	for _, item := range items[:min(len(items), mostListed)] {
		texts = append(texts, fmt.Sprint(item))
	}
	if more := len(items) - mostListed; more > 0 {
		texts = append(texts, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(texts, ", ")
}

// Sides names what was compared.
func (r *Report) Sides() string {
	head := fmt.Sprintf("%.10s", cmp.Or(r.Head.Commit, "the folder"))
	if r.Head.Dirty {
		head += " with uncommitted changes"
	}
	return fmt.Sprintf("%s against %.10s", head, r.Base.Commit)
}

func (r *Report) outline() report.Outline {
	var known []string
	for _, crash := range r.Known {
		known = append(known, crash.Route+": "+cmp.Or(crash.Error, crash.Cause))
	}
	help := r.Help
	if i := slices.IndexFunc(r.Changes, func(c Change) bool { return c.Kind.Acceptable() && c.Accepted == "" }); i >= 0 {
		help = append(slices.Clip(help), fmt.Sprintf(
			"If a change is intended, pass `--accept %[1]s`, or put `accept: { %[1]s: \"why\" }` in .reprobe/config.yaml.", r.Changes[i].ID))
	}
	return report.Outline{
		Command: "compare", Word: string(cmp.Or(r.Outcome, Inconclusive)), Scope: r.Scope.String(), Cause: r.Cause, Millis: r.Effort.Millis,
		Passed: r.Outcome == Compatible, Amber: r.Outcome == Changed, Unfinished: r.Outcome == Inconclusive || r.Outcome == "",
		Facts: []report.Fact{
			{Label: "Compared", Texts: []string{r.Sides()}},
			{Label: "Unsure", Texts: slices.DeleteFunc(slices.Clone(r.Doubts), func(doubt string) bool { return doubt == r.Cause })},
			{Label: "Never ran", Texts: []string{list(r.Scope.NotRun)}},
			{Label: "Left out", Texts: []string{list(r.Scope.LeftOut)}},
			{Label: "Old crashes", Texts: known},
			{Label: "Notes", Texts: r.Notes},
			{Label: "What to do", Texts: help},
		},
	}
}

// Summary is the comparison for a terminal.
func (r *Report) Summary() report.Block {
	outline := r.outline()
	b := outline.Block()
	for _, c := range r.Changes {
		label := map[Outcome]string{Regressed: "BREAKING", Changed: "changed", Compatible: "harmless"}[c.Outcome()]
		if c.Accepted != "" {
			label = "accepted"
		}
		head := fmt.Sprintf("%s [%s]", c.Name(), c.ID)
		if c.Route != "" && c.At != "" {
			head += " " + c.At
		}
		b.Add(label, head)
		for _, line := range c.details() {
			b.Add("", "  "+line)
		}
	}
	for _, fact := range outline.Facts {
		b.Add(strings.ToLower(fact.Label), fact.Texts...)
	}
	return b
}

// Digest prepares the comparison for CI. Only a compatible one has no failure in it.
func (r *Report) Digest(place report.Place) *report.Digest {
	outline := r.outline()
	for _, c := range r.Changes {
		entry := report.Entry{
			Group: "changes", Name: fmt.Sprintf("%s [%s]", c.Name(), c.ID), Result: string(c.Outcome()), Note: c.Kind.Title(),
			Passed: c.Outcome() == Compatible, At: c.At, Fingerprint: c.ID, Steps: c.details(),
			Rule: report.Rule{ID: string(c.Kind), Title: c.Kind.Title(), Help: c.Kind.Title() + ".", Level: levels[c.Outcome()]},
		}
		if c.Accepted != "" {
			entry.Result, entry.Note, entry.Rule = "accepted", c.Accepted, report.Rule{}
		}
		outline.Entries = append(outline.Entries, entry)
	}
	for _, span := range r.Scope.NotRun {
		outline.Entries = append(outline.Entries, report.Entry{
			Group: "lines", Name: span.String(), Result: "never ran", Skipped: true, Rule: notRunRule, At: fmt.Sprintf("%s:%d", span.File, span.Line),
		})
	}
	return outline.Digest(place)
}
