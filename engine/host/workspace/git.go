package workspace

import (
	"context"
	"os/exec"
)

// Git gives a command that reads the repository around dir. It takes no lock and runs no hook.
func Git(ctx context.Context, dir string, args ...string) *exec.Cmd {
	quiet := []string{"--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"}
	cmd := exec.CommandContext(ctx, "git", append(quiet, args...)...)
	cmd.Dir, cmd.Env = dir, append(append(gitEnvironment(), GuestEnvironment(ctx, dir)...), "LC_ALL=C", "GIT_TERMINAL_PROMPT=0")
	return cmd
}
