package launch

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"reprobe/engine/textfile"
)

// folder is a place in an app. Nothing read or written through it lies outside the root.
type folder struct {
	root string
	// dir is a slash path under root.
	dir string
}

func (f folder) abs(names ...string) string {
	return filepath.Join(f.root, f.dir, filepath.Join(names...))
}

func (f folder) sub(name string) folder { return folder{f.root, path.Join(f.dir, name)} }

func (f folder) name() string {
	if f.dir == "." {
		return "this folder"
	}
	return f.dir
}

// upward lists the folder and those above it, to the root.
func (f folder) upward() []folder {
	if f.dir == "." {
		return []folder{f}
	}
	return append([]folder{f}, f.sub("..").upward()...)
}

// read gives "" for a file that is missing or cannot be read.
func (f folder) read(name string) string {
	text, _ := textfile.Read(f.root, path.Join(f.dir, name))
	return text
}

func (f folder) write(name, text string) error {
	root, err := os.OpenRoot(f.root)
	if err != nil {
		return err
	}
	return errors.Join(root.WriteFile(path.Join(f.dir, name), []byte(text), 0o644), root.Close())
}

func (f folder) has(name string) bool { return isFile(f.abs(name)) }

// first gives the first of these files that is there, or "".
func (f folder) first(names ...string) string {
	if i := slices.IndexFunc(names, f.has); i >= 0 {
		return names[i]
	}
	return ""
}

// glob gives slash paths under the folder.
func (f folder) glob(patterns ...string) []string {
	var found []string
	for _, pattern := range patterns {
		matches, _ := fs.Glob(os.DirFS(f.abs()), path.Clean(pattern))
		found = append(found, matches...)
	}
	return found
}

// sideFolders hold no part of a running backend.
var sideFolders = []string{
	".*", "node_modules", "__pycache__", "site-packages", "vendor", "dist", "build", "coverage", "static", "public",
	"test", "tests", "__tests__", "e2e", "fixtures", "testdata", "doc", "docs", "migrations", "*.egg-info",
}

// subfolders lists those that could hold a backend's code.
func (f folder) subfolders() []folder {
	entries, _ := os.ReadDir(f.abs())
	var found []folder
	for _, entry := range entries {
		if sub := f.sub(entry.Name()); entry.IsDir() && !matchesAny(entry.Name(), sideFolders...) && !sub.has("pyvenv.cfg") {
			found = append(found, sub)
		}
	}
	return found
}

// from gives the path of f as seen from base.
func (f folder) from(base folder) string {
	rel, _ := filepath.Rel(base.abs(), f.abs())
	return rel
}

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

func matchesAny(name string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, name)
		return matches
	})
}

// procfile gives the command of the web process, or "".
func (f folder) procfile() string {
	for line := range strings.Lines(f.read("Procfile")) {
		if name, command, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == "web" {
			return strings.TrimSpace(command)
		}
	}
	return ""
}

// distinct drops the empty and the repeated, and keeps the order.
func distinct(items []string) []string {
	var kept []string
	for _, item := range items {
		if item != "" && !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}
