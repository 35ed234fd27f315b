package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"reprobe/engine/differential"
	"reprobe/engine/report"
	"reprobe/engine/report/comparison"
	"reprobe/engine/scenario"
	"reprobe/engine/secret"
)

// result stops both apps and writes up the comparison. found is nil when a side did not run.
func (s *sides) result(found *differential.Result) *comparison.Report {
	c := &comparison.Report{Actors: s.actors(found)}
	// Each side's report is masked as it is made, and the whole once more, which changes nothing in those parts.
	base, head := s.base.result().Report, s.head.result().Report
	c.Base, c.Head, c.Scope.Scope = base.App, head.App, head.Scope
	c.Effort = report.Effort{
		Boots: base.Effort.Boots + head.Effort.Boots, Requests: base.Effort.Requests + head.Effort.Requests,
		Millis: time.Since(s.head.began).Milliseconds(),
	}
	if base.Served && !head.Served {
		c.Changes = []comparison.Change{
			{ID: comparison.NewID(comparison.NoBoot), Kind: comparison.NoBoot, Before: "the app started", After: head.Cause},
		}
	}
	weighSide(c, "With the change", head)
	weighSide(c, "At the base", base)
	if found != nil {
		broken, old := differential.BrokenExpectations(base.Answers, head.Answers)
		c.Changes, c.Known = slices.Concat(found.Changes, broken), found.Known
		c.Scope.Compared, c.Scope.Lines = found.Compared, found.Lines
		c.Doubts, c.Notes = slices.Concat(c.Doubts, found.Doubts, doubtsOfLines(found.Lines, *s.options.MinChanged)), append(c.Notes, found.Notes...)
		c.Notes = appendNew(c.Notes, s.head.executor.Limits()...)
		if old > 0 {
			c.Notes = append(c.Notes, report.Count(old, "declared answer")+" broke on both sides.")
		}
	}
	c.Changes = append(c.Changes, differential.EditedExpectations(s.base.checks.set.Source(), s.head.checks.set.Source())...)
	if head.ReadOnly != "" {
		c.Notes = append(c.Notes, "Only reads were compared: "+head.ReadOnly.Meaning())
	}
	c.Notes = appendNew(c.Notes, head.Notes...)
	for id, reason := range s.head.config.Accept {
		c.Accept(id, reason)
	}
	for _, id := range slices.Sorted(maps.Keys(s.options.Accept)) {
		if !c.Accept(id, s.options.Accept[id]) {
			c.Notes = append(c.Notes, "No change that can be accepted has the id "+id+". A new crash never can.")
		}
	}
	c.Conclude()
	return secret.Masked(s.head.masker, c)
}

func weighSide(c *comparison.Report, side string, r *report.Report) {
	doubts := len(c.Doubts)
	if !r.Served {
		c.Doubts = append(c.Doubts, side+", the app did not run: "+r.Cause)
	}
	// A side that was never probed, since the other did not run, has nothing of its own to doubt.
	for _, doubt := range r.Doubts {
		isRepeated := slices.ContainsFunc(c.Doubts, func(known string) bool { return strings.HasSuffix(known, doubt.Text) })
		if !isRepeated && r.Effort.Requests > 0 {
			c.Doubts = append(c.Doubts, side+": "+doubt.Text)
		}
	}
	if len(c.Doubts) > doubts {
		c.Help = appendNew(c.Help, r.Help...)
	}
}

func doubtsOfLines(lines comparison.Lines, least float64) (doubts []string) {
	if idle := lines.FunctionsNotRun; len(idle) > 0 && least > 0 {
		doubt := fmt.Sprintf("A changed function never ran: %s at %s", idle[0].Function, idle[0])
		if len(idle) > 1 {
			doubt += fmt.Sprintf(", and %d more", len(idle)-1)
		}
		doubts = append(doubts, doubt+".")
	}
	if float64(lines.RanLines)*100 < least*float64(lines.ChangedLines) {
		doubts = append(
			doubts,
			fmt.Sprintf("Only %d of %s ran, and it takes %g%%.", lines.RanLines, report.Count(lines.ChangedLines, "changed line"), least),
		)
	}
	return doubts
}

// actors lists those whom the steps of a change or of a known crash name.
func (s *sides) actors(found *differential.Result) []scenario.Actor {
	if found == nil {
		return nil
	}
	var steps scenario.Scenario
	for _, change := range found.Changes {
		steps = append(steps, change.Steps...)
	}
	for _, crash := range found.Known {
		steps = append(steps, crash.Steps...)
	}
	return slices.DeleteFunc(s.head.executor.Actors(), func(actor scenario.Actor) bool {
		return !slices.ContainsFunc(steps, func(step scenario.Step) bool { return step.As == actor.Name })
	})
}
