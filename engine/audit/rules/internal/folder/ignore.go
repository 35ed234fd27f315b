package folder

import (
	"path"
	"slices"
	"strings"
)

// pattern is one line of a .gitignore, as gitignore(5) reads it.
type pattern struct {
	segments    []string
	negated     bool
	foldersOnly bool
}

func parsePatterns(text string) []pattern {
	var patterns []pattern
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.TrimRight(line, "\r\n")
		for strings.HasSuffix(line, " ") && !strings.HasSuffix(line, `\ `) {
			line = line[:len(line)-1]
		}
		if line == "" || line[0] == '#' {
			continue
		}
		var p pattern
		line, p.negated = strings.CutPrefix(line, "!")
		line, p.foldersOnly = strings.CutSuffix(line, "/")
		if !strings.Contains(line, "/") {
			line = "**/" + line
		}
		p.segments = strings.Split(strings.ReplaceAll(strings.TrimPrefix(line, "/"), "[!", "[^"), "/")
		patterns = append(patterns, p)
	}
	return patterns
}

// matches takes time in proportion to the product of the two lengths, however many ** there are.
func (p pattern) matches(names []string) bool {
	reached := make([]bool, len(names)+1)
	reached[0] = true
	for i, segment := range p.segments {
		last := i == len(p.segments)-1
		if segment != "**" || last {
			// A final ** stands for one name or more.
			for n := len(names); n > 0; n-- {
				reached[n] = reached[n-1] && matchesName(segment, names[n-1])
			}
			reached[0] = false
		}
		for n := 1; segment == "**" && n <= len(names); n++ {
			reached[n] = reached[n] || reached[n-1]
		}
	}
	return reached[len(names)]
}

func matchesName(glob, name string) bool {
	matched, _ := path.Match(glob, name) // As in git, a malformed pattern matches nothing.
	return matched
}

// decide applies one file's patterns, of which the last that matches wins.
func decide(patterns []pattern, name string, isDir, ignored bool) bool {
	if len(patterns) == 0 {
		return ignored
	}
	names := strings.Split(name, "/")
	for _, p := range patterns {
		if (isDir || !p.foldersOnly) && p.matches(names) {
			ignored = !p.negated
		}
	}
	return ignored
}

// Ignored says whether the .gitignore files keep a path, which need not exist,
// out of git. Excludes of one user or one clone do not count, as they protect
// nobody else.
func (f *Folder) Ignored(name string, isDir bool) bool {
	if name == "." {
		return false
	}
	if f.folderIgnored(path.Dir(name)) {
		return true
	}
	ignored := f.Repository.ignoredFromAbove(name, isDir)
	for dir, rest := ".", name; ; {
		ignored = decide(f.patternsIn(dir), rest, isDir, ignored)
		next, after, deeper := strings.Cut(rest, "/")
		if !deeper {
			return ignored
		}
		dir, rest = path.Join(dir, next), after
	}
}

func (f *Folder) folderIgnored(dir string) bool {
	known, ok := f.ignored.Load(dir)
	if !ok {
		known = f.Ignored(dir, true)
		f.ignored.Store(dir, known)
	}
	return known.(bool)
}

func (f *Folder) patternsIn(dir string) []pattern {
	known, ok := f.patterns.Load(dir)
	if !ok {
		content, _ := f.Read(path.Join(dir, ".gitignore")) // What git cannot read ignores nothing.
		known = parsePatterns(string(content))
		f.patterns.Store(dir, known)
	}
	return known.([]pattern)
}

// HasPatterns says whether an ignore file leaves anything out.
func HasPatterns(text string) bool {
	return slices.ContainsFunc(parsePatterns(text), func(p pattern) bool { return !p.negated })
}

// DockerIgnores says whether a .dockerignore, whose patterns all begin at the top, leaves out a path.
func DockerIgnores(text, name string) bool {
	var anchored strings.Builder
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			glob := strings.TrimPrefix(line, "!")
			anchored.WriteString(line[:len(line)-len(glob)] + path.Clean("/"+glob) + "\n")
		}
	}
	return decide(parsePatterns(anchored.String()), name, true, false)
}
