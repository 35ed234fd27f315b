package proc

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// Process is a running command and all that it has started.
type Process struct {
	keeper   int
	lifeline *os.File
	done     chan struct{}
	code     int
}

func watch(ctx context.Context, keeper *exec.Cmd, lifeline *os.File) *Process {
	p := &Process{keeper: keeper.Process.Pid, lifeline: lifeline, done: make(chan struct{})}
	forget := context.AfterFunc(ctx, p.Stop)
	go func() {
		_ = keeper.Wait() // The exit code says all that a caller can use.
		p.code = keeper.ProcessState.ExitCode()
		forget()
		lifeline.Close()
		close(p.done)
	}()
	return p
}

// Done is closed once the whole tree has ended and its output has been written.
func (p *Process) Done() <-chan struct{} { return p.done }

// Stop kills the whole tree and waits for it. It may be called more than once.
func (p *Process) Stop() {
	p.lifeline.Close()
	<-p.done
}

// ExitStatus is "exit status 1" or "signal: killed", and empty while the command runs.
func (p *Process) ExitStatus() string {
	select {
	case <-p.done:
	default:
		return ""
	}
	const lastSignal = 31
	switch {
	case p.code < 0:
		return "signal: killed"
	case p.code > signalled && p.code <= signalled+lastSignal:
		return "signal: " + syscall.Signal(p.code-signalled).String()
	default:
		return fmt.Sprintf("exit status %d", p.code)
	}
}

// ExitError is a command that ran and failed.
type ExitError struct {
	Status string
	// Output is the end of what the command printed.
	Output string
}

func (e *ExitError) Error() string { return e.Status }

const tailSize = 64 << 10

// tail keeps the end of what is written to it.
type tail struct{ kept []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	if len(t.kept) > 2*tailSize {
		t.kept = append(t.kept[:0], t.kept[len(t.kept)-tailSize:]...)
	}
	return len(p), nil
}

func (t *tail) String() string {
	text := string(t.kept[max(0, len(t.kept)-tailSize):])
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "\uFFFD")
}
