package reply

import (
	"slices"
	"strconv"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/source/syntax"
)

// imitated copies a refusal of the same function that has a text for a body, or is an error
// of the app's own: res.status(400).send('No name'), throw new HttpError(404, 'No pet').
func (w Writer) imitated(at node, r Refusal) []string {
	style := edit.StyleOf(at)
	for exit := range at.Function().FindOwn("return_statement", "throw_statement", "raise_statement") {
		numbers, texts := slices.Collect(exit.Find(code.Numbers...)), slices.Collect(exit.Find(code.Strings...))
		if len(numbers) != 1 || len(texts) != 1 || !isRefusal(statusOf(numbers[0])) || strings.Contains(exit.Text(), "\n") ||
			code.Has(exit, code.Objects...) || code.Has(exit, "keyword_argument") || exit.Ancestor(code.Catches...).Exists() ||
			code.IsCall(
				exit.Child(0),
				"render",
				"redirect",
				"render_template",
			) || code.Named(code.CallTaking(texts[0]), "render_template", "render") ||
			!code.VisibleAt(exit, code.Statement(at)) || exit.Is(code.Throws...) && code.CatchAllAround(at).Exists() {
			continue
		}
		return []string{strings.NewReplacer(texts[0].Text(), style.Quote(r.Message), numbers[0].Text(), strconv.Itoa(r.Status)).Replace(exit.Text())}
	}
	return nil
}

// InvalidStatus is what the app answers to a body that it finds fault with: 400, or 422 if it prefers that.
func (w Writer) InvalidStatus(at syntax.Node) int {
	for _, numbers := range [][]node{slices.Collect(at.Function().Find(code.Numbers...)), slices.Collect(w.All(code.Numbers...))} {
		counts := map[int]int{}
		for _, number := range numbers {
			counts[statusOf(number)]++
		}
		if counts[422] > counts[400] {
			return 422
		} else if counts[400] > 0 {
			return 400
		}
	}
	if w.Uses("fastapi") {
		return 422
	}
	return 400
}
