// Package app boots, restarts and stops an app's copy, with the witness inside it.
package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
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
	// planNotes are those that the plan had before the first boot.
	planNotes []string
	listening listening
	hostName  string
}

// New takes the copy as it stands to be what every boot begins from.
func New(c *workspace.Copy, plan *launch.Plan, options Options) (*App, error) {
	options.Timeout = cmp.Or(options.Timeout, defaultBootTimeout)
	a := &App{copy: c, plan: plan, options: options, planNotes: slices.Clone(plan.Notes)}
	a.listening.mayHaveSide = plan.MayOpenSideServer()
	return a, a.checkpoint()
}

// checkpoint takes the copy and the plan's environment as they stand.
func (a *App) checkpoint() (err error) {
	dir := filepath.Join(a.copy.Scratch(), "witness")
	if err := os.RemoveAll(dir); err != nil {
		return fmt.Errorf("write the witness: %w", err)
	}
	a.preload, err = witness.Install(dir, witness.Runtime{Getenv: a.plan.Runner.Getenv, Hono: usesAny(a.options.Frameworks, "hono")})
	if err != nil {
		return err
	}
	return a.copy.Checkpoint()
}

// Start is the command that served, or else the first that was tried.
func (a *App) Start() string { return cmp.Or(a.start, a.plan.Starts[0]) }

// CompilesOnRequest says that the first answer of each route waits for a compiler.
func (a *App) CompilesOnRequest() bool { return a.plan.CompilesOnRequest }

// ServesWhileStreaming says that an open stream cannot hold up other requests, as it may a Python worker.
func (a *App) ServesWhileStreaming() bool { return a.plan.Python == "" }

// Boots counts the attempts so far.
func (a *App) Boots() int { return a.boots }

// Log holds what every boot has printed.
func (a *App) Log() *Log { return a.options.Log }

// Locator reads the app's stacks.
func (a *App) Locator() stack.Locator { return stack.Locator{Root: a.copy.Root(), Dir: a.plan.Dir} }

// Boot starts the app from a clean copy with these changes, and waits until it
// serves. If it never does, the error is a *launch.SetupError.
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
		for a.start == "" && len(changes) == 0 {
			mended, mendErr := a.mend(ctx, err)
			if mendErr != nil {
				return nil, mendErr
			} else if !mended {
				break
			}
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
	return nil, told.SetupError
}

// mend has the plan give the app what a first boot showed it to lack. A patched app gets nothing that the unpatched did not.
func (a *App) mend(ctx context.Context, failure error) (bool, error) {
	failed, ok := errors.AsType[*failedBoot](failure)
	if !ok {
		return false, nil
	}
	if err := a.copy.Reset(nil); err != nil {
		return false, err
	}
	if mended, err := a.plan.Mend(ctx, failed.errorText); !mended || err != nil {
		return false, err
	}
	return true, a.checkpoint()
}

// Notes tells of what it took to boot the app, beyond the plan that it came with.
func (a *App) Notes() []string {
	return append(slices.DeleteFunc(slices.Clone(a.plan.Notes), func(note string) bool { return slices.Contains(a.planNotes, note) }), a.notes...)
}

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
	failure := process.awaitServing(ctx, a.options, a.listening, a.plan.Seal)
	if failure == "" {
		a.followMoves(process)
		a.plan.AwaitServices(ctx)
		if !a.listening.served {
			a.listening = listening{served: true, onOffered: process.AskedPort == port, ownPort: process.AskedPort}
			a.findHostName(ctx, process)
		}
		process.hostName = a.hostName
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
