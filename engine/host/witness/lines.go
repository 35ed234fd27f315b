package witness

import (
	"path/filepath"
	"slices"
)

// maxFiles bounds the lines that are kept, against an app that floods.
const maxFiles = 50_000

// Lines holds line numbers in order, by the file's path from the copy's root.
type Lines map[string][]int

func (l Lines) with(file string, lines []int) Lines {
	lines = slices.DeleteFunc(lines, func(line int) bool { return line < 1 })
	if len(lines) == 0 || !filepath.IsLocal(file) || len(l) >= maxFiles {
		return l
	}
	if l == nil {
		l = Lines{}
	}
	lines = append(lines, l[file]...)
	slices.Sort(lines)
	l[file] = slices.Compact(lines)
	return l
}

// TakeLines gives the lines that were reported to have run since the last call.
func (w *Witness) TakeLines() Lines {
	w.catchUp()
	lines := w.ran
	w.ran = nil
	return lines
}

// TakeExecutable gives the lines that were reported in answer to AskExecutable.
func (w *Witness) TakeExecutable() Lines {
	w.catchUp()
	lines := w.executable
	w.executable = nil
	return lines
}
