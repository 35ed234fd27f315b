// Package repro writes a crash's steps as a shell script that replays them with curl.
package repro

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"reprobe/engine/prose"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
)

var (
	//go:embed replay.sh
	functions string
	//go:embed helper.cjs
	nodeHelper string
	//go:embed helper.py
	pythonHelper string
)

// Script replays the crash against $BASE_URL, with the runtime of the app's language for JSON.
// It exits 1 while the crash is there, 0 when it is gone, and 2 when it cannot tell.
func Script(crash report.Crash, actors []scenario.Actor, language string) string {
	w := &writer{indent: "  ", actors: actors, loggedIn: map[string]bool{}, variables: map[string]string{}}
	steps := crash.Scenario()
	for i, step := range steps {
		w.prepare(step)
		w.comment(fmt.Sprintf("Step %d, as %s: %s", i+1, step.Actor(), step))
		w.request(step, w.headersOf(step.Actor()))
		switch {
		case i == len(steps)-1:
			w.line("judge", showing(crash))
		case step.Intent.Varied:
			w.line("must_be_answered")
			w.captures(step)
		default:
			w.line("must_be_accepted")
			w.captures(step)
		}
	}
	runtime, helper := "node", nodeHelper
	if language == "python" {
		runtime, helper = "'python3 -I -S'", pythonHelper
	}
	return fmt.Sprintf(
		layout,
		oneLine(crash.Name()+": "+crash.Error),
		w.variablesText(),
		runtime,
		w.requiredText(),
		w.steps.String(),
		functions,
		helper,
	)
}

const layout = `#!/bin/sh
# %s
#
# Start the app on data that you can spare, then: BASE_URL=http://localhost:3000 sh THIS_FILE
# Exit 1: it still crashes. 0: the last step got an answer under 500. 2: this script cannot tell.
# REPRO_TIMEOUT is how many seconds an answer may take, 10 by default.
%s
runtime=%s

replay() {
%s%s}

%s
write_helper() {
  cat <<'END_OF_HELPER'
%sEND_OF_HELPER
}

set_up
replay
`

// showing names, for the judge of replay.sh, how the crash can be seen from outside.
func showing(crash report.Crash) string {
	switch {
	case crash.Kind != report.CrashHang && crash.Status > 0 && crash.Status < 500:
		return "unseen"
	case crash.Intermittent:
		return "sometimes"
	case crash.Kind == report.CrashExit:
		return "by-dying"
	}
	return "in-answer"
}

// writer gathers the body of the script's replay function.
type writer struct {
	steps    strings.Builder
	indent   string
	actors   []scenario.Actor
	loggedIn map[string]bool
	// variables says what each environment variable that the script reads is for. Those in required stand for masked values.
	variables map[string]string
	required  []string
}

func (w *writer) line(words ...string) {
	w.steps.WriteString(w.indent + strings.Join(words, " ") + "\n")
}

func (w *writer) comment(text string) { w.steps.WriteString("\n  # " + oneLine(text) + "\n") }

func oneLine(text string) string { return prose.Line(text, 200) }

func (w *writer) actor(name string) scenario.Actor {
	if scenario.IsAnonymous(name) {
		name = scenario.Anonymous
	}
	if i := slices.IndexFunc(w.actors, func(a scenario.Actor) bool { return a.Name == name }); i >= 0 {
		return w.actors[i]
	}
	return scenario.Actor{Name: name}
}

func (w *writer) headersOf(actor string) map[string]string { return w.actor(actor).Headers }

// prepare logs in whoever sends the step, and those whose values it uses.
func (w *writer) prepare(step scenario.Step) {
	w.logIn(w.actor(step.Actor()))
	for _, name := range step.Uses() {
		if actor, _, isActors := strings.Cut(name, "."); isActors {
			w.logIn(w.actor(actor))
		}
	}
}

func (w *writer) logIn(actor scenario.Actor) {
	if w.loggedIn[actor.Name] || len(actor.Steps)+len(actor.Values) == 0 {
		return
	}
	w.loggedIn[actor.Name] = true
	w.comment("Who " + actor.Name + " is")
	for _, name := range slices.Sorted(maps.Keys(actor.Values)) {
		if isName(name) {
			w.line(w.json(actor.Values[name], name).commands(), "| keep", name)
		}
	}
	// A login may itself need a header that the owner gave.
	given := maps.Clone(actor.Headers)
	maps.DeleteFunc(given, func(_, value string) bool { return strings.Contains(value, "{{") })
	for i, step := range actor.Steps {
		step.As = actor.Name
		w.prepare(step)
		w.comment(fmt.Sprintf("Logging in, as %s: %s", actor.Name, step))
		if i < len(actor.Steps)-1 {
			// The account may be left from an earlier replay, so only the login itself must work.
			w.line(strings.Join(append([]string{"if has_all"}, step.Uses()...), " ") + "; then")
			w.indent += "  "
			w.request(step, given, "logging-in")
			w.captures(step)
			w.indent = w.indent[2:]
			w.line("fi")
			continue
		}
		w.request(step, given, "logging-in")
		w.line("must_be_logged_in")
		w.captures(step)
	}
}

func prefixed(prefix string, names []string) (words []string) {
	for _, name := range names {
		words = append(words, prefix+quote(name))
	}
	return words
}

func (w *writer) variablesText() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(w.variables)) {
		fmt.Fprintf(&text, "# %s is %s.\n", name, oneLine(w.variables[name]))
	}
	return text.String()
}

func (w *writer) requiredText() string {
	var text strings.Builder
	for _, name := range w.required {
		fmt.Fprintf(&text, "  from_environment %s \"${%[1]s-}\" || cannot_tell 'set %[1]s; see the top of this script'\n", name)
	}
	return text.String()
}
