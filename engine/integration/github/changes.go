package github

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"reprobe/engine/host/workspace"
)

// change is one file of the fixed tree.
type change struct {
	path, mode string
	content    []byte
	deleted    bool
}

// changesOf applies the patch to the commit, not to whatever the folder holds
// by now. Git works in a scratch repository that borrows the checkout's
// objects, so the checkout is only read.
func changesOf(ctx context.Context, dir, commit, patch string) ([]change, error) {
	objects, err := git(ctx, dir, "", "rev-parse", "--path-format=absolute", "--git-path", "objects")
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "reprobe-pull-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	if _, err := git(ctx, scratch, "", "init", "--quiet", "--template="); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(scratch, ".git", "objects", "info", "alternates"), objects, 0o600); err != nil {
		return nil, err
	}
	if _, err := git(ctx, scratch, "", "read-tree", commit); err != nil {
		return nil, err
	}
	directory := prefixOf(dir)
	// A patch with a delta names its files from the repository's top.
	if strings.Contains(patch, "\nGIT binary patch\n") {
		directory = ""
	}
	if _, err := git(ctx, scratch, patch, "apply", "--cached", "--whitespace=nowarn", "--directory="+directory); err != nil {
		return nil, fmt.Errorf(
			"the patch does not apply to commit %.7s, so it changes a file that is not committed as it was checked out: %w",
			commit,
			err,
		)
	}
	return staged(ctx, scratch, commit)
}

func staged(ctx context.Context, scratch, commit string) ([]change, error) {
	listing, err := git(ctx, scratch, "", "diff-index", "--cached", "--no-renames", "-z", commit)
	if err != nil {
		return nil, err
	}
	var changes []change
	// Each record is ":OLDMODE NEWMODE OLDSHA NEWSHA STATUS" and a path.
	for fields := strings.Split(string(listing), "\x00"); len(fields) > 2; fields = fields[2:] {
		record := strings.Fields(strings.TrimPrefix(fields[0], ":"))
		if record[4] == "D" {
			changes = append(changes, change{path: fields[1], mode: record[0], deleted: true})
			continue
		}
		content, err := git(ctx, scratch, "", "cat-file", "blob", record[3])
		if err != nil {
			return nil, err
		}
		changes = append(changes, change{path: fields[1], mode: record[1], content: content})
	}
	return changes, nil
}

// redirectingVariables would point git at another repository than the one meant, as inside a hook.
var redirectingVariables = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"}

func git(ctx context.Context, dir, input string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, strings.NewReader(input), &stderr
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return slices.Contains(redirectingVariables, name)
	})
	cmd.Env = append(cmd.Env, workspace.GuestEnvironment(ctx, dir)...)
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("git %s: %w: %s", args[0], err, strings.TrimSpace(stderr.String()))
	}
	return output, nil
}
