package differential

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"reprobe/engine/check/compare"
	"reprobe/engine/report"
	"reprobe/engine/report/comparison"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/minimize"
	"reprobe/engine/source/routes"
)

const (
	// A difference must come back on this many boots of each side: of a status or a shape, of a value, and of what chance could explain.
	shapeRounds, valueRounds, unsteadyRounds = 2, 3, 8
	// extraReads is how often a last step that only reads is sent again, to show what varies.
	extraReads = 3
	maxReplays = 600
	// confirmingTime ends the replays of an app whose differences show only after long scenarios.
	confirmingTime = 3 * time.Minute
	mostShown      = 4
)

// confirmSuspects makes a change of each suspect that comes back, the gravest first.
func (c *comparer) confirmSuspects() error {
	slices.SortStableFunc(c.suspects, func(a, b *suspect) int { return a.sightings[0].Kind.Rank() - b.sightings[0].Kind.Rank() })
	passing, deadline := 0, time.Now().Add(confirmingTime)
	for i, s := range c.suspects {
		for c.dropExplained(s); len(s.sightings) > 0; c.dropExplained(s) {
			if c.replays >= maxReplays || time.Now().After(deadline) {
				c.Doubts = append(c.Doubts, fmt.Sprintf("So much differs that %s went unconfirmed.", report.Count(len(c.suspects)-i, "difference")))
				return nil
			}
			seen := s.sightings[0]
			shown, err := c.shortest(seen)
			if err != nil {
				return err
			}
			if shown != nil {
				c.report(s, shown, c.suspects[i+1:])
				break
			}
			if s.sightings = s.sightings[1:]; seen.Kind == comparison.NewCrash && !c.noise.Unsteady(seen.base[seen.position], seen.Difference) {
				c.Doubts = append(c.Doubts, seen.route()+" crashed once with the change, and not when that was tried again.")
			} else if seen.Kind.Outcome() == comparison.Regressed {
				passing++
			}
		}
	}
	if passing > 0 {
		c.Notes = append(c.Notes, report.Count(passing, "difference")+" in a status or a shape did not come back when tried again.")
	}
	return nil
}

func (c *comparer) dropExplained(s *suspect) {
	s.sightings = slices.DeleteFunc(s.sightings, func(seen sighting) bool {
		return c.noise.Explains(seen.base[seen.position], seen.Difference) || seen.Kind == comparison.NewCrash && c.isReported(seen)
	})
}

// shortest gives a confirmed run of the shortest scenario that shows the difference, or nil if none does.
func (c *comparer) shortest(seen sighting) (*pair, error) {
	c.OnPhase(report.PhaseVerify, "Confirming a difference at "+seen.route())
	whole := seen.steps[:seen.position+1]
	own := minimize.Tidy(minimize.Select(whole, seen.position))
	shown, err := c.confirm(seen, own)
	if shown != nil || err != nil || len(own) == len(whole) || c.noise.Explains(seen.base[seen.position], seen.Difference) {
		return shown, err
	}
	if shown, err = c.confirm(seen, whole); shown == nil {
		return nil, err
	}
	mayHaveWritten := func(i int) bool { return !whole[i].Reads() && (seen.base[i].Status < 400 || seen.head[i].Status < 400) }
	holds := func(steps scenario.Scenario) (bool, error) {
		c.replays++
		p, err := c.playBoth(seen.owner, minimize.Tidy(steps), false)
		return err == nil && c.shows(p, len(steps)-1, seen), err
	}
	steps, held, err := minimize.Shortest(whole, mayHaveWritten, minimize.ForAMinute(holds, seen.route(), c.Head.Executor.HitLimit))
	if !held || err != nil {
		return shown, err
	}
	short, err := c.confirm(seen, minimize.Tidy(steps))
	return cmp.Or(short, shown), err
}

func (c *comparer) shows(p *pair, position int, seen sighting) bool {
	return slices.ContainsFunc(c.differences(p, position), func(d compare.Difference) bool {
		return d.Kind == seen.Kind && d.Place == seen.Place && d.Reordered == seen.Reordered
	})
}

// confirm runs a scenario on several boots of each side, and learns from the base's what varies by itself.
func (c *comparer) confirm(seen sighting, steps scenario.Scenario) (*pair, error) {
	last, repeated := len(steps)-1, steps
	if steps.Last().Reads() {
		repeated = slices.Concat(steps, slices.Repeat(steps[last:], extraReads))
	}
	rounds := shapeRounds
	if seen.Kind == comparison.ValueChanged {
		rounds = valueRounds
	}
	var first, previous *pair
	for round := 0; round < rounds; round++ {
		c.replays++
		played := repeated
		if round == 0 {
			played = steps
		}
		p, err := c.playBoth(seen.owner, played, round == 0)
		if err != nil {
			return nil, err
		}
		if previous != nil {
			c.noise.Learn(previous.base, p.base)
		}
		first, previous = cmp.Or(first, p), p
		if !c.shows(p, last, seen) || !c.shows(first, last, seen) {
			return nil, nil
		}
		if c.noise.Unsteady(p.base[last], seen.Difference) {
			rounds = unsteadyRounds
		}
	}
	return first, nil
}

func (s *suspect) routes() []string {
	var names []string
	for _, seen := range s.sightings {
		names = append(names, seen.route())
	}
	return names
}

// report makes the change. It takes in the later suspects of its kind that the same answer shows, at no other routes.
func (c *comparer) report(s *suspect, shown *pair, later []*suspect) {
	seen, last, names := s.sightings[0], len(shown.steps)-1, s.routes()
	identity := []string{s.key}
	var before, after []string
	for _, d := range c.differences(shown, last) {
		key := c.causeOf(sighting{shown, d, last})
		i := slices.IndexFunc(later, func(other *suspect) bool {
			c.dropExplained(other)
			return other.key == key && len(other.sightings) > 0 &&
				!slices.ContainsFunc(other.routes(), func(name string) bool { return !slices.Contains(names, name) })
		})
		isOwn := d.Kind == seen.Kind && d.Place == seen.Place && !slices.Contains(identity[1:], key)
		if !isOwn && (i < 0 || d.Kind != seen.Kind) {
			continue
		}
		if identity = append(identity, key); !isOwn {
			later[i].sightings = nil
		}
		// To accept one new value is not to accept the next.
		if d.Kind == comparison.ValueChanged && d.Place != compare.InStatus {
			identity = append(identity, shown.head[last].Plain(d.After))
		}
		before, after = append(before, c.shown(d.Before)), append(after, c.shown(d.After))
	}
	head := shown.head[last]
	change := comparison.Change{
		Kind: seen.Kind, Route: names[0], AlsoAt: names[1:], Steps: shown.steps, Before: joined(before), After: joined(after),
		At: cmp.Or(c.Change.Blame(head.Lines, strings.TrimSuffix(seen.Field, "[]")), c.Head.byShape[routes.Shape(names[0])].DeclaredAt),
	}
	if seen.Kind == comparison.NewCrash {
		crash := c.Head.Examiner.Diagnose(head.Exchange).Crash
		change.After, change.At = c.shown(crashText(crash)), cmp.Or(crash.At, change.At)
	}
	change.ID = comparison.NewID(seen.Kind, append(identity, slices.Sorted(slices.Values(names))...)...)
	c.Changes = append(c.Changes, change)
}

func joined(texts []string) string {
	if more := len(texts) - mostShown; more > 0 {
		texts = append(texts[:mostShown], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(texts, "; ")
}
