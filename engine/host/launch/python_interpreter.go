package launch

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// interpreter is a Python 3 on this machine.
type interpreter struct {
	program string
	minor   int
}

func (i interpreter) String() string { return fmt.Sprintf("Python 3.%d", i.minor) }

const (
	oldestMinor = 7
	// versionSetting, under env in the config, chooses the Python.
	versionSetting = "PYTHON_VERSION"
)

var (
	minorVersion = regexp.MustCompile(`(?:^|[^\d.])3\.(\d+)`)
	versionBound = regexp.MustCompile(`(>=|<=|==|~=|!=|>|<|\^|~)?\s*(\d)(?:\.(\d+))?(\.[\d*]+)?`)
)

func minorIn(text string) int {
	match := minorVersion.FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	minor, _ := strconv.Atoi(match[1])
	return minor
}

// machinePythons lists one interpreter for each version, the default one first.
// It goes by the names of files, since starting each would cost more than a whole run.
func (s *pythonStack) machinePythons(ctx context.Context) []interpreter {
	home, _ := os.UserHomeDir()
	pyenv := cmp.Or(s.Runner.Getenv("PYENV_ROOT"), filepath.Join(home, ".pyenv"))
	programs := []string{s.defaultPython(ctx, pyenv)}
	for _, dir := range append(filepath.SplitList(s.Runner.Getenv("PATH")),
		filepath.Join(pyenv, "versions/*/bin"), filepath.Join(home, ".local/share/uv/python/*/bin"),
		filepath.Join(home, ".asdf/installs/python/*/bin"), filepath.Join(home, ".local/share/mise/installs/python/*/bin"),
	) {
		if filepath.IsAbs(dir) && filepath.Base(dir) != "shims" {
			for _, name := range []string{"python3.[0-9]", "python3.[0-9][0-9]"} {
				matches, _ := filepath.Glob(filepath.Join(dir, name))
				programs = append(programs, matches...)
			}
		}
	}
	var found []interpreter
	for _, program := range programs {
		program, _ = filepath.EvalSymlinks(program)
		minor := minorIn(filepath.Base(program))
		if minor >= oldestMinor && !slices.ContainsFunc(found, func(i interpreter) bool { return i.minor == minor }) {
			found = append(found, interpreter{program, minor})
		}
	}
	return found
}

func (s *pythonStack) defaultPython(ctx context.Context, pyenv string) string {
	python := s.findProgram("python3")
	if python == "" || !isShim(python) {
		return python
	}
	if filepath.Dir(python) == filepath.Join(pyenv, "shims") {
		chosen, _ := os.ReadFile(filepath.Join(pyenv, "version"))
		version, _, _ := strings.Cut(cmp.Or(s.Runner.Getenv("PYENV_VERSION"), string(chosen)), "\n")
		if python := filepath.Join(pyenv, "versions", version, "bin", "python3"); isFile(python) {
			return python
		}
	}
	return s.ask(ctx, python, "-c", "import sys; print('%s/bin/python3.%d' % (sys.base_prefix, sys.version_info[1]))")
}

// interpreters lists the Pythons to try, best first: the one that the app names,
// the machine's default, and a few others, since old pins often have no build for a new Python.
func (s *pythonStack) interpreters(ctx context.Context, required string) ([]interpreter, error) {
	if s.machine == nil {
		s.machine = s.machinePythons(ctx)
	}
	if len(s.machine) == 0 {
		return nil, &SetupError{
			Cause: "This is a Python app, and this machine has no Python 3.7 or newer.",
			Help:  []string{"Install Python, for example with `apt install python3 python3-venv` or `brew install python`."},
		}
	}
	if chosen := s.config.Env[versionSetting]; chosen != "" {
		if i := slices.IndexFunc(s.machine, func(i interpreter) bool { return i.minor == minorIn(chosen) }); i >= 0 {
			return s.machine[i : i+1], nil
		}
		return nil, &SetupError{
			Cause: fmt.Sprintf("The config asks for Python %s, which this machine lacks.", chosen),
			Help:  []string{getPython(chosen)},
		}
	}

	fitting := slices.DeleteFunc(slices.Clone(s.machine), func(i interpreter) bool { return !allows(required, i.minor) })
	if len(fitting) == 0 {
		fallback := nearest(s.machine, minorIn(required))
		s.lacking = fmt.Sprintf("3.%d", minorIn(required))
		s.notef("The app asks for Python %s, which this machine lacks, so %s was tried.", required, fallback)
		return []interpreter{fallback}, nil
	}
	first := fitting[0]
	if wanted := cmp.Or(s.namedMinor(), s.needs.era()); wanted != 0 && allows(required, wanted) {
		first = nearest(fitting, wanted)
	}
	slices.SortFunc(fitting, func(a, b interpreter) int { return a.minor - b.minor })
	at := slices.Index(fitting, first)
	tries := []interpreter{first}
	for _, i := range []int{max(at-2, 0), max(at-3, 0), len(fitting) - 1} {
		if !slices.Contains(tries, fitting[i]) {
			tries = append(tries, fitting[i])
		}
	}
	return tries, nil
}

func nearest(pythons []interpreter, minor int) interpreter {
	distance := func(i interpreter) int { return max(i.minor-minor, minor-i.minor) }
	return slices.MinFunc(pythons, func(a, b interpreter) int { return distance(a) - distance(b) })
}

func getPython(version string) string {
	return fmt.Sprintf("Install Python %s, for example with `uv python install %[1]s` or `pyenv install %[1]s`.", version)
}

var dockerPython = regexp.MustCompile(`(?im)^FROM\s.*python:\S+`)

// namedMinor is the version that the app is developed or deployed with, or 0.
func (s *pythonStack) namedMinor() int {
	for _, f := range s.app.upward() {
		named := cmp.Or(minorIn(f.read(".python-version")), minorIn(f.read("runtime.txt")), minorIn(dockerPython.FindString(f.read("Dockerfile"))))
		if named != 0 {
			return named
		}
	}
	return 0
}

// allows reports whether some release of Python 3.minor meets a requirement such as ">=3.9,<4" or "^3.10".
func allows(required string, minor int) bool {
	for _, bound := range versionBound.FindAllStringSubmatch(required, -1) {
		if bound[2] != "3" || bound[3] == "" {
			continue
		}
		named, _ := strconv.Atoi(bound[3])
		patch := bound[4] != "" && bound[4] != ".0" && bound[4] != ".*"
		var holds bool
		switch bound[1] {
		case ">=", ">", "^":
			holds = minor >= named
		case "~=":
			holds = minor == named || minor > named && bound[4] == ""
		case "<":
			holds = minor < named || minor == named && patch
		case "<=":
			holds = minor <= named
		case "!=":
			holds = minor != named || patch
		default:
			holds = minor == named
		}
		if !holds {
			return false
		}
	}
	return true
}

var unmatchedPin = regexp.MustCompile(`No matching distribution found for \S+==(\S+)`)

// pythonOfPin gives the minor version that pip says a pinned package needs at least, or 0.
func pythonOfPin(output string) int {
	pin := unmatchedPin.FindStringSubmatch(output)
	if pin == nil {
		return 0
	}
	_, rest, _ := strings.Cut(output, " "+pin[1]+" Requires-Python ")
	required, _, _ := strings.Cut(strings.ReplaceAll(rest, "\n", ";"), ";")
	_, least, _ := strings.Cut(required, ">=")
	return minorIn(least)
}
