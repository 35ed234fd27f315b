package generate

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"time"
	"unicode"

	"github.com/dlclark/regexp2/v2"

	"reprobe/engine/source/inputs"
)

// lookaround is what Go cannot parse, and what only forbids.
var lookaround = regexp.MustCompile(`\(\?<?[=!](?:[^()\\]|\\.|\([^()]*\))*\)`)

// matching gives the first candidate that fits the shape's pattern, or else a text that is made from the pattern.
func matching(shape inputs.Shape, serial int, candidates []string) string {
	expression, err := regexp2.Compile(shape.Pattern)
	if err != nil {
		return candidates[0]
	}
	expression.MatchTimeout = 100 * time.Millisecond
	fits := func(text string) bool {
		matches, _ := expression.MatchString(text)
		return matches && (shape.Min == nil || len(text) >= int(*shape.Min)) && (shape.Max == nil || len(text) <= int(*shape.Max))
	}
	if parsed, err := syntax.Parse(lookaround.ReplaceAllString(shape.Pattern, ""), syntax.Perl); err == nil {
		for _, stretch := range []int{4, 1, 12, 40} {
			w := patternWriter{serial: serial, stretch: stretch}
			w.write(parsed)
			candidates = append(candidates, w.text.String())
		}
	}
	for _, candidate := range candidates {
		if fits(candidate) {
			return candidate
		}
	}
	return candidates[0]
}

// patternWriter spends its serial on the choices that a pattern leaves, so that other serials give other texts.
type patternWriter struct {
	text            strings.Builder
	serial, stretch int
}

func (w *patternWriter) write(re *syntax.Regexp) {
	switch re.Op {
	case syntax.OpLiteral:
		w.text.WriteString(string(re.Rune))
	case syntax.OpCharClass:
		w.choose(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		w.choose([]rune{'a', 'z'})
	case syntax.OpAlternate:
		w.write(re.Sub[0])
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range re.Sub {
			w.write(sub)
		}
	case syntax.OpStar, syntax.OpPlus, syntax.OpRepeat:
		times := max(re.Min, 1)
		if re.Sub[0].Op == syntax.OpCharClass || re.Sub[0].Op == syntax.OpAnyCharNotNL {
			times = max(re.Min, w.stretch)
		}
		if re.Op == syntax.OpRepeat && re.Max >= 0 {
			times = min(times, re.Max)
		}
		for i := 0; i < times && w.text.Len() < 10_000; i++ {
			w.write(re.Sub[0])
		}
	}
}

// choose takes a letter or digit of the class where it has any. Zero comes last, as few numbers may begin with it.
func (w *patternWriter) choose(ranges []rune) {
	var allowed []rune
	for _, r := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ1234567890" {
		for i := 0; i+1 < len(ranges); i += 2 {
			if ranges[i] <= r && r <= ranges[i+1] && (len(allowed) == 0 || unicode.IsUpper(r) == unicode.IsUpper(allowed[0])) {
				allowed = append(allowed, r)
			}
		}
	}
	switch {
	case len(allowed) > 0:
		w.text.WriteRune(allowed[w.serial%len(allowed)])
		w.serial /= len(allowed)
	case len(ranges) > 1:
		w.text.WriteRune(min(max(ranges[0], ' '), ranges[len(ranges)-1]))
	}
}
