package launch

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var (
	urlInText = regexp.MustCompile("[a-z][\\w+]*://[^\\s\"'`]+")
	// portInText finds `port: 1`, `'PORT': '1'`, `DB_PORT || 1` and `getenv("DB_PORT", 1)`.
	portInText = regexp.MustCompile(`(?i)(\w*port)\b["'\])]*\s*(?::\s*int\s*)?(?:[:=,]|\|\||\?\?|or)\s*["']?(\d{2,5})\b`)
	// portInCall finds `new Redis(1` and `smtplib.SMTP("host", 1`.
	portInCall     = regexp.MustCompile(`(?i)(redis|smtp|smtp_ssl|redis\.createClient|MongoClient)\(\s*(?:[^,()]+,\s*)?(\d{2,5})\b`)
	passwordName   = regexp.MustCompile(`(?i)pass|pwd`)
	passwordInText = regexp.MustCompile(`(?i)(\w*(?:pass|password|passwd|pwd))\b[^\n"']*?(?:["']\s*[:,]\s*)?["']([^\n"']+)["']`)
	extensionInSQL = regexp.MustCompile(`(?i)create extension if not exists\s+\\?"?(\w+)`)
	replicaSetName = regexp.MustCompile(`(?i)replica_?set["']?\s*[:=]\s*["']?([\w-]+)`)
	webAddress     = regexp.MustCompile(`(?i)\b(listen|run|serve|fetch|request|get|createServer)\s*\(\s*\{?\s*$`)
)

// readSource finds the addresses that are written in code or in a settings file.
func (n *needs) readSource(text string) {
	for _, found := range findAll(urlInText, text, "://") {
		if u := parseServiceURL(text[found[0]:found[1]]); u.service != "" {
			n.readURL(u)
		}
	}
	// All else needs a driver, and most apps that have none are spared the search.
	if len(n.drivers) == 0 {
		return
	}
	for _, found := range findAll(portInText, text, "port") {
		if name := text[found[2]:found[3]]; !matchesAny(strings.ToLower(name), "*export", "*import", "*report", "*support") {
			n.addPort(text[found[4]:found[5]], n.serviceAround(text, found[0], name))
		}
	}
	for _, found := range findAll(portInCall, text, "redis", "smtp", "mongo") {
		n.addPort(text[found[4]:found[5]], serviceIn(text[found[2]:found[3]]))
	}
	for _, found := range findAll(passwordInText, text, "pass", "pwd") {
		password := text[found[4]:found[5]]
		n.guesses = append(n.guesses, password)
		if literal := strings.Trim(text[found[3]:found[4]], "\"' \t"); (literal == ":" || literal == "=") && !strings.Contains(password, " ") &&
			n.serviceAround(
				text,
				found[0],
				text[found[2]:found[3]],
			) != "" && looksLikeAddress.MatchString(text[max(0, found[0]-200):min(len(text), found[1]+200)]) {
			n.passwords = append(n.passwords, password)
		}
	}
	for _, found := range findAll(extensionInSQL, text, "extension") {
		n.extensions = distinct(append(n.extensions, strings.ToLower(text[found[2]:found[3]])))
	}
	for _, found := range findAll(replicaSetName, text, "replica") {
		n.replicaSet = cmp.Or(n.replicaSet, text[found[2]:found[3]])
	}
}

var looksLikeAddress = regexp.MustCompile(`(?i)host|\bport\b|service["']?\s*:`)

// findAll searches only the lines that hold one of these words, which is many times quicker.
func findAll(pattern *regexp.Regexp, text string, words ...string) (found [][]int) {
	offset := 0
	for line := range strings.Lines(text) {
		if lower := strings.ToLower(line); slices.ContainsFunc(words, func(word string) bool { return strings.Contains(lower, word) }) {
			for _, match := range pattern.FindAllStringSubmatchIndex(line, -1) {
				for i := range match {
					match[i] += offset
				}
				found = append(found, match)
			}
		}
		offset += len(line)
	}
	return found
}

// serviceAround gives the service that a key is about: by its own name, or by the block that it stands in.
func (n *needs) serviceAround(text string, at int, key string) string {
	head, body := enclosing(text, at)
	if webAddress.MatchString(head) {
		return ""
	}
	outer, _ := enclosing(text, max(0, at-len(body)-len(head)))
	head = head[strings.LastIndexByte(head, ';')+1:]
	if _, part := splitSetting(key); part != "" || len(key) > len("password") {
		// A name such as PRINTER_PORT says all.
		head, body, outer = "", "", ""
	}
	for _, context := range []string{wordBreak.ReplaceAllString(key, "${1}_$2"), head, body + firstLines(text[at:], body), outer} {
		if name := serviceIn(context); n.hasDriver(name) {
			return name
		}
		if anyDatabase.MatchString(context) {
			return cmp.Or(serviceIn(dialectInText.FindString(body+firstLines(text[at:], body))), n.mainDatabase())
		}
	}
	return ""
}

var (
	wordBreak     = regexp.MustCompile(`([a-z])([A-Z])`)
	dialectInText = regexp.MustCompile(`(?i)(dialect|type|client|engine)["']?\s*[:=].*`)
)

// firstLines is the rest of a block, if before shows that there is one.
func firstLines(rest, before string) string {
	if end := strings.IndexAny(rest, "{})"); before != "" && end >= 0 && end < longestBlock {
		return rest[:end]
	}
	return ""
}

const longestBlock = 600

// enclosing gives the line that opens the block around a place, and the block from there to the place.
// The block is the nearest open bracket, or else, as in YAML, the lines that are indented alike.
func enclosing(text string, at int) (head, body string) {
	lineStart := func(i int) int { return strings.LastIndexByte(text[:i], '\n') + 1 }
	depth := 0
	for i := at - 1; i >= max(0, at-longestBlock); i-- {
		switch text[i] {
		case ')', '}':
			depth++
		case '(', '{':
			if depth--; depth < 0 {
				return text[lineStart(i) : i+1], text[i:at]
			}
		}
	}
	indent := func(start int) int { return len(text[start:]) - len(strings.TrimLeft(text[start:], " \t")) }
	for start := lineStart(at); start > 0 && at-start < longestBlock; {
		above := lineStart(start - 1)
		if line := strings.TrimSpace(text[above:start]); indent(above) < indent(lineStart(at)) && line != "" {
			if !strings.HasSuffix(line, ":") {
				break
			}
			return text[above:start], text[start:at]
		}
		start = above
	}
	return "", ""
}
