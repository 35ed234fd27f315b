// Package prose shapes text for messages.
package prose

import (
	"regexp"
	"strings"
	"unicode"
)

// Cut keeps the first most runes of text, and marks that there were more.
func Cut(text string, most int) string {
	for i := range text {
		if most--; most < 0 {
			return text[:i] + "…"
		}
	}
	return text
}

var colour = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`)

// Plain takes a terminal's colours out of what a program printed.
func Plain(text string) string { return colour.ReplaceAllString(text, "") }

// Line puts untrusted text on one line, without characters that steer a terminal, and cuts it.
func Line(text string, most int) string {
	return Cut(strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	}), " "), most)
}

// irregular pairs the end of a plural with that of its singular.
var irregular = [][2]string{
	{"people", "person"}, {"children", "child"}, {"elves", "elf"}, {"halves", "half"}, {"calves", "calf"}, {"loaves", "loaf"},
	{"knives", "knife"}, {"quizzes", "quiz"}, {"atoes", "ato"}, {"aliases", "alias"}, {"analyses", "analysis"}, {"indices", "index"},
	{"alias", "alias"}, {"series", "series"}, {"species", "species"}, {"campuses", "campus"}, {"menus", "menu"}, {"skus", "sku"},
}

// Singular guesses the singular of an English noun in lower case.
func Singular(word string) string {
	for _, endings := range irregular {
		if stem, isIrregular := strings.CutSuffix(word, endings[0]); isIrregular {
			return stem + endings[1]
		}
	}
	endsIn := func(endings ...string) bool {
		for _, ending := range endings {
			if strings.HasSuffix(word, ending) {
				return true
			}
		}
		return false
	}
	switch {
	case endsIn("ies") && len(word) > 4 && !endsIn("movies", "cookies"):
		return word[:len(word)-3] + "y"
	case endsIn("sses", "xes", "ches", "shes", "statuses", "buses", "heroes") && !endsIn("caches"):
		return word[:len(word)-2]
	case endsIn("ss", "us", "is"):
		return word
	}
	return strings.TrimSuffix(word, "s")
}
