package runner

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
)

// staleOffers lists the patches on offer that `git apply` refuses in dir. It changes nothing there.
func staleOffers(ctx context.Context, dir string, offers map[int64][]byte) (stale []int64) {
	for runID, patch := range offers {
		check := exec.CommandContext(ctx, "git", "apply", "--check", "-")
		check.Dir, check.Stdin = dir, bytes.NewReader(patch)
		// With no repository, git reads paths from dir and runs no filter that the project's own settings name.
		check.Env = []string{"GIT_DIR=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
		if refusal, ok := errors.AsType[*exec.ExitError](check.Run()); ok && refusal.Exited() {
			stale = append(stale, runID)
		}
	}
	return stale
}
