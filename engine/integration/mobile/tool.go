package mobile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reprobe/engine/host/proc"
)

const (
	quickCommand = time.Minute
	slowCommand  = 5 * time.Minute
)

// tool is adb or xcrun, with the arguments that every call begins with.
type tool struct {
	path    string
	leading []string
	session *session
}

// answer is what one call printed. err is set unless it exited 0 in time.
type answer struct {
	stdout, stderr string
	err            error
}

func (a answer) text() string { return a.stdout + "\n" + a.stderr }

// complaint is the tool's own account of a failure.
func (a answer) complaint() string {
	if errors.Is(a.err, context.DeadlineExceeded) {
		return "it did not finish in time"
	}
	for _, text := range []string{a.stderr, a.stdout} {
		if lines := strings.Split(strings.TrimSpace(text), "\n"); lines[0] != "" {
			return printable(strings.Join(lines[max(0, len(lines)-4):], " "))
		}
	}
	if a.err != nil {
		return a.err.Error()
	}
	return "it printed nothing"
}

// run calls the tool, and keeps what it printed in the log.
func (t tool) run(ctx context.Context, limit time.Duration, args ...string) answer {
	a := t.read(ctx, limit, args...)
	fmt.Fprintf(&t.session.log, "$ %s\n%s%s", t.commandLine(args...), a.stdout, a.stderr)
	return a
}

// read is run for output that is too big or too binary for the log.
func (t tool) read(ctx context.Context, limit time.Duration, args ...string) answer {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, t.path, slices.Concat(t.leading, args)...)
	cmd.Stdout, cmd.Stderr, cmd.Env = &stdout, &stderr, proc.Environment(false)
	// A daemon that the tool starts may hold its output open for good.
	cmd.WaitDelay = 5 * time.Second
	err := cmd.Run()
	if errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	return answer{stdout.String(), stderr.String(), errors.Join(err, ctx.Err())}
}

func (t tool) commandLine(args ...string) string {
	return proc.Quote(slices.Concat([]string{filepath.Base(t.path)}, t.leading, args)...)
}
