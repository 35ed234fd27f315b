package launch

import (
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// developmentRequirements are all that the project lists beside what it needs in production.
func developmentRequirements(home folder) (lines []string) {
	for _, file := range home.glob("requirements*.txt", "*requirements.txt", "requirements/*.txt") {
		lines = append(lines, new(requirements).readFile(home, file, 0)...)
	}
	var project struct {
		Groups  map[string][]any `toml:"dependency-groups"`
		Project struct {
			Optional map[string][]any `toml:"optional-dependencies"`
		}
		Tool struct {
			UV struct {
				Dev []any `toml:"dev-dependencies"`
			}
			Poetry struct {
				Dev   map[string]any `toml:"dev-dependencies"`
				Group map[string]struct{ Dependencies map[string]any }
			}
		}
	}
	var pipfile struct {
		Dev map[string]any `toml:"dev-packages"`
	}
	// The install has told of a file that cannot be read.
	_ = toml.Unmarshal([]byte(home.read("pyproject.toml")), &project)
	_ = toml.Unmarshal([]byte(home.read("Pipfile")), &pipfile)
	listed := project.Tool.UV.Dev
	for _, groups := range []map[string][]any{project.Groups, project.Project.Optional} {
		for _, name := range slices.Sorted(maps.Keys(groups)) {
			listed = append(listed, groups[name]...)
		}
	}
	own, _ := readPyproject(home)
	own.Project.Dependencies = nil
	for _, item := range listed {
		if line, ok := item.(string); ok {
			own.Project.Dependencies = append(own.Project.Dependencies, line)
		}
	}
	if len(own.Project.Dependencies) > 0 {
		lines = append(lines, own.requirements(home)...)
	}
	lines = slices.Concat(lines, tableRequirements(project.Tool.Poetry.Dev), tableRequirements(pipfile.Dev))
	for _, name := range slices.Sorted(maps.Keys(project.Tool.Poetry.Group)) {
		lines = append(lines, tableRequirements(project.Tool.Poetry.Group[name].Dependencies)...)
	}
	return portable(lines)
}

// provides goes by how packages are usually named after their module.
func provides(line, module string) bool {
	bare := func(name string) string { return strings.ReplaceAll(packageName(name), "-", "") }
	name, wanted := bare(line), bare(module)
	return name != "" && slices.Contains([]string{
		wanted, "django" + wanted, "flask" + wanted, "python" + wanted, "py" + wanted, wanted + "boy", bare(packageFor(module)),
	}, name)
}

// addDevelopment adds the development dependencies that provide these modules, and reports whether there were any.
func (s *pythonStack) addDevelopment(modules []string) (added bool) {
	if len(modules) == 0 {
		return false
	}
	listed := developmentRequirements(s.needs.home)
	for _, module := range modules {
		isIt := func(line string) bool { return provides(line, module) }
		if i := slices.IndexFunc(listed, isIt); i >= 0 && !slices.ContainsFunc(slices.Concat(s.needs.lines, s.added), isIt) {
			s.added, added = append(s.added, listed[i]), true
		}
	}
	return added
}

// seedImports are known before the install, which spares a second one.
func (s *pythonStack) seedImports() (modules []string) {
	for _, file := range s.app.glob("*.py", "*/*.py", "*/management/commands/*.py") {
		if name := file[strings.LastIndexByte(file, '/')+1 : len(file)-len(".py")]; pythonSeed.MatchString(name) && len(s.config.Setup) == 0 {
			for _, match := range importLine.FindAllStringSubmatch(s.app.read(file), -1) {
				modules = append(modules, match[1]+match[2])
			}
		}
	}
	return modules
}
