package probe

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"reprobe/engine/check/stack"
	"reprobe/engine/config"
	"reprobe/engine/host/app"
	"reprobe/engine/host/workspace"
	"reprobe/engine/report"
	"reprobe/engine/source/routes"
)

const (
	defaultRequestTimeout   = 10 * time.Second
	compilingRequestTimeout = 90 * time.Second
)

// Client boots an app and fires requests at it, one at a time. A boot that
// fails is a *launch.Obstacle from whichever method needed it.
type Client struct {
	// Declares says whether the owner expects a request to get that status.
	Declares func(r Request, status int) bool
	// Declared lists the source's routes, which the first boot waits a moment for.
	Declared []routes.Route

	app     *app.App
	config  config.Config
	timeout time.Duration
	changes workspace.Changes

	process *app.Process
	live    []liveRoute
	// fullTable is the size to which live grows, in an app that may mount routes late.
	fullTable int
	session   session
	// sinceBoot lists the requests that the process has had.
	sinceBoot []*Answer
	// fallback is what the app says to a path that it does not have.
	fallback *Answer

	requests int
	reached  map[string]bool
	secrets  []string
	limits   []string
	// loginFailure is why the declared login did not work on the code as given.
	loginFailure string
}

type liveRoute struct {
	routes.Route
	key, framework string
	builtin        bool
}

// NewClient makes a client that has booted nothing yet. The caller must Stop it.
func NewClient(a *app.App, cfg config.Config) *Client {
	timeout := defaultRequestTimeout
	if a.CompilesOnRequest() {
		timeout = compilingRequestTimeout
	}
	return &Client{
		Declares: func(Request, int) bool { return false },
		app:      a, config: cfg, reached: map[string]bool{},
		timeout: cmp.Or(cfg.Timeouts.Request, timeout),
	}
}

// Use has later requests go to a fresh boot of the app with these changes.
func (c *Client) Use(changes workspace.Changes) {
	c.Stop()
	c.changes, c.fallback = changes, nil
}

// Boot makes sure that the app is up, and logged in to.
func (c *Client) Boot(ctx context.Context) error {
	if c.process != nil {
		return nil
	}
	process, err := c.app.Boot(ctx, c.changes)
	if err != nil {
		return err
	}
	c.process, c.sinceBoot = process, nil
	c.readTable()
	c.awaitLateRoutes(ctx)
	c.logIn(ctx)
	return ctx.Err()
}

// Stop ends the app. The next request boots it again.
func (c *Client) Stop() {
	if c.process == nil {
		return
	}
	for _, connection := range c.process.Witness.Connections() {
		if !connection.Unopened() {
			c.reached[connection.Address] = true
		}
	}
	c.process.Stop()
	c.process = nil
}

// Witnessed says whether the witness answers from inside the running app.
func (c *Client) Witnessed() bool { return c.process != nil && c.process.Witnessed }

// Requests counts those that were fired.
func (c *Client) Requests() int { return c.requests }

// Reached lists each host and port that a stopped boot connected to.
func (c *Client) Reached() []string { return slices.Sorted(maps.Keys(c.reached)) }

// Secrets lists the tokens and cookies that logins were given.
func (c *Client) Secrets() []string { return c.secrets }

// Limits names each bound that was hit.
func (c *Client) Limits() []string { return c.limits }

// LoginFailure says why the declared login did not work, if it did not.
func (c *Client) LoginFailure() string { return c.loginFailure }

// Locator reads the app's stacks.
func (c *Client) Locator() stack.Locator { return c.app.Locator() }

// Timeout is how long a request may go unanswered.
func (c *Client) Timeout() time.Duration { return c.timeout }

func (c *Client) hitLimit(text string) {
	if !slices.Contains(c.limits, text) {
		c.limits = append(c.limits, text)
	}
}

// LiveRoutes lists the app's own routes as the latest boot's router has them.
func (c *Client) LiveRoutes() []routes.Route {
	var own []routes.Route
	for _, live := range c.live {
		if !live.builtin {
			own = append(own, live.Route)
		}
	}
	return routes.Merge(own)
}

// LiveFrameworks names the frameworks that the witness found.
func (c *Client) LiveFrameworks() []string {
	var names []string
	for _, live := range c.live {
		if !slices.Contains(names, live.framework) {
			names = append(names, live.framework)
		}
	}
	return names
}

// BuiltinPaths lists the GET paths that a framework serves by itself, such as its API document.
func (c *Client) BuiltinPaths() []string {
	var paths []string
	for _, live := range c.live {
		if live.builtin && live.TakesGet() {
			paths = append(paths, live.Path)
		}
	}
	return paths
}

func (c *Client) readTable() {
	c.live = nil
	gets := map[string]bool{}
	for _, row := range c.process.Table.Routes {
		route := routes.New(row.Framework, row.Method, row.Path, report.FromLive)
		route.DeclaredAt = stack.At(c.Locator().Site(row.Site))
		gets[route.Path] = gets[route.Path] || route.TakesGet()
		c.live = append(c.live, liveRoute{route, row.Key, row.Framework, row.Builtin})
	}
	// Frameworks add a HEAD to each GET, and CORS plugins an OPTIONS to everything.
	c.live = slices.DeleteFunc(c.live, func(live liveRoute) bool {
		return live.Method == "HEAD" && gets[live.Path] || live.Method == "OPTIONS" && live.DeclaredAt == ""
	})
}
