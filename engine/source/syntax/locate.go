package syntax

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Locate gives the path of the project's file that a module's name leads to from
// a file, or "" for an outside package. It may be a JSON file, or the folder of a
// Python package that has no __init__.py; File is nil for both.
func (p *Project) Locate(from *File, module string) string {
	dir := path.Dir(from.Path)
	switch {
	case module == "":
		return ""
	case from.IsPython():
		return p.locatePython(from.Path, module)
	case module == "." || module == ".." || strings.HasPrefix(module, "./") || strings.HasPrefix(module, "../"):
		if strings.HasSuffix(module, "/") || strings.HasSuffix(module, ".") {
			return p.scriptIn(path.Join(dir, module))
		}
		return p.Script(path.Join(dir, module))
	}
	for _, candidate := range p.packages.candidates(dir, module) {
		if found := p.Script(candidate); found != "" && found != from.Path {
			return found
		}
	}
	return ""
}

var scriptExtensions = []string{".ts", ".tsx", ".js", ".mjs", ".cjs", ".jsx", ".mts", ".cts", ".json"}

// Script gives the file that Node or TypeScript would load for a path under the
// root, or "". A source file is preferred to what is built from it.
func (p *Project) Script(target string) string {
	parts := strings.Split(target, "/")
	i := slices.IndexFunc(parts, func(dir string) bool { return slices.Contains(buildDirs, dir) || dir == "lib" })
	if i >= 0 && (parts[i] != "lib" || p.scriptFile(target) == "") {
		if source := p.scriptFile(path.Join(path.Join(parts[:i]...), "src", path.Join(parts[i+1:]...))); source != "" {
			return source
		}
	}
	if found := p.scriptFile(target); found != "" {
		return found
	}
	return p.scriptIn(target)
}

func (p *Project) scriptFile(target string) string {
	if extension := path.Ext(target); strings.Contains(extension, "js") && extension != ".json" {
		typed := strings.TrimSuffix(target, extension) + strings.Replace(extension, "js", "ts", 1)
		for _, candidate := range []string{typed, typed + "x"} {
			if p.paths[candidate] {
				return candidate
			}
		}
	}
	if p.paths[target] {
		return target
	}
	for _, extension := range scriptExtensions {
		if p.paths[target+extension] {
			return target + extension
		}
	}
	return ""
}

func (p *Project) scriptIn(dir string) string {
	if manifest := p.packages.manifests[dir]; manifest != nil && manifest.Main != "" {
		if found := p.scriptFile(path.Join(dir, manifest.Main)); found != "" {
			return found
		}
	}
	return p.scriptFile(path.Join(dir, "index"))
}

// Submodule gives the path of a module inside the Python package at a path from Locate, or "".
func (p *Project) Submodule(pkg, name string) string {
	if path.Base(pkg) == "__init__.py" {
		pkg = path.Dir(pkg)
	}
	if !p.pythonDirs[pkg] {
		return ""
	}
	return p.pythonModule(path.Join(pkg, name))
}

func (p *Project) pythonModule(target string) string {
	switch init := path.Join(target, "__init__.py"); {
	case p.paths[init]:
		return init
	case p.paths[target+".py"]:
		return target + ".py"
	case p.pythonDirs[target]:
		return target
	}
	return ""
}

// pythonLibraries are never taken for a folder or a neighbour that merely shares their name.
var pythonLibraries = []string{
	"flask", "fastapi", "starlette", "django", "rest_framework", "pydantic", "sqlalchemy", "alembic", "celery", "redis",
	"os", "sys", "json", "logging", "typing", "types", "http", "email", "enum", "datetime", "time", "re", "jwt", "requests",
}

func (p *Project) locatePython(from, module string) string {
	name := strings.TrimLeft(module, ".")
	target := strings.ReplaceAll(name, ".", "/")
	if dots := len(module) - len(name); dots > 0 {
		return p.pythonModule(path.Join(path.Dir(from), strings.Repeat("../", dots-1), target))
	}
	top, rest, _ := strings.Cut(target, "/")
	isLibrary := slices.Contains(pythonLibraries, top)
	// Any folder above the file may be on sys.path; one that is not a package is likelier to be.
	for _, inPackage := range []bool{false, true} {
		for dir := range foldersAbove(from) {
			if p.paths[path.Join(dir, "__init__.py")] != inPackage || inPackage && isLibrary {
				continue
			}
			for _, base := range []string{dir, path.Join(dir, "src")} {
				found := p.pythonModule(path.Join(base, target))
				if found != "" && (found != from || rest != "" || path.Base(from) == "__init__.py") && (!isLibrary || p.paths[found]) {
					return found
				}
			}
		}
	}
	if top == filepath.Base(p.root) && !isLibrary {
		return p.pythonModule(path.Join(".", rest))
	}
	return ""
}

// foldersAbove yields the folders that hold a path, from the nearest up to ".".
func foldersAbove(file string) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		for dir := path.Dir(file); yield(dir) && dir != "." && dir != "/"; {
			dir = path.Dir(dir)
		}
	}
}
