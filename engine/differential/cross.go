package differential

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"reprobe/engine/check/compare"
	"reprobe/engine/report"
	"reprobe/engine/report/comparison"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/minimize"
	"reprobe/engine/source/routes"
)

// maxPasses bounds how often a scenario is run again without the writes that the sides disagree on.
const maxPasses = 5

// crossScenarios runs all that the base was sent on both sides, and then what only the head was.
func (c *comparer) crossScenarios() error {
	c.OnPhase(report.PhaseVerify, "Running each side's scenarios on the other")
	sent := map[string]bool{}
	for _, t := range c.Base.Explored.Transcripts {
		steps, origins := c.Base.withReadBacks(t)
		for _, step := range steps {
			sent[step.Key()] = true
		}
		if err := c.cross(c.Base, steps, func(p *pair) {
			again := make([]compare.Answer, len(origins))
			for i, position := range origins {
				again[i] = p.base[position]
			}
			c.noise.Learn(c.answersOf(c.Base, t), again)
		}); err != nil {
			return err
		}
	}
	for _, t := range c.Head.Explored.Transcripts {
		steps, _ := c.Head.withReadBacks(t)
		var fresh []int
		for i, step := range steps {
			if !sent[step.Key()] {
				fresh = append(fresh, i)
			}
		}
		if err := c.cross(c.Head, minimize.Select(steps, fresh...), func(*pair) {}); err != nil {
			return err
		}
	}
	return nil
}

// withReadBacks follows each valid write with a read of its record and of what holds it, since
// a write that answers as before may have stored something else. origins gives each step's new position.
func (s *Side) withReadBacks(t *execute.Transcript) (steps scenario.Scenario, origins []int) {
	for _, x := range t.Exchanges {
		origins, steps = append(origins, len(steps)), append(steps, x.Step)
		if x.Step.HasSafeMethod() || x.Step.Intent.Varied || !x.Accepted() {
			continue
		}
		for _, target := range []string{x.Step.Path(), path.Dir(path.Clean(x.Step.Path()))} {
			read, refusal := s.Explored.Admit(scenario.Scenario{scenario.Get(x.Step.As, target)})
			if refusal == "" && read.Reads() && s.byShape[routes.Shape(read[0].Intent.Route)].Accepted {
				read[0].Intent.After = x.Step.Intent.After
				steps = append(steps, read[0])
			}
		}
	}
	return steps, origins
}

// cross looks for differences in one scenario. Once the sides have parted over a write, all that
// follows may differ for that reason alone, so the scenario is run again without that write.
func (c *comparer) cross(owner *Side, steps scenario.Scenario, first func(*pair)) error {
	for pass := 1; len(steps) > 0; pass++ {
		p, err := c.playBoth(owner, steps, true)
		if err != nil {
			return err
		}
		if pass == 1 {
			first(p)
		}
		var kept scenario.Scenario
		parting, isClouded := -1, false
		for i, step := range steps {
			if parting < 0 && p.parts(i) && pass < maxPasses {
				parting = i
			}
			found := c.differences(p, i)
			isLeftOut := parting >= 0 && p.parts(i) && (c.isOneSided(step) || p.partsAlike(parting, i))
			if !isLeftOut {
				kept = append(kept, step)
			}
			if parting < 0 || isLeftOut {
				c.suspect(p, i, found)
			} else {
				isClouded = isClouded || len(found) > 0 || p.base[i].Unsent != p.head[i].Unsent && !c.isOneSided(step)
			}
			c.noteCompared(p, i)
		}
		if steps = kept; !isClouded {
			break
		}
	}
	return nil
}

// parts says that after this step the sides may no longer hold the same data.
func (p *pair) parts(i int) bool {
	base, head := p.base[i], p.head[i]
	if base.Unsent != "" && head.Unsent != "" {
		return false
	}
	return (base.Died || base.Hung) != (head.Died || head.Hung) || !base.Step.Reads() && (base.Taken() != head.Taken() || base.Failed() != head.Failed())
}

func (p *pair) partsAlike(i, j int) bool {
	return p.steps[i].Intent.Route == p.steps[j].Intent.Route ||
		p.steps[i].Actor() == p.steps[j].Actor() && p.base[i].LockedOut() && p.base[j].LockedOut() ||
		p.steps[i].Actor() == p.steps[j].Actor() && p.head[i].LockedOut() && p.head[j].LockedOut()
}

func (c *comparer) isOneSided(step scenario.Step) bool {
	shape := routes.Shape(step.Intent.Route)
	return c.added[shape] || c.removed[shape]
}

func (c *comparer) noteCompared(p *pair, i int) {
	shape, base, head := routes.Shape(p.steps[i].Intent.Route), p.base[i], p.head[i]
	c.answered[shape] = c.answered[shape] || (base.Answered() || base.Failed()) && (head.Answered() || head.Failed()) && !c.added[shape]
	c.accepted[shape] = c.accepted[shape] || base.Taken() && head.Taken()
}

// differences leaves out what varies by itself, and what follows from a route's being new or gone.
func (c *comparer) differences(p *pair, i int) []compare.Difference {
	base, head := p.base[i], p.head[i]
	if shape := routes.Shape(p.steps[i].Intent.Route); c.added[shape] && !base.Taken() || c.removed[shape] && !head.Taken() {
		return nil
	}
	if base.Taken() && isLockedOut(head) {
		return []compare.Difference{{
			Kind: comparison.StatusChanged, Place: compare.InStatus, Field: "(login)", Before: base.Outcome(), After: head.Outcome(),
		}}
	}
	found := slices.DeleteFunc(compare.Differences(base, head), func(d compare.Difference) bool { return c.noise.Explains(base, d) })
	// Everybody is a stranger until they have logged in.
	if len(found) > 0 && found[0].Kind == comparison.AccessClosed && p.owner.isLogin(p.steps[i]) {
		found[0].Kind = comparison.StatusChanged
	}
	return found
}

// isLockedOut says that a step was not sent because its actor's own sign-up or login was refused.
func isLockedOut(a compare.Answer) bool {
	return a.Unsent != "" && slices.ContainsFunc(a.Transcript.Logins, func(x *execute.Exchange) bool {
		return x.Step.As == a.Step.As && !x.Limited() && x.Unsent == "" && strings.HasPrefix(a.Unsent, a.Step.As+" could not log in")
	}) && !slices.ContainsFunc(a.Transcript.Logins, (*execute.Exchange).Limited)
}

func (s *Side) isLogin(step scenario.Step) bool {
	return slices.ContainsFunc(s.actors, func(actor scenario.Actor) bool {
		return slices.ContainsFunc(actor.Steps, func(own scenario.Step) bool { return own.Method == step.Method && own.Path() == step.Path() })
	})
}

// suspect is one cause of differences that is yet to be confirmed, with a sighting at each route that shows it.
type suspect struct {
	key       string
	sightings []sighting
}

type sighting struct {
	*pair
	compare.Difference
	position int
}

func (s sighting) route() string {
	if head := s.head[s.position]; head.Route != "" {
		return head.Route
	}
	return s.steps[s.position].String()
}

func (c *comparer) suspect(p *pair, position int, found []compare.Difference) {
	for _, d := range found {
		seen := sighting{p, d, position}
		key := c.causeOf(seen)
		i := slices.IndexFunc(c.suspects, func(s *suspect) bool { return s.key == key })
		if i < 0 {
			i, c.suspects = len(c.suspects), append(c.suspects, &suspect{key: key})
		}
		s := c.suspects[i]
		// The deepest is the least likely to be noise.
		switch j := slices.IndexFunc(s.sightings, func(known sighting) bool { return known.route() == seen.route() }); {
		case j < 0:
			s.sightings = append(s.sightings, seen)
		case d.Depth > s.sightings[j].Depth:
			s.sightings[j] = seen
		}
	}
}

// causeOf is equal for differences that one edit is likely to have made.
func (c *comparer) causeOf(s sighting) string {
	base, head := s.base[s.position], s.head[s.position]
	switch {
	case s.Kind == comparison.NewCrash:
		return fmt.Sprint(s.Kind, " ", c.Head.Examiner.Diagnose(head.Exchange).Crash.Fingerprint)
	case s.Kind == comparison.AccessOpened || s.Kind == comparison.AccessClosed:
		return fmt.Sprint(s.Kind, " ", scenario.Shown(base.Step.Actor()))
	case s.Field == compare.InStatus && s.Kind == comparison.ValueChanged:
		return fmt.Sprint(s.Kind, " ", base.Status, " ", head.Status)
	case s.Field == compare.InStatus:
		return fmt.Sprint(s.Kind, " ", head.Status)
	default:
		return fmt.Sprint(s.Kind, " ", s.Field)
	}
}
