package differential

import (
	"fmt"
	"slices"

	"reprobe/engine/check/compare"
	"reprobe/engine/report/comparison"
	"reprobe/engine/scenario"
)

// maxPlaces bounds the sightings that are kept of one suspect at one route.
const maxPlaces = 50

// suspect is one cause of differences that is yet to be confirmed, with a sighting at each route and place that shows it.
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
		there := slices.DeleteFunc(slices.Clone(s.sightings), func(known sighting) bool { return known.route() != seen.route() })
		// The deepest is the least likely to be noise.
		switch j := slices.IndexFunc(s.sightings, func(known sighting) bool { return known.route() == seen.route() && known.Place == d.Place }); {
		case j < 0 && len(there) < maxPlaces:
			s.sightings = append(s.sightings, seen)
		case j >= 0 && d.Depth > s.sightings[j].Depth:
			s.sightings[j] = seen
		}
	}
}

func (s *suspect) routes() []string {
	var names []string
	for _, seen := range s.sightings {
		if !slices.Contains(names, seen.route()) {
			names = append(names, seen.route())
		}
	}
	return names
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
