package probe

import (
	"context"
	"net/http"
	"slices"
)

// maxSuspects bounds the search for the request that killed the app without saying so.
const maxSuspects = 8

// Ask fires a request in a series. It restarts an app that has died, hangs or
// limits its rate, and blames a death on the request that caused it, which may
// be an earlier one: that Answer is then changed.
func (c *Client) Ask(ctx context.Context, r Request) (*Answer, error) {
	if err := c.Boot(ctx); err != nil {
		return nil, err
	}
	first := len(c.sinceBoot) == 0
	a := c.fire(ctx, c.refreshed(ctx, r), false)
	if a.Status == http.StatusUnauthorized && c.session.renewable() {
		c.logIn(ctx)
		c.session.renewed = true
		a = c.fire(ctx, a.Request, false)
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case a.Died:
		guilty, err := c.blame(ctx, a)
		if err != nil || guilty == a {
			return a, err
		}
		return c.Ask(ctx, r)
	case a.Limited() && !first:
		c.hitLimit("The app limited the rate of requests, and was restarted to reset the count.")
		c.Stop()
		return c.Ask(ctx, r)
	case a.Hung:
		c.Stop()
	}
	return a, c.classify(ctx, a)
}

// Settle ends a series: it waits for the work that its requests left behind,
// and blames the one that killed the app, if that dies.
func (c *Client) Settle(ctx context.Context) error {
	if c.process == nil {
		return nil
	}
	if c.process.Settle(ctx) {
		for _, a := range c.sinceBoot {
			c.readTrace(a)
		}
		return nil
	}
	if ctx.Err() != nil || len(c.sinceBoot) == 0 {
		c.Stop()
		return ctx.Err()
	}
	_, err := c.blame(ctx, c.sinceBoot[len(c.sinceBoot)-1])
	return err
}

// Alone fires a request at a fresh boot, watching for errors that the app catches itself.
func (c *Client) Alone(ctx context.Context, r Request) (*Answer, error) {
	if c.process != nil && len(c.sinceBoot) > 0 {
		c.Stop()
	}
	return c.Repeat(ctx, r, true)
}

// Repeat fires a request at the running app, and waits to see whether that survives it.
func (c *Client) Repeat(ctx context.Context, r Request, watch bool) (*Answer, error) {
	if err := c.Boot(ctx); err != nil {
		return nil, err
	}
	a := c.fire(ctx, c.refreshed(ctx, r), watch)
	if a.Hung {
		c.Stop()
		return a, ctx.Err()
	}
	if !c.process.Settle(ctx) {
		c.recordDeath(ctx, a)
		return a, ctx.Err()
	}
	c.readTrace(a)
	return a, c.classify(ctx, a)
}

func (c *Client) recordDeath(ctx context.Context, a *Answer) {
	c.process.AwaitExit(ctx)
	a.Died, a.Miss = true, ""
	c.readTrace(a)
	if death, announced := c.process.Death(); announced && death.Request == "" {
		a.Trace.Errors = append(slices.Clip(a.Trace.Errors), death.Error)
	}
	if status := c.process.ExitStatus(); status != "" {
		a.Broken = status
	}
	c.Stop()
}

// blame finds the request that killed the app, marks its Answer, and leaves the app stopped.
func (c *Client) blame(ctx context.Context, last *Answer) (*Answer, error) {
	suspects := c.sinceBoot
	if last.Died && c.process.Settle(ctx) {
		// The app is alive, and only hung up on this request.
		c.readTrace(last)
		c.Stop()
		return last, ctx.Err()
	}
	if death, announced := c.process.Death(); announced {
		if i := slices.IndexFunc(suspects, func(a *Answer) bool { return a.id == death.Request }); i >= 0 {
			c.recordDeath(ctx, suspects[i])
			return suspects[i], ctx.Err()
		}
	}
	before := *last
	c.recordDeath(ctx, last)
	if len(suspects) == 1 {
		return last, ctx.Err()
	}
	for _, suspect := range slices.Backward(suspects[max(len(suspects)-maxSuspects, 0):]) {
		again, err := c.Alone(ctx, suspect.Request)
		if err != nil {
			return last, err
		}
		if again.Died {
			*last = before
			*suspect = *again
			return suspect, nil
		}
	}
	c.Stop()
	last.Unexplained = true
	return last, nil
}
