package value

import (
	"regexp"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// Pattern is a regular expression.
type Pattern struct {
	source string
	// Match fails when a pattern that needs backtracking takes too long.
	Match func(text string) (bool, error)
}

// CompilePattern takes Go's syntax, and falls back on JavaScript's for the
// lookarounds and backreferences that Go leaves out.
func CompilePattern(source string) (*Pattern, error) {
	linear, err := regexp.Compile(source)
	if err == nil {
		return &Pattern{source, func(text string) (bool, error) { return linear.MatchString(text), nil }}, nil
	}
	backtracking, fallbackErr := regexp2.Compile(source, regexp2.ECMAScript)
	if fallbackErr != nil {
		return nil, err
	}
	backtracking.MatchTimeout = time.Second
	return &Pattern{source, func(text string) (bool, error) {
		matched, err := backtracking.MatchString(text)
		if err != nil {
			return false, errSlowPattern
		}
		return matched, nil
	}}, nil
}

func (p *Pattern) String() string { return p.source }
