package differential

import (
	"errors"
	"slices"

	"reprobe/engine/check/compare"
	"reprobe/engine/host/launch"
	"reprobe/engine/report"
)

// maxTwins bounds the further set-ups of a base whose data come out otherwise each time.
const maxTwins = 3

// isSetUpsDoing says that the base differs as much from itself once it is set up again, as where a seed
// stores the time or random ids. Restarts cannot show that, since each begins from the same data.
func (c *comparer) isSetUpsDoing(seen sighting, shown *pair) (bool, error) {
	last := len(shown.steps) - 1
	for i := 0; i < maxTwins && c.Twin != nil; i++ {
		if i == len(c.twins) {
			c.OnPhase(report.PhaseVerify, "Setting the base up again, to see what varies in its data")
			twin, err := c.Twin()
			if _, didNotStart := errors.AsType[*launch.SetupError](err); didNotStart {
				c.Twin = nil
				return false, c.ctx.Err()
			} else if err != nil {
				return false, err
			}
			twin.Declared = c.Base.Declared
			twin.actors, twin.byShape = c.Base.actors, c.Base.byShape
			c.twins = append(c.twins, twin)
		}
		t, err := c.twins[i].play(c.ctx, shown.owner, shown.steps, nil)
		if err != nil {
			return false, err
		}
		again := c.answersOf(c.twins[i], t)
		varying := slices.DeleteFunc(compare.Differences(shown.base[last], again[last]), func(d compare.Difference) bool {
			return c.noise.Explains(shown.base[last], d)
		})
		c.noise.Learn(shown.base, again)
		left := c.alike(shown, last, seen.Difference)
		if len(left) > 0 && slices.ContainsFunc(varying, func(d compare.Difference) bool { return d.Kind == seen.Kind && d.Place == left[0].Place }) {
			c.Doubts = append(c.Doubts, seen.route()+" answers otherwise each time that the base is set up, so it could not be compared.")
			return true, nil
		}
		if len(left) == 0 || len(varying) == 0 {
			return len(left) == 0, nil
		}
	}
	return false, nil
}
