package syntax

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"reprobe/engine/textfile"
)

// packages is what package.json and tsconfig.json files say about names of modules.
type packages struct {
	manifests map[string]*manifest // by folder
	named     map[string]string    // a workspace's name -> its folder
	aliases   map[string]aliases   // by folder
}

type manifest struct {
	Name, Main, Module string
	Imports            map[string]any
	Exports            any
	ModuleAliases      map[string]string `json:"_moduleAliases"`
	Dependencies       map[string]any
	DevDependencies    map[string]any
}

// aliases are a tsconfig's baseUrl and paths, as paths under the root.
type aliases struct {
	base  string
	paths map[string]any
}

func readPackages(p *Project) *packages {
	found := &packages{map[string]*manifest{}, map[string]string{}, map[string]aliases{}}
	for file := range p.paths {
		switch dir, name := path.Dir(file), path.Base(file); {
		case name == "package.json":
			m := &manifest{}
			p.readJSON(file, m)
			found.manifests[dir] = m
			if other, taken := found.named[m.Name]; m.Name != "" && standingOf(file) == own && (!taken || dir < other) {
				found.named[m.Name] = dir
			}
		case name == "tsconfig.json", name == "jsconfig.json" && !p.paths[path.Join(dir, "tsconfig.json")]:
			found.aliases[dir] = p.readAliases(file, 0)
		}
	}
	return found
}

// DependsOn says whether the package.json nearest above a path lists a package,
// and gives that manifest's folder, which is "" when there is none.
func (p *Project) DependsOn(file, pkg string) (dir string, listed bool) {
	for dir := range foldersAbove(file) {
		if m := p.packages.manifests[dir]; m != nil {
			return dir, m.Dependencies[pkg] != nil || m.DevDependencies[pkg] != nil
		}
	}
	return "", false
}

// readJSON allows comments and trailing commas. It fills in what it can: a broken
// manifest costs some aliases, and is for the installer to complain of.
func (p *Project) readJSON(file string, into any) {
	content, _ := p.Read(file)
	content = bytes.TrimPrefix(content, byteOrderMark)
	if !json.Valid(content) {
		if relaxed, _ := textfile.ParseToolJSON(file, string(content)); relaxed != nil {
			content = []byte(relaxed.JSON())
		}
	}
	_ = json.Unmarshal(content, into)
}

func (p *Project) readAliases(file string, depth int) aliases {
	var config struct {
		Extends         any
		CompilerOptions struct {
			BaseURL string
			Paths   map[string][]string
		}
	}
	p.readJSON(file, &config)
	var found aliases
	dir := path.Dir(file)
	for _, parent := range targetsOf(config.Extends) {
		if parent = p.scriptFile(path.Join(dir, parent)); parent != "" && depth < 4 {
			found = p.readAliases(parent, depth+1)
		}
	}
	if base := config.CompilerOptions.BaseURL; base != "" {
		found.base = path.Join(dir, base)
	}
	if found.base != "" {
		dir = found.base
	}
	if config.CompilerOptions.Paths != nil {
		found.paths = map[string]any{}
	}
	for pattern, targets := range config.CompilerOptions.Paths {
		var rooted []any
		for _, target := range targets {
			rooted = append(rooted, path.Join(dir, target))
		}
		found.paths[pattern] = rooted
	}
	return found
}

// candidates lists where a name that is not relative may lead from a folder, best first.
func (k *packages) candidates(from, module string) []string {
	var found []string
	add := func(dir string, targets ...string) {
		for _, target := range targets {
			found = append(found, path.Join(dir, target))
		}
	}
	for dir := range foldersAbove(path.Join(from, "_")) {
		add(".", expand(k.aliases[dir].paths, module)...)
		m := k.manifests[dir]
		if m != nil {
			add(dir, expand(m.Imports, module)...)
			for _, alias := range slices.Sorted(maps.Keys(m.ModuleAliases)) {
				if rest, ok := strings.CutPrefix(module+"/", alias+"/"); ok {
					add(dir, path.Join(m.ModuleAliases[alias], rest))
				}
			}
			if strings.HasPrefix(module, "@/") || strings.HasPrefix(module, "~/") {
				add(dir, "src"+module[1:], module[2:])
			}
		}
		if base := k.aliases[dir].base; base != "" && (m == nil || m.Dependencies[module] == nil) {
			add(base, module)
		}
	}
	name, subpath := splitPackage(module)
	if dir, ok := k.named[name]; ok && !k.installs(from, name) {
		m := k.manifests[dir]
		exports, _ := m.Exports.(map[string]any)
		add(dir, expand(exports, "."+subpath)...)
		if subpath == "" {
			add(dir, append(targetsOf(m.Exports), m.Main, m.Module)...)
		}
		add(dir, "src"+subpath, "src"+subpath+"/index", "."+subpath)
	}
	return found
}

// installs says whether a folder's own package has the name and also depends on
// it, as an example called "express" does.
func (k *packages) installs(from, name string) bool {
	for dir := range foldersAbove(path.Join(from, "_")) {
		if m := k.manifests[dir]; m != nil {
			return m.Name == name && m.Dependencies[name] != nil
		}
	}
	return false
}

func splitPackage(module string) (name, subpath string) {
	parts := strings.SplitN(module, "/", 3)
	name = parts[0]
	if strings.HasPrefix(name, "@") && len(parts) > 1 {
		name += "/" + parts[1]
	}
	return name, module[len(name):]
}

// expand applies the most specific of a map's patterns, in which * stands for any text.
func expand(patterns map[string]any, name string) []string {
	if exact, ok := patterns[name]; ok {
		return targetsOf(exact)
	}
	best, middle := "", ""
	for pattern := range patterns {
		before, after, wild := strings.Cut(pattern, "*")
		rest, starts := strings.CutPrefix(name, before)
		rest, ends := strings.CutSuffix(rest, after)
		if wild && starts && ends && (len(pattern) > len(best) || len(pattern) == len(best) && pattern < best) {
			best, middle = pattern, rest
		}
	}
	targets := targetsOf(patterns[best])
	for i, target := range targets {
		targets[i] = strings.ReplaceAll(target, "*", middle)
	}
	return targets
}

// targetsOf flattens a path, a list of them, or a map of conditions.
func targetsOf(value any) []string {
	var targets []string
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, item := range value {
			targets = append(targets, targetsOf(item)...)
		}
	case map[string]any:
		for _, condition := range []string{"source", "development", "node", "import", "require", "default"} {
			targets = append(targets, targetsOf(value[condition])...)
		}
	}
	return targets
}
