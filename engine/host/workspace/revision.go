package workspace

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"reprobe/engine/host/proc"
)

// Revision says which code a folder holds. It is zero outside a git repository.
type Revision struct {
	Commit string
	// Branch is empty when HEAD is detached.
	Branch string
	// Dirty is set when the folder differs from the commit.
	Dirty bool
}

// Describe asks git about dir, and writes nothing there, not even the index.
func Describe(ctx context.Context, dir string) (r Revision) {
	dir, err := realFolder(dir)
	if err != nil {
		return r
	}
	if _, inside := repositoryPrefix(dir); !inside {
		return r
	}
	cmd := exec.CommandContext(ctx, "git", "--no-optional-locks", "-c", "core.fsmonitor=false",
		"status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--ignore-submodules", "--", ".")
	cmd.Dir, cmd.Env = dir, append(gitEnvironment(), GuestEnvironment(ctx, dir)...)
	status, err := cmd.Output()
	if err != nil {
		return r
	}
	for line := range strings.Lines(string(status)) {
		switch words := strings.Fields(line); {
		case len(words) < 3 || words[0] != "#":
			r.Dirty = true
		case words[1] == "branch.oid" && words[2] != "(initial)":
			r.Commit = words[2]
		case words[1] == "branch.head" && words[2] != "(detached)":
			r.Branch = words[2]
		}
	}
	return r
}

// gitEnvironment drops what a git hook inherits, which would point git at another repository.
func gitEnvironment() []string {
	return slices.DeleteFunc(proc.Environment(false), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}, name)
	})
}

// repositoryPrefix gives the path of dir in its git repository, empty at the top.
func repositoryPrefix(dir string) (prefix string, inside bool) {
	for top := dir; ; top = filepath.Dir(top) {
		if exists(filepath.Join(top, ".git")) {
			return strings.TrimPrefix(strings.TrimPrefix(dir, top), "/"), true
		}
		if top == filepath.Dir(top) {
			return "", false
		}
	}
}
