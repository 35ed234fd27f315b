package launch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/host/proc"
	"reprobe/engine/host/workspace"
)

// pythonStack prepares a Python app.
type pythonStack struct {
	*Plan
	apps    []pythonApp
	needs   requirements
	machine []interpreter
	// lacking is the version of Python that the app asks for, if the machine has none that fits.
	lacking string
	// added are requirements beyond the manifest's, which the app or its seed turned out to need.
	added []string
	// asOfPins leaves out the releases that came after the newest pin.
	asOfPins, triedAsOfPins bool
	fromCache               bool
}

var (
	plainPipInstall = regexp.MustCompile(
		`^(python3? -m )?pip3? install -r requirements\.txt$|^(uv sync|poetry install|pipenv install)( --(frozen|locked|no-root))?$`,
	)
	// wrongPython is how pip fails on pins that another version of Python could take.
	wrongPython = regexp.MustCompile(`subprocess-exited-with-error|Failed (to build|building)|metadata-generation-failed|` +
		`(?i:requires.a.different.python|Requires-Python)|from versions: \d|Cannot import 'setuptools|ensurepip`)
)

func (s *pythonStack) readsDotenv() bool {
	needs, _ := readRequirements(s.app)
	return needs.has("python-decouple", "django-environ", "pydantic-settings", "environs")
}

func (s *pythonStack) install(ctx context.Context) (err error) {
	s.apps = pythonApps(s.app)
	if s.needs, err = readRequirements(s.app); err != nil {
		return err
	}
	s.addDevelopment(s.seedImports())
	venv, err := s.virtualenv(ctx)
	if err != nil {
		return err
	}
	if len(s.added) > 0 && s.fromCache {
		s.notef("Beside its requirements, the app or its seed needs %s, so that was installed too.", strings.Join(s.added, ", "))
	}
	s.activate(venv)
	s.chooseDjangoSettings()
	return s.exposeModules()
}

func (s *pythonStack) virtualenv(ctx context.Context) (string, error) {
	owners := s.ownersVirtualenv()
	ownCommand := s.config.Install != "" && !plainPipInstall.MatchString(s.config.Install)
	if !s.needs.declared && !ownCommand {
		if owners != "" {
			s.notef("The app lists no requirements, so it ran in its own virtualenv.")
			return owners, nil
		}
		if s.needs.lines = importedPackages(s.app); len(s.needs.lines) > 0 {
			s.notef("The app lists no requirements, so it got the newest %s, going by its imports.", strings.Join(s.needs.lines, ", "))
		}
	}
	servers := s.missingServers()
	s.needs.lines = slices.Concat(s.needs.lines, servers, s.added)
	pythons, err := s.interpreters(ctx, s.needs.python)
	if err != nil {
		return "", err
	}
	var venv string
	switch tool, hasIndex := toolWithOwnIndex(s.app); {
	case hasIndex && !ownCommand:
		venv, err = s.installWithTool(ctx, tool, pythons[0], servers)
	case ownCommand || s.needs.needsCopy():
		return s.installInCopy(ctx, pythons[0], ownCommand)
	default:
		venv, err = s.installFromCache(ctx, pythons)
		s.fromCache = s.fromCache || err == nil
	}
	if asSetupError(err) != nil && owners != "" {
		s.notef("%s The app's own virtualenv was used instead.", err)
		return owners, nil
	}
	return venv, err
}

// ownersVirtualenv finds one that works in the app's own folder, and lets the app read it.
func (s *pythonStack) ownersVirtualenv() string {
	for _, f := range s.app.upward() {
		for _, name := range []string{".venv", "venv", "env", ".env"} {
			venv := filepath.Join(s.copy.Source(), f.dir, name)
			resolved, _ := filepath.EvalSymlinks(venv)
			if isFile(filepath.Join(venv, "pyvenv.cfg")) && isFile(filepath.Join(venv, "bin", "python")) &&
				(resolved == venv || !s.options.Isolated) {
				s.Runner.ReadOnly = append(s.Runner.ReadOnly, venv)
				return venv
			}
		}
	}
	return ""
}

// missingServers are those that the app will be started with and does not list.
func (s *pythonStack) missingServers() (missing []string) {
	for _, server := range []string{"gunicorn", "uvicorn"} {
		needed := strings.Contains(s.config.Start, server) || server == "uvicorn" && len(s.apps) > 0 && s.apps[0].asgi
		if needed && !s.needs.has(server) {
			missing = append(missing, server)
		}
	}
	return missing
}

func (s *pythonStack) installFromCache(ctx context.Context, pythons []interpreter) (string, error) {
	manifests := strings.Join(slices.Concat(s.needs.lines, []string{"\x00"}, s.needs.constraints), "\n")
	env := s.installerEnv(manifests)
	kind, fill := "python", s.fillCacheAfresh
	if s.asOfPins {
		kind = "python-dated"
		pythons = datedPythons(pythons)
	}
	if s.asOfPins || s.needs.locked {
		fill = s.fillCache
	}
	key := func(python interpreter) string {
		return workspace.Key(kind, fingerprint(python.program), manifests, strings.Join(env, "\x00"))
	}
	preferred := pythons[0]
	if i := slices.IndexFunc(pythons, func(python interpreter) bool { return s.cache.Newest(key(python)) != "" }); i >= 0 {
		pythons = pythons[i : i+1]
	}
	var firstFailure error
	var options []string
	oldest := 0
	for _, python := range pythons {
		if python.minor < oldest {
			continue
		}
		dir, err := fill(ctx, key(python), env, func(dir string, r *proc.Runner) error {
			return s.pipInstall(ctx, python, dir, step{dir: dir, runner: r}, options...)
		})
		setupErr := asSetupError(err)
		if setupErr == nil {
			if python != preferred {
				s.notef("The app's requirements do not install on %s, so it ran on %s.", preferred, python)
			}
			if date, _ := os.ReadFile(filepath.Join(dir, dateFile)); s.asOfPins && err == nil {
				s.notef("The app failed with the newest of its unpinned packages, so it got those from before %s, the date of its pins.", date)
			}
			return filepath.Join(dir, "venv"), err
		}
		if firstFailure == nil {
			firstFailure = err
		}
		oldest = max(oldest, pythonOfPin(setupErr.output))
		if options == nil && lacksSystemPackage(setupErr.output) {
			// The header is missing for every Python. Only a ready-made wheel can help, and pip finds out in seconds.
			options = []string{"--only-binary", unbuiltPackage(setupErr.output)}
		} else if !wrongPython.MatchString(setupErr.output) {
			break
		}
	}
	return "", firstFailure
}

// pipInstall makes dir/venv, running where the step says.
func (s *pythonStack) pipInstall(ctx context.Context, python interpreter, dir string, install step, options ...string) error {
	venv := filepath.Join(dir, "venv")
	install.doing, install.shown = "Installing", "pip install, on "+python.String()
	install.help = []string{installHelp, setting(`env: { `+versionSetting+`: "3.x" }`, "if it needs another version of Python")}
	install.shell = proc.Quote(python.program, "-m", "venv", "--without-pip", venv)
	if len(s.needs.lines) > 0 {
		pip := []string{filepath.Join(venv, "bin", "python"), "-m", "pip", "install", "--no-input", "--progress-bar=off"}
		for option, lines := range map[string][]string{"requirement": s.needs.lines, "constraint": s.needs.constraints} {
			file := filepath.Join(dir, option+"s.txt")
			if err := writeFile(file, strings.Join(lines, "\n")); err != nil {
				return fmt.Errorf("write the app's requirements: %w", err)
			}
			pip = append(pip, "--"+option, file)
		}
		command := proc.Quote(append(pip, options...)...)
		if s.asOfPins {
			command = datedInstall(pip[0], command)
		}
		install.shell = inTurn(proc.Quote(python.program, "-m", "venv", venv), command)
	}
	install.env = []string{"PYTHONPATH=", "PIP_USER=0"}
	return s.run(ctx, install)
}

// installInCopy makes a virtualenv for this run alone.
func (s *pythonStack) installInCopy(ctx context.Context, python interpreter, ownCommand bool) (string, error) {
	dir, err := os.MkdirTemp(s.copy.Scratch(), "python")
	if err != nil {
		return "", fmt.Errorf("make a virtualenv: %w", err)
	}
	venv := filepath.Join(dir, "venv")
	if !ownCommand {
		return venv, s.pipInstall(ctx, python, dir, step{dir: s.needs.home.abs()})
	}
	s.activate(venv)
	return venv, s.run(ctx, step{
		doing: "Installing", shell: inTurn(proc.Quote(python.program, "-m", "venv", venv), s.config.Install), shown: s.config.Install,
		help: []string{"Mend `install` in .reprobe/config.yaml."},
	})
}

func (s *pythonStack) activate(venv string) {
	s.Python = filepath.Join(venv, "bin", "python")
	prependPath(s.Runner, "PATH", filepath.Join(venv, "bin"))
	s.setenv("VIRTUAL_ENV", venv)
	s.setenv("UV_PROJECT_ENVIRONMENT", venv)
}
