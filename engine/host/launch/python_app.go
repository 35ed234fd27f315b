package launch

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// pythonApp is a file that makes or runs a web app.
type pythonApp struct {
	// file is a slash path from the app's folder.
	file string
	// object names the app in that file, or, if factory is set, the function that makes it.
	object  string
	factory bool
	// runsItself is set when running the file starts a server.
	runsItself bool
	asgi       bool
	django     bool
}

const frameworks = `Flask|APIFlask|OpenAPI|FastAPI|Starlette|Quart|Litestar`

var (
	pythonManifests = []string{"requirements.txt", "pyproject.toml", "Pipfile", "setup.py"}
	appObject       = regexp.MustCompile(
		`(?m)^(\w+)\s*(?::[^=\n]+)?=\s*(?:\w+\.)*(` + frameworks + `|(?:create|make|get|build|init)_?\w*app(?:lication)?)\(`,
	)
	appMade     = regexp.MustCompile(`(?m)^[ \t]+[^#\n]*\b(?:` + frameworks + `)\(`)
	topFunction = regexp.MustCompile(`(?m)^(?:async )?(def|class) (\w+)`)
	serverRun   = regexp.MustCompile(
		`(?m)^([ \t]*)[^#\n]*?(\b(\w*app\w*|uvicorn|socketio|api|server|create_app\([^)]*\))\.run|\bserve_forever|\brun_app|\brun_simple|\bserve)\(`,
	)
	mainGuard     = regexp.MustCompile(`(?m)^if\s*\(?\s*__name__\s*==`)
	asgiFramework = regexp.MustCompile(`(?i)\b(fastapi|starlette|quart|litestar|uvicorn)\b`)
	// entryFiles are in order of how surely each is the one to start.
	entryFiles = []string{
		"manage.py",
		"main.py",
		"app.py",
		"run.py",
		"server.py",
		"wsgi.py",
		"asgi.py",
		"application.py",
		"__main__.py",
		"api.py",
		"__init__.py",
	}
)

const (
	deepestModule = 3
	// mostModules bounds the search in a very large project, whose entry is near its top.
	mostModules = 400
)

// pythonFiles lists modules, the shallow ones first, and stops at folders that are projects of their own.
func pythonFiles(f folder) []string {
	var files []string
	level := []folder{f}
	for depth := 0; depth <= deepestModule && len(files) < mostModules; depth++ {
		var next []folder
		for _, here := range level {
			if depth > 0 && (here.first(pythonManifests...) != "" || matchesAny(path.Base(here.dir), "example*", "sample*", "scripts")) {
				continue
			}
			for _, name := range here.glob("*.py") {
				if !matchesAny(name, "test_*", "*_test.py", "tests.py", "conftest.py", "setup.py") {
					files = append(files, path.Join(here.from(f), name))
				}
			}
			next = append(next, here.subfolders()...)
		}
		level = next
	}
	return files
}

// pythonApps lists the files that could start the app, best first.
func pythonApps(f folder) []pythonApp {
	var found []pythonApp
	for _, file := range pythonFiles(f) {
		if app := readPythonApp(file, f.read(file)); app.django || app.runsItself || app.object != "" {
			found = append(found, app)
		}
	}
	if len(found) == 0 {
		return conventionalApp(f)
	}
	asgi := slices.ContainsFunc(found, func(app pythonApp) bool { return app.asgi })
	for i := range found {
		// A file that only calls a factory does not name the framework.
		found[i].asgi = found[i].asgi || asgi && !strings.Contains(f.read(found[i].file), "lask")
	}
	slices.SortStableFunc(found, func(a, b pythonApp) int { return a.rank() - b.rank() })
	return found
}

var conventionalObject = regexp.MustCompile(`(?m)^(?:from\s+\S+\s+import\b.*\b(app|application)\b|(app|application)\s*(?::[^=\n]+)?=)`)

// conventionalApp is the last guess: an app that comes from a package, or is of a
// class that we do not know, under the names that servers look for.
func conventionalApp(f folder) []pythonApp {
	requirements := f.read("requirements.txt") + f.read("pyproject.toml")
	for _, file := range []string{"app.py", "wsgi.py", "asgi.py"} {
		source := f.read(file)
		if match := conventionalObject.FindStringSubmatch(source); match != nil && requirements != "" {
			return []pythonApp{{file: file, object: match[1] + match[2], asgi: file == "asgi.py" || asgiFramework.MatchString(source+requirements)}}
		}
	}
	return nil
}

func readPythonApp(file, source string) pythonApp {
	app := pythonApp{file: file}
	if path.Base(file) == "manage.py" && strings.Contains(source, "django") {
		app.django = true
		return app
	}
	if strings.Contains(source, "django.core") {
		return app
	}
	app.asgi = asgiFramework.MatchString(source)
	if run := serverRun.FindStringSubmatch(source); run != nil {
		app.runsItself = mainGuard.MatchString(source) || run[1] == "" || path.Base(file) == "__main__.py"
	}
	for _, match := range appObject.FindAllStringSubmatch(source, -1) {
		if !strings.Contains(match[0], "celery") && (app.object == "" || match[1] == "app") {
			app.object = match[1]
		}
	}
	if made := appMade.FindStringIndex(source); made != nil && app.object == "" {
		if above := topFunction.FindAllStringSubmatch(source[:made[0]], -1); above != nil && above[len(above)-1][1] == "def" {
			app.object, app.factory = above[len(above)-1][2], true
		}
	}
	return app
}

// rank is lower for the likelier entry: near the top, with a usual name, and more than a factory.
func (a pythonApp) rank() int {
	if a.django {
		return strings.Count(a.file, "/") - 100
	}
	rank := 20*strings.Count(strings.TrimPrefix(a.file, "src/"), "/") + cmp.Or(slices.Index(entryFiles, path.Base(a.file))+1, 15)
	if !a.runsItself {
		rank += 4
	}
	if a.factory && !a.runsItself {
		rank += 16
	}
	return rank
}

// module gives the name that imports a file, and the folder that it is imported from.
func (a pythonApp) module(f folder) (name string, base folder) {
	base = f.sub(path.Dir(a.file))
	for base != f && base.has("__init__.py") {
		base = base.sub("..")
	}
	name = strings.TrimSuffix(f.sub(a.file).from(base), ".py")
	return strings.ReplaceAll(strings.TrimSuffix(name, "/__init__"), "/", "."), base
}

func pythonEvidence(f folder) evidence {
	hasManifest := f.first(pythonManifests...) != ""
	apps := pythonApps(f)
	switch {
	case hasManifest && (len(apps) > 0 || pythonCommand.MatchString(f.procfile())):
		return serves
	case hasManifest:
		return mayServe
	}
	// Without a manifest, a server further down is found when its own folder is examined.
	if slices.ContainsFunc(apps, func(app pythonApp) bool { _, base := app.module(f); return base == f }) {
		return serves
	}
	return noApp
}
