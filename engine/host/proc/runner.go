// Package proc runs other people's code: with a scrubbed environment, in a
// sandbox where there is one, and so that none of it outlives Reprobe.
package proc

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"time"
)

// Runner starts commands under one environment and one view of the machine.
// Where Hidden, ReadOnly and Writable nest, the innermost path decides. With
// none of them set, and not Isolated, commands run without a sandbox.
type Runner struct {
	// Env is the whole environment of a command. See Environment.
	Env []string
	// Hidden paths cannot be read, written or connected to.
	Hidden []string
	// ReadOnly paths can be read and not written.
	ReadOnly []string
	// Writable paths can be read and written.
	Writable []string
	// HiddenPorts are TCP ports that cannot be connected to, on any host.
	HiddenPorts []int
	// Isolated makes every path that is not named above read-only.
	Isolated bool
}

// Command is one shell command.
type Command struct {
	Shell string
	// Dir is an absolute path.
	Dir string
	// Env is laid over the runner's.
	Env []string
	// Output gets stdout and stderr, from one goroutine. It may be nil.
	Output io.Writer
}

// drainTime bounds the wait for output from a process that escaped its keeper.
const drainTime = 2 * time.Second

// Start starts c. The command and all that it starts end when the command
// itself exits, when ctx is done, on Stop, or when Reprobe dies in any way.
func (r *Runner) Start(ctx context.Context, c Command) (*Process, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	sandbox, err := r.confine(c.Dir)
	if err != nil {
		return nil, fmt.Errorf("set up the sandbox: %w", err)
	}
	if sandbox.ruleset != nil {
		defer sandbox.ruleset.Close()
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("start a command: %w", err)
	}
	defer theirs.Close()

	cmd, err := keeperCommand(c.Shell, slices.Concat(r.Env, c.Env), theirs, sandbox)
	if err == nil {
		cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = c.Dir, c.Output, c.Output, drainTime
		err = cmd.Start()
	}
	if err != nil {
		ours.Close()
		return nil, fmt.Errorf("start a command: %w", err)
	}
	return watch(ctx, cmd, ours), nil
}

// Run runs c to its end. It returns an *ExitError if c fails, and ctx's error if that ends it.
func (r *Runner) Run(ctx context.Context, c Command) error {
	last := &tail{}
	if c.Output == nil {
		c.Output = last
	} else {
		c.Output = io.MultiWriter(last, c.Output)
	}
	p, err := r.Start(ctx, c)
	if err != nil {
		return err
	}
	<-p.Done()
	switch {
	case p.code == 0:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		return &ExitError{Status: p.ExitStatus(), Output: last.String()}
	}
}

// Getenv gives the value that commands see for name.
func (r *Runner) Getenv(name string) string { return lookup(r.Env, name) }

// Sandbox names the sandbox that commands run in, or is empty when there is none.
func (r *Runner) Sandbox() string {
	if !r.Isolated && len(r.Hidden)+len(r.ReadOnly)+len(r.HiddenPorts) == 0 {
		return ""
	}
	return SandboxAvailable()
}
