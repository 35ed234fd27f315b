package history

import (
	"bytes"
	"context"
	"os"
	"path"
	"regexp"
	"slices"
)

// isInstalled matches packages and caches, which not every repository ignores.
var isInstalled = regexp.MustCompile(`(^|/)(node_modules|site-packages|__pycache__|\.venv)/`)

// Edit is one file that differs between a commit and the folder.
type Edit struct {
	Path string
	// Before is nil for a new file, and After for one that is gone. A file that moved has its old content in Before.
	Before, After []byte
}

// Tree is a folder, with the commit that was exported to it. With none, it is the repository's own, untracked files included.
type Tree struct{ Dir, Commit string }

// Edits holds one tree against an earlier one.
func (r *Repository) Edits(ctx context.Context, base, head Tree) ([]Edit, error) {
	listings := [][]string{{"ls-tree", "-r", "-z", "--name-only", base.Commit}, {"ls-tree", "-r", "-z", "--name-only", head.Commit}}
	if head.Commit == "" {
		listings = append(
			listings[:1],
			[]string{"ls-files", "-z", "--recurse-submodules"},
			[]string{"ls-files", "-z", "--others", "--exclude-standard"},
		)
	}
	var names []string
	for _, listing := range listings {
		listed, err := r.paths(ctx, listing...)
		if err != nil {
			return nil, err
		}
		names = append(names, listed...)
	}
	slices.Sort(names)
	var edits []Edit
	for _, name := range slices.Compact(names) {
		if isInstalled.MatchString(name) {
			continue
		}
		before, after := textOf(base.Dir, name), textOf(head.Dir, name)
		if !bytes.Equal(before, after) || (before == nil) != (after == nil) {
			edits = append(edits, Edit{name, before, after})
		}
	}
	for i, added := range edits {
		if j := slices.IndexFunc(edits, added.wasMovedFrom); j >= 0 {
			edits[i].Before = edits[j].Before
		}
	}
	return edits, nil
}

func (e Edit) wasMovedFrom(gone Edit) bool {
	return e.Before == nil && gone.After == nil && (path.Base(gone.Path) == path.Base(e.Path) || bytes.Equal(gone.Before, e.After))
}

// textOf is nil for what is no file within dir. How its lines end is up to the checkout, and no edit.
func textOf(dir, name string) []byte {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil
	}
	defer root.Close()
	if info, err := root.Stat(name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	content, err := root.ReadFile(name)
	if err != nil {
		return nil
	}
	return append([]byte{}, bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))...)
}
