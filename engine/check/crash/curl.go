package crash

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/host/proc"
	"reprobe/engine/report"
)

var (
	notInVariable = regexp.MustCompile(`\W`)
	inQuotes      = strings.NewReplacer("$", `\$`, "`", "\\`", `"`, `\"`, `\`, `\\`)
)

// curl leaves the port, and the value of each header that may be a secret, to the reader's shell.
func curl(c report.Crash, credentials []string) string {
	command := "curl -i"
	for _, name := range credentials {
		if _, replaced := c.Headers[name]; !replaced {
			command += ` -H "` + inQuotes.Replace(name) + ": $" + strings.ToUpper(notInVariable.ReplaceAllString(name, "_")) + `"`
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Headers)) {
		header := name + ": " + c.Headers[name]
		if c.Headers[name] == "" {
			header = name + ";"
		}
		command += " -H " + proc.Quote(header)
	}
	return command + ` "http://localhost:$PORT"` + proc.Quote(c.Request)
}
