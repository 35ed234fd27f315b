package syntax

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	installedDirs = []string{"node_modules", "bower_components", "jspm_packages", "site-packages", "dist-packages", "__pycache__", "__pypackages__"}
	testDirs      = []string{
		"test",
		"tests",
		"spec",
		"specs",
		"e2e",
		"cypress",
		"testdata",
		"fixtures",
		"__tests__",
		"__test__",
		"__mocks__",
		"__fixtures__",
	}
	vendorDirs = []string{"vendor", "vendors", "vendored", "_vendor", "third_party", "third-party", "coverage", "htmlcov"}
	buildDirs  = []string{"dist", "build", "out"}
	testFile   = regexp.MustCompile(`[._-](test|spec|e2e|cy|stories|min|d)\.[cm]?[jt]sx?$|^(test_.*|.*_tests?|tests?|conftest)\.py$`)
)

// standing is how likely a file is to be the app's own, going by its path.
type standing int

const (
	own standing = iota
	// built files count when the app imports them, or has no others.
	built
	// aside files count only when the app imports them.
	aside
)

func standingOf(file string) standing {
	dirs := strings.Split(path.Dir(file), "/")
	name := path.Base(file)
	stem := strings.TrimSuffix(name, path.Ext(name))
	if testFile.MatchString(name) || stem == "test" && !slices.ContainsFunc(dirs, namesRoutes) {
		return aside
	}
	for _, dir := range dirs {
		switch {
		// Where folders spell URLs, /test and /build are routes like any other.
		case path.Ext(name) != ".py" && (namesRoutes(dir) || dir == "app" && (stem == "route" || stem == "page")):
			if slices.ContainsFunc(dirs, func(d string) bool { return d == "tests" || strings.HasPrefix(d, "__") }) && stem != "route" {
				return aside
			}
			return own
		case slices.Contains(testDirs, dir), slices.Contains(vendorDirs, dir):
			return aside
		case slices.Contains(buildDirs, dir):
			return built
		}
	}
	return own
}

func namesRoutes(dir string) bool { return dir == "routes" || dir == "pages" }

// ownPaths lists the files that are loaded without being imported.
func (p *Project) ownPaths() []string {
	byStanding := map[standing][]string{}
	for file := range p.paths {
		if path.Ext(file) != ".json" {
			standing := standingOf(file)
			byStanding[standing] = append(byStanding[standing], file)
		}
	}
	if len(byStanding[own]) == 0 {
		return byStanding[built]
	}
	return byStanding[own]
}

// walk notes the paths under a folder. Links to folders are not followed: what
// they lead to is either walked anyway, or outside.
func (p *Project) walk(ctx context.Context, dir string) error {
	entries, err := os.ReadDir(filepath.Join(p.root, dir))
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil && dir == ".":
		return err
	case err != nil:
		p.skipped = append(p.skipped, fmt.Sprintf("%s: %v", dir, errors.Unwrap(err)))
	case dir != "." && slices.ContainsFunc(entries, marksEnvironment) && !slices.ContainsFunc(entries, isPythonFile):
		return nil
	}
	for _, entry := range entries {
		name, file := entry.Name(), path.Join(dir, entry.Name())
		switch {
		case strings.HasPrefix(name, ".") && name != ".well-known", slices.Contains(installedDirs, name):
		case entry.IsDir():
			if err := p.walk(ctx, file); err != nil {
				return err
			}
		case path.Ext(name) == ".sql", path.Ext(name) == ".prisma":
			p.schemaFiles = append(p.schemaFiles, file)
		case p.isImportable(file, entry):
			p.addPath(file)
		}
	}
	return nil
}

// SchemaFiles lists the paths of the SQL and Prisma files. Do not change the slice.
func (p *Project) SchemaFiles() []string { return p.schemaFiles }

func marksEnvironment(entry fs.DirEntry) bool {
	return entry.Name() == "pyvenv.cfg" || entry.Name() == "conda-meta"
}

// isPythonFile tells an app that shares its folder with a virtualenv from the virtualenv alone.
func isPythonFile(entry fs.DirEntry) bool { return path.Ext(entry.Name()) == ".py" }

func (p *Project) isImportable(file string, entry fs.DirEntry) bool {
	extension := path.Ext(file)
	if extension != "" && extension != ".json" && LanguageOf(file, nil) == "" {
		return false
	}
	if !entry.Type().IsRegular() {
		if _, _, err := p.inside(file); err != nil {
			return false
		}
	}
	return extension != "" || LanguageOf(file, head(filepath.Join(p.root, file))) != ""
}

func head(file string) []byte {
	opened, err := os.Open(file)
	if err != nil {
		return nil
	}
	defer opened.Close()
	buffer := make([]byte, 100)
	n, _ := opened.Read(buffer)
	return buffer[:n]
}

func (p *Project) addPath(file string) {
	p.paths[file] = true
	if path.Ext(file) == ".py" {
		for dir := path.Dir(file); !p.pythonDirs[dir]; dir = path.Dir(dir) {
			p.pythonDirs[dir] = true
		}
	}
}

// inside resolves a path's links, and refuses all but a regular file under the root.
func (p *Project) inside(file string) (string, fs.FileInfo, error) {
	resolved, err := filepath.EvalSymlinks(filepath.Join(p.root, file))
	if err != nil {
		return "", nil, err
	}
	if relative, err := filepath.Rel(p.root, resolved); err != nil || !filepath.IsLocal(relative) {
		return "", nil, errors.New("it leads out of the app's folder")
	}
	info, err := os.Stat(resolved)
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("not a regular file")
	}
	return resolved, info, err
}

func isMinified(source []byte) bool {
	const size, lineLength = 30_000, 2_000
	return len(source) > size && len(source)/(bytes.Count(source, []byte("\n"))+1) > lineLength &&
		bytes.Count(source, []byte("function"))+bytes.Count(source, []byte("=>")) > len(source)/lineLength
}
