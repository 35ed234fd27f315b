package code

import (
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/prose"
)

var wordPattern = regexp.MustCompile(`[A-Z]+[a-z]*|[a-z]+`)

// Words splits camelCase, snake_case and any other text into lower-case words.
func Words(text string) []string {
	words := wordPattern.FindAllString(text, -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	return words
}

// HasWord says whether a whole word of the text, or its singular, is in a space-separated list.
func HasWord(text, list string) bool {
	wanted := strings.Fields(list)
	return slices.ContainsFunc(Words(text), func(word string) bool {
		return slices.Contains(wanted, word) || slices.Contains(wanted, prose.Singular(word))
	})
}

// Identifier joins words in the naming style of the file that holds at.
func Identifier(at Node, words ...string) string {
	if IsPython(at) {
		return strings.Join(words, "_")
	}
	name := ""
	for _, word := range words {
		if name != "" && word != "" {
			word = strings.ToUpper(word[:1]) + word[1:]
		}
		name += word
	}
	return name
}

const reserved = " and as async await break case catch class const continue def default del delete do elif else enum except export extends finally for from function global if import in is lambda let new not or package pass raise return static super switch this throw try typeof var void while with yield id type list dict max min sum next format input range filter map "

// FreeName is a variable name made of the words that hides nothing around at.
func FreeName(at Node, words ...string) string {
	if len(words) == 0 {
		words = []string{"value"}
	}
	for name := Identifier(at, words...); ; name = Identifier(at, words...) {
		taken := at.Lookup(name)
		if (!taken.Exists() || taken.Value == at.Function()) && !Mentions(Scope(at), name) && !strings.Contains(reserved, " "+name+" ") {
			return name
		}
		words = append(slices.Clone(words), "value")
	}
}
