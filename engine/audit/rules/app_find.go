package rules

import (
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"reprobe/engine/audit/rules/internal/flow"
	"reprobe/engine/source/syntax"
	"reprobe/engine/textfile"
)

// nodePackage is a folder with a package.json, and the source that no deeper one claims.
type nodePackage struct {
	dir      string
	manifest *textfile.Node
	err      error
	files    []*syntax.File
}

var (
	notDeployedDirs = []string{"test", "tests", "__tests__", "testdata", "fixtures", "__fixtures__", "e2e", "dist", "build", "vendor"}
	browserDirs     = []string{"public", "static", "assets", "client", "frontend", "views", "www"}
	toolingDirs     = []string{
		"bin",
		"scripts",
		"tools",
		"seeds",
		"seeders",
		"seed",
		"migrations",
		"prisma",
		"docs",
		"examples",
		"generators",
		"mocks",
		"testing",
	}
	otherFrameworks = []string{"@nestjs/core", "next", "react-scripts"}
)

func (p *Project) findApps() {
	var certain, possible []*app
	for _, pkg := range p.packages() {
		backend := p.serverFiles(pkg)
		makesServer := slices.ContainsFunc(backend, func(file *syntax.File) bool {
			return p.graph.Imports(file, "express") && flow.Any(file.Root().Find("call_expression", "new_expression"), p.isExpressCall)
		})
		isReact := p.isReact(pkg)
		// A mock server among a front end's tools is not deployed.
		isExpress := pkg.manifest.Get("dependencies").Get("express") != nil || makesServer && !lists(pkg.manifest, "react")
		if isExpress && makesServer {
			certain = append(certain, p.newApp(Express, pkg, expressFiles(pkg, backend, isReact)))
		} else if isExpress && !isReact && !usesOtherFramework(pkg) {
			possible = append(possible, p.newApp(Express, pkg, expressFiles(pkg, backend, false)))
		}
		if isReact && p.files.Has(path.Join(pkg.dir, "index.html")) || isReact && p.imports(pkg, "react-dom/client") {
			certain = append(certain, p.newApp(React, pkg, p.reactFiles(pkg, backend)))
		} else if isReact {
			possible = append(possible, p.newApp(React, pkg, p.reactFiles(pkg, backend)))
		}
	}
	// Beside a real app, a package that only depends on a stack is a library or a workspace's root.
	p.apps = certain
	for _, a := range possible {
		if len(certain) == 0 || a.unparsed() != nil {
			p.apps = append(p.apps, a)
		}
	}
}

func (p *Project) isExpressCall(call syntax.Node) bool {
	if call.Argument(0).Exists() {
		return false
	}
	pkg, name := p.graph.Origin(call.Callee())
	return pkg == "express" && name == ""
}

func (p *Project) packages() []*nodePackage {
	p.owners = map[string]string{}
	byDir := map[string]*nodePackage{}
	for _, name := range p.files.Paths() {
		dir := path.Dir(name)
		if _, known := p.owners[dir]; !known {
			p.owners[dir] = ""
			if manifest, ok := p.files.Nearest(dir, "package.json"); ok {
				p.owners[dir] = path.Dir(manifest)
			}
		}
		hidden := strings.HasPrefix(dir, ".") && dir != "." || strings.Contains(dir, "/.")
		if path.Base(name) == "package.json" && !hidden && !inAny(name, notDeployedDirs) && !p.files.Ignored(dir, true) {
			byDir[dir] = p.readPackage(name)
		}
	}
	for _, file := range p.graph.Scripts {
		if pkg := byDir[p.owners[path.Dir(file.Path)]]; pkg != nil {
			pkg.files = append(pkg.files, file)
		}
	}
	return slices.SortedFunc(maps.Values(byDir), func(a, b *nodePackage) int { return strings.Compare(a.dir, b.dir) })
}

func (p *Project) readPackage(name string) *nodePackage {
	pkg := &nodePackage{dir: path.Dir(name)}
	text, err := p.files.Text(name)
	if err == nil {
		pkg.manifest, err = textfile.ParseToolJSON(name, text)
	}
	if err == nil && (pkg.manifest == nil || pkg.manifest.Kind != textfile.Object) {
		err = errors.New(name + " does not hold an object")
	}
	if pkg.err = err; err != nil {
		pkg.manifest = nil
	}
	return pkg
}

func (p *Project) isReact(pkg *nodePackage) bool {
	configured := slices.ContainsFunc([]string{"js", "ts", "mjs", "mts", "cjs"}, func(extension string) bool {
		return p.files.Has(path.Join(pkg.dir, "vite.config."+extension))
	})
	return (lists(pkg.manifest, "react") || p.imports(pkg, "react", "react-dom/client")) &&
		(lists(pkg.manifest, "vite") || configured) && !usesOtherFramework(pkg)
}

func usesOtherFramework(pkg *nodePackage) bool {
	return slices.ContainsFunc(otherFrameworks, func(name string) bool { return lists(pkg.manifest, name) })
}

func (p *Project) imports(pkg *nodePackage, packages ...string) bool {
	return slices.ContainsFunc(pkg.files, func(file *syntax.File) bool { return p.graph.Imports(file, packages...) })
}

// serverFiles lists the files that run in one process with the package's use of
// Express, those of the workspace's other packages included.
func (p *Project) serverFiles(pkg *nodePackage) []*syntax.File {
	users := slices.DeleteFunc(slices.Clone(pkg.files), func(file *syntax.File) bool { return !p.graph.Imports(file, "express") })
	above := p.graph.Needing(users...)
	running := p.graph.Needed(slices.DeleteFunc(slices.Clone(pkg.files), func(file *syntax.File) bool { return !above[file] })...)
	return slices.SortedFunc(maps.Keys(running), byPath)
}

func byPath(a, b *syntax.File) int { return strings.Compare(a.Path, b.Path) }

// expressFiles adds the files that may be loaded in ways that imports do not show.
func expressFiles(pkg *nodePackage, backend []*syntax.File, sharedWithReact bool) []*syntax.File {
	own := slices.Clone(backend)
	for _, file := range pkg.files {
		name := strings.TrimPrefix(file.Path, pkg.dir+"/")
		if !sharedWithReact && !inAny(name, browserDirs) && !strings.HasSuffix(name, "x") && !isTooling(name) {
			own = append(own, file)
		}
	}
	slices.SortFunc(own, byPath)
	return slices.Compact(own)
}

// reactFiles lists what can end up in the bundle.
func (p *Project) reactFiles(pkg *nodePackage, backend []*syntax.File) []*syntax.File {
	var seeds []*syntax.File
	for _, file := range pkg.files {
		name := strings.TrimPrefix(file.Path, pkg.dir+"/")
		_, onServer := slices.BinarySearchFunc(backend, file, byPath)
		if !onServer && !isTooling(name) && !strings.HasPrefix(name, "public/") {
			seeds = append(seeds, file)
		}
	}
	return slices.SortedFunc(maps.Keys(p.graph.Needed(seeds...)), byPath)
}

// isTooling recognises, by its path in a package, a file that is run by hand or by a build.
func isTooling(name string) bool {
	base := path.Base(name)
	return inAny(name, toolingDirs) || strings.HasPrefix(base, "seed") || strings.HasPrefix(base, "migrate") ||
		name == base && (strings.Contains(base, ".config.") || strings.Contains(strings.ToLower(base), "file."))
}

func inAny(name string, dirs []string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(dir string) bool { return slices.Contains(dirs, dir) })
}
