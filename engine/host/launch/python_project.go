package launch

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// pyproject is the part of a pyproject.toml that says what to install.
type pyproject struct {
	Project struct {
		Name, Version  string
		RequiresPython string `toml:"requires-python"`
		Dependencies   []string
		Dynamic        []string
	}
	Tool struct {
		Poetry struct {
			Name, Version string
			Dependencies  map[string]any
		}
		UV struct {
			Sources   map[string]any
			Workspace struct{ Members []string }
		}
	}
}

func readPyproject(f folder) (p pyproject, err error) {
	if err := toml.Unmarshal([]byte(f.read("pyproject.toml")), &p); err != nil {
		return p, &SetupError{
			Cause: fmt.Sprintf("%s cannot be read: %v.", path.Join(f.dir, "pyproject.toml"), err),
			Help:  []string{"Mend the file; `pip install .` fails on it too."},
		}
	}
	return p, nil
}

func (p pyproject) name() string    { return cmp.Or(p.Project.Name, p.Tool.Poetry.Name) }
func (p pyproject) version() string { return cmp.Or(p.Project.Version, p.Tool.Poetry.Version, "0") }

func (p pyproject) python() string {
	poetry, _ := p.Tool.Poetry.Dependencies["python"].(string)
	return cmp.Or(p.Project.RequiresPython, poetry)
}

func (p pyproject) requirements(f folder) []string {
	if len(p.Project.Dependencies) == 0 {
		return tableRequirements(p.Tool.Poetry.Dependencies)
	}
	lines := slices.Clone(p.Project.Dependencies)
	for i, line := range lines {
		// A package of the same name on the index would be a stranger's.
		name := requirementName.FindString(line)
		if source, ok := p.Tool.UV.Sources[name].(map[string]any); ok {
			if source["workspace"] == true {
				source["path"] = workspaceMember(f, name)
			}
			lines[i] = cmp.Or(sourceRequirement(name, source), line)
		}
	}
	return lines
}

// workspaceMember gives the path from f to a package of its uv workspace.
func workspaceMember(f folder, name string) string {
	for _, top := range f.upward() {
		root, _ := readPyproject(top)
		for _, dir := range top.glob(root.Tool.UV.Workspace.Members...) {
			if member, _ := readPyproject(top.sub(dir)); packageName(member.name()) == packageName(name) {
				return top.sub(dir).from(f)
			}
		}
	}
	return name
}

// sourceRequirement gives the line for a package that is not from an index, or "".
func sourceRequirement(name string, source map[string]any) string {
	text := func(key string) string { value, _ := source[key].(string); return value }
	switch {
	case text("path") != "":
		return "-e ./" + text("path")
	case text("git") != "":
		return strings.TrimSuffix(name+" @ git+"+text("git")+"@"+cmp.Or(text("rev"), text("tag"), text("branch"), text("ref")), "@")
	case text("url") != "":
		return name + " @ " + text("url")
	}
	return ""
}

// tableRequirements reads the table of packages that Poetry and Pipenv share.
func tableRequirements(table map[string]any) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(table)) {
		details, _ := table[name].(map[string]any)
		version, _ := cmp.Or(details["version"], any("")).(string)
		if plain, ok := table[name].(string); ok {
			version = plain
		}
		if name == "python" || details["optional"] == true {
			continue
		}
		line := name
		if extras, _ := details["extras"].([]any); len(extras) > 0 {
			line += strings.ReplaceAll(fmt.Sprint(extras), " ", ",")
		}
		line += pipVersion(version)
		if markers, ok := details["markers"].(string); ok {
			line += "; " + markers
		}
		lines = append(lines, cmp.Or(sourceRequirement(name, details), line))
	}
	return lines
}

// pipVersion translates Poetry's ^ and ~.
func pipVersion(version string) string {
	switch {
	case version == "" || version == "*" || strings.Contains(version, "|"):
		return ""
	case version[0] >= '0' && version[0] <= '9':
		return "==" + version
	case version[0] != '^' && (version[0] != '~' || strings.HasPrefix(version, "~=")):
		return version
	}
	parts := strings.Split(version[1:], ".")
	raised := min(1, len(parts)-1)
	if version[0] == '^' {
		raised = 0
		for raised < len(parts)-1 && parts[raised] == "0" {
			raised++
		}
	}
	number, _ := strconv.Atoi(parts[raised])
	return ">=" + version[1:] + ",<" + strings.Join(append(parts[:raised], strconv.Itoa(number+1)), ".")
}

func pipfileRequirements(f folder) []string {
	var pipfile struct{ Packages map[string]any }
	_ = toml.Unmarshal([]byte(f.read("Pipfile")), &pipfile) // The boot then names the package that is missing.
	return tableRequirements(pipfile.Packages)
}

// lockedVersions turns the lockfile of uv, Poetry, PDM or Pipenv into constraints,
// so that pip installs the same versions and none of those tools is needed.
func lockedVersions(app folder) (constraints []string) {
	versions := map[string][]string{}
	for _, f := range app.upward() {
		var lock struct {
			Package []struct{ Name, Version string }
		}
		var pipenv struct {
			Default map[string]struct{ Version string }
		}
		// A lockfile that cannot be read pins nothing.
		_ = toml.Unmarshal([]byte(f.read(f.first("uv.lock", "poetry.lock", "pdm.lock"))), &lock)
		_ = json.Unmarshal([]byte(f.read("Pipfile.lock")), &pipenv)
		for _, locked := range lock.Package {
			versions[locked.Name] = append(versions[locked.Name], locked.Version)
		}
		for name, locked := range pipenv.Default {
			versions[name] = append(versions[name], strings.TrimPrefix(locked.Version, "=="))
		}
		if len(versions) > 0 {
			break
		}
	}
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		// Several versions are for several Pythons or platforms, and pip can choose.
		if locked := versions[name]; len(locked) == 1 && locked[0] != "" {
			constraints = append(constraints, name+"=="+locked[0])
		}
	}
	return constraints
}
