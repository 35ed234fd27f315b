package differential

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"reprobe/engine/check/compare"
	"reprobe/engine/report"
	"reprobe/engine/report/comparison"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/minimize"
)

const (
	// A difference must come back on this many boots of each side: of a status or a shape, of a value, and of what chance could explain.
	shapeRounds, valueRounds, unsteadyRounds = 2, 3, 8
	// extraReads is how often a last step that only reads is sent again, to show what varies.
	extraReads = 3
	maxReplays = 600
	// fewSteps make too few records for their order to pass for noise.
	fewSteps = 2
	// confirmingTime ends the replays of an app whose differences show only after long scenarios.
	confirmingTime = 3 * time.Minute
)

// confirmSuspects makes a change of each suspect that comes back, the gravest first.
func (c *comparer) confirmSuspects() error {
	slices.SortStableFunc(c.suspects, func(a, b *suspect) int { return a.sightings[0].Kind.Rank() - b.sightings[0].Kind.Rank() })
	passing, deadline := 0, time.Now().Add(confirmingTime)
	for i, s := range c.suspects {
		triedAlone := map[string]bool{}
		for c.dropExplained(s); len(s.sightings) > 0; c.dropExplained(s) {
			if c.replays >= maxReplays || time.Now().After(deadline) {
				c.Doubts = append(c.Doubts, fmt.Sprintf("So much differs that %s went unconfirmed.", report.Count(len(c.suspects)-i, "difference")))
				return nil
			}
			seen := s.sightings[0]
			if c.joinListed(seen.Kind, seen.head[seen.position], s.routes()) {
				break
			}
			shown, err := c.shortest(seen, !triedAlone[seen.route()])
			if triedAlone[seen.route()] = true; err != nil {
				return err
			}
			if shown != nil {
				if isChance, err := c.isSetUpsDoing(seen, shown); err != nil {
					return err
				} else if isChance {
					s.sightings = s.sightings[1:]
					continue
				}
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
// With tryAlone it begins with the step and what that needs, which is as a rule enough and costs least.
func (c *comparer) shortest(seen sighting, tryAlone bool) (*pair, error) {
	whole := seen.steps[:seen.position+1]
	own := minimize.Tidy(minimize.Select(whole, seen.position))
	if tryAlone || len(own) == len(whole) {
		c.OnPhase(report.PhaseVerify, "Confirming a difference at "+seen.route())
		shown, err := c.confirm(seen, own)
		if shown != nil || err != nil || len(own) == len(whole) || c.noise.Explains(seen.base[seen.position], seen.Difference) {
			return shown, err
		}
	}
	if recurs, err := c.recurs(seen, 1); !recurs {
		return nil, err
	}
	c.OnPhase(report.PhaseVerify, "Looking for the shortest steps to a difference at "+seen.route())
	mayHaveWritten := func(i int) bool { return seen.base[i].MayHaveWritten() || seen.head[i].MayHaveWritten() }
	holds := func(steps scenario.Scenario) (bool, error) {
		c.replays++
		p, err := c.playBoth(seen.owner, minimize.Tidy(steps), false)
		return err == nil && len(c.alike(p, len(steps)-1, seen.Difference)) > 0, err
	}
	steps, held, err := minimize.Shortest(whole, mayHaveWritten, minimize.Until(time.Now().Add(minimize.Patience), holds))
	if errors.Is(err, minimize.ErrOutOfTime) {
		c.Head.Executor.HitLimit("The search for the shortest steps at " + seen.route() + " ran out of time.")
	} else if err != nil {
		return nil, err
	}
	if held {
		if short, err := c.confirm(seen, minimize.Tidy(steps)); short != nil || err != nil {
			return short, err
		}
	}
	if recurs, err := c.recurs(seen, c.rounds(seen)-1); !recurs {
		return nil, err
	}
	return &pair{owner: seen.owner, steps: whole, base: seen.base, head: seen.head}, nil
}

// recurs says that a difference shows again in so many more runs of the scenario in which it was seen.
func (c *comparer) recurs(seen sighting, times int) (bool, error) {
	for i := range times {
		if i == len(seen.reruns) {
			c.replays++
			p, err := c.playBoth(seen.owner, seen.steps, false)
			if err != nil {
				return false, err
			}
			seen.noise.Learn(seen.base, p.base)
			seen.reruns = append(seen.reruns, p)
		}
		// Only this step counts: the same page, once it is long, may well differ by chance.
		atStep, at := compare.Noise{}, seen.position
		atStep.Learn(seen.base[at:at+1], seen.reruns[i].base[at:at+1])
		if !c.shows(seen.reruns[i], at, seen.Difference) || atStep.Explains(seen.base[at], seen.Difference) {
			return false, nil
		}
	}
	return true, nil
}

// alike lists the differences of a step that may have the same cause as one that other steps led to.
func (c *comparer) alike(p *pair, position int, to compare.Difference) []compare.Difference {
	return slices.DeleteFunc(c.differences(p, position), func(d compare.Difference) bool {
		return d.Kind != to.Kind || d.Field != to.Field || d.Reordered != to.Reordered
	})
}

func (c *comparer) shows(p *pair, position int, same compare.Difference) bool {
	return slices.ContainsFunc(c.alike(p, position, same), func(d compare.Difference) bool { return d.Place == same.Place })
}

func (c *comparer) rounds(seen sighting) int {
	switch {
	case c.noise.Unsteady(seen.base[seen.position], seen.Difference), seen.noise.Unsteady(seen.base[seen.position], seen.Difference):
		return unsteadyRounds
	case seen.Kind == comparison.ValueChanged:
		return valueRounds
	default:
		return shapeRounds
	}
}

// confirm runs a scenario on several boots of each side, and learns from the base's what varies by itself.
// A difference counts if it shows at the same place every time.
func (c *comparer) confirm(seen sighting, steps scenario.Scenario) (*pair, error) {
	last, repeated := len(steps)-1, steps
	if steps.Last().Reads() {
		repeated = slices.Concat(steps, slices.Repeat(steps[last:], extraReads))
	}
	c.replays++
	first, err := c.playBoth(seen.owner, steps, true)
	if err != nil {
		return nil, err
	}
	steady := c.alike(first, last, seen.Difference)
	for round, previous := 1, first; len(steady) > 0 && round < c.rounds(sighting{first, steady[0], last}); round++ {
		c.replays++
		p, err := c.playBoth(seen.owner, repeated, false)
		if err != nil {
			return nil, err
		}
		if first.noise.Learn(previous.base, p.base); len(steps) <= fewSteps {
			c.noise.Learn(previous.base, p.base)
		} else {
			c.noise.LearnFromLong(previous.base, p.base)
		}
		steady = slices.DeleteFunc(steady, func(d compare.Difference) bool {
			return !c.shows(p, last, d) || !c.shows(first, last, d) || first.noise.Explains(first.base[last], d)
		})
		previous = p
	}
	if len(steady) == 0 {
		return nil, nil
	}
	return first, nil
}
