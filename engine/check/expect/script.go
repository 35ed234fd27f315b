package expect

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/report"
	"reprobe/engine/scenario"
)

// Script is a scenario that must be run from fresh data: a flow, or a single
// request that is more than a GET. A step without an actor is the default actor's.
type Script struct {
	// Key goes into the Script of each of its answers.
	Key   string
	Steps scenario.Scenario
}

// Has says that a check belongs to the flow which the script stands for.
func (s Script) Has(check report.Check) bool { return check.Flow != "" && s.Key == flowKey(check.Flow) }

// Scripts lists what must be run beside Requests, each once.
func (s *Set) Scripts() []Script {
	var scripts []Script
	for _, e := range s.inForce() {
		script, has := e.script()
		if has && !slices.ContainsFunc(scripts, func(other Script) bool { return other.Key == script.Key }) {
			scripts = append(scripts, script)
		}
	}
	return scripts
}

func (e entry) script() (Script, bool) {
	if e.flow != "" {
		return e.Script(), true
	}
	step := e.sends
	step.Route, step.Headers, step.Capture = e.request.Target, flatten(e.request.Header), nil
	return Script{e.request.Key(), scenario.Scenario{step}}, e.request.scripted() && !e.request.open
}

// Script gives a flow's.
func (d *Declaration) Script() Script { return Script{flowKey(d.flow), d.Scenario()} }

// DeclaresStep says whether an owner expects that status of a step as it is written, so that a declared 5xx is no crash.
func (s *Set) DeclaresStep(sent scenario.Step, status int) bool {
	return slices.ContainsFunc(s.inForce(), func(e entry) bool {
		if script, has := e.script(); e.flow == "" {
			return has && e.allows(status) && couldBe(script.Steps[0], sent)
		}
		return slices.ContainsFunc(e.steps, func(step *Declaration) bool { return step.allows(status) && couldBe(step.sends, sent) })
	})
}

// spareActor names the further accounts and strangers that a run makes or finds, and that a crash's steps may need.
var spareActor = regexp.MustCompile(`^(user|guest|seeded)\d+$`)

// ActorOf gives whose value a placeholder such as user.email names, or "".
func ActorOf(name string) string {
	if actor, _, dotted := strings.Cut(name, "."); dotted {
		return actor
	}
	return ""
}

// CheckActors refuses an actor that no run can have. named are those of the config.
func (s *Set) CheckActors(named []string) error {
	known := append([]string{scenario.Anonymous, scenario.User, scenario.Other}, named...)
	for _, e := range s.inForce() {
		actors := map[*node]string{}
		for _, step := range append([]*Declaration{e.Declaration}, e.steps...) {
			if step.sends.As != "" {
				actors[step.node.Get("as")] = step.sends.As
			}
		}
		for _, rule := range e.access {
			actors[rule.node] = rule.actor
		}
		for _, n := range slices.SortedFunc(maps.Keys(actors), func(a, b *node) int { return a.Start - b.Start }) {
			if !slices.Contains(known, actors[n]) && !spareActor.MatchString(actors[n]) {
				return n.Errorf(
					"there is no actor %q; there are %s, and more can be named under `actors` in config.yaml",
					actors[n],
					strings.Join(known, ", "),
				)
			}
		}
	}
	return nil
}

// couldBe says whether filling in the placeholders of written could give sent.
func couldBe(written, sent scenario.Step) bool {
	if written.Method != sent.Method || written.As != "" && written.As != sent.Actor() {
		return false
	}
	text := func(s scenario.Step) string { return fmt.Sprint(s.Route, " ", s.Send, s.SendForm, s.SendText) }
	rest, parts := text(sent), looseRef.Split(text(written), -1)
	for i, part := range parts {
		before, after, found := strings.Cut(rest, part)
		if !found || i == 0 && before != "" {
			return false
		}
		rest = after
	}
	return strings.HasSuffix(text(sent), parts[len(parts)-1])
}
