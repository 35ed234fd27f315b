package localpg

import (
	"fmt"
	"io"
	"os/exec"
	"syscall"
)

// watchdogScript waits for a line. If its input ends without one, we are dead:
// it stops its process group at once, and clears the socket's folder.
const watchdogScript = `trap '' QUIT HUP INT TERM
read -r _ && exit
kill -s QUIT 0
for _ in 1 2 3 4 5; do sleep 1; rm -rf "$1" && exit; done`

// watchdog leads the process group that Postgres runs in. A pipe, unlike
// Linux's parent-death signal, works on macOS too and is tied to no thread.
type watchdog struct {
	cmd      *exec.Cmd
	lifeline io.WriteCloser
}

func startWatchdog(runDir string) (*watchdog, error) {
	cmd := exec.Command("/bin/sh", "-c", watchdogScript, "reprobe-postgres-watchdog", runDir)
	cmd.Dir, cmd.Env = "/", plainEnvironment()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start the Postgres watchdog: %w", err)
	}
	return &watchdog{cmd, lifeline}, nil
}

func (w *watchdog) group() int { return w.cmd.Process.Pid }

func (w *watchdog) dismiss() {
	// A watchdog that is already gone needs no dismissal.
	_, _ = io.WriteString(w.lifeline, "\n")
	_ = w.cmd.Wait()
}
