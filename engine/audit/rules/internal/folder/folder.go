// Package folder is a read-only view of a project's files, with changes laid
// over them in memory, and of what git makes of them.
package folder

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// maxFileBytes is far above any file that a rule needs to understand.
const maxFileBytes = 32 << 20

// Folder is safe to share between goroutines. Its paths use forward slashes
// and are relative to the root.
type Folder struct {
	root    string
	paths   []string
	changes map[string][]byte
	// Unlisted names the folders that could not be read.
	Unlisted []string
	// Repository is nil when no git repository holds the folder.
	Repository *Repository

	patterns sync.Map // folder -> []pattern
	ignored  sync.Map // folder -> bool
}

var foreign = []string{".git", "node_modules", "bower_components", ".yarn", ".pnpm-store", ".venv", "__pycache__"}

// Open lists the files under root, without installed packages and without
// links that lead out of it.
func Open(ctx context.Context, root string) (*Folder, error) {
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return nil, fmt.Errorf("open the folder: %w", err)
	}
	f := &Folder{root: root, Repository: findRepository(root)}
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil && name == ".":
			return err
		case err != nil:
			f.Unlisted = append(f.Unlisted, name)
		case entry.IsDir() && slices.Contains(foreign, entry.Name()):
			return fs.SkipDir
		case entry.Type().IsRegular(), entry.Type() == fs.ModeSymlink && f.leadsToOwnFile(name):
			f.paths = append(f.paths, name)
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, fmt.Errorf("list %s: %w", root, err)
	}
	slices.Sort(f.paths)
	return f, nil
}

func (f *Folder) leadsToOwnFile(name string) bool {
	target, err := filepath.EvalSymlinks(filepath.Join(f.root, name))
	if err != nil || !strings.HasPrefix(target, f.root+string(filepath.Separator)) {
		return false
	}
	info, err := os.Stat(target)
	return err == nil && info.Mode().IsRegular()
}

// With gives the folder as it would be after the changes. A nil content deletes.
// A file above the root can be read afterwards, and is not listed.
func (f *Folder) With(changes map[string][]byte) *Folder {
	next := &Folder{root: f.root, changes: map[string][]byte{}, Unlisted: f.Unlisted, Repository: f.Repository}
	maps.Copy(next.changes, f.changes)
	maps.Copy(next.changes, changes)
	next.paths = slices.Clone(f.paths)
	for name, content := range changes {
		switch at, listed := slices.BinarySearch(next.paths, name); {
		case listed && content == nil:
			next.paths = slices.Delete(next.paths, at, at+1)
		case !listed && content != nil && filepath.IsLocal(name):
			next.paths = slices.Insert(next.paths, at, name)
		}
	}
	return next
}

// Paths lists every file, in order. The caller must not change the list.
func (f *Folder) Paths() []string { return f.paths }

// Changed says whether a file's content is laid over the one on disk.
func (f *Folder) Changed(name string) bool {
	_, changed := f.changes[name]
	return changed
}

// Has says whether the file exists.
func (f *Folder) Has(name string) bool {
	_, listed := slices.BinarySearch(f.paths, name)
	return listed
}

// OnDisk says whether anything of that name is in the real folder, listed or not.
func (f *Folder) OnDisk(name string) bool { return exists(filepath.Join(f.root, name)) }

// Nearest finds a file in dir or else in the closest folder above it, up to the root.
func (f *Folder) Nearest(dir string, names ...string) (string, bool) {
	for {
		for _, name := range names {
			if candidate := path.Join(dir, name); f.Has(candidate) {
				return candidate, true
			}
		}
		if dir == "." {
			return "", false
		}
		dir = path.Dir(dir)
	}
}

// Read gives a file's bytes, which the caller must not change.
func (f *Folder) Read(name string) ([]byte, error) {
	if content := f.changes[name]; content != nil {
		return content, nil
	}
	if !f.Has(name) {
		return nil, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	file, err := os.Open(filepath.Join(f.root, name))
	if err != nil {
		return nil, unreadable(name, err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, unreadable(name, err)
	}
	if info.Size() > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than %d MB", name, maxFileBytes>>20)
	}
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := content.ReadFrom(file); err != nil {
		return nil, unreadable(name, err)
	}
	return content.Bytes(), nil
}

// Within says whether a path lies in dir, at any depth.
func Within(dir, name string) bool { return dir == "." || strings.HasPrefix(name, dir+"/") }
