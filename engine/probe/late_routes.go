package probe

import (
	"context"
	"slices"
	"time"

	"reprobe/engine/report"
	"reprobe/engine/source/routes"
)

const (
	// lateRoutesWait is how long the first boot may take to mount what its source declares.
	lateRoutesWait = time.Second
	lateRoutesPoll = 25 * time.Millisecond
)

// mountsWhileServing lists the frameworks that take new routes after they have begun to listen.
var mountsWhileServing = []string{"express", "koa", "hono"}

// awaitLateRoutes is for an app that listens first, and mounts routes once it has
// connected or imported something. The first boot may have won that race by luck,
// so each later one is waited for until it has as many routes.
func (c *Client) awaitLateRoutes(ctx context.Context) {
	if c.fullTable > 0 {
		c.pollTable(ctx, 3*lateRoutesWait, func() bool { return len(c.live) >= c.fullTable })
		return
	}
	if len(c.live) > 0 && len(c.Declared) > 0 && slices.Contains(mountsWhileServing, c.live[0].framework) {
		c.pollTable(ctx, lateRoutesWait, c.servesAllDeclared)
		c.fullTable = len(c.live)
	}
	c.Declared = nil
}

func (c *Client) servesAllDeclared() bool {
	return !slices.ContainsFunc(routes.Merge(c.Declared, c.LiveRoutes()), func(route routes.Route) bool {
		return route.TakesGet() && route.Reason != report.ReasonUnresolved && !slices.Contains(route.Sources, report.FromLive)
	})
}

func (c *Client) pollTable(ctx context.Context, patience time.Duration, done func() bool) {
	for deadline := time.Now().Add(patience); !done() && time.Now().Before(deadline) && ctx.Err() == nil; {
		time.Sleep(lateRoutesPoll)
		c.process.RefreshTable(ctx)
		c.readTable()
	}
}
