// Package exercised says which of the lines that a change touched have run.
package exercised

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"reprobe/engine/host/history"
	"reprobe/engine/source/routes"
	"reprobe/engine/source/syntax"
)

// Change is what was edited in an app's source.
type Change struct {
	project  *syntax.Project
	declared []routes.Route
	files    []*file
	// other lists the edited files that are gone, or are no source.
	other []string
}

// file is one source file of the head that was edited.
type file struct {
	*syntax.File
	// written are the lines of code that are new or altered, and gaps the lines before which code was only taken out.
	written, gaps []int
}

// NewChange takes the edits that led to project, which declares these routes.
func NewChange(edits []history.Edit, project *syntax.Project, declared []routes.Route) *Change {
	c := &Change{project: project, declared: declared}
	for _, edit := range edits {
		source := project.File(edit.Path)
		if source == nil {
			c.other = append(c.other, edit.Path)
			continue
		}
		f := &file{File: source}
		before, after := strings.Split(string(edit.Before), "\n"), strings.Split(string(edit.After), "\n")
		for _, hunk := range lcs.DiffLines(before, after) {
			count := len(f.written)
			for line := hunk.ReplStart + 1; line <= hunk.ReplEnd; line++ {
				if looksLikeCode(after[line-1]) && !isProse(project.NodeAt(f.Path, line, 0)) {
					f.written = append(f.written, line)
				}
			}
			if len(f.written) == count && slices.ContainsFunc(before[hunk.Start:hunk.End], looksLikeCode) {
				f.gaps = append(f.gaps, hunk.ReplEnd+1)
			}
		}
		c.files = append(c.files, f)
	}
	return c
}

func looksLikeCode(line string) bool {
	line = strings.Trim(line, " \t{}()[];,")
	return line != "" && !slices.ContainsFunc([]string{"//", "# ", "/*", "* ", "*/"}, func(mark string) bool { return strings.HasPrefix(line, mark) })
}

// isProse spots a comment or a docstring.
func isProse(n syntax.Node) bool {
	if !n.Is("string") && n.Ancestor("string").Exists() {
		n = n.Ancestor("string")
	}
	return n.Is("comment") || n.Is("string") && n.Parent().Is("expression_statement")
}

// Files lists the source files that were edited.
func (c *Change) Files() []string {
	var paths []string
	for _, f := range c.files {
		paths = append(paths, f.Path)
	}
	return paths
}

// MayReach says that a route's handler is in an edited file, or in one that imports it.
func (c *Change) MayReach() func(route string) bool {
	reaching, byFile := map[string]bool{}, map[string]bool{}
	for _, route := range c.declared {
		if !route.Handler.Exists() {
			continue
		}
		path := route.Handler.File().Path
		if _, known := byFile[path]; !known {
			imported := c.imported([]string{path})
			byFile[path] = slices.ContainsFunc(c.files, func(f *file) bool { return imported[f.Path] })
		}
		reaching[routes.Shape(route.Name())] = byFile[path]
	}
	return func(route string) bool {
		return reaching[routes.Shape(route)] || reaching[routes.Shape(routes.ForAnyMethod(route))]
	}
}

// imported gives these files, and all of the project's that they may load.
func (c *Change) imported(paths []string) map[string]bool {
	seen := map[string]bool{}
	for ; len(paths) > 0; paths = paths[1:] {
		source := c.project.File(paths[0])
		if source == nil || seen[source.Path] {
			continue
		}
		seen[source.Path] = true
		for _, taken := range source.Imports() {
			module := c.project.Locate(source, taken.Module)
			if paths = append(paths, module); source.IsPython() && module != "" && taken.Name != "" {
				paths = append(paths, c.project.Submodule(module, taken.Name))
			}
		}
	}
	return seen
}
