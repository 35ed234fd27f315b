package launch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"reprobe/engine/host/proc"
	"reprobe/engine/host/workspace"
)

// pip cannot tie a package to an index, and would take a stranger's package of the same
// name from PyPI. So a project that names another index is installed by its own tool.

// projectTool is uv, Poetry, PDM or Pipenv, with the folder that holds its settings.
type projectTool struct {
	name string
	home folder
}

type packageIndex struct{ URL string }

// uvIndexes are the settings that uv.toml and pyproject.toml's [tool.uv] share.
type uvIndexes struct {
	Index         []packageIndex
	IndexURL      string   `toml:"index-url"`
	ExtraIndexURL []string `toml:"extra-index-url"`
	FindLinks     []string `toml:"find-links"`
	Pip           *uvIndexes
}

func (u *uvIndexes) all() []packageIndex {
	if u == nil {
		return nil
	}
	indexes := slices.Concat(u.Index, u.Pip.all())
	for _, url := range slices.Concat(u.ExtraIndexURL, u.FindLinks, []string{u.IndexURL}) {
		indexes = append(indexes, packageIndex{url})
	}
	return indexes
}

var (
	publicIndex    = regexp.MustCompile(`^https?://pypi\.(python\.)?org(/|$)`)
	lockedRegistry = regexp.MustCompile(`registry\s*=\s*["']([^"']+)`)
)

// toolWithOwnIndex gives the tool whose settings name an index other than PyPI, if there is one.
func toolWithOwnIndex(app folder) (projectTool, bool) {
	for _, f := range app.upward() {
		var project struct {
			Tool struct {
				UV          uvIndexes
				Poetry, PDM struct{ Source []packageIndex }
			}
		}
		var uv uvIndexes
		var pipfile struct{ Source []packageIndex }
		// The tool itself would refuse a file that cannot be read.
		_ = toml.Unmarshal([]byte(f.read("pyproject.toml")), &project)
		_ = toml.Unmarshal([]byte(f.read("uv.toml")), &uv)
		_ = toml.Unmarshal([]byte(f.read("Pipfile")), &pipfile)
		for _, match := range lockedRegistry.FindAllStringSubmatch(f.read("uv.lock"), -1) {
			uv.Index = append(uv.Index, packageIndex{match[1]})
		}
		indexes := map[string][]packageIndex{
			"uv": append(uv.all(), project.Tool.UV.all()...), "poetry": project.Tool.Poetry.Source,
			"pdm": project.Tool.PDM.Source, "pipenv": pipfile.Source,
		}
		for _, name := range []string{"uv", "poetry", "pdm", "pipenv"} {
			if slices.ContainsFunc(indexes[name], func(i packageIndex) bool { return i.URL != "" && !publicIndex.MatchString(i.URL) }) {
				return projectTool{name, f}, true
			}
		}
	}
	return projectTool{}, false
}

// command installs into the active virtualenv, from the lockfile if there is one.
func (t projectTool) command(needs requirements, development bool) string {
	choose := func(condition bool, yes, no string) string {
		if condition {
			return yes
		}
		return no
	}
	switch {
	case t.name == "poetry":
		return "poetry install --no-root --no-interaction" + choose(development, "", " --only main")
	case t.name == "pdm":
		return choose(t.home.has("pdm.lock"), "pdm sync", "pdm install") + " --no-self" + choose(development, "", " --prod")
	case t.name == "pipenv":
		return choose(t.home.has("Pipfile.lock"), "pipenv sync", "pipenv install") + choose(development, " --dev", "")
	case needs.file == "":
		return "uv sync --inexact --no-install-project" + choose(
			t.home.has("uv.lock"),
			" --frozen",
			"",
		) + choose(
			development,
			" --all-groups",
			" --no-dev",
		)
	}
	if project, _ := readPyproject(needs.home); len(project.Project.Dependencies) > 0 {
		// A requirements file beside the project is an export, which has lost the packages' indexes.
		needs.file = ""
		return t.command(needs, development)
	}
	return proc.Quote("uv", "pip", "install", "-r", needs.file)
}

// installWithTool makes a virtualenv for this run alone.
func (s *pythonStack) installWithTool(ctx context.Context, tool projectTool, python interpreter, servers []string) (string, error) {
	programs, err := s.provideTool(ctx, tool.name)
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(s.copy.Scratch(), "python")
	if err != nil {
		return "", fmt.Errorf("make a virtualenv: %w", err)
	}
	venv := filepath.Join(dir, "venv")
	own := filepath.Join(venv, "bin", "python")
	command := tool.command(s.needs, len(s.added) > 0)
	shell := inTurn(proc.Quote(python.program, "-m", "venv", "--without-pip", venv), command)
	if len(servers) > 0 {
		shell = inTurn(shell, proc.Quote(append([]string{filepath.Join(programs, "python"), "-m", "pip", "--python", own, "install"}, servers...)...))
	}
	return venv, s.run(ctx, step{
		doing: "Installing", shell: shell, shown: command, dir: s.needs.home.abs(),
		env: []string{
			"PATH=" + strings.Join([]string{filepath.Dir(own), programs, s.Runner.Getenv("PATH")}, string(filepath.ListSeparator)),
			"VIRTUAL_ENV=" + venv, "UV_PROJECT_ENVIRONMENT=" + venv, "UV_PYTHON=" + own, "UV_PYTHON_DOWNLOADS=never",
			"PYTHONPATH=", "POETRY_KEYRING_ENABLED=false", "PDM_CHECK_UPDATE=false", "PIPENV_YES=1",
		},
		help: []string{"If the project's package index needs a login, give it in the variables that " + tool.name + " reads.", installHelp},
	})
}

// provideTool gives the folder of the tool's programs, which run on the machine's newest Python.
func (s *pythonStack) provideTool(ctx context.Context, name string) (string, error) {
	python := slices.MaxFunc(s.machine, func(a, b interpreter) int { return a.minor - b.minor })
	dir, err := s.fillCacheAfresh(ctx, workspace.Key("tool", name, fingerprint(python.program)), nil, func(dir string, r *proc.Runner) error {
		return s.run(ctx, step{
			doing: "Fetching a tool", shown: "pip install " + name, dir: dir, runner: r, env: []string{"PYTHONPATH=", "PIP_USER=0"},
			shell: inTurn(proc.Quote(python.program, "-m", "venv", "venv"), "venv/bin/python -m pip install --no-input --progress-bar=off "+name),
			help:  []string{installHelp},
		})
	})
	return filepath.Join(dir, "venv", "bin"), err
}
