package exercised

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"reprobe/engine/host/witness"
	"reprobe/engine/report/comparison"
	"reprobe/engine/source/routes"
	"reprobe/engine/source/syntax"
)

// Seen is what is known of the head's lines: which could run, which ran as it started, and which ran for a request.
type Seen struct{ Executable, AtBoot, Serving witness.Lines }

// Add takes more lines into a set.
func Add(to, lines witness.Lines) {
	for path, numbers := range lines {
		to[path] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(to[path], numbers))))
	}
}

func has(lines witness.Lines, path string, line int) bool {
	_, found := slices.BinarySearch(lines[path], line)
	return found
}

// Measure counts the changed lines that ran. Where code was only taken out of a function, the line that follows stands for it.
func (c *Change) Measure(seen Seen) comparison.Lines {
	result := comparison.Lines{LeftOut: slices.Clone(c.other)}
	roots := slices.Collect(maps.Keys(seen.Executable))
	for _, route := range c.declared {
		if route.Handler.Exists() {
			roots = append(roots, route.Handler.File().Path)
		}
	}
	var loadable map[string]bool
	for _, f := range c.files {
		m := measure{Change: c, file: f, seen: seen, functions: functionsOf(f.File)}
		if m.isLoaded = len(seen.Executable[f.Path]) > 0; !m.isLoaded && loadable == nil {
			loadable = c.imported(roots)
		}
		// A file that a request could have loaded, and none did, is code that did not run.
		if !m.isLoaded && (!loadable[f.Path] || len(m.functions) == 0) {
			result.LeftOut = append(result.LeftOut, f.Path)
			continue
		}
		m.addTo(&result)
	}
	slices.Sort(result.LeftOut)
	return result
}

// function is the lines of one. Its body may begin on the line that declares it.
type function struct {
	syntax.Node
	first, body, last int
}

// functionsOf lists each function ahead of those within it.
func functionsOf(source *syntax.File) []function {
	var functions []function
	for n := range source.Root().Find("arrow_function", "function_expression", "function", "function_declaration", "method_definition",
		"generator_function", "generator_function_declaration", "function_definition") {
		body := n.Field("body")
		if !body.Exists() {
			continue
		}
		f := function{n, n.Line(), body.Line(), source.LineOf(n.End() - 1)}
		if statement := body.Child(0); body.Is("statement_block") && statement.Exists() {
			f.body = statement.Line()
		}
		functions = append(functions, f)
	}
	return functions
}

type measure struct {
	*Change
	*file
	seen      Seen
	functions []function
	isLoaded  bool
}

func (m measure) addTo(result *comparison.Lines) {
	lines := slices.Clone(m.written)
	for _, gap := range m.gaps {
		if line, found := m.standIn(gap); found {
			lines = append(lines, line)
		}
	}
	slices.Sort(lines)
	continues := false
	for _, line := range slices.Compact(lines) {
		f, inFunction := m.owner(line)
		isIdle := inFunction && !m.entered(f)
		if isIdle {
			span := comparison.Span{File: m.Path, Line: f.first, LastLine: f.last, Function: cmp.Or(f.Label(), "a function")}
			if !slices.Contains(result.FunctionsNotRun, span) {
				result.FunctionsNotRun = append(result.FunctionsNotRun, span)
			}
		}
		if m.isLoaded && !has(m.seen.Executable, m.Path, line) && !isIdle {
			continue
		}
		result.ChangedLines++
		switch last := len(result.NotRun) - 1; {
		case !isIdle && m.ran(line):
			result.RanLines, continues = result.RanLines+1, false
		case continues && line <= result.NotRun[last].LastLine+2:
			result.NotRun[last].LastLine = line
		default:
			result.NotRun, continues = append(result.NotRun, comparison.Span{File: m.Path, Line: line, LastLine: line}), true
		}
	}
}

func (m measure) ran(line int) bool {
	return has(m.seen.Serving, m.Path, line) || has(m.seen.AtBoot, m.Path, line)
}

// standIn gives the line of the same function that follows a gap, or else the one before it.
func (m measure) standIn(gap int) (line int, found bool) {
	for _, f := range slices.Backward(m.functions) {
		// Nothing closes a function in Python, so what is missing from its end leaves a gap just after it.
		if gap <= f.first || gap > f.last && (!m.IsPython() || gap > f.last+1) {
			continue
		}
		for line = gap; line <= f.last; line++ {
			if has(m.seen.Executable, m.Path, line) {
				return line, true
			}
		}
		for line = gap - 1; line > f.body && !has(m.seen.Executable, m.Path, line); {
			line--
		}
		return line, true
	}
	return 0, false
}

// owner gives the function that a line belongs to. A callback with no name is part of the function around it.
func (m measure) owner(line int) (function, bool) {
	for _, f := range slices.Backward(m.functions) {
		if f.first <= line && line <= f.last && (f.FunctionName() != "" || m.isHandler(f) || !f.Function().Exists() && f.body > f.first) {
			return f, true
		}
	}
	return function{}, false
}

func (m measure) isHandler(f function) bool {
	return slices.ContainsFunc(m.declared, func(route routes.Route) bool { return route.Handler == f.Node })
}

// entered says that the function's body ran. The line that declares one runs at boot, whether or not it is ever called.
func (m measure) entered(f function) bool {
	hasCode := false
	for line := f.body; line <= f.last; line++ {
		if has(m.seen.Serving, m.Path, line) || line > f.first && has(m.seen.AtBoot, m.Path, line) {
			return true
		}
		hasCode = hasCode || has(m.seen.Executable, m.Path, line)
	}
	return m.isLoaded && !hasCode || f.body == f.first && !m.isHandler(f) && m.isCalledAtBoot(f.FunctionName())
}

func (m measure) isCalledAtBoot(name string) bool {
	for path := range m.seen.AtBoot {
		source := m.project.File(path)
		if source == nil || name == "" || !strings.Contains(string(source.Source), name) {
			continue
		}
		for call := range source.Root().Find("call_expression", "call") {
			callee, around := call.Callee().Dotted(), call.Function()
			isDeclaredThere := around.Exists() && around.Line() == call.Line()
			if (callee == name || strings.HasSuffix(callee, "."+name)) && !isDeclaredThere && has(m.seen.AtBoot, path, call.Line()) {
				return true
			}
		}
	}
	return false
}

// SoleLine gives the changed line, as file:line, if only one is among those that ran and nothing but code was edited.
func (c *Change) SoleLine(ran ...witness.Lines) string {
	var places []string
	for _, f := range c.files {
		for _, line := range slices.Concat(f.written, f.gaps) {
			if slices.ContainsFunc(ran, func(lines witness.Lines) bool { return f.ranAt(lines, line) }) {
				places = append(places, fmt.Sprintf("%s:%d", f.Path, line))
			}
		}
	}
	if len(places) != 1 || len(c.other) > 0 {
		return ""
	}
	return places[0]
}

func (f *file) ranAt(ran witness.Lines, line int) bool {
	return has(ran, f.Path, line) || slices.Contains(f.gaps, line) && has(ran, f.Path, line-1)
}

// Blame gives a changed line among those that one request ran, as file:line, and prefers one that holds the word.
// With none, it gives the first changed line that holds the word, or "".
func (c *Change) Blame(ran witness.Lines, word string) string {
	best, bestRank := "", 0
	for _, f := range c.files {
		text := strings.Split(string(f.Source), "\n")
		for _, line := range slices.Concat(f.written, f.gaps) {
			rank := 0
			if f.ranAt(ran, line) {
				rank += 2
			}
			if word != "" && line <= len(text) && strings.Contains(text[line-1], word) {
				rank++
			}
			if rank > bestRank {
				best, bestRank = fmt.Sprintf("%s:%d", f.Path, line), rank
			}
		}
	}
	return best
}
