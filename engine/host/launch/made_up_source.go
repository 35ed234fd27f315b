package launch

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	// variableRead takes the `if` before a read, and the variable.
	variableRead = regexp.MustCompile(`(if \(?)?(?:os\.|process\.)?(?:\benv\.|\benv\[["']|` +
		`(?:environ(?:\.get)?|getenv|\benv(?:\.\w+)?|[cC]onfigService\.get\w*(?:<\w+>)?)[\[(]\s*["']|\bconfig\(["'])([A-Z][A-Z0-9_]+)\b`)
	settingsPrefix = regexp.MustCompile(`env_prefix\s*=\s*["'](\w+)`)
)

// variablesRead maps each variable that the code reads to whether it does without it somewhere.
func (n *needs) variablesRead() map[string]bool {
	optional := map[string]bool{}
	for file, text := range n.sources {
		if !matchesAny(path.Ext(file), ".*js", ".*ts", ".py") {
			continue
		}
		for _, at := range findAll(variableRead, text, "env", "config") {
			name, rest := text[at[4]:at[5]], text[at[5]:min(len(text), at[5]+200)]
			onlyTested := at[3] > at[2] && !refusesValue.MatchString(rest)
			optional[name] = optional[name] || onlyTested || fallsBack.MatchString(rest) && !blankDefault.MatchString(rest)
		}
	}
	return optional
}

var (
	blankDefault = regexp.MustCompile(`^["'\])]*\s*(\|\||\?\?|or|,)\s*(""|''|None)|^["']\s*,\s*cast=\w+\)`)
	refusesValue = regexp.MustCompile(`^["'\])]*\s*(is None|===? (undefined|null)|\.length)`)
)

// saidOf is what a failure says of a variable: its lines, each with the indented ones that follow.
func saidOf(name, failure string) string {
	return strings.Join(
		regexp.MustCompile(`(?m)^.*\b`+name+`\b.*(?:\n\s+[^\sA-Z].*){0,2}|^`+strings.ToLower(name)+`\n.*|^`+name+`\n.*`).FindAllString(failure, -1),
		"\n",
	)
}

// rulesFor gives the code that reads or declares a variable, with its decorators and chained calls.
func (n *needs) rulesFor(name string) string {
	lower := strings.ToLower(name)
	rule := regexp.MustCompile(`(?m)(?:^\s*@.*\n)*^.*\b` + name + `\b.*(?:\n\s*\..*)*`)
	field := regexp.MustCompile(`(?m)^ +` + lower + `: .*`)
	var rules []string
	for _, file := range slices.Sorted(maps.Keys(n.sources)) {
		switch text := n.sources[file]; {
		case !matchesAny(path.Ext(file), ".*js", ".*ts", ".py"):
		case strings.Contains(text, name):
			rules = append(rules, rule.FindAllString(text, -1)...)
		case strings.Contains(text, "BaseSettings"):
			rules = append(rules, field.FindAllString(text, -1)...)
		}
	}
	return strings.Join(rules, "\n")
}

// prefixOf gives what pydantic puts before the name of a field to make that of its variable.
func (n *needs) prefixOf(field string) string {
	for _, file := range slices.Sorted(maps.Keys(n.sources)) {
		if text := n.sources[file]; strings.Contains(text, "env_prefix") && strings.Contains(text, field) {
			if match := settingsPrefix.FindStringSubmatch(text); match != nil {
				return match[1]
			}
		}
	}
	return ""
}
