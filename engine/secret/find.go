package secret

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
)

// place is the kind of text that is masked. The more rests on its staying whole, the less is masked in it.
type place int

const (
	// inProse is an error, a log or an answer. What only looks like a secret is masked too.
	inProse place = iota
	// inCode is a line of a patch.
	inCode
	// inRequest and inStep can be sent again. A step keeps even its odd bytes.
	inRequest
	inStep
	// inName is a route, a file's name or the like, where a plain word is never a secret.
	inName
)

type span struct{ start, end int }

// escapeDepth covers JSON inside JSON, and a URL inside a page.
const escapeDepth = 2

// find gives the places of the secrets in text, in order and apart.
func (m *Masker) find(text string, in place) []span {
	var spans []span
	at := 0
	for line := range strings.Lines(text) {
		for _, s := range m.findEscaped(strings.TrimRight(line, "\r\n"), in, escapeDepth) {
			spans = append(spans, span{at + s.start, at + s.end})
		}
		at += len(line)
	}
	if in == inProse {
		spans = append(spans, findByLook(text)...)
	}
	return merge(spans)
}

func (m *Masker) findEscaped(line string, in place, depth int) []span {
	var spans []span
	m.index.whole(line, func(at span, s *secret) {
		if s.standsAt(line[:at.start], line[at.start:at.end], line[at.end:], in) {
			spans = append(spans, at)
		}
	})
	if in == inProse {
		spans = append(spans, m.index.partial(line)...)
	}
	for _, e := range escapings {
		if depth == 0 || !strings.Contains(line, e.sign) {
			continue
		}
		if plain, origin := e.undo(line); plain != line {
			for _, s := range m.findEscaped(plain, in, depth-1) {
				spans = append(spans, span{origin[s.start], origin[s.end]})
			}
		}
	}
	return spans
}

var (
	credentialLead = regexp.MustCompile(
		`(?i)(pass(word|wd|phrase)?|pwd|secret|token|key|\bpin|bearer)( is)?["'\]]?(\s*(:|=+>?|\|\||\?\?|,)\s*|\s+)["'` + "`" + `]?$`,
	)
	userInURL     = regexp.MustCompile(`://[^\s/:@]*:$`)
	openReference = regexp.MustCompile(`\{\{[\w.-]*$`)
	colourCode    = regexp.MustCompile(`\x1b\[[\d;]*m$`)
)

// standsAt says whether the secret's text, between before and after, is the secret and not a word like it.
func (s *secret) standsAt(before, text, after string, in place) bool {
	const context, longWord = 80, 8
	before = before[max(len(before)-context, 0):]
	switch {
	case !s.plain && !s.common:
		return true
	case in == inName, s.guessed && in >= inRequest, openReference.MatchString(before) && strings.Contains(after, "}}"):
		return false
	case !s.common && len(text) >= longWord:
		return true
	case before != "" && isAlphanumeric(before[len(before)-1]) && !colourCode.MatchString(before), after != "" && isAlphanumeric(after[0]):
		return false
	case !s.common, userInURL.MatchString(before) && strings.HasPrefix(after, "@"):
		return true
	}
	quoted := strings.TrimRight(before, "\"'`") != before
	return credentialLead.MatchString(before) && (quoted || in != inCode && !continuesName(after))
}

func continuesName(after string) bool {
	return after != "" && (strings.Contains("/(_", after[:1]) || len(after) > 1 && after[0] == '.' && isAlphanumeric(after[1]))
}

// looks find a secret that nobody named. The first group is the secret.
var looks = []struct {
	sign    string
	pattern *regexp.Regexp
}{
	{"://", regexp.MustCompile("://[^\\s/:@'\"`]*:([^\\s/@'\"`$<{][^\\s/'\"`]*)@")},
	{"PRIVATE KEY", regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY-----\s*((?:[\w+/=\s]|\\+[nr])+)`)},
	{"eyJ", regexp.MustCompile(`\b(eyJ[\w-]{8,}\.eyJ[\w-]+(?:\.[\w-]*)?)`)},
	{"earer ", regexp.MustCompile(`\b[Bb]earer ([\w.~+/=-]{16,})`)},
	{"Basic ", regexp.MustCompile(`\bBasic ([A-Za-z0-9+/]{4,}=*)`)},
}

func findByLook(text string) (spans []span) {
	for _, look := range looks {
		if !strings.Contains(text, look.sign) {
			continue
		}
		for _, at := range look.pattern.FindAllStringSubmatchIndex(text, -1) {
			found := text[at[2]:at[3]]
			if _, isLogin := basicPassword(found); look.sign == "Basic " && !isLogin || look.sign == "earer " && isPlain(found) {
				continue
			}
			spans = append(spans, span{at[2], at[3]})
		}
	}
	return spans
}

func basicPassword(encoded string) (password string, isLogin bool) {
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	_, password, isLogin = strings.Cut(string(decoded), ":")
	return password, isLogin && err == nil && strings.ToValidUTF8(password, "") == password
}

func merge(spans []span) (merged []span) {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for _, s := range spans {
		if last := len(merged) - 1; last >= 0 && s.start <= merged[last].end {
			merged[last].end = max(merged[last].end, s.end)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}
