package compare

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/page"
)

const contextWords = 4

func wordsOfPage(body []byte) []string { return strings.Fields(page.Text(body)) }

// formsOf gives what each input of each form is filled in with. A form's number of copies, as in a table's rows, is left to the text.
func formsOf(body []byte) any {
	forms := map[string]any{}
	for _, form := range page.Parse(body).Forms {
		segments := strings.Split(form.Action, "/")
		for i, segment := range segments {
			if Outline(segment) != segment {
				segments[i] = ":id"
			}
		}
		inputs := map[string]any{}
		for _, field := range form.Fields {
			inputs[field.Name] = form.Shown[field.Name]
		}
		name := strings.TrimSpace(form.Method + " " + strings.Join(segments, "/"))
		if known, isCopy := forms[name].(map[string]any); isCopy {
			for key, value := range known {
				inputs[key] = value
			}
		}
		forms[name] = inputs
	}
	return forms
}

// sentWords gives the words of a scenario's own values, which a page shows among those of its template.
func sentWords(t *execute.Transcript) map[string]bool {
	words := map[string]bool{}
	for _, x := range slices.Concat(t.Logins, t.Exchanges) {
		scenario.Step{Send: x.Sent.Send, SendForm: x.Sent.SendForm}.Replace(func(text string) string {
			for word := range strings.FieldsSeq(text) {
				words[word] = true
			}
			return text
		})
	}
	return words
}

func placeAfter(words []string) string {
	if len(words) == 0 {
		return "(text)"
	}
	return "(text after " + outline(words[len(words)-1]) + ")"
}

// text compares word by word. A place is named by the word before it, so that a clock on a page hides no other change there.
// Its field is named by the last word that the app wrote itself, which is the same for every record.
func (d *differ) text(before, after []string) {
	plainWords := func(a Answer, words []string) []string {
		plain := make([]string, len(words))
		for i, word := range words {
			plain[i] = a.Plain(word)
		}
		return plain
	}
	was, now := plainWords(d.before, before), plainWords(d.after, after)
	if slices.Equal(was, now) {
		return
	}
	excerpt := func(words []string, start, end int) string {
		return "text: " + strings.Join(words[max(start-contextWords, 0):min(end+contextWords, len(words))], " ")
	}
	for _, edit := range lcs.DiffLines(was, now) {
		own := edit.Start
		for own > 0 && d.before.sentWords()[strings.Trim(before[own-1], `"'`)] {
			own--
		}
		found := Difference{
			Kind: ValueChanged, Place: placeAfter(was[:edit.Start]), Field: placeAfter(was[:own]),
			Before: excerpt(before, edit.Start, edit.End), After: excerpt(after, edit.ReplStart, edit.ReplEnd),
			Depth: d.depth(strings.Join(before[edit.Start:edit.End], " "), strings.Join(after[edit.ReplStart:edit.ReplEnd], " ")),
		}
		if sameItems(was, now) {
			found.Place, found.Field, found.Depth, found.Reordered = "(text)", "(text)", inWords, true
			d.add(found)
			return
		}
		d.add(found)
	}
}
