package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"reprobe/engine/report"
)

// An app beyond these limits is most likely a home folder, named by mistake.
const (
	maxFiles = 200_000
	maxBytes = 4 << 30
)

// routineFolders hold history, installed packages or caches: no part of the app.
var routineFolders = []string{
	".git", ".hg", ".svn", "node_modules", "__pycache__", ".next", ".turbo", ".tox",
	".mypy_cache", ".pytest_cache", ".ruff_cache", ".pnpm-store", ".terraform",
}

// takeIn copies the source to the folder as given. It lists all before it
// copies anything, so that too large a source is refused quickly.
func (c *Copy) takeIn(ctx context.Context) error {
	entries, err := c.listSource(ctx)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := ctx.Err(); err != nil {
			return err
		}
		from, to := filepath.Join(c.source, entry.path), filepath.Join(c.given(), entry.path)
		if entry.kind == fs.ModeSymlink {
			err = c.takeInLink(entry.path)
		} else {
			err = copyEntry(from, to, entry.kind)
		}
		switch {
		case errors.Is(err, fs.ErrPermission):
			c.leftOut[entry.path] = "it cannot be read"
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return err
		}
	}
	return nil
}

type sourceEntry struct {
	path string
	kind fs.FileMode
}

func (c *Copy) listSource(ctx context.Context) (entries []sourceEntry, err error) {
	var size int64
	err = filepath.WalkDir(c.source, func(full string, entry fs.DirEntry, err error) error {
		path := relative(c.source, full)
		switch {
		case err != nil:
			c.leftOut[path] = "it cannot be read"
			return nil //nolint:nilerr // The app may well run without it, and Notes tells.
		case path != "." && c.isRoutine(full, entry):
			c.leftOut[path] = ""
			return skip(entry)
		case entry.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0:
			c.leftOut[path] = "" // Sockets, pipes and devices belong to a running process.
			return nil
		}
		entries = append(entries, sourceEntry{path, entry.Type()})
		if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
		if len(entries) > maxFiles || size > maxBytes {
			return &report.InputError{File: c.source, Err: fmt.Errorf(
				"this holds more than %d files or %d GiB, packages aside; name the app's own folder", maxFiles, maxBytes>>30)}
		}
		return ctx.Err()
	})
	return entries, err
}

func (c *Copy) isRoutine(full string, entry fs.DirEntry) bool {
	return slices.Contains(routineFolders, entry.Name()) || full == c.Area() ||
		!entry.Type().IsRegular() && isVirtualenv(full)
}

func isVirtualenv(dir string) bool {
	return exists(filepath.Join(dir, "pyvenv.cfg")) && !exists(filepath.Join(dir, "requirements.txt")) ||
		exists(filepath.Join(dir, "conda-meta", "history"))
}

// takeInLink points a link at the copy of its target. One that leads out of the
// app is left out, or the app could write through it and Reprobe read through it.
func (c *Copy) takeInLink(path string) error {
	from := filepath.Join(c.source, path)
	target, err := filepath.EvalSymlinks(from)
	if err != nil {
		// A build may yet make what it points at.
		if target, err = os.Readlink(from); err != nil {
			return err
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(from), target)
		}
	}
	if !filepath.IsLocal(relative(c.source, target)) {
		c.leftOut[path] = "it is a link that leads out of the app"
		return nil
	}
	return os.Symlink(relative(filepath.Dir(from), target), filepath.Join(c.given(), path))
}

// Notes says what the copy lacks that the app might miss.
func (c *Copy) Notes() []string {
	const most = 5
	var notes []string
	for _, path := range slices.Sorted(maps.Keys(c.leftOut)) {
		if reason := c.leftOut[path]; reason != "" {
			notes = append(notes, fmt.Sprintf("%s was left out of the copy: %s.", path, reason))
		}
	}
	if len(notes) > most {
		return append(notes[:most], fmt.Sprintf("%d more paths were left out of the copy.", len(notes)-most))
	}
	return notes
}
