package differential

import (
	"slices"
	"strings"

	"reprobe/engine/check/compare"
	"reprobe/engine/report/comparison"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/source/routes"
)

// maxPasses bounds how often a scenario is run again without the writes that the sides disagree on.
const maxPasses = 5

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
	return (base.Died || base.Hung) != (head.Died || head.Hung) ||
		!base.Step.Reads() && (base.Taken() != head.Taken() || base.Failed() != head.Failed())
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
