package routes

import (
	"cmp"
	"slices"
	"strings"

	"reprobe/engine/source/routes/internal/eval"
	"reprobe/engine/source/syntax"
)

// declareTableEntries reads the table of a router that the app wrote itself, as
// router.get(path, handler), add(method, path, handler) or {method, path, handler}.
// Such an entry spells its route better than the matching code does, and stands
// even where that code cannot be followed.
func (h *handle) declareTableEntries() {
	f := h.finder
	followed := map[syntax.Node][]int{}
	for i, d := range h.declarations {
		followed[d.handler] = append(followed[d.handler], i)
	}
	for _, file := range f.files {
		for site := range file.Root().Find("call_expression", "object", "array") {
			entry, ok := f.tableEntry(site)
			if !ok {
				continue
			}
			shape, prefixed := shapeOf(Normalize("express", entry.path.S)), false
			for _, i := range followed[entry.handler] {
				d := &h.declarations[i]
				if !slices.Equal(d.methods, entry.methods) {
					continue
				}
				if prefixed = prefixed || shapeOf(Normalize("express", d.path.S)) != shape; !prefixed {
					d.methods, entry.params = nil, d.params
				}
			}
			if !prefixed {
				h.add(entry)
			}
		}
	}
}

func (f *finder) tableEntry(site syntax.Node) (declaration, bool) {
	parts := site.Arguments()
	_, verb := site.Callee().Member()
	if !site.IsCall() {
		parts = site.Children()
	}
	if len(parts) < 2 || len(parts) > 6 {
		return declaration{}, false
	}
	d := declaration{site: site}
	verb = verbOf(cmp.Or(verb, site.Callee().Text()))
	for _, part := range parts {
		if part.Is("pair") {
			part = part.Field("value")
		}
		text, isText := f.project.StringValue(part)
		switch function := f.project.Resolve(part); {
		case function.IsFunction():
			d.handler = function
		case isText && strings.HasPrefix(text, "/"):
			d.path = eval.Text{S: braceParam.ReplaceAllString(text, ":$1"), Guessed: true}
		case isText:
			verb = cmp.Or(verb, verbOf(strings.ToLower(text)))
		}
	}
	d.methods = []string{verb}
	parameters := d.handler.Parameters()
	isCallback := len(parameters) > 0 && slices.Contains([]string{"err", "error", "res", "response"}, parameters[0].Name) && site.Function().Exists()
	pkg, _ := f.project.Origin(site.Callee())
	return d, verb != "" && d.path.S != "" && d.handler.Exists() && !isCallback && pkg == "" && !strings.HasPrefix(site.Callee().Text(), "$")
}
