package rules

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// setsEnvironment matches the files in which a repository gives keys their values.
	setsEnvironment = regexp.MustCompile(`(?i)(^|/)(\.env[^/]*|[^/]*\.env|[^/]*(docker|container)file[^/]*|procfile|` +
		`(package|app|vercel|ecosystem[^/]*|pm2[^/]*)\.json|[^/]*\.config\.c?js)$|\.(ya?ml|toml|sh|tf|service)$`)
	notProduction = regexp.MustCompile(`(?i)(^|[/._-])(dev|development|local|test|tests|testing|e2e|ci|override|docs?|workflows)([/._-]|$)`)
)

// onlyMode says that of the environment's keys, a value was seen to use NODE_ENV alone.
func onlyMode(keys []string) bool {
	return len(keys) > 0 && !slices.ContainsFunc(keys, func(key string) bool { return key != "NODE_ENV" })
}

// setToWildcard finds where the repository itself sets one of the keys to *, or to a list that holds it.
func (a *app) setToWildcard(keys []string) (found []finding) {
	if len(keys) == 0 {
		return nil
	}
	quoted := make([]string, len(keys))
	for i, key := range keys {
		quoted[i] = regexp.QuoteMeta(key)
	}
	setting := regexp.MustCompile(`(?m)^(?:[^#/\n]|/[^/#\n]|://)*?\b(` + strings.Join(quoted, "|") + `)["'\]]*` +
		`(?:\s*value:|[ \t]*(?:(?:\|\||\?\?)?=|:-?)|[ \t])[ \t]*(?:\$\{\w+:?-)?[\\"'\[]*(?:[^\s"',]+, ?)*\*(?:[\\"',}\s]|$)`)
	for _, name := range a.files.Paths() {
		deploys := setsEnvironment.MatchString(name) && !notProduction.MatchString(a.relative(name)) && a.answersFor(name)
		if !deploys && !a.hasSource(name) || a.files.Ignored(name, false) && !strings.Contains(name, "prod") {
			continue
		}
		text, _ := a.files.Text(name) // The scan for credentials reports a file that cannot be read.
		if !slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(text, key) }) {
			continue
		}
		for _, match := range setting.FindAllStringSubmatchIndex(text, -1) {
			key := text[match[2]:match[3]]
			found = append(found, inFile(name, 1+strings.Count(text[:match[2]], "\n"), "%s is set to *, so every origin is allowed", key).about(key))
		}
	}
	return found
}
