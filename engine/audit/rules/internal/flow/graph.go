package flow

import (
	"slices"

	"reprobe/engine/source/syntax"
)

// Graph is a project with what each of its files imports.
type Graph struct {
	*syntax.Project
	// Scripts are the project's files, less those in Python.
	Scripts   []*syntax.File
	packages  map[*syntax.File][]string
	needs     map[*syntax.File][]*syntax.File
	importers map[*syntax.File][]*syntax.File
}

// NewGraph reads the imports of every file.
func NewGraph(project *syntax.Project) *Graph {
	g := &Graph{
		Project:   project,
		packages:  map[*syntax.File][]string{},
		needs:     map[*syntax.File][]*syntax.File{},
		importers: map[*syntax.File][]*syntax.File{},
	}
	for _, file := range project.Files() {
		if file.IsPython() {
			continue
		}
		g.Scripts = append(g.Scripts, file)
		for _, taken := range file.Imports() {
			if needed := project.File(project.Locate(file, taken.Module)); needed != nil {
				g.needs[file], g.importers[needed] = append(g.needs[file], needed), append(g.importers[needed], file)
			} else if pkg, _ := syntax.OutsideName(file, taken.Module); pkg != "" {
				g.packages[file] = append(g.packages[file], pkg)
			}
		}
	}
	return g
}

// Imports says whether a file imports one of the packages.
func (g *Graph) Imports(file *syntax.File, packages ...string) bool {
	return slices.ContainsFunc(g.packages[file], func(pkg string) bool { return slices.Contains(packages, pkg) })
}

// IsImported says whether another file imports this one.
func (g *Graph) IsImported(file *syntax.File) bool { return len(g.importers[file]) > 0 }

// Needed gives the files and all that they import, however indirectly.
func (g *Graph) Needed(files ...*syntax.File) map[*syntax.File]bool { return closure(g.needs, files) }

// Needing gives the files and all that import them, however indirectly.
func (g *Graph) Needing(files ...*syntax.File) map[*syntax.File]bool {
	return closure(g.importers, files)
}

func closure(edges map[*syntax.File][]*syntax.File, from []*syntax.File) map[*syntax.File]bool {
	reached := map[*syntax.File]bool{}
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		if file := queue[0]; !reached[file] {
			reached[file] = true
			queue = append(queue, edges[file]...)
		}
	}
	return reached
}
