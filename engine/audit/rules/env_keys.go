package rules

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/audit/rules/internal/flow"
	"reprobe/engine/secret/scan"
	"reprobe/engine/source/envfile"
	"reprobe/engine/source/syntax"
)

var envKeysListed = rule{
	title:       "Each environment key that the code reads is listed in .env.example",
	explanation: "Whoever deploys the app learns from that file what to set; a key that is missing there fails in production.",
	reads:       source,
	check:       checkEnvKeys,
	fix: func(d *draft, found []finding) error {
		for _, f := range found {
			d.needEnv(envKey{name: f.subject, example: exampleFor(f)})
		}
		return nil
	},
}

// setBySystem are keys that nobody who deploys an app needs to be told about.
var setBySystem = []string{"NODE_ENV", "HOME", "PATH", "PWD", "TMPDIR", "CI"}

func checkEnvKeys(_ context.Context, a *app) (result appResult) {
	name, listed, err := a.exampleKeys()
	if err != nil {
		return cannotTell(err)
	}
	lack := name + " does not list it"
	if !a.files.Has(name) {
		lack = "there is no " + name + " to list it"
		if other, found := a.files.Nearest(a.dir, a.exampleLookAlikes()...); found {
			lack += " (" + other + " counts once it has that name)"
		}
	}
	for _, read := range a.code.EnvReads() {
		if read.Key == "" {
			key, known := a.keyFromSettings(read.Node)
			if read.Key = key; !known {
				result.findings = append(result.findings, unsure(read.Node, "which key of the environment is read here could not be worked out"))
			}
			if key == "" {
				continue
			}
		}
		ours := a.stack == Express || strings.HasPrefix(read.Key, "VITE_")
		if ours && !listed[read.Key] && !slices.Contains(setBySystem, read.Key) && !strings.HasPrefix(read.Key, "npm_") {
			listed[read.Key] = true
			result.findings = append(result.findings, at(read.Node, "%s is read here, and %s", read.Key, lack).about(read.Key))
		}
	}
	return result
}

var useEnvVariable = regexp.MustCompile(`use_env_variable["']?\s*:\s*["'](\w+)`)

// keyFromSettings knows the line that sequelize-cli writes into each app, whose key, if any, stands in its settings.
func (a *app) keyFromSettings(index syntax.Node) (key string, known bool) {
	if flow.Name(index) != "use_env_variable" {
		return "", false
	}
	for _, name := range a.files.Paths() {
		if path.Base(path.Dir(name)) == "config" && a.answersFor(name) {
			text, _ := a.files.Text(name) // The scan for credentials reports a file that cannot be read.
			if found := useEnvVariable.FindStringSubmatch(text); found != nil {
				return found[1], true
			}
		}
	}
	return "", true
}

// exampleLookAlikes are other names that people have given the file. The rule asks for one name, so they only earn a hint.
func (a *app) exampleLookAlikes() (names []string) {
	for _, file := range a.files.Paths() {
		if name := path.Base(file); name != ".env.example" && envfile.IsExample(name) {
			names = append(names, name)
		}
	}
	return names
}

// exampleKeys gives the keys that the app's .env.example and those above it set.
// It names the one that new keys belong in, which need not exist and is never another app's.
func (a *app) exampleKeys() (name string, listed map[string]bool, err error) {
	listed = map[string]bool{}
	for dir := a.dir; ; dir = path.Dir(dir) {
		if example := path.Join(dir, ".env.example"); a.files.Has(example) {
			if dir == a.dir || !slices.ContainsFunc(a.apps, func(other *app) bool { return other.dir == dir }) {
				name = cmp.Or(name, example)
			}
			text, failure := a.files.Text(example)
			err = cmp.Or(err, failure)
			for line := range strings.Lines(text) {
				key, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
				listed[strings.TrimSpace(key)] = true
			}
		}
		if dir == "." {
			return cmp.Or(name, a.path(".env.example")), listed, err
		}
	}
}

var (
	secretKey  = regexp.MustCompile(`(?i)secret|pass|pwd|key|token|credential|auth|salt|dsn|webhook`)
	plainValue = regexp.MustCompile(`^[\w./:,-]{1,60}$`)
)

// exampleFor gives the value that the source falls back on, unless it could be a
// credential. Without it, a copy of the example would set the key to nothing.
func exampleFor(read finding) string {
	value := defaultOf(read.node)
	text, isString := value.Literal()
	if !isString && value.Is("number", "true", "false") {
		text = value.Text()
	}
	if secretKey.MatchString(read.subject) || !plainValue.MatchString(text) || len(scan.File("example.js", read.subject+" = '"+text+"'")) > 0 {
		return ""
	}
	return text
}

func defaultOf(read syntax.Node) syntax.Node {
	switch {
	case read.Parent().IsFallback() && read.FieldName() == "left":
		return read.Parent().Field("right")
	case read.Is("object_assignment_pattern"):
		return read.Field("right")
	case read.Is("pair_pattern"):
		return read.Field("value").Field("right")
	}
	// In a schema it is z.number().default(80), or port({ default: 80 }).
	for call := range read.Field("value").Find("call_expression") {
		if flow.Name(call.Callee()) == "default" {
			return call.Argument(0)
		}
		if value := call.Argument(0).Property("default"); value.Exists() {
			return value
		}
	}
	return syntax.Node{}
}
