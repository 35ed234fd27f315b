package verify

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/source/syntax"
)

// edit is a source file before the patch and after it. Either root may be none.
type edit struct {
	path          string
	before, after syntax.Node
}

func (t *trial) edits() []edit {
	var edits []edit
	for _, path := range slices.Sorted(maps.Keys(t.changes)) {
		e := edit{path: path}
		if file := t.Project.File(path); file != nil {
			e.before = file.Root()
		}
		if file := t.examiner.Project.File(path); file != nil {
			e.after = file.Root()
		}
		if !testFile.MatchString(path) {
			edits = append(edits, e)
		}
	}
	return edits
}

var (
	testFile = regexp.MustCompile(`(^|[/._])(tests?|spec|__tests__|e2e)([/._]|$)`)
	layout   = strings.NewReplacer(",]", "]", ",}", "}", ",)", ")", `"`, "'")
)

// plain is a node's text, less what a formatter would change.
func plain(n syntax.Node) string { return layout.Replace(strings.Join(strings.Fields(n.Text()), "")) }

// added lists the nodes of these kinds that the patch brings.
func (e edit) added(kinds ...string) []syntax.Node {
	return surplus(slices.Collect(e.after.Find(kinds...)), slices.Collect(e.before.Find(kinds...)))
}

// surplus gives the nodes that have no twin among the others.
func surplus(nodes, others []syntax.Node) []syntax.Node {
	counts := map[string]int{}
	for _, n := range others {
		counts[plain(n)]++
	}
	return slices.DeleteFunc(slices.Clone(nodes), func(n syntax.Node) bool {
		counts[plain(n)]--
		return counts[plain(n)] >= 0
	})
}

var fallback = regexp.MustCompile(`\?|\|\||&&|\b(if|or|and|getattr|setdefault|catch|except)\b|\.get\(|= ?(\[\]|\{\})`)

// gainsFallback says that the patch adds a way around a value that is absent, as the mending of a slip does not.
func (t *trial) gainsFallback() bool {
	return slices.ContainsFunc(t.edits(), func(e edit) bool {
		return len(fallback.FindAllString(e.after.Text(), -1)) > len(fallback.FindAllString(e.before.Text(), -1))
	})
}

// newlyNames says that the patched code has a word more often.
func (t *trial) newlyNames(word string) bool {
	pattern := regexp.MustCompile(`\b` + regexp.QuoteMeta(word) + `\b`)
	return slices.ContainsFunc(t.edits(), func(e edit) bool {
		return len(pattern.FindAllString(e.after.Text(), -1)) > len(pattern.FindAllString(e.before.Text(), -1))
	})
}
