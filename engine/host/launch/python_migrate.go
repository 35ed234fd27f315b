package launch

import (
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/host/proc"
)

var (
	flaskSetup    = regexp.MustCompile(`\.command\(\s*(?:name\s*=\s*)?["']((?:init|create)[-_]?(?:db|tables))["']`)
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

func (s *pythonStack) migration() (step, error) {
	env, words := s.tableMaker()
	if words == nil {
		return step{}, nil
	}
	fence, err := s.placeFence("fence.py")
	return step{shell: env + " " + proc.Quote("python", fence) + " " + proc.Quote(words...), shown: typed("", words)}, err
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
