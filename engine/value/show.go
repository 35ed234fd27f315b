package value

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"reprobe/engine/prose"
)

const maxShown = 120

// Show writes v short enough for a message.
func Show(v any) string { return cutBetweenWords(revealed(JSON(v)), maxShown) }

// revealed escapes what would let two unequal texts look alike: a no-break
// space, a character without width, or an accent that stands by itself.
func revealed(text string) string {
	decomposed := !norm.NFC.IsNormalString(text)
	var out strings.Builder
	for _, r := range text {
		if r != ' ' && r <= 0xffff && (unicode.In(r, unicode.Z, unicode.Cf) || decomposed && unicode.Is(unicode.Mn, r)) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Outline completes a sentence about v: "has id, name" or "is a list of 3".
func Outline(v any) string {
	if object, ok := v.(map[string]any); ok && len(object) > 0 {
		return "has " + cutBetweenWords(strings.Join(slices.Sorted(maps.Keys(object)), ", "), maxShown)
	}
	if list, ok := v.([]any); ok && len(list) > 0 {
		return "is a list of " + strconv.Itoa(len(list))
	}
	return "is " + Show(v)
}

// Contrast reads like "expected 108, got 8". Of two values that are too long to
// show whole, it gives the first place where they differ.
func Contrast(want, got any) string { return contrast("", want, got) }

func contrast(path string, want, got any) string {
	at := func(path, text string) string {
		if path == "" {
			return text
		}
		return "at " + path + ", " + text
	}
	if max(len(JSON(want)), len(JSON(got))) > maxShown && Type(want) == Type(got) {
		switch want := want.(type) {
		case map[string]any:
			got := got.(map[string]any)
			for _, key := range slices.Sorted(maps.Keys(want)) {
				if found, has := got[key]; !has {
					return at(Field(path, key), "expected "+Show(want[key])+", but it is absent")
				} else if !Equal(want[key], found) {
					return contrast(Field(path, key), want[key], found)
				}
			}
			for _, key := range slices.Sorted(maps.Keys(got)) {
				if _, wanted := want[key]; !wanted {
					return at(Field(path, key), "expected no such field, got "+Type(got[key]))
				}
			}
		case []any:
			got := got.([]any)
			if len(want) != len(got) {
				return at(path, fmt.Sprintf("expected a list of %d, got one of %d", len(want), len(got)))
			}
			for i := range want {
				if !Equal(want[i], got[i]) {
					return contrast(Item(path, i), want[i], got[i])
				}
			}
		case string:
			if got, isText := got.(string); isText {
				if same := sameWords(want, got); same > 0 {
					return at(path, "expected "+Show("…"+want[same:])+", got "+Show("…"+got[same:]))
				}
			}
		}
	}
	return at(path, "expected "+Show(want)+", got "+Show(got))
}

// sameWords gives the length of the whole words with which both texts begin.
func sameWords(a, b string) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return strings.LastIndexAny(a[:n], " \n") + 1
}

// cutBetweenWords leaves no beginning of a secret, which masking would miss.
func cutBetweenWords(text string, most int) string {
	cut := prose.Cut(text, most)
	if cut == text {
		return text
	}
	return cut[:strings.LastIndexAny(cut, ` ",`)+1] + "…"
}
