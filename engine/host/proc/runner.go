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
	// SeesTemp keeps what the machine's /tmp holds in sight of an Isolated command, where the sandbox can.
	SeesTemp bool
	// Supervisor, if set, decides the system calls that its filter picks. It needs a sandbox.
	Supervisor Supervisor
}

// Supervisor answers the seccomp notifications of commands.
type Supervisor interface {
	// Filter gives a seccomp program. It must let through a sendmsg whose fourth argument is key.
	Filter(files Files, key uint64) ([]byte, error)
	// Supervise serves one command until all its processes have gone, and closes listener.
	Supervise(files Files, listener *os.File)
}

// Files is what a Supervisor must know of a command's view of the files.
type Files struct {
	// Writable says whether the command may change the file at a path that is free of links.
	Writable func(path string) bool
	// Landlock says that no mounts guard the files, so that their modes, owners and times, and /dev/shm, are open.
	Landlock bool
	// EmptyTemp says that the command has a /tmp of its own, without what the machine's holds.
	EmptyTemp bool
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
	// Greet is a loopback port whose first words are printed before the command runs, from under the Supervisor.
	Greet int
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
	defer sandbox.close()
	sandbox.greet = c.Greet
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
