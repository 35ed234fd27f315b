package syntax

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"reprobe/engine/report"
)

// Project is an app's own source files. It does not change once loaded, and is
// safe to share between goroutines.
type Project struct {
	root string
	// paths holds each source and JSON file that an import could name, loaded or not.
	paths map[string]bool
	// pythonDirs holds each folder with a Python file somewhere under it.
	pythonDirs map[string]bool
	packages   *packages
	changed    map[string][]byte

	byPath      map[string]*File
	files       []*File
	skipped     []string
	schemaFiles []string
}

// Load parses the app's own source files. Tests, vendored code and build output
// are left out unless the app imports them; virtualenvs, node_modules and hidden
// folders always are. A link that leads out of the root is never followed.
func Load(ctx context.Context, root string) (*Project, error) {
	resolved, err := filepath.EvalSymlinks(root)
	if err == nil {
		resolved, err = filepath.Abs(resolved)
	}
	if err != nil {
		return nil, fmt.Errorf("read the source: %w", err)
	}
	p := &Project{root: resolved, paths: map[string]bool{}, pythonDirs: map[string]bool{}, byPath: map[string]*File{}}
	if err := p.walk(ctx, "."); err != nil {
		return nil, fmt.Errorf("read the source: %w", err)
	}
	p.packages = readPackages(p)
	for wanted := p.ownPaths(); len(wanted) > 0; {
		if wanted, err = p.parseAll(ctx, wanted); err != nil {
			return nil, err
		}
	}
	p.sortFiles()
	return p, nil
}

// parseAll parses files in parallel, and gives the other files that they import.
func (p *Project) parseAll(ctx context.Context, paths []string) ([]string, error) {
	for _, path := range paths {
		p.byPath[path] = nil
	}
	var mutex sync.Mutex
	imported := map[string]bool{}
	group := errgroup.Group{}
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, path := range paths {
		group.Go(func() (failure error) {
			defer report.CatchPanic(&failure)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			file, err := p.parse(path)
			needs := p.importedBy(file)
			mutex.Lock()
			defer mutex.Unlock()
			p.byPath[path] = file
			if err != nil {
				p.skipped = append(p.skipped, fmt.Sprintf("%s: %v", path, err))
			}
			for _, need := range needs {
				if _, tried := p.byPath[need]; !tried && p.paths[need] && !strings.HasSuffix(need, ".json") {
					imported[need] = true
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(imported)), nil
}

// parse gives no file and no error for a minified one, which nobody wrote.
func (p *Project) parse(path string) (*File, error) {
	source, err := p.Read(path)
	if err != nil || isMinified(source) {
		return nil, err
	}
	return Parse(path, source)
}

func (p *Project) importedBy(file *File) []string {
	if file == nil {
		return nil
	}
	var paths []string
	for _, taken := range file.Imports() {
		path := p.Locate(file, taken.Module)
		paths = append(paths, path)
		if file.IsPython() && taken.Name != "" {
			paths = append(paths, p.Submodule(path, taken.Name))
		}
	}
	return paths
}

func (p *Project) sortFiles() {
	maps.DeleteFunc(p.byPath, func(_ string, file *File) bool { return file == nil })
	p.files = slices.SortedFunc(maps.Values(p.byPath), func(a, b *File) int { return strings.Compare(a.Path, b.Path) })
	slices.Sort(p.skipped)
}

// Root is the absolute folder that was loaded, with its links resolved.
func (p *Project) Root() string { return p.root }

// Files lists the source files in the order of their paths. Do not change the slice.
func (p *Project) Files() []*File { return p.files }

// File gives a source file by its slash path under the root, or nil.
func (p *Project) File(path string) *File { return p.byPath[path] }

// NodeAt gives the node at a place that a stack names, or none if the file is not the
// project's. Without a column, or with one past the line, it is the first on the line.
func (p *Project) NodeAt(path string, line, column int) Node {
	file := p.File(path)
	if file == nil {
		return Node{}
	}
	text := file.Source[file.LineStart(line):file.LineStart(line+1)]
	offset := column - 1
	if offset < 0 || offset >= len(bytes.TrimRight(text, "\r\n")) {
		offset = len(text) - len(bytes.TrimLeft(text, " \t"))
	}
	return file.NodeAt(file.LineStart(line) + offset)
}

// Skipped names each source file or folder that could not be read or is past a limit, as "path: why".
func (p *Project) Skipped() []string { return p.skipped }

// Read gives any regular file under the root, with the changes of With.
func (p *Project) Read(path string) ([]byte, error) {
	if content, changed := p.changed[path]; changed && content == nil {
		return nil, os.ErrNotExist
	} else if changed {
		return content, nil
	}
	resolved, info, err := p.inside(path)
	switch {
	case err != nil:
		return nil, err
	case info.Size() > maxFileBytes:
		return nil, errTooLarge
	}
	return os.ReadFile(resolved)
}

// With gives the project as it would be with some files changed; nil content
// deletes one. The other files, and their nodes, are shared.
func (p *Project) With(changed map[string][]byte) *Project {
	next := *p
	next.paths, next.pythonDirs, next.byPath = maps.Clone(p.paths), maps.Clone(p.pythonDirs), maps.Clone(p.byPath)
	next.changed, next.skipped = map[string][]byte{}, slices.Clone(p.skipped)
	maps.Copy(next.changed, p.changed)
	maps.Copy(next.changed, changed)
	for path, content := range changed {
		delete(next.paths, path)
		delete(next.byPath, path)
		isSource := LanguageOf(path, content) != ""
		if content == nil || !isSource && !strings.HasSuffix(path, ".json") {
			continue
		}
		next.addPath(path)
		if isSource && (p.byPath[path] != nil || standingOf(path) == own) {
			file, err := Parse(path, content)
			if next.byPath[path] = file; err != nil {
				next.skipped = append(next.skipped, fmt.Sprintf("%s: %v", path, err))
			}
		}
	}
	next.packages = readPackages(&next)
	next.sortFiles()
	return &next
}
