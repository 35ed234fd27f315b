package differential

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"reprobe/engine/check/compare"
	"reprobe/engine/report/comparison"
	"reprobe/engine/source/routes"
)

// mostShown bounds the differences that one change quotes.
const mostShown = 4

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
		isOwn := d.Kind == seen.Kind && d.Field == seen.Field && !slices.Contains(identity[1:], key)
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
		At: cmp.Or(
			c.Change.Blame(head.Lines, strings.TrimSuffix(seen.Field, "[]")),
			c.Change.Blame(head.Transcript.Lines, ""),
			c.Head.byShape[routes.Shape(names[0])].DeclaredAt,
		),
	}
	if seen.Kind == comparison.NewCrash {
		crash := c.Head.Examiner.Diagnose(head.Exchange).Crash
		change.After, change.At = c.shown(crashText(crash)), cmp.Or(crash.At, change.At)
	}
	change.ID = comparison.NewID(seen.Kind, append(identity, slices.Sorted(slices.Values(names))...)...)
	if !c.joinListed(seen.Kind, head, names) {
		c.Changes, c.soleLines[change.ID] = append(c.Changes, change), c.Change.SoleLine(c.seen.AtBoot, head.Transcript.Lines)
	}
}

// joinListed takes a difference into a graver or equal change at its routes, if both come from one changed line and no other ran.
func (c *comparer) joinListed(kind comparison.Kind, head compare.Answer, names []string) bool {
	line := c.Change.SoleLine(c.seen.AtBoot, head.Transcript.Lines)
	for i, listed := range c.Changes {
		further := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == listed.Route || slices.Contains(listed.AlsoAt, name) })
		isThere := len(further) == 0 || len(further) < len(names) && listed.Kind == kind
		if line != "" && kind != comparison.NewCrash && c.soleLines[listed.ID] == line && isThere {
			c.Changes[i].AlsoAt = slices.Concat(listed.AlsoAt, further)
			return true
		}
	}
	return false
}

func joined(texts []string) string {
	if more := len(texts) - mostShown; more > 0 {
		texts = append(texts[:mostShown], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(texts, "; ")
}
