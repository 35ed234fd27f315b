package crash

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/host/proc"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
)

var (
	notInVariable = regexp.MustCompile(`\W`)
	inQuotes      = strings.NewReplacer("$", `\$`, "`", "\\`", `"`, `\"`, `\`, `\\`)
)

// curl leaves the port, and the value of each header that may be a secret, to the reader's shell.
func curl(sent scenario.Step, credentials []string) string {
	words := []string{"curl", "-i"}
	if sent.Method != "GET" {
		words = append(words, "-X", proc.Quote(sent.Method))
	}
	for _, name := range credentials {
		if _, replaced := sent.Headers[name]; !replaced {
			words = append(words, `-H "`+inQuotes.Replace(name)+": $"+strings.ToUpper(notInVariable.ReplaceAllString(name, "_"))+`"`)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(sent.Headers)) {
		header := name + ": " + sent.Headers[name]
		if sent.Headers[name] == "" {
			header = name + ";"
		}
		words = append(words, "-H", proc.Quote(header))
	}
	return strings.Join(append(append(words, bodyOptions(sent)...), `"http://localhost:$PORT"`+proc.Quote(sent.Route)), " ")
}

func bodyOptions(sent scenario.Step) []string {
	var words []string
	switch kind, body := execute.Encode(sent); {
	case len(sent.SendFiles) > 0:
		for _, name := range slices.Sorted(maps.Keys(sent.SendForm)) {
			words = append(words, "--form-string", proc.Quote(name+"="+scenario.Text(sent.SendForm[name])))
		}
		for _, name := range slices.Sorted(maps.Keys(sent.SendFiles)) {
			words = append(words, "-F", proc.Quote(name+"=@"+sent.SendFiles[name].Name))
		}
	case kind != "":
		words = append(words, "-H", proc.Quote("Content-Type: "+kind), "--data-raw", proc.Quote(string(body)))
	}
	return words
}
