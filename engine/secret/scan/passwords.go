package scan

import (
	"path"
	"slices"
	"strings"
)

const (
	passwordName   = `(?:password|passwd|passphrase|passcode|pwd|(?:\b|_)pass)`
	credentialName = `(?:` + passwordName + `|secret|token|(?:api|secret|private|access|admin|master)[_-]?key|authorization)`
	quoted         = "['\"`]([^'\"`]{4,})['\"`]"
)

var (
	comparedWith  = lazily(`(?i)(typeof[ (][\w.?]*)?(` + credentialName + `)['"\])]*(?:\.trim\(\))?\s*[!=]==?\s*` + quoted)
	comparedFirst = lazily(`(?i)` + quoted + `\s*[!=]==?\s*[\w.?\['"-]*?(` + credentialName + `)\b['"\]]*\s*(?:[)&|;?]|$)`)
	givenInCode   = lazily(
		`(?i)(?:^|[{,(]|const|let|var)\s*[\w.'"]*?` + passwordName + `['"]?\s*(?:[:=]|=[\s\w.]*(?:\|\||\?\?))\s*` + quoted + `\s*(?:[,;})]|$)`,
	)
	givenAsValue = lazily(`(?i)^[^#]*?` + credentialName + `["']?[ \t]*[:=][ \t]*(?:"([^"]+)"|'([^']+)'|([^\s"'#&*!|>][^\s,]*)[ \t]*(?:#.*)?$)`)

	dataFile     = lazily(`(?i)\.(json[c5]?|ya?ml|toml|ini|cfg|conf|properties|env)$|(^|/)(\.env[^/]*|\.npmrc|[^/]*dockerfile[^/]*)$`)
	settingsFile = lazily(
		`(?i)conf|setting|secret|credential|compose|default|production|database|\bdb\b|\benv\b|docker|\.(ini|cfg|properties|npmrc)$`,
	)
	aboutOthers = lazily(`(?i)(^|/)(package\.json$|\.github/|lang|translations?/)|openapi|swagger|postman|schema|example|sample|template`)
	// onlyAWord matches what stands beside a credential's name without being one: a label, a type, a path, a key of the environment.
	onlyAWord = lazily(`(?i:password|passw|secret$|token$|^(string|number|object|undefined|null|none|true|false|required|optional|` +
		`text|hidden|bearer ?|basic ?|invalid|expired|missing|write|read)$)|^[A-Z][A-Z0-9]*(_[A-Z0-9]+)+$|^[/.~^<>=]|\||://|\$\{|\{\{`)
)

// FileAndPasswords adds to File the passwords that only their place gives away,
// since they look like any word: in a settings file, a constant or a comparison.
func FileAndPasswords(name, text string) []Secret {
	found := File(name, text)
	script := isScript(name)
	if illustrative().MatchString(name) || !script && (!dataFile().MatchString(name) || aboutOthers().MatchString(name)) {
		return found
	}
	number := 0
	for line := range strings.Lines(text) {
		const longestLine = 2000
		lower := strings.ToLower(line)
		if number++; len(line) > longestLine || !mentionsSecret(line) && !strings.Contains(lower, "token") && !strings.Contains(lower, "authoriz") {
			continue
		}
		matches := passwordsInSettings
		if script {
			matches = passwordsInCode
		}
		for _, m := range matches(name, strings.TrimSpace(line)) {
			seen := slices.ContainsFunc(found, func(s Secret) bool { return s.Line == number && strings.Contains(m.value, s.Value) })
			if !seen && !onlyAWord().MatchString(m.value) {
				found = append(found, Secret{Kind: m.kind, File: name, Line: number, Value: m.value})
			}
		}
	}
	return found
}

func passwordsInCode(name, line string) (found []match) {
	compared := func(subject, value string) {
		// Parsers compare tokens with short words.
		const shortestToken = 8
		if !strings.EqualFold(subject, "token") || len(value) >= shortestToken {
			found = append(found, match{"password", value})
		}
	}
	for _, m := range comparedWith().FindAllStringSubmatch(line, -1) {
		if m[1] == "" {
			compared(m[2], m[3])
		}
	}
	for _, m := range comparedFirst().FindAllStringSubmatch(line, -1) {
		compared(m[2], m[1])
	}
	for _, m := range givenInCode().FindAllStringSubmatch(line, -1) {
		// In a component, such a word is the label of a field.
		if value := m[1]; !IsPlaceholder(value) && !strings.Contains(value, " ") && !strings.HasSuffix(path.Ext(name), "x") {
			found = append(found, match{"password", value})
		}
	}
	return found
}

func passwordsInSettings(name, line string) (found []match) {
	for line != "" {
		m := givenAsValue().FindStringSubmatch(line)
		if m == nil {
			break
		}
		const shortest = 4
		value := strings.Join(m[1:], "")
		likely := settingsFile().MatchString(name) || hasRange(value, '0', '9') && !strings.Contains(value, " ")
		if line = line[len(m[0]):]; likely && len(value) >= shortest && !IsPlaceholder(value) {
			found = append(found, match{"password", value})
		}
	}
	return found
}
