package scan

import (
	"math"
	"regexp"
	"strings"
	"sync"
)

// lazily keeps a pattern from slowing the start of commands that never use it.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// signingPlaces are what stands before a word that tokens or cookies are signed with.
const signingPlaces = `\bsecret(?:OrKey)?\s*:|process\.env\.\w*SECRET\w*\s*(?:\|\||\?\?)|` +
	`(?i:(?:jwt|token|session|cookie)_?secret(?:_?key)?|\bsecret_?key)\s*[:=]|\bjwt\.(?:sign|verify)\((?:\{[^}]*\}|[\w.]+),`

var (
	passwordInURL = lazily("://([^\\s:/@'\"`]*):([^\\s/@'\"`]{3,})@[\\w.-]")
	namedSecret   = lazily(
		"(?i)(?:secret|password|passwd|pwd|passphrase|(?:api|secret|private)_?key)['\"]?\\s*(?:[:=]|\\|\\||\\?\\?)\\s*['\"`]([^\\s'\"`]{8,})['\"`]",
	)
	// A signing secret needs no randomness to be one: any word that tokens or cookies are signed with is.
	signingSecret = lazily(`(?:` + signingPlaces + `)\s*` + "['\"`]([a-z][^'\"`]{5,})['\"`]")
	longLiteral   = lazily("['\"`]([A-Za-z0-9+/_=-]{32,128})['\"`]")
	placeholder   = lazily(
		`(?i)^[$<%{\[(#]|\$\{|\{\{|example|placeholder|change.?(me|this)|your.?(own|api|secret|pass|key|token|db)|dummy|xxxx|\*\*\*|\.\.\.|^(my|db|the|test)?[_-]?(pass(word|wd)?|pwd|secret|postgres|root|admin|guest|test)$`,
	)
	notRandom = lazily(`(?i)abcdef|012345|123456|^sha\d+-|^iVBOR|^R0lGOD|/.*/.*/|[_-].*[_-].*[_-].*[_-]`)
)

// IsPlaceholder recognises a value that only stands where a credential would.
func IsPlaceholder(value string) bool { return placeholder().MatchString(value) }

// byPatterns finds what gitleaks leaves out: passwords in URLs, passwords with
// punctuation, and random strings under an innocent name.
func byPatterns(name, text string) []match {
	var found []match
	if strings.Contains(text, "://") {
		for _, m := range passwordInURL().FindAllStringSubmatch(text, -1) {
			if user, password := m[1], m[2]; password != user && !IsPlaceholder(password) {
				found = append(found, match{"password-in-url", password})
			}
		}
	}
	if !isScript(name) {
		return found
	}
	if mentionsSecret(text) {
		for _, m := range namedSecret().FindAllStringSubmatch(text, -1) {
			if value := m[1]; hasRange(value, '0', '9') && entropy(value) >= 3 && !IsPlaceholder(value) && value[0] != '/' &&
				!strings.Contains(value, "://") {
				found = append(found, match{"password", value})
			}
		}
	}
	if mentionsSigning(text) {
		for _, m := range signingSecret().FindAllStringSubmatch(text, -1) {
			if !IsPlaceholder(m[1]) {
				found = append(found, match{"signing-secret", m[1]})
			}
		}
	}
	if longestToken(text) >= 32 {
		for _, m := range longLiteral().FindAllStringSubmatch(text, -1) {
			if looksRandom(m[1]) {
				found = append(found, match{"high-entropy-string", m[1]})
			}
		}
	}
	return found
}

func mentionsSecret(text string) bool {
	lower := strings.ToLower(text)
	return strings.Contains(lower, "secret") || strings.Contains(lower, "pass") || strings.Contains(lower, "pwd") || strings.Contains(lower, "key")
}

func mentionsSigning(text string) bool {
	return strings.Contains(text, "secret") || strings.Contains(text, "Secret") || strings.Contains(text, "SECRET") || strings.Contains(text, "jwt.")
}

func looksRandom(value string) bool {
	return hasRange(value, '0', '9') && hasRange(value, 'a', 'z') && hasRange(value, 'A', 'Z') &&
		entropy(value) >= 4.5 && !notRandom().MatchString(value) && !IsPlaceholder(value)
}

func hasRange(text string, low, high rune) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return low <= r && r <= high })
}

// entropy is Shannon's, in bits for each byte.
func entropy(text string) (bits float64) {
	var counts [256]int
	for i := range len(text) {
		counts[text[i]]++
	}
	for _, count := range counts {
		if count > 0 {
			share := float64(count) / float64(len(text))
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
