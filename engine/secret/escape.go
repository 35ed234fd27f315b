package secret

import (
	"encoding/hex"
	"encoding/json"
	"html"
	"regexp"
	"strings"
)

// escaping is one way to spell text. Every library escapes other characters, so
// the text is unescaped and searched, and no list of spellings is kept.
type escaping struct {
	sign     string
	sequence *regexp.Regexp
	decode   func(sequence string) string
}

var escapings = []escaping{
	{"%", regexp.MustCompile(`%[[:xdigit:]]{2}`), func(sequence string) string { return fromHex(sequence[1:]) }},
	{"&", regexp.MustCompile(`&#?\w{2,8};`), html.UnescapeString},
	{`\`, regexp.MustCompile(`(?:\\u[[:xdigit:]]{4})+|\\x[[:xdigit:]]{2}|\\[^u]`), fromBackslash},
}

// undo also gives, for each byte of the result and for its end, the place in line that it came from.
func (e escaping) undo(line string) (string, []int) {
	var plain strings.Builder
	origin := make([]int, 0, len(line)+1)
	at := 0
	keepUpTo := func(end int) {
		for plain.WriteString(line[at:end]); at < end; at++ {
			origin = append(origin, at)
		}
	}
	for _, found := range e.sequence.FindAllStringIndex(line, -1) {
		keepUpTo(found[0])
		decoded := e.decode(line[found[0]:found[1]])
		for range len(decoded) {
			origin = append(origin, at)
		}
		plain.WriteString(decoded)
		at = found[1]
	}
	keepUpTo(len(line))
	return plain.String(), append(origin, len(line))
}

// fromBackslash reads an escape of JSON, JavaScript or Python.
func fromBackslash(sequence string) string {
	var decoded string
	switch {
	case sequence[1] == 'x' && len(sequence) > 2:
		return fromHex(sequence[2:])
	case json.Unmarshal([]byte(`"`+sequence+`"`), &decoded) == nil:
		return decoded
	}
	return sequence[1:]
}

func fromHex(digits string) string {
	decoded, _ := hex.DecodeString(digits) // The pattern took only hex digits.
	return string(decoded)
}
