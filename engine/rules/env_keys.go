package rules

import (
	"context"
	"slices"
	"strings"
)

var envKeysListed = rule{
	title:       "Each environment key that the code reads is listed in .env.example",
	explanation: "Whoever deploys the app learns from that file what to set; a key that is missing there fails in production.",
	reads:       source,
	check:       checkEnvKeys,
	fix: func(d *draft, found []finding) error {
		for _, f := range found {
			d.needEnv(envKey{name: f.subject})
		}
		return nil
	},
}

// setBySystem are keys that nobody who deploys an app needs to be told about.
var setBySystem = []string{"NODE_ENV", "HOME", "PATH", "PWD", "TMPDIR", "CI"}

func checkEnvKeys(_ context.Context, a *app) (result outcome) {
	name, listed, err := a.exampleKeys()
	if err != nil {
		return cannotTell(err)
	}
	for _, read := range a.code.EnvReads() {
		ours := a.stack == Express || strings.HasPrefix(read.Key, "VITE_")
		if ours && !listed[read.Key] && !slices.Contains(setBySystem, read.Key) && !strings.HasPrefix(read.Key, "npm_") {
			listed[read.Key] = true
			result.findings = append(result.findings, at(read.Node, "%s is read here, and %s does not list it", read.Key, name).about(read.Key))
		}
	}
	return result
}

// exampleKeys names the app's .env.example, whether or not it exists, and gives the keys that it sets.
func (a *app) exampleKeys() (name string, listed map[string]bool, err error) {
	listed = map[string]bool{}
	name, found := a.files.Nearest(a.dir, ".env.example")
	if !found {
		return a.path(".env.example"), listed, nil
	}
	text, err := a.files.Text(name)
	for line := range strings.Lines(text) {
		key, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		listed[strings.TrimSpace(key)] = true
	}
	return name, listed, err
}
