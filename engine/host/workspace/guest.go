package workspace

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// GuestEnvironment lets git read the checkout around dir when another user owns it, as
// one that is mounted into a container. Git refuses those because their settings can
// name programs, so this turns off each that reading could run. It is nil for one's own.
func GuestEnvironment(ctx context.Context, dir string) []string {
	dir, err := realFolder(dir)
	if err != nil {
		return nil
	}
	prefix, inside := repositoryPrefix(dir)
	top := filepath.Clean(strings.TrimSuffix(dir, prefix))
	gitDir, me := filepath.Join(top, ".git"), os.Geteuid()
	// A third user's repository somewhere above the folder is not its checkout.
	if owner := ownerOf(gitDir); !inside || owner == me && ownerOf(top) == me || owner != me && owner != ownerOf(dir) {
		return nil
	}
	env := []string{"GIT_DIR=" + gitDir, "GIT_WORK_TREE=" + top, "GIT_ALLOW_PROTOCOL=none", "GIT_OPTIONAL_LOCKS=0"}
	list := exec.CommandContext(ctx, "git", "config", "--list", "--name-only", "--show-scope", "-z")
	list.Env = append(gitEnvironment(), env...)
	listed, err := list.Output()
	if err != nil {
		return nil
	}
	off := []string{"core.fsmonitor"}
	for fields := strings.Split(string(listed), "\x00"); len(fields) > 1; fields = fields[2:] {
		if scope, key := fields[0], fields[1]; scope != "system" && scope != "global" && strings.HasPrefix(key, "filter.") {
			off = append(off, key)
		}
	}
	for i, key := range off {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", i))
	}
	return append(env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", len(off)))
}

// ownerOf gives -1 for what is not there.
func ownerOf(name string) int {
	if info, err := os.Stat(name); err == nil {
		if stat, ok := info.Sys().(*syscall.Stat_t); ok {
			return int(stat.Uid)
		}
	}
	return -1
}
