package repair

import (
	"encoding/json"
	"fmt"
	"strings"

	"reprobe/engine/scenario"
	"reprobe/engine/secret"
)

const maxStepTextBytes, maxStepBytes = 300, 4 << 10

// describeSteps tells a model which requests lead to a crash, one on each line.
func describeSteps(steps scenario.Scenario) string {
	if len(steps) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString("Steps from fresh data, of which the last crashes. {{name}} is a value captured from an earlier answer:\n")
	for _, step := range steps {
		var fields any
		encoded, _ := json.Marshal(step) // A step holds nothing but JSON values.
		decoder := json.NewDecoder(strings.NewReader(string(encoded)))
		decoder.UseNumber()
		_ = decoder.Decode(&fields)
		var line strings.Builder
		encoder := json.NewEncoder(&line)
		encoder.SetEscapeHTML(false)
		if _ = encoder.Encode(abridged("", fields)); line.Len() > maxStepBytes {
			line.Reset()
			fmt.Fprintf(&line, "%s %s as %s, with a body of %d bytes\n", step.Method, step.Path(), step.Actor(), len(encoded))
		}
		text.WriteString("  " + line.String())
	}
	return text.String()
}

// abridged leaves out credentials, uploads and long texts. It never cuts one, which could leave half of a secret.
func abridged(name string, value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			if name != "" || key != "capture" {
				value[key] = abridged(key, member)
			}
		}
	case []any:
		for i, item := range value {
			value[i] = abridged(name, item)
		}
	case string:
		credential := secret.NamesCredential(name) && value != "" && !strings.HasSuffix(value, "}}")
		if credential || name == "base64" || len(value) > maxStepTextBytes {
			return fmt.Sprintf("<a text of %d bytes>", len(value))
		}
	}
	return value
}
