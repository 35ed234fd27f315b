package differential

import (
	"slices"

	"reprobe/engine/report/comparison"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/minimize"
	"reprobe/engine/source/routes"
)

// compareRoutes lists the routes that only one side has, unless the other takes their requests under another pattern.
func (c *comparer) compareRoutes() {
	for _, s := range []struct {
		*Side
		kind comparison.Kind
		only map[string]bool
	}{{c.Base, comparison.RouteRemoved, c.removed}, {c.Head, comparison.RouteAdded, c.added}} {
		accepted := s.Explored.Accepted()
		for _, route := range s.Routes {
			shape := routes.Shape(route.Name())
			if !s.only[shape] || c.accepted[shape] {
				continue
			}
			change := comparison.Change{
				ID:     comparison.NewID(s.kind, shape),
				Kind:   s.kind,
				Route:  route.Name(),
				Before: "declared",
				After:  "no such route",
			}
			if i := slices.IndexFunc(accepted, func(x *execute.Exchange) bool { return x.Route == route.Name() }); i >= 0 {
				x := accepted[i]
				change.Steps, change.Before = minimize.Tidy(minimize.Select(x.Transcript.Scenario(), x.Position)), x.Outcome()
			}
			if s.kind == comparison.RouteAdded {
				change.Before, change.After, change.At = change.After, change.Before, route.DeclaredAt
			}
			c.Changes = append(c.Changes, change)
		}
	}
}
