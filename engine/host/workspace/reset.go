package workspace

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// isInstalled names the folders that a checkpoint leaves alone, for their size.
func isInstalled(path string) bool { return filepath.Base(path) == "node_modules" }

// Checkpoint records the copy as it is now, for Reset to return to.
func (c *Copy) Checkpoint() error {
	if err := c.save(); err != nil {
		return fmt.Errorf("record the state of the copy: %w", err)
	}
	return nil
}

func (c *Copy) save() error {
	now, err := scan(c.Root(), isInstalled)
	if err != nil {
		return err
	}
	store := filepath.Join(c.home, savedFolder)
	if err := removeTree(store); err != nil {
		return err
	}
	c.checkpoint, c.saved = now, map[string]bool{}
	for _, path := range now.unlike(c.copied) {
		if now[path].kind&^(fs.ModeDir|fs.ModeSymlink) != 0 {
			delete(now, path)
			continue
		}
		c.saved[path] = true
		to := filepath.Join(store, path)
		if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
			return err
		}
		if err := copyEntry(filepath.Join(c.Root(), path), to, now[path].kind); err != nil {
			return err
		}
	}
	return nil
}

// Reset takes the copy back to the checkpoint, undoing what the app wrote, and
// then makes these changes. Nothing may run in the copy meanwhile.
func (c *Copy) Reset(changes Changes) error {
	if err := c.restore(); err != nil {
		return fmt.Errorf("reset the copy: %w", err)
	}
	if err := c.write(changes); err != nil {
		return fmt.Errorf("change the copy: %w", err)
	}
	return nil
}

func (c *Copy) restore() error {
	now, err := scan(c.Root(), isInstalled)
	if err != nil {
		return err
	}
	// Links that the app made go first, so nothing below is written through one.
	for _, path := range now.unlike(c.checkpoint) {
		if err := removeTree(filepath.Join(c.Root(), path)); err != nil {
			return err
		}
	}
	for _, path := range c.checkpoint.unlike(now) {
		from, to, kind := filepath.Join(c.given(), path), filepath.Join(c.Root(), path), c.checkpoint[path].kind
		if c.saved[path] {
			from = filepath.Join(c.home, savedFolder, path)
		}
		if err := copyEntry(from, to, kind); err != nil {
			return err
		}
		if c.checkpoint[path], err = stampOf(to, kind); err != nil {
			return err
		}
	}
	return nil
}

func (c *Copy) write(changes Changes) error {
	root, err := os.OpenRoot(c.Root())
	if err != nil {
		return err
	}
	defer root.Close()
	for _, path := range slices.Sorted(maps.Keys(changes)) {
		if err := c.checkPath(path); err != nil {
			return err
		}
		if changes[path] == nil {
			err = root.RemoveAll(path)
		} else if err = root.MkdirAll(filepath.Dir(path), 0o755); err == nil {
			err = root.WriteFile(path, changes[path], 0o644)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkPath refuses a path that no patch to the app's own files could name.
func (c *Copy) checkPath(path string) error {
	if !filepath.IsLocal(path) || filepath.Clean(path) != path || path == "." || strings.ContainsRune(path, 0) {
		return &PatchError{fmt.Sprintf("%q is not a path inside the app", path)}
	}
	for part := path; part != "."; part = filepath.Dir(part) {
		if _, out := c.leftOut[part]; out || slices.Contains(routineFolders, filepath.Base(part)) {
			return &PatchError{fmt.Sprintf("%s is not one of the app's own files", path)}
		}
		if c.copied[part].kind == fs.ModeSymlink {
			return &PatchError{fmt.Sprintf("%s is, or lies behind, a symbolic link", path)}
		}
	}
	return nil
}
