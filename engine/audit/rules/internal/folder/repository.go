package folder

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"reprobe/engine/host/workspace"
)

// Repository is the git repository that holds a Folder.
type Repository struct {
	// Top is the top of the work tree.
	Top  string
	root string
	// above holds the .gitignore files between Top and the folder, outermost first.
	above []outerIgnore
}

type outerIgnore struct {
	// toRoot leads from that file's folder down to the root.
	toRoot   string
	patterns []pattern
}

// findRepository gives nil for a folder that only lies in an ignored corner of
// somebody's work tree, such as a home folder kept in git.
func findRepository(root string) *Repository {
	r := &Repository{Top: root, root: root}
	for toRoot := "."; !exists(filepath.Join(r.Top, ".git")); {
		parent := filepath.Dir(r.Top)
		if parent == r.Top {
			return nil
		}
		r.Top, toRoot = parent, path.Join(filepath.Base(r.Top), toRoot)
		if content, err := os.ReadFile(filepath.Join(r.Top, ".gitignore")); err == nil {
			r.above = slices.Insert(r.above, 0, outerIgnore{toRoot, parsePatterns(string(content))})
		}
	}
	for _, outer := range r.above {
		for dir := outer.toRoot; dir != "."; dir = path.Dir(dir) {
			if decide(outer.patterns, dir, true, false) {
				return nil
			}
		}
	}
	return r
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

func (r *Repository) ignoredFromAbove(name string, isDir bool) (ignored bool) {
	if r == nil {
		return false
	}
	for _, outer := range r.above {
		ignored = decide(outer.patterns, path.Join(outer.toRoot, name), isDir, ignored)
	}
	return ignored
}

// Encloses says whether the repository begins above the folder.
func (r *Repository) Encloses() bool { return r != nil && r.Top != r.root }

// Prefix leads from the repository's Top down to the folder. It is "." without a repository.
func (r *Repository) Prefix() string {
	if r == nil {
		return "."
	}
	prefix, _ := filepath.Rel(r.Top, r.root) // The one holds the other.
	return filepath.ToSlash(prefix)
}

// ToTop leads from the folder up to the repository's Top.
func (r *Repository) ToTop() string {
	up, _ := filepath.Rel(r.Prefix(), ".") // Both are relative.
	return filepath.ToSlash(up)
}

// List names the files in a folder, as paths from the repository's Top.
func (r *Repository) List(dir string) []string {
	entries, _ := os.ReadDir(filepath.Join(r.Top, dir)) // A folder that is not there holds nothing.
	var names []string
	for _, entry := range entries {
		names = append(names, path.Join(dir, entry.Name()))
	}
	return names
}

// IgnoresFromAbove says whether a .gitignore above the folder governs it.
func (r *Repository) IgnoresFromAbove() bool {
	return r != nil && slices.ContainsFunc(r.above, func(outer outerIgnore) bool { return len(outer.patterns) > 0 })
}

// Git prepares a command that only reads, and that runs no program which the
// repository's own settings name.
func (r *Repository) Git(ctx context.Context, args ...string) *exec.Cmd {
	settings := []string{"-c", "core.fsmonitor=false", "-c", "log.showSignature=false", "-c", "core.quotePath=false", "-c", "protocol.allow=never"}
	cmd := exec.CommandContext(ctx, "git", append(settings, args...)...)
	cmd.Dir = r.root
	// Inside a hook, these would point git at another repository.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	cmd.Env = append(cmd.Env, "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_LITERAL_PATHSPECS=1")
	cmd.Env = append(cmd.Env, workspace.GuestEnvironment(ctx, r.root)...)
	return cmd
}

// Ask runs git and gives what it printed.
func (r *Repository) Ask(ctx context.Context, args ...string) (string, error) {
	out, err := r.Git(ctx, args...).Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		reason, _, _ := bytes.Cut(failed.Stderr, []byte("\n"))
		return "", fmt.Errorf("git %s failed: %s", args[0], reason)
	}
	if err != nil {
		return "", fmt.Errorf("git could not be run: %w", err)
	}
	return strings.TrimSpace(string(out)), nil
}
