package workspace

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// copyTree copies a folder whole, with its links as they are.
func copyTree(ctx context.Context, from, to string) error {
	const filesAtOnce = 8
	copies, ctx := errgroup.WithContext(ctx)
	copies.SetLimit(filesAtOnce)
	err := filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		target := filepath.Join(to, path[len(from):])
		if entry.IsDir() {
			return copyEntry(path, target, fs.ModeDir)
		}
		copies.Go(func() error { return copyEntry(path, target, entry.Type()) })
		return nil
	})
	return cmp.Or(copies.Wait(), err)
}

func copyEntry(from, to string, kind fs.FileMode) error {
	switch kind {
	case fs.ModeDir:
		return os.MkdirAll(to, 0o755)
	case fs.ModeSymlink:
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	case 0:
		return copyFile(from, to)
	default:
		return nil
	}
}

// copyFile keeps the time, which build tools go by, and makes the copy writable.
func copyFile(from, to string) error {
	in, err := os.OpenFile(from, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	if err := errors.Join(err, out.Close()); err != nil {
		return err
	}
	return os.Chtimes(to, time.Time{}, info.ModTime())
}

// removeTree also removes folders that an app made read-only.
func removeTree(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // If this fails, so does the removal, with the better error.
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// relative is filepath.Rel for two absolute paths, where it cannot fail.
func relative(base, path string) string {
	rel, _ := filepath.Rel(base, path)
	return rel
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// skip passes over an entry in a walk, whether or not it is a folder.
func skip(entry fs.DirEntry) error {
	if entry.IsDir() {
		return fs.SkipDir
	}
	return nil
}
