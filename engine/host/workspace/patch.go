package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// PatchError is a patch that does not apply to the app, or may not.
type PatchError struct {
	Reason string
}

func (e *PatchError) Error() string { return e.Reason }

// ReadPatch gives the changes that `git apply` makes to the folder as given.
// If git refuses, or the patch touches anything but the app's own files, the
// error is a *PatchError.
func (c *Copy) ReadPatch(ctx context.Context, patch []byte) (Changes, error) {
	top, err := os.MkdirTemp(c.home, "patch-")
	if err != nil {
		return nil, fmt.Errorf("try the patch: %w", err)
	}
	defer os.RemoveAll(top)

	// `git diff` in a subfolder of a repository names files from the top.
	dir := top
	if prefix, _ := repositoryPrefix(c.source); prefix != "" && bytes.Contains(patch, []byte(" a/"+prefix+"/")) {
		dir = filepath.Join(top, prefix)
	}
	if err := copyTree(ctx, c.given(), dir); err != nil {
		return nil, fmt.Errorf("try the patch: %w", err)
	}
	before, err := scan(top, nil)
	if err != nil {
		return nil, fmt.Errorf("try the patch: %w", err)
	}
	if err := applyAsSaved(ctx, top, patch); err != nil {
		return nil, err
	}
	after, err := scan(top, nil)
	if err != nil {
		return nil, fmt.Errorf("try the patch: %w", err)
	}
	return c.changesBetween(before, after, top, dir)
}

func gitApply(ctx context.Context, dir string, patch []byte) error {
	cmd := exec.CommandContext(ctx, "git", "apply", "--whitespace=nowarn", "-")
	cmd.Dir, cmd.Stdin = dir, bytes.NewReader(patch)
	cmd.Env = []string{
		"LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir),
	}
	output, err := cmd.CombinedOutput()
	var refusal *exec.ExitError
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.As(err, &refusal) && !bytes.Contains(output, []byte("No space left")):
		reason := strings.ReplaceAll(strings.TrimSpace(string(output)), "error: ", "")
		return &PatchError{strings.ReplaceAll(reason, "\n", "; ")}
	case err != nil:
		return fmt.Errorf("run git apply: %w %s", err, output)
	}
	return nil
}

// changesBetween takes two snapshots of top, in which the app is at dir.
func (c *Copy) changesBetween(before, after snapshot, top, dir string) (Changes, error) {
	changes := Changes{}
	for _, touched := range append(before.unlike(after), after.unlike(before)...) {
		now, remains := after[touched]
		if now.kind == fs.ModeDir || !remains && before[touched].kind == fs.ModeDir {
			continue
		}
		full := filepath.Join(top, touched)
		path := relative(dir, full)
		if err := c.checkPath(path); err != nil {
			return nil, err
		}
		switch {
		case !remains:
			changes[path] = nil
		case now.kind != 0:
			return nil, &PatchError{fmt.Sprintf("it makes %s a symbolic link", path)}
		default:
			content, err := os.ReadFile(full)
			if err != nil {
				return nil, fmt.Errorf("read the patched file: %w", err)
			}
			changes[path] = content
		}
	}
	if len(changes) == 0 {
		return nil, &PatchError{"it changes no file"}
	}
	return changes, nil
}
