package launch

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/host/proc"
)

var (
	flaskSetup    = regexp.MustCompile(`\.command\(\s*(?:name\s*=\s*)?["']((?:init|create)[-_]?(?:db|tables))["']`)
	flaskSeed     = regexp.MustCompile(`\.cli\.command\(\s*(?:(?:name\s*=\s*)?["'](seed[\w-]*)["']|\)\s*(?:@.*\s*)*def (seed\w*))`)
	pythonSeed    = regexp.MustCompile(`^((db_)?(seed|seeds|seeder|populate)(_(db|database|data|demo))?|initial_data)$`)
	databaseFiles = []string{"*.db", "*.sqlite", "*.sqlite3", "*/*.db", "*/*.sqlite", "*/*.sqlite3"}
)

// tableMaker gives the module or script, with its arguments, that makes the
// app's tables, and the variable that it needs. Both may be empty.
func (s *pythonStack) tableMaker() (env string, words []string) {
	i := slices.IndexFunc(s.apps, func(app pythonApp) bool { return app.django || app.object != "" })
	switch {
	case i >= 0 && s.apps[i].django:
		return "", []string{s.apps[i].file, "migrate", "--noinput", "--run-syncdb"}
	case s.app.has("alembic.ini"):
		return "", []string{"alembic", "upgrade", "head"}
	case i < 0 || s.apps[i].asgi:
		return "", nil
	case s.app.has("migrations/alembic.ini"):
		return s.flaskApp(s.apps[i]), []string{"flask", "db", "upgrade"}
	case len(s.app.glob(databaseFiles...)) > 0:
		// A command such as init-db would empty the database that the app came with.
		return "", nil
	}
	for _, file := range pythonFiles(s.app) {
		if match := flaskSetup.FindStringSubmatch(s.app.read(file)); match != nil {
			return s.flaskApp(s.apps[i]), []string{"flask", match[1]}
		}
	}
	return "", nil
}

func (s *pythonStack) migration() (step, error) { return s.unasked(s.tableMaker()) }

const createAll = `from flask.cli import ScriptInfo
app = ScriptInfo().load_app()
app.app_context().push()
extension = app.extensions["sqlalchemy"]
getattr(extension, "db", extension).create_all()`

func (s *pythonStack) tableScript() (step, error) {
	if script := s.scriptLike(tableScript); script != nil || !s.leavesTablesToItsOwner() {
		return s.unasked("", script)
	}
	return step{shell: s.flaskApp(s.apps[0]) + " " + proc.Quote("python", "-c", createAll), shown: "db.create_all()"}, nil
}

// leavesTablesToItsOwner spots a Flask-SQLAlchemy app whose tables are made by hand, in `flask shell`.
func (s *pythonStack) leavesTablesToItsOwner() bool {
	makesItsOwn := s.wanted.mentions("flask_migrate") || s.wanted.mentions("create_all(") &&
		slices.ContainsFunc([]string{"app_context(", "before_first_request", "before_request", "exists(", "create_all(app"}, s.wanted.mentions)
	return s.sealed && len(s.apps) > 0 && s.apps[0].object != "" && s.wanted.mentions("flask_sqlalchemy") && !makesItsOwn
}

func (s *pythonStack) seed() (step, error) {
	for _, app := range s.apps {
		if !app.django {
			continue
		}
		if words := s.djangoSeed(app.file); words != nil || !s.needsSuperuser() {
			return s.unasked("", words)
		}
		s.noteSeed(strings.Join(superuser, "\n"))
		return s.unasked(strings.Join(superuser, " "), []string{app.file, "createsuperuser", "--noinput"})
	}
	if i := slices.IndexFunc(s.apps, func(app pythonApp) bool { return app.object != "" && !app.asgi }); i >= 0 {
		for _, file := range pythonFiles(s.app) {
			if match := flaskSeed.FindStringSubmatch(s.app.read(file)); match != nil {
				return s.unasked(s.flaskApp(s.apps[i]), []string{"flask", strings.ReplaceAll(match[2], "_", "-") + match[1]})
			}
		}
	}
	return s.unasked("", s.scriptLike(pythonSeed))
}

var superuser = []string{
	"DJANGO_SUPERUSER_USERNAME=probe-admin", "DJANGO_SUPERUSER_EMAIL=probe-admin@example.com", "DJANGO_SUPERUSER_PASSWORD=Qm4-fern-Loft8",
}

// needsSuperuser spots Django's own login with no sign-up beside it, where createsuperuser is the usual way to an account.
func (s *pythonStack) needsSuperuser() bool {
	return s.config.Login == nil && slices.ContainsFunc([]string{"django.contrib.auth.urls", "LoginView"}, s.wanted.mentions) &&
		!slices.ContainsFunc([]string{"UserCreationForm", "create_user(", "allauth"}, s.wanted.mentions)
}

func (s *pythonStack) djangoSeed(manage string) []string {
	for _, file := range s.app.glob("*/management/commands/*.py", "*/*/management/commands/*.py") {
		if name := strings.TrimSuffix(path.Base(file), ".py"); pythonSeed.MatchString(name) {
			return []string{manage, name}
		}
	}
	fixtures := slices.DeleteFunc(s.app.glob("fixtures/*.json", "*/fixtures/*.json", "*/*/fixtures/*.json"), func(file string) bool {
		return strings.Contains(file, "test") || !strings.Contains(s.app.read(file), `"model"`)
	})
	if len(fixtures) == 0 {
		return s.scriptLike(pythonSeed)
	}
	return append([]string{manage, "loaddata"}, fixtures...)
}

// scriptLike gives a file of such a name, as a module if it is in a package, unless the app imports it and so runs it itself.
func (s *pythonStack) scriptLike(pattern *regexp.Regexp) []string {
	for _, file := range s.app.glob("*.py", "*/*.py", "*/db/*.py") {
		name := strings.TrimSuffix(path.Base(file), ".py")
		imported := s.wanted.mentions("import "+name) || s.wanted.mentions(name+" import")
		switch {
		case !pattern.MatchString(name) || imported || strings.Contains(file, "test"):
		case s.app.has(path.Join(path.Dir(file), "__init__.py")) && path.Dir(file) != ".":
			return []string{strings.ReplaceAll(strings.TrimSuffix(file, ".py"), "/", ".")}
		default:
			return []string{file}
		}
	}
	return nil
}

// unasked runs a module or a script, behind a fence unless the run is sealed.
func (s *pythonStack) unasked(env string, words []string) (step, error) {
	if words == nil {
		return step{}, nil
	}
	python := []string{"python"}
	var err error
	if !s.sealed {
		python = append(python, "")
		python[1], err = s.placeFence("fence.py")
	} else if !strings.HasSuffix(words[0], ".py") {
		python = append(python, "-m")
	}
	return step{shell: env + " " + proc.Quote(append(python, words...)...), shown: typed("", words)}, err
}

func (s *pythonStack) setupCommands() []string {
	var commands []string
	if env, words := s.tableMaker(); words != nil {
		commands = append(commands, typed(env, words))
	}
	for _, file := range s.app.glob("*.py", "scripts/*.py") {
		if setupScript.MatchString(file) && !undoingScript.MatchString(file) && file != "setup.py" {
			commands = append(commands, proc.Quote("python", file))
		}
	}
	return commands
}

// typed is a table maker as its owner would type it.
func typed(env string, words []string) string {
	if strings.HasSuffix(words[0], ".py") {
		env += " python"
	}
	return strings.TrimSpace(env + " " + proc.Quote(words...))
}
