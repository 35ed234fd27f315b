package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"reprobe/engine/prose"
	"reprobe/engine/scenario"
)

// Name is the crash's last request: "POST /orders".
func (c Crash) Name() string { return cmp.Or(c.Method, "GET") + " " + c.Request }

// Label is Name where space is short: a GET goes by its path alone.
func (c Crash) Label() string { return strings.TrimPrefix(c.Name(), "GET ") }

// Scenario gives the crash's steps. A stored crash without any is one GET.
func (c Crash) Scenario() scenario.Scenario {
	if len(c.Steps) > 0 {
		return c.Steps
	}
	return scenario.Scenario{{Method: cmp.Or(c.Method, "GET"), Route: c.Request, Headers: c.Headers}}
}

// NeedsSteps says that the last request's method and path are too little to see the crash again.
func (c Crash) NeedsSteps() bool {
	return len(c.Steps) > 1 || len(c.Steps) == 1 && (c.Steps[0].Actor() != scenario.Anonymous || SentText(c.Steps[0]) != "")
}

// OneCommand is the crash's curl line, where that alone shows the crash.
func (c Crash) OneCommand() string {
	if len(c.Steps) > 1 {
		return ""
	}
	return c.Curl
}

// StepLines numbers the crash's steps, one a line, if it needs them.
func (c Crash) StepLines() (lines []string) {
	if !c.NeedsSteps() {
		return nil
	}
	for i, step := range c.Steps {
		line := fmt.Sprintf("%d. %s: %s", i+1, step.Actor(), prose.CutMiddle(step.String(), longestShownRoute))
		if sent := SentText(step); sent != "" {
			line += "  " + sent
		}
		if kept := KeptText(step); kept != "" {
			line += "  -> " + kept
		}
		lines = append(lines, Printable(line))
	}
	return lines
}

const (
	longestShownRoute = 200
	longestShownValue = 60
	longestShownBody  = 400
)

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// SentText shows a step's headers and body on one line, with long values cut. The JSON report has them whole.
func SentText(step scenario.Step) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(step.Headers)) {
		parts = append(parts, "["+name+": "+prose.Cut(step.Headers[name], longestShownValue)+"]")
	}
	switch {
	case step.SendText != "":
		parts = append(parts, "text "+shortJSON(step.SendText))
	case step.Send != nil:
		parts = append(parts, shortJSON(step.Send))
	case len(step.SendForm) > 0:
		parts = append(parts, "form "+shortJSON(step.SendForm))
	}
	for _, name := range slices.Sorted(maps.Keys(step.SendFiles)) {
		file := step.SendFiles[name]
		parts = append(parts, fmt.Sprintf("file %s=%s (%s)", name, prose.Cut(file.Name, longestShownValue), Count(len(file.Content), "byte")))
	}
	return prose.CutMiddle(strings.Join(parts, " "), longestShownBody)
}

func shortJSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // A step holds nothing but JSON values.
	return jsonString.ReplaceAllStringFunc(strings.TrimSpace(text.String()), func(quoted string) string {
		var whole string
		if json.Unmarshal([]byte(quoted), &whole) != nil || utf8.RuneCountInString(whole) <= longestShownValue {
			return quoted
		}
		return fmt.Sprintf(`%s" (%d characters)`, prose.Cut(quoted, longestShownValue/3), utf8.RuneCountInString(whole))
	})
}

// KeptText says which values a step gives to later ones: "{{author}} = id".
func KeptText(step scenario.Step) string {
	var kept []string
	for _, name := range slices.Sorted(maps.Keys(step.Capture)) {
		kept = append(kept, scenario.Ref(name)+" = "+step.Capture[name])
	}
	return strings.Join(kept, ", ")
}

// Label names the crash that the candidate is meant for.
func (c Candidate) Label(crashes []Crash) string {
	if i := slices.IndexFunc(crashes, c.isFor); i >= 0 {
		return crashes[i].Label()
	}
	return c.Request
}

func (c Candidate) isFor(crash Crash) bool {
	return crash.Request == c.Request && (c.Fingerprint == "" || crash.Fingerprint == c.Fingerprint)
}
