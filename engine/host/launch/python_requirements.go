package launch

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// requirements is what a Python app needs, in the form that pip reads.
type requirements struct {
	lines       []string
	constraints []string
	// python is the versions that it runs on, such as ">=3.9".
	python string
	// name and version are the project's own, if it is a package.
	name, version string
	// home is the folder of the manifest.
	home folder
	// file is the requirements file, if that is the manifest.
	file string
	// locked says that a lockfile pins every package.
	locked   bool
	declared bool
}

var (
	requirementFiles = []string{
		"requirements.txt", "requirements/local.txt", "requirements/dev.txt", "requirements/development.txt",
		"requirements/base.txt", "requirements/prod.txt", "requirements/production.txt", "requirement.txt", "Requirements.txt",
	}
	includeLine     = regexp.MustCompile(`^(-r|--requirement|-c|--constraint)[\s=]*(\S+)`)
	localLine       = regexp.MustCompile(`^(-e\s*|--editable[\s=]+|-f\s*|--find-links[\s=]+)?(\.|file:|[\w-]+/)|^\S+\.(whl|tar\.gz)$`)
	requirementName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*`)
	// frozenPath is what `pip freeze` writes for a package that conda built.
	frozenPath = regexp.MustCompile(`\s*@\s*file:///.*`)
	hashOption = regexp.MustCompile(`\s*--hash[= ]\S+|^--require-hashes`)
	// ancientPsycopg has no wheel for any Python that we can use.
	ancientPsycopg = regexp.MustCompile(`==\s*2\.[0-7](\.|$)`)
	// oldPins install on a new Python, and then fail to import there.
	oldPins = regexp.MustCompile(`(?im)^(flask==(0|1\.0)|werkzeug==0|jinja2==2\.(\d|10)\b|django==[12]\.|sqlalchemy==1\.[0-2]\.|` +
		`urllib3==1\.2[0-2]\b|requests==2\.1?\d\.|pydantic==(0|1\.\d)\b|pyjwt==1\.[0-6])`)
	// foreignPackages are in a freeze from Windows or from old Ubuntu, and install nowhere else.
	foreignPackages = []string{"pywin32", "pypiwin32", "pywinpty", "windows-curses", "win32-setctime", "twisted-iocpsupport", "pkg-resources"}
)

// readRequirements takes the nearest manifest at or above the app.
func readRequirements(app folder) (requirements, error) {
	for _, f := range app.upward() {
		r := requirements{home: f, declared: true}
		project, err := readPyproject(f)
		if err != nil {
			return r, err
		}
		r.python, r.name, r.version = project.python(), project.name(), project.version()
		switch file := f.first(requirementFiles...); {
		case file != "":
			r.file, r.lines = file, r.readFile(f, file, 0)
			if i := slices.IndexFunc(r.lines, isOwnProject); i >= 0 && len(project.requirements(f)) > 0 {
				r.lines = slices.Replace(r.lines, i, i+1, project.requirements(f)...)
			}
		case len(project.requirements(f)) > 0:
			r.lines, r.constraints = project.requirements(f), lockedVersions(f)
		case f.has("Pipfile"):
			r.lines, r.constraints = pipfileRequirements(f), lockedVersions(f)
		case f.has("setup.py") || slices.Contains(project.Project.Dynamic, "dependencies"):
			r.lines = []string{"-e ."}
		default:
			continue
		}
		r.lines, r.locked = portable(r.lines), r.file == "" && len(r.constraints) > 0
		return r, nil
	}
	return requirements{home: app}, nil
}

func isOwnProject(line string) bool { return slices.Contains([]string{".", "-e .", "-e ./"}, line) }

// readFile gives the lines of a requirements file and of those that it includes.
func (r *requirements) readFile(f folder, name string, depth int) (lines []string) {
	for line := range strings.Lines(strings.ReplaceAll(f.read(name), "\\\n", " ")) {
		line = strings.TrimSpace(hashOption.ReplaceAllString(trailingComment.ReplaceAllString(strings.TrimSpace(line), ""), ""))
		match := includeLine.FindStringSubmatch(line)
		if match == nil || strings.Contains(line, "://") {
			lines = append(lines, line)
			continue
		}
		const deepest = 4
		switch included := path.Join(path.Dir(name), match[2]); {
		case !f.has(included):
			lines = append(lines, line) // For pip to complain of.
		case depth >= deepest || included == name:
		case strings.Contains(match[1], "-c"):
			r.constraints = append(r.constraints, r.readFile(f, included, depth+1)...)
		default:
			lines = append(lines, r.readFile(f, included, depth+1)...)
		}
	}
	return distinct(lines)
}

// portable mends the lines that hold only on the machine that wrote them.
func portable(lines []string) (kept []string) {
	for _, line := range lines {
		switch name := packageName(line); {
		case slices.Contains(foreignPackages, name):
		case name == "psycopg2" && ancientPsycopg.MatchString(line):
			kept = append(kept, "psycopg2-binary<2.9")
		case name == "psycopg2":
			// The same module, without the need for a compiler and libpq's headers.
			kept = append(kept, "psycopg2-binary"+line[len(name):])
		default:
			kept = append(kept, frozenPath.ReplaceAllString(line, ""))
		}
	}
	return distinct(kept)
}

func packageName(line string) string {
	return strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(requirementName.FindString(line)))
}

func (r requirements) has(names ...string) bool {
	return slices.ContainsFunc(r.lines, func(line string) bool { return slices.Contains(names, packageName(line)) })
}

// needsCopy reports a requirement on the app's own files, which a manifest alone cannot install.
func (r requirements) needsCopy() bool {
	return slices.ContainsFunc(r.lines, func(line string) bool { return localLine.MatchString(line) && !strings.Contains(line, "://") })
}

// era is the minor version of Python that old pins were made for, or 0.
func (r requirements) era() int {
	if oldPins.MatchString(strings.Join(slices.Concat(r.lines, r.constraints), "\n")) {
		return 9
	}
	return 0
}
