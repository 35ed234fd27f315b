package launch

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/source/envfile"
)

// exampleFile gives the example that a newcomer would copy to .env, or "".
func (f folder) exampleFile() string {
	examples := envfile.ExamplesIn(f.abs())
	if len(examples) == 0 {
		return ""
	}
	if envfile.Variant(examples[0]) != "" {
		// Of several variants, the project's own instructions choose.
		for _, match := range copiedToDotenv.FindAllStringSubmatch(f.read("README.md")+f.read("Dockerfile")+f.read("Makefile"), -1) {
			if slices.Contains(examples, match[1]) {
				return match[1]
			}
		}
	}
	return examples[0]
}

var copiedToDotenv = regexp.MustCompile(`(?i)\b(?:cp|copy|mv) +(?:\./)?(\S+) +(?:\./)?\.env\b`)

// variable is one assignment in a .env file.
type variable struct {
	name, value string
	// start and end are its place in the text.
	start, end int
}

var (
	assignment = regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?([A-Za-z_][\w.]*)[ \t]*(?:=|:[ \t])[ \t]*` +
		`("(?:[^"\\]|\\.)*"|'[^']*'|` + "`[^`]*`" + `|.*).*$`)
	trailingComment = regexp.MustCompile(`(^|\s+)#.*`)
	reference       = regexp.MustCompile(`\$\{(\w+)(?::?-([^}]*))?\}|\$([A-Z_][A-Z0-9_]*)`)
)

// parseDotenv passes over lines that it cannot read, as the apps' own loaders
// do. A strict parser would let one odd line hide a database from the guard.
func parseDotenv(text string, getenv func(string) string) []variable {
	var found []variable
	known := map[string]string{}
	expand := func(ref string) string {
		parts := reference.FindStringSubmatch(ref)
		name := parts[1] + parts[3]
		for _, value := range []string{getenv(name), known[name], parts[2]} {
			if value != "" && len(value) < longestValue {
				return value
			}
		}
		return ref
	}
	for _, at := range assignment.FindAllStringSubmatchIndex(text, -1) {
		name, value := text[at[2]:at[3]], text[at[4]:at[5]]
		if last := len(value) - 1; last > 0 && strings.ContainsRune("\"'`", rune(value[0])) && value[last] == value[0] {
			if value[0] == '"' {
				value = strings.NewReplacer(`\n`, "\n", `\"`, `"`).Replace(value[:last]) + `"`
			}
			value = value[1 : len(value)-1]
		} else {
			value = strings.TrimSpace(trailingComment.ReplaceAllString(value, ""))
		}
		known[name] = reference.ReplaceAllStringFunc(value, expand)
		found = append(found, variable{name, known[name], at[0], at[1]})
	}
	return found
}

// longestValue keeps references from multiplying, and a variable within what the kernel takes.
const longestValue = 16 << 10

// ownedByRun are variables that a .env file must not take from Reprobe.
var ownedByRun = []string{"PORT", "HOST", "HOSTNAME", "NODE_OPTIONS", "PYTHONPATH", "PYTHONHOME"}

// loadSettings gives the app the .env that a newcomer would, before any of its code runs.
func (p *Plan) loadSettings(context.Context) error {
	home, err := p.ensureDotenv()
	if err != nil {
		return err
	}
	if err := p.guardDatabases(); err != nil {
		return err
	}
	if err := p.makeUpSecrets(); err != nil {
		return err
	}
	if err := p.raiseRateLimits(); err != nil {
		return err
	}
	if p.stack.readsDotenv() && home == p.app {
		return nil
	}
	// The owner's shell, Compose or a Procfile runner would have loaded it.
	inherited := *p.Runner
	for _, v := range parseDotenv(home.read(".env"), inherited.Getenv) {
		if v.value != "" && len(v.value) < longestValue && !strings.ContainsRune(v.value, 0) &&
			inherited.Getenv(v.name) == "" && !slices.Contains(ownedByRun, v.name) {
			p.setenv(v.name, v.value)
		}
	}
	return nil
}

// ensureDotenv gives the nearest folder with a .env, which it makes from an example if it must.
func (p *Plan) ensureDotenv() (folder, error) {
	for _, f := range p.app.upward() {
		if f.first(".env", ".env.local") != "" {
			return f, nil
		}
		if example := f.exampleFile(); example != "" && !isFolder(f.abs(".env")) {
			p.example = path.Join(f.dir, example)
			p.notef("There is no .env, so the copy got one made from %s.", p.example)
			if err := f.write(".env", f.read(example)); err != nil {
				return f, fmt.Errorf("write .env in the copy: %w", err)
			}
			return f, nil
		}
	}
	return p.app, nil
}

var namedDotenv = regexp.MustCompile(`[\w./-]*\.env\b[\w.-]*`)

// dotenvFiles lists, from the root, the files that the app may load when started as planned.
func (p *Plan) dotenvFiles() []string {
	commands := p.allCommands()
	names := []string{".env", ".env.local", ".flaskenv", ".env.development", ".env.development.local", ".env.dev"}
	if strings.Contains(commands, "production") || strings.Contains(commands, "next start") {
		names = append(names, ".env.production", ".env.production.local")
	}
	if mode := p.Runner.Getenv("NODE_ENV"); mode != "" {
		names = append(names, ".env."+mode, ".env."+mode+".local")
	}
	var files []string
	parts := slices.DeleteFunc(p.app.subfolders(), func(f folder) bool { return f.has("package.json") || f.first(pythonManifests...) != "" })
	for _, f := range slices.Concat(p.app.upward(), parts) {
		for _, name := range names {
			files = append(files, path.Join(f.dir, name))
		}
	}
	for _, name := range namedDotenv.FindAllString(commands, -1) {
		files = append(files, path.Join(p.Dir, name))
	}
	top := folder{p.app.root, "."}
	return slices.DeleteFunc(distinct(files), func(file string) bool { return !top.has(file) })
}

// dotenvVariables takes a .env that is yet to be made from its example.
func (p *Plan) dotenvVariables() (all []variable) {
	files := p.dotenvFiles()
	for _, f := range p.app.upward() {
		if example := f.exampleFile(); example != "" && f.first(".env", ".env.local") == "" {
			files = append(files, path.Join(f.dir, example))
		}
	}
	for _, file := range files {
		all = append(all, parseDotenv(folder{p.app.root, "."}.read(file), p.Runner.Getenv)...)
	}
	return all
}

// allCommands is the text of all that is known to run in the app.
func (p *Plan) allCommands() string {
	return strings.Join(slices.Concat(p.Starts, p.config.Setup, []string{p.build, p.config.Install, p.config.Build, p.config.Start}), "\n")
}
