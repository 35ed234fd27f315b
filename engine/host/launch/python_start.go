package launch

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/host/proc"
)

func (s *pythonStack) commands(context.Context) (starts []string, build string, err error) {
	if s.config.Start != "" {
		return []string{rewrite(s.config.Start, oneProcess)}, s.config.Build, nil
	}
	if web := rewrite(s.app.procfile(), oneProcess); s.canRun(web) {
		starts = append(starts, web)
	} else if dirs := s.rivals(); len(dirs) > 1 {
		return nil, "", severalApps(dirs)
	}
	if len(s.apps) > 0 {
		starts = append(starts, s.startsOf(s.apps[0])...)
	}
	// A file that runs itself may only be a script that uses the app.
	if len(s.apps) > 1 && s.apps[0].object == "" && !s.apps[0].django {
		starts = append(starts, s.startsOf(s.apps[1])...)
	}
	starts = distinct(starts)
	return starts[:min(len(starts), mostStarts)], s.config.Build, nil
}

// canRun reports whether the app's packages give all the Python programs that a script calls.
func (s *pythonStack) canRun(script string) bool {
	return script != "" && !slices.ContainsFunc(calls(script), func(c call) bool {
		return pythonCommand.MatchString(c.program()) && !s.app.has(c.word(0)) && !isFile(filepath.Join(filepath.Dir(s.Python), c.program()))
	})
}

// rivals are the folders of apps that are separate, and equally likely to be the one meant.
func (s *pythonStack) rivals() (dirs []string) {
	for _, app := range s.apps {
		if _, base := app.module(s.app); app.rank() == s.apps[0].rank() {
			dirs = append(dirs, base.dir)
		}
	}
	return distinct(dirs)
}

func (s *pythonStack) startsOf(app pythonApp) (starts []string) {
	module := s.moduleOf(app)
	if app.django {
		return []string{proc.Quote("python", app.file) + " runserver --noreload 127.0.0.1:$PORT"}
	}
	asFile := app.runsItself && !strings.Contains(module, ".") && path.Base(app.file) != "__init__.py"
	switch {
	case asFile:
		starts = append(starts, proc.Quote("python", app.file))
	case app.runsItself && path.Base(app.file) != "__init__.py":
		starts = append(starts, proc.Quote("python", "-m", strings.TrimSuffix(module, ".__main__")))
	}
	switch {
	case app.object == "":
		return starts
	case !app.asgi:
		return append(starts, s.flaskApp(app)+" python -m flask run --no-reload --no-debugger "+hostAndPort)
	}
	uvicorn := proc.Quote("python", "-m", "uvicorn", module+":"+app.object) + " " + hostAndPort
	if app.factory {
		uvicorn += " --factory"
	}
	// Running the file is closer to what its owner does, unless that only adds a reloader or workers.
	if _, main, _ := strings.Cut(s.app.read(app.file), "__main__"); addsProcesses.MatchString(main) && !setsUp.MatchString(main) {
		return append([]string{uvicorn}, starts...)
	}
	return append(starts, uvicorn)
}

var (
	addsProcesses = regexp.MustCompile(`\b(reload|workers)\s*=`)
	setsUp        = regexp.MustCompile(`(?i)create_|init|seed|setup|migrat|\bload`)
)

// flaskApp is the assignment that tells Flask's command line where the app is.
func (s *pythonStack) flaskApp(app pythonApp) string {
	target := s.moduleOf(app) + ":" + app.object
	if _, base := app.module(s.app); base != s.app || s.isPackage() {
		// Given a file, Flask works out the package around it by itself.
		target = app.file + ":" + app.object
	}
	if app.factory {
		target += "()"
	}
	return "FLASK_APP=" + proc.Quote(target)
}

var relativeImport = regexp.MustCompile(`(?m)^from\s+\.`)

// isPackage reports whether the app's folder is itself a package, to be imported from above.
func (s *pythonStack) isPackage() bool {
	return len(s.apps) > 0 && path.Dir(s.apps[0].file) == "." && !s.apps[0].django &&
		(s.apps[0].file == "__init__.py" || relativeImport.MatchString(s.app.read(s.apps[0].file)) ||
			s.app.has("__init__.py") && strings.Contains(s.app.read(s.apps[0].file), "from "+s.packageName()+"."))
}

func (s *pythonStack) packageName() string { return filepath.Base(s.app.abs()) }

func (s *pythonStack) moduleOf(app pythonApp) string {
	module, base := app.module(s.app)
	switch {
	case s.isPackage():
		return strings.TrimSuffix(s.packageName()+"."+module, ".__init__")
	case base != s.app && base != s.app.sub("src") && relativeImport.MatchString(s.app.read(app.file)):
		// A package needs no __init__.py.
		return strings.ReplaceAll(base.from(s.app), "/", ".") + "." + module
	}
	return module
}

// exposeModules lets Python import the copy's code as if the project were
// installed, which it cannot be in a virtualenv that other apps share.
func (s *pythonStack) exposeModules() error {
	extras, err := os.MkdirTemp(s.copy.Scratch(), "modules")
	if err != nil {
		return fmt.Errorf("make the app importable: %w", err)
	}
	dirs := []string{s.app.abs(), extras}
	if s.isPackage() {
		// Its modules may have the names of standard ones.
		dirs[0] = s.app.abs("..")
	} else if len(s.apps) > 0 {
		_, base := s.apps[0].module(s.app)
		dirs = append([]string{base.abs()}, dirs...)
	}
	if isFolder(s.app.abs("src")) {
		dirs = append(dirs, s.app.abs("src"))
	}
	if name := strings.ReplaceAll(packageName(s.needs.name), "-", "_"); name != "" {
		metadata := fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\n", s.needs.name, s.needs.version)
		if err := writeFile(filepath.Join(extras, name+"-0.dist-info", "METADATA"), metadata); err != nil {
			return fmt.Errorf("make the app importable: %w", err)
		}
	}
	prependPath(s.Runner, "PYTHONPATH", dirs...)
	return nil
}
