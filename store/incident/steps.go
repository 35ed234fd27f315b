package incident

import (
	"encoding/json"
	"strings"

	"reprobe/engine/scenario"
)

// Postgres keeps no NUL, and a step may need one to crash the app. So a stored step has the symbol ␀ in its place.
var (
	withoutNUL = strings.NewReplacer(`\\`, `\\`, `\u0000`, "␀")
	withNUL    = strings.NewReplacer("␀", `\u0000`)
)

// StorableStep gives a step as it is stored.
func StorableStep(step scenario.Step) scenario.Step { return respelt(step, withoutNUL) }

// StepsAsSent gives stored steps as they must be replayed.
func StepsAsSent(stored scenario.Scenario) (steps scenario.Scenario) {
	for _, step := range stored {
		steps = append(steps, respelt(step, withNUL))
	}
	return steps
}

func respelt(step scenario.Step, replacer *strings.Replacer) scenario.Step {
	encoded, err := json.Marshal(step)
	changed := scenario.Step{Intent: step.Intent}
	if text := replacer.Replace(string(encoded)); err != nil || text == string(encoded) || json.Unmarshal([]byte(text), &changed) != nil {
		return step
	}
	return changed
}

// Steps is the scenario that shows a crash of a backend, and nil for any other incident.
func (i *Incident) Steps() scenario.Scenario {
	if i.Kind != KindCrash || i.Evidence.Crash == nil {
		return nil
	}
	return StepsAsSent(i.Evidence.Crash.Scenario())
}
