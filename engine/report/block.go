package report

import (
	"fmt"
	"io"
	"strings"
	"unicode"
)

// Block is labelled lines for a terminal, under a headline.
type Block struct {
	lines []blockLine
}

type blockLine struct {
	label, text string
	// word begins a headline, and is the only part in colour.
	word string
	tone tone
}

// tone is an ANSI style. Only a verdict of healthy is green.
type tone string

const (
	toneGood    tone = "1;32"
	toneAmber   tone = "1;33"
	toneBad     tone = "1;31"
	toneUnknown tone = "1;35"
	toneStrong  tone = "1"
)

const labelWidth = 11

func (b *Block) head(label, word, scope string, t tone) {
	b.lines = append(b.lines, blockLine{label: label, word: word, text: " (" + scope + ")", tone: t})
}

// Add appends a line for each text that is not empty.
func (b *Block) Add(label string, texts ...string) {
	for _, text := range texts {
		if text != "" {
			b.lines = append(b.lines, blockLine{label: label, text: text})
		}
	}
}

// Write prints the block. A label is printed once for each run of lines that share it.
func (b Block) Write(w io.Writer, colour bool) error {
	var out strings.Builder
	for i, line := range b.lines {
		label, word := line.label, line.word
		if i > 0 && b.lines[i-1].label == label {
			label = ""
		}
		if colour && word != "" {
			word = "\x1b[" + string(line.tone) + "m" + word + "\x1b[0m"
		}
		fmt.Fprintf(&out, "%-*s %s%s\n", labelWidth, label, word, Printable(line.text))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// Printable keeps an app's text from moving a terminal's cursor, or from forging a line of its own.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, text)
}
