package minimize

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/scenario"
)

// Inline leaves out the reads that are only there for a value, and writes that value
// where it is used. It holds where the app gives the same value on every boot.
func Inline(steps scenario.Scenario, values map[string]any) scenario.Scenario {
	var kept scenario.Scenario
	known := map[string]any{}
	for i, step := range steps {
		isUsed := slices.ContainsFunc(steps[i+1:], func(later scenario.Step) bool { return slices.ContainsFunc(later.Uses(), step.Gives) })
		if !step.Reads() || !isUsed {
			kept = append(kept, step.Fill(known))
			continue
		}
		for name := range step.Capture {
			known[name] = values[name]
		}
	}
	return kept
}

var (
	serial = regexp.MustCompile(`\d+`)
	// A run makes as many accounts and strangers as it needs, and each is as good as the first.
	spareAccount = regexp.MustCompile(`^` + scenario.User + `\d+$`)
	guest        = regexp.MustCompile(`^` + scenario.Guest + `\d+$`)
)

// Tidy drops the captures that nothing uses, and numbers the others afresh. Where a scenario
// has room for them, it puts user and other in the place of spare accounts, and anonymous in a guest's.
func Tidy(steps scenario.Scenario) scenario.Scenario {
	used, actors := map[string]bool{}, []string{}
	for _, step := range steps {
		actors = append(actors, step.Actor())
		for _, name := range step.Uses() {
			used[name] = true
			if actor, _, isActors := strings.Cut(name, "."); isActors {
				actors = append(actors, actor)
			}
		}
	}
	names := actorNames(actors)
	tidy := make(scenario.Scenario, len(steps))
	for i, step := range steps {
		step.As, step.Capture = step.Actor(), maps.Clone(step.Capture)
		maps.DeleteFunc(step.Capture, func(name, _ string) bool { return !used[name] })
		for _, name := range slices.Sorted(maps.Keys(step.Capture)) {
			names[name] = unused(serial.ReplaceAllString(name, ""), names)
		}
		tidy[i] = step.Rename(func(name string) string {
			first, rest, dotted := strings.Cut(name, ".")
			switch {
			case names[first] == "":
				return name
			case dotted:
				return names[first] + "." + rest
			default:
				return names[first]
			}
		})
	}
	return tidy
}

func actorNames(actors []string) map[string]string {
	names := map[string]string{}
	for _, actor := range actors {
		var plain []string
		if spareAccount.MatchString(actor) {
			plain = []string{scenario.User, scenario.Other}
		} else if guest.MatchString(actor) {
			plain = []string{scenario.Anonymous}
		}
		i := slices.IndexFunc(plain, func(name string) bool {
			return !slices.Contains(actors, name) && !slices.Contains(slices.Collect(maps.Values(names)), name)
		})
		if i >= 0 && names[actor] == "" {
			names[actor] = plain[i]
		}
	}
	return names
}

func unused(stem string, names map[string]string) string {
	name := stem
	for n := 2; slices.Contains(slices.Collect(maps.Values(names)), name); n++ {
		name = fmt.Sprint(stem, n)
	}
	return name
}
