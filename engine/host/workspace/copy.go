// Package workspace keeps the throwaway copy of an app in which everything
// happens, turns changes to it into patches and back, and caches dependencies.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"reprobe/engine/report"
)

// Changes maps a slash path under the root to its new content. Nil deletes the file.
type Changes map[string][]byte

// Options says where copies are kept.
type Options struct {
	// TempDir is the folder for temporary files. Empty means the machine's.
	TempDir string
}

// Copy is a throwaway copy of a folder. It is not safe for concurrent use,
// save that Diff and ReadPatch may be called at any time.
type Copy struct {
	source, root string
	// home holds the folders below, and is locked for as long as the copy is in use.
	home string
	lock *os.File
	// leftOut gives the reason for each path that was not copied; routine ones have none.
	leftOut map[string]string

	copied, checkpoint snapshot
	// saved holds the files that set-up changed, whose content at the checkpoint is in savedFolder.
	saved map[string]bool
	loans []loan
}

const (
	rootParent    = "w"
	scratchFolder = "s"
	givenFolder   = "given"
	savedFolder   = "saved"
)

var notInNames = regexp.MustCompile(`\W|^\d`)

// New copies source, which is only ever read. The caller must Remove the copy.
// A source that is no folder, or too large, is a *report.InputError.
func New(ctx context.Context, source string, o Options) (*Copy, error) {
	source, err := realFolder(source)
	if err != nil {
		return nil, err
	}
	home, lock, err := newHome(o.TempDir)
	if err != nil {
		return nil, fmt.Errorf("make room for a copy of the app: %w", err)
	}
	c := &Copy{source: source, home: home, lock: lock, leftOut: map[string]string{}}
	c.root = filepath.Join(home, rootParent, notInNames.ReplaceAllString(filepath.Base(source), "_"))
	if err := c.fill(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("copy the app: %w", err), c.Remove())
	}
	return c, nil
}

func realFolder(path string) (string, error) {
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		_, err = os.ReadDir(path)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", &report.InputError{File: path, Err: errors.New("no such folder")}
	case err != nil:
		return "", &report.InputError{Err: err}
	case !info.IsDir():
		return "", &report.InputError{File: path, Err: errors.New("this is a file; name the app's folder")}
	}
	if path, err = filepath.Abs(path); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// fill makes two copies. The one as given keeps patches true even if the owner
// edits the source during a run.
func (c *Copy) fill(ctx context.Context) (err error) {
	if err := os.Mkdir(c.Scratch(), 0o700); err != nil {
		return err
	}
	if err := c.takeIn(ctx); err != nil {
		return err
	}
	if err := copyTree(ctx, c.given(), c.Root()); err != nil {
		return err
	}
	c.copied, err = scan(c.Root(), isInstalled)
	c.checkpoint = c.copied
	return err
}

// Root is the absolute path of the copy, free of symlinks. It stands alone in its
// parent and has the source's name, made an identifier, since the app may be a Python package.
func (c *Copy) Root() string { return c.root }

// Scratch is a short private path outside Root, for sockets and preloads. The app can reach it.
func (c *Copy) Scratch() string { return filepath.Join(c.home, scratchFolder) }

// Source is the absolute path of the folder that was copied.
func (c *Copy) Source() string { return c.source }

// Area is the folder that holds this copy and those of all other runs.
func (c *Copy) Area() string { return filepath.Dir(c.home) }

func (c *Copy) given() string { return filepath.Join(c.home, givenFolder) }

// original reads a file as it was given.
func (c *Copy) original(path string) ([]byte, error) {
	given, err := os.OpenRoot(c.given())
	if err != nil {
		return nil, err
	}
	defer given.Close()
	return given.ReadFile(filepath.FromSlash(path))
}

// Remove deletes the copy. Nothing may still run in it.
func (c *Copy) Remove() error {
	defer c.lock.Close()
	c.returnLoans()
	if err := removeTree(c.home); err != nil {
		return fmt.Errorf("remove the copy of the app: %w", err)
	}
	return nil
}
