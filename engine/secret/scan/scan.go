// Package scan finds credentials in the text of a file, with the rules
// of gitleaks and a few of its own.
package scan

import (
	"math/bits"
	"path"
	"slices"
	"strings"
)

// Secret is one credential. Its Value must never be shown.
type Secret struct {
	// Kind names the shape, such as "stripe-access-token".
	Kind  string
	File  string
	Line  int
	Value string
	// Commit is set for one that was found in the history.
	Commit string
}

type match struct{ kind, value string }

var (
	passedOver = lazily(
		`(?i)(^|/)(node_modules|vendor|\.yarn)/|(\.(min\.js|min\.css|map|svg|lock|lockb|snap)|[-.]lock\.(json|yaml)|shrinkwrap\.json)$`,
	)
	// In these files, something that merely looks like a password is nearly always made up.
	illustrative = lazily(
		`(?i)(^|/)(tests?|__tests__|__mocks__|mocks?|testing|fixtures?|e2e|cypress|docs?|locales?|i18n)/|\.(test|spec|stories|mock)\.|\.(mdx?|rst|txt|http|example|sample)$`,
	)
)

// Worth says whether a file of that name is scanned at all: lockfiles, minified
// and vendored code are full of hashes and hold nothing of the project's own.
func Worth(name string) bool { return !passedOver().MatchString(name) }

func isScript(name string) bool {
	return slices.Contains([]string{".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx"}, path.Ext(name))
}

// File finds the credentials in a text. Binary data has none.
func File(name, text string) []Secret {
	if strings.Contains(text[:min(len(text), 8000)], "\x00") {
		return nil
	}
	var found []Secret
	number, start, previous := 0, 0, 0
	for line := range strings.Lines(text) {
		number++
		if mayHoldSecret(line) {
			for _, m := range scanPassage(name, passage(text, previous, start, start+len(line))) {
				firstLine, _, _ := strings.Cut(m.value, "\n")
				if strings.Contains(line, firstLine) {
					found = append(found, Secret{Kind: m.kind, File: name, Line: number, Value: m.value})
				}
			}
		}
		previous, start = start, start+len(line)
	}
	return found
}

// passage widens a line to the name on the line above it, or to the end of a key that it opens.
func passage(text string, previous, start, end int) string {
	const longestKey = 16 << 10
	if strings.Contains(text[start:end], "-----BEGIN") {
		end = min(len(text), end+longestKey)
	}
	above := strings.TrimSpace(text[previous:start])
	if strings.HasSuffix(above, "=") || strings.HasSuffix(above, ":") || strings.HasSuffix(above, "||") {
		start = previous
	}
	return text[start:end]
}

func scanPassage(name, text string) []match {
	guess := !illustrative().MatchString(name)
	var all, distinct []match
	if longestToken(text) >= 16 || hasMixedToken(text) || strings.Contains(text, "-----BEGIN") {
		all = byGitleaks(name, text, guess && hasMixedToken(text))
	}
	if guess {
		all = append(all, byPatterns(name, text)...)
	}
	for _, m := range all {
		overlaps := func(seen match) bool {
			return strings.Contains(seen.value, m.value) || strings.Contains(m.value, seen.value)
		}
		if m.value != "" && !slices.ContainsFunc(distinct, overlaps) {
			distinct = append(distinct, m)
		}
	}
	return distinct
}

// mayHoldSecret is the cheap test that spares nearly every line the patterns.
func mayHoldSecret(line string) bool {
	return longestToken(line) >= 16 || hasMixedToken(line) || strings.Contains(line, "-----BEGIN") ||
		strings.Contains(line, "://") && strings.Contains(line, "@") ||
		strings.ContainsAny(line, "\"'`") && (mentionsSigning(line) || hasRange(line, '0', '9') && mentionsSecret(line))
}

func isTokenByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '-' || c == '+' || c == '/' || c == '='
}

func longestToken(text string) (longest int) {
	for i, run := 0, 0; i < len(text); i++ {
		if run++; !isTokenByte(text[i]) {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}

// hasMixedToken looks for a run that is more than a word, and has the twelve
// different characters without which its entropy is too low for gitleaks.
func hasMixedToken(text string) bool {
	var seen [2]uint64
	mixed := false
	for i := range len(text) {
		c := text[i]
		if !isTokenByte(c) && c != '.' {
			seen, mixed = [2]uint64{}, false
			continue
		}
		seen[c/64] |= 1 << (c % 64)
		mixed = mixed || '0' <= c && c <= '9' || c == '+'
		if mixed && bits.OnesCount64(seen[0])+bits.OnesCount64(seen[1]) >= 12 {
			return true
		}
	}
	return false
}

// Mask hides each of the values in a text, line by line so that it works on a diff.
func Mask(text string, values []string) string {
	for _, value := range values {
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); line != "" {
				text = strings.ReplaceAll(text, line, "[hidden]")
			}
		}
	}
	return text
}
