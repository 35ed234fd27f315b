// Package history reads the git repository around an app's folder, and never writes to it.
package history

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"reprobe/engine/host/workspace"
	"reprobe/engine/report"
	"reprobe/engine/report/comparison"
)

// Repository is the history of one folder.
type Repository struct {
	// TempDir is where commits are exported to. Empty means the machine's folder for temporary files.
	TempDir string

	dir string
	// prefix is the folder's path from the repository's top, empty or ending in a slash.
	prefix string
}

// Open finds the repository around dir. A folder outside git is a *report.InputError.
func Open(ctx context.Context, dir string) (*Repository, error) {
	r := &Repository{dir: dir}
	prefix, err := r.git(ctx, "rev-parse", "--show-prefix")
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return nil, &report.InputError{Err: errors.New("git is not installed, and it is needed to read the other commits")}
	case err != nil && strings.Contains(err.Error(), "not a git repository"):
		return nil, &report.InputError{Err: fmt.Errorf("%s is not in a git repository, so there is no commit to go back to", dir)}
	case err != nil:
		return nil, &report.InputError{Err: err}
	}
	r.prefix = strings.TrimSuffix(prefix, "\n")
	return r, nil
}

func (r *Repository) git(ctx context.Context, args ...string) (string, error) {
	return output(workspace.Git(ctx, r.dir, args...))
}

func output(cmd *exec.Cmd) (string, error) {
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	text, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git: %s (%w)", strings.TrimSpace(complaint.String()), err)
	}
	return string(text), nil
}

func (r *Repository) paths(ctx context.Context, args ...string) ([]string, error) {
	text, err := r.git(ctx, args...)
	return strings.FieldsFunc(text, func(r rune) bool { return r == 0 }), err
}

// Resolve gives the commit that a ref names. One that names none is a *report.InputError.
func (r *Repository) Resolve(ctx context.Context, ref string) (string, error) {
	find := func(ref string) (string, bool) {
		commit, err := r.git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
		return strings.TrimSpace(commit), err == nil && !strings.HasPrefix(commit, "^")
	}
	if commit, found := find(ref); found || ctx.Err() != nil {
		return commit, ctx.Err()
	}
	hint := ""
	if _, found := find("origin/" + ref); found {
		hint = "; there is origin/" + ref
	} else if shallow, _ := r.git(ctx, "rev-parse", "--is-shallow-repository"); strings.HasPrefix(shallow, "true") {
		hint = "; the checkout is shallow, so fetch it first"
	}
	return "", &report.InputError{Err: fmt.Errorf("the repository has no commit named %q%s", ref, hint)}
}

// MergeBase gives the latest commit that two others both come from.
func (r *Repository) MergeBase(ctx context.Context, a, b string) (string, error) {
	commit, err := r.git(ctx, "merge-base", "--end-of-options", a, b)
	if err != nil && ctx.Err() == nil {
		return "", &report.InputError{
			Err: fmt.Errorf("%.10s and %.10s have no history in common here; a shallow checkout needs `git fetch --unshallow`", a, b),
		}
	}
	return strings.TrimSpace(commit), err
}

// Describe gives a commit's author and subject.
func (r *Repository) Describe(ctx context.Context, commit string) (comparison.Commit, error) {
	text, err := r.git(ctx, "log", "-1", "--no-show-signature", "--format=%aN%x00%at%x00%s", commit, "--")
	parts := strings.SplitN(strings.TrimSuffix(text, "\n"), "\x00", 3)
	if err != nil || len(parts) < 3 {
		return comparison.Commit{ID: commit}, err
	}
	seconds, _ := strconv.ParseInt(parts[1], 10, 64) // A commit may have no date.
	return comparison.Commit{ID: commit, Author: parts[0], Date: time.Unix(seconds, 0).UTC(), Subject: parts[2]}, nil
}
