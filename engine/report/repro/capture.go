package repro

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/scenario"
)

// captures writes what scenario.Pick does. A value that is not there stops the script only when a step needs it.
func (w *writer) captures(step scenario.Step) {
	for _, name := range slices.Sorted(maps.Keys(step.Capture)) {
		if !isName(name) {
			continue
		}
		where := step.Capture[name]
		kind, rest, _ := strings.Cut(where, ":")
		switch kind + ":" {
		case scenario.FromHeader, scenario.FromLocation, scenario.FromFirstMatch, scenario.FromLastMatch:
			w.line("capture", quote(name), kind, quote(rest))
		case scenario.FromMail:
			variable := variableFor("mail." + name)
			w.variables[variable] = "what the first group of " + rest + " finds in the mail that the app sends. A terminal is asked for it"
			w.line("from_mail", quote(name), variable, `"${`+variable+`-}"`)
		default:
			if keys, simple := keysOf(where); simple {
				w.line("capture", quote(name), "json", quote(toJSON(keys)))
			} else {
				w.line("remark", quote("a script cannot follow the path "+where))
			}
		}
	}
}

// isName says that a placeholder can refer to the name. The script keeps each value in a file of that name.
func isName(name string) bool {
	return placeholder.FindString(scenario.Ref(name)) == scenario.Ref(name)
}

var pathStep = regexp.MustCompile(`^(?:\.?\[(-?\d+|\*)\]|\.?\[("(?:\\.|[^"\\])*")\]|\.?\['([^'\\]*)'\]|\.([^.\[\]]+))`)

// keysOf reads a path of names, indexes and wildcards, but no filter, slice or descent.
func keysOf(path string) (keys []string, simple bool) {
	keys = []string{}
	if path == "$" || strings.HasPrefix(path, "$.") || strings.HasPrefix(path, "$[") {
		path = path[1:]
	} else if path != "" && path[0] != '.' {
		path = "." + path
	}
	for path != "" {
		step := pathStep.FindStringSubmatch(path)
		if step == nil || step[2] != "" && json.Unmarshal([]byte(step[2]), &step[2]) != nil {
			return nil, false
		}
		keys, path = append(keys, strings.Join(step[1:], "")), path[len(step[0]):]
	}
	return keys, true
}
