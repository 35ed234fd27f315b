package launch

import (
	"path"
	"regexp"
	"strings"
)

// read is how the source uses a variable.
type read struct {
	// optional says that the source has a value to fall back on, and fallback is that value if it is written out.
	optional bool
	fallback string
	// orSQLite says that the file which reads it knows of SQLite too.
	orSQLite bool
}

var (
	readsEnvironment = regexp.MustCompile(`\benv\b|environ|getenv|Settings|[cC]onfig`)
	upperName        = regexp.MustCompile(`\b([A-Z][A-Z0-9_]{3,})\b(.*)`)
	// settingsField is pydantic's, which it reads from the environment in any case.
	settingsField = regexp.MustCompile(`(?m)^ +([a-z]+_[a-z_]+)(: .*)`)
	fallsBack     = regexp.MustCompile(
		`^(?:["'\])!]*\s*(?:\|\||\?\?|or\b)|["']\s*,\s*(?:default\s*=)?|: [\w\[\]| ]+ =|:.*\.default\()\s*(?:["']([^"']*)["'])?`,
	)
)

// findReads lists the variables with a service's kind of name that the source may read.
func (n *needs) findReads() map[string]read {
	reads := map[string]read{}
	for file, text := range n.sources {
		if !matchesAny(path.Ext(file), ".*js", ".*ts", ".py", ".prisma") || !readsEnvironment.MatchString(text) {
			continue
		}
		note := func(name, rest string) {
			if _, part := splitSetting(name); part == "" {
				return
			}
			r := reads[name]
			if match := fallsBack.FindStringSubmatch(rest); match != nil {
				r.optional, r.fallback = true, max(r.fallback, match[1])
			}
			r.orSQLite = r.orSQLite || strings.Contains(text, "sqlite")
			reads[name] = r
		}
		for rest := text; ; {
			found := upperName.FindStringSubmatchIndex(rest)
			if found == nil {
				break
			}
			note(rest[found[2]:found[3]], rest[found[4]:found[5]])
			rest = rest[found[3]:]
		}
		if strings.Contains(text, "BaseSettings") {
			for _, match := range settingsField.FindAllStringSubmatch(text, -1) {
				note(strings.ToUpper(match[1]), match[2])
			}
		}
	}
	return reads
}
