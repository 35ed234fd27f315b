package openapi

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/textfile"
)

var (
	// A file or path with a certain name is a document even when it cannot be
	// read. One with a likely name has to show its version.
	certainName = regexp.MustCompile(`(?i)^(openapi|swagger)\.(json|ya?ml)$`)
	likelyFile  = regexp.MustCompile(`(?i)(api|swagger|spec|oas|schema|contract|docs?/).*\.(json|ya?ml)$`)
	likelyPath  = regexp.MustCompile(
		`(?i)openapi|swagger|api-?(docs?|spec|json|yaml)|(docs?|documentation|spec|schema)[-./](json|ya?ml)$|/(spec|schema)/?$`,
	)
	hasVersion = regexp.MustCompile(`(?m)(^|["'])(openapi|swagger)["']?\s*:\s*["']?\d`)
	skipped    = regexp.MustCompile(
		`(?i)^(\..+|node_modules|vendor|third[-_]?party|site-packages|v?env|dist|build|coverage|_*(tests?|fixtures?|mocks?)_*|testdata|examples?|samples?)$`,
	)
)

var wellKnownPaths = []string{
	"/openapi.json",
	"/openapi.yaml",
	"/swagger.json",
	"/api-docs",
	"/api-docs.json",
	"/api-json",
	"/docs/json",
	"/documentation/json",
}

// Served is the app's answer to a request for a document.
type Served struct {
	Status    int
	Body      []byte
	Truncated bool
}

// Fetch asks the app for a path, and answers false if it did not.
type Fetch func(path string) (Served, bool)

// Search says where to look.
type Search struct {
	// AppDir is relative to Root. Configured is a file, a path that the app serves, or "false" for no document.
	Root, AppDir, Configured string
	// Known lists the paths of the app's GET routes.
	Known []string
	Fetch Fetch
}

type finder struct {
	Search
	specs    []*spec
	problems []string
}

// Find gives nil when there is no document. Each problem is a sentence that
// names one that could not be read.
func Find(search Search) (*Document, []string) {
	f := &finder{Search: search}
	switch strings.ToLower(f.Configured) {
	case "false", "no", "off":
		return nil, nil
	case "", "true", "yes", "on":
	default:
		f.configured()
		return f.result()
	}
	for _, name := range f.candidates() {
		f.file(name, false)
	}
	asked := map[string]bool{}
	for _, at := range slices.Concat(wellKnownPaths, f.Known) {
		if likelyPath.MatchString(at) && !strings.ContainsAny(at, ":*{") && !asked[at] {
			asked[at] = true
			f.served(at, false)
		}
	}
	return f.result()
}

// Reread fetches again the documents that the app serves, and keeps the others.
func (d *Document) Reread(fetch Fetch) (*Document, []string) {
	if d == nil {
		return nil, nil
	}
	f := &finder{Search: Search{Known: d.known, Fetch: fetch}}
	for _, s := range d.specs {
		if s.served {
			f.served(s.name, true)
		} else {
			f.specs = append(f.specs, s)
		}
	}
	return f.result()
}

func (f *finder) result() (*Document, []string) {
	if f.specs == nil {
		return nil, f.problems
	}
	return &Document{f.specs, f.Known}, f.problems
}

func (f *finder) fail(err error) {
	cause, _, _ := strings.Cut(err.Error(), "\n")
	f.problems = append(f.problems, fmt.Sprintf("An OpenAPI document could not be read: %s.", cause))
}

func (f *finder) configured() {
	if strings.Contains(f.Configured, "://") {
		f.fail(fmt.Errorf("%s: Reprobe fetches no remote document; name a file of the repo, or a path that the app serves", f.Configured))
		return
	}
	for _, name := range []string{path.Join(".", f.Configured), path.Join(".", f.AppDir, f.Configured)} {
		if _, err := textfile.ReadBytes(f.Root, name); !errors.Is(err, fs.ErrNotExist) {
			f.file(name, true)
			return
		}
	}
	if strings.HasPrefix(f.Configured, "/") {
		f.served(f.Configured, true)
	} else {
		f.fail(fmt.Errorf("%s: there is no such file", f.Configured))
	}
}

// candidates lists the likely files, nearest the top first. It stays out of other apps of a monorepo.
func (f *finder) candidates() []string {
	const maxDepth = 4
	var names []string
	appDir := path.Clean(filepath.ToSlash(f.AppDir))
	_ = fs.WalkDir(os.DirFS(f.Root), ".", func(name string, entry fs.DirEntry, _ error) error { // What cannot be listed holds no document.
		switch {
		case entry == nil, name == ".", strings.HasPrefix(appDir+"/", name+"/"):
		case !entry.IsDir():
			if likelyFile.MatchString(name) {
				names = append(names, name)
			}
		case skipped.MatchString(entry.Name()), strings.Count(strings.TrimPrefix(name, appDir+"/"), "/") >= maxDepth:
			return fs.SkipDir
		case appDir != "." && !strings.HasPrefix(name, appDir+"/") && f.holdsApp(name):
			return fs.SkipDir
		}
		return nil
	})
	slices.SortStableFunc(names, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return names
}

func (f *finder) holdsApp(dir string) bool {
	return slices.ContainsFunc([]string{"package.json", "pyproject.toml", "requirements.txt"}, func(manifest string) bool {
		_, err := os.Stat(filepath.Join(f.Root, dir, manifest))
		return err == nil
	})
}

func (f *finder) file(name string, configured bool) {
	certain := configured || certainName.MatchString(path.Base(name))
	text, err := textfile.Read(f.Root, name)
	if !certain && !hasVersion.MatchString(text) {
		return
	}
	var s *spec
	if err == nil {
		s, err = newSpec(name, text)
	}
	if err != nil {
		if configured || !isSomethingElse(name, text, certain) {
			f.fail(err)
		}
		return
	}
	s.loadReferred(f.Root, s.root)
	err = s.readOperations(f.Known)
	prominent := configured || certain && strings.Count(strings.TrimPrefix(name, f.AppDir+"/"), "/") < 2
	if !prominent && len(f.Known) > 0 && !f.describesApp(s) {
		return // It is the contract of a service that the app calls.
	}
	f.keep(s, err)
}

// isSomethingElse knows a well-formed file that only mentions OpenAPI, such as a generator's settings.
func isSomethingElse(name, text string, certain bool) bool {
	root, err := parseText(name, text)
	if err != nil || root.Get("paths") != nil {
		return false
	}
	return !certain || root.Get("definition") != nil || root.Get("swaggerDefinition") != nil
}

func (f *finder) describesApp(s *spec) bool {
	shapes := shapesOf(f.Known)
	return slices.ContainsFunc(s.operations, func(o *Operation) bool { return shapes[o.template.Shape()] })
}

func (f *finder) served(at string, required bool) {
	answer, asked := f.Fetch(at)
	text := textfile.Decode(answer.Body)
	// A catch-all route answers any path with a page, or with JSON of its own.
	isPage := strings.HasPrefix(strings.TrimSpace(text), "<") || strings.HasSuffix(at, ".js")
	isDocument := answer.Status/100 == 2 && !isPage && hasVersion.MatchString(text)
	switch {
	case isDocument && answer.Truncated:
		f.fail(fmt.Errorf("%s: it is longer than Reprobe reads", at))
	case isDocument:
		if s, err := newSpec(at, text); err == nil {
			s.served = true
			f.keep(s, s.readOperations(f.Known))
		} else if required || !isSomethingElse(at, text, false) {
			f.fail(err)
		}
	case required && !asked:
		f.fail(fmt.Errorf("%s: it is no file of the repo, and the app does not serve it", at))
	case required:
		f.fail(fmt.Errorf("%s: the app answered %d, and not with a document", at, answer.Status))
	}
}

func (f *finder) keep(s *spec, err error) {
	f.specs = append(f.specs, s)
	if err != nil {
		f.fail(err)
	}
}
