// Package app boots, restarts and stops an app's copy, with the witness inside it.
package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"reprobe/engine/check/stack"
	"reprobe/engine/host/launch"
	"reprobe/engine/host/proc"
	"reprobe/engine/host/witness"
	"reprobe/engine/host/workspace"
)

const defaultBootTimeout = 60 * time.Second

// Options says how an app is booted.
type Options struct {
	Log *Log
	// Timeout bounds each boot; zero means the default.
	Timeout time.Duration
	// Frameworks are those that the source declares routes with.
	Frameworks []string
	// Reads has the witness report the query parameters that handlers read.
	Reads bool
}

// App is an installed copy that can be booted any number of times, one at a time.
type App struct {
	copy    *workspace.Copy
	plan    *launch.Plan
	preload *witness.Preload
	options Options
	// start is the command that has served, once one has.
	start string
	boots int
	notes []string
}

// New takes the copy as it stands to be what every boot begins from.
func New(c *workspace.Copy, plan *launch.Plan, options Options) (*App, error) {
	preload, err := witness.Install(filepath.Join(c.Scratch(), "witness"), witness.Runtime{
		Getenv: plan.Runner.Getenv,
		Hono:   usesAny(options.Frameworks, "hono"),
	})
	if err != nil {
		return nil, err
	}
	options.Timeout = cmp.Or(options.Timeout, defaultBootTimeout)
	return &App{copy: c, plan: plan, preload: preload, options: options}, c.Checkpoint()
}

// Start is the command that served, or else the first that was tried.
func (a *App) Start() string { return cmp.Or(a.start, a.plan.Starts[0]) }

// CompilesOnRequest says that the first answer of each route waits for a compiler.
func (a *App) CompilesOnRequest() bool { return a.plan.CompilesOnRequest }

// Boots counts the attempts so far.
func (a *App) Boots() int { return a.boots }

// Log holds what every boot has printed.
func (a *App) Log() *Log { return a.options.Log }

// Locator reads the app's stacks.
func (a *App) Locator() stack.Locator { return stack.Locator{Root: a.copy.Root(), Dir: a.plan.Dir} }

// Boot starts the app from a clean copy with these changes, and waits until it
// serves. If it never does, the error is a *launch.Obstacle.
func (a *App) Boot(ctx context.Context, changes workspace.Changes) (*Process, error) {
	starts := a.plan.Starts
	if a.start != "" {
		starts = []string{a.start}
	}
	var told *failedBoot
	for _, start := range starts {
		process, err := a.try(ctx, start, changes)
		// Any process may take a free port before the app gets to listen on it.
		if failed, ok := errors.AsType[*failedBoot](err); ok && failed.lostPort {
			process, err = a.try(ctx, start, changes)
		}
		var failed *failedBoot
		if !errors.As(err, &failed) {
			if told != nil && err == nil {
				a.notes = append(a.notes, fmt.Sprintf("The app was started with `%s`, because %s.", start, strings.TrimSuffix(told.Cause, ".")))
			}
			a.start = start
			return process, err
		}
		// The best command's failure is the one to tell, unless another got further.
		if told == nil || failed.missedService && !told.missedService {
			told = failed
		}
	}
	return nil, told.Obstacle
}

// Notes tells of a start command that failed before another served.
func (a *App) Notes() []string { return a.notes }

func (a *App) try(ctx context.Context, start string, changes workspace.Changes) (*Process, error) {
	if a.boots > 0 || len(changes) > 0 {
		if err := a.copy.Reset(changes); err != nil {
			return nil, err
		}
		if err := a.plan.Refresh(ctx, changes); err != nil {
			return nil, err
		}
	}
	a.boots++
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	seen, err := a.preload.Attach(witness.Settings{Root: a.copy.Root(), Port: port, Reads: a.options.Reads})
	if err != nil {
		return nil, err
	}
	log, refusedBefore := a.options.Log, len(a.Refusals())
	fmt.Fprintf(log, "$ %s\n", start)
	process := &Process{Witness: seen, log: log, mark: log.Mark(), offered: port}
	process.tree, err = a.plan.Sealed(a.plan.Runner).Start(ctx, proc.Command{
		Shell:  start,
		Dir:    filepath.Join(a.copy.Root(), a.plan.Dir),
		Env:    append(seen.Env(), "PORT="+strconv.Itoa(port)),
		Output: log,
	})
	if err != nil {
		seen.Close()
		return nil, err
	}
	failure := process.awaitServing(ctx, a.options, a.plan.Seal)
	if failure == "" {
		a.followMoves(process)
		a.plan.AwaitServices(ctx)
		return process, nil
	}
	process.halt()
	defer seen.Close()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return nil, a.explain(process, start, failure, a.Refusals()[refusedBefore:])
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, fmt.Errorf("find a free port: %w", err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port, nil
}
