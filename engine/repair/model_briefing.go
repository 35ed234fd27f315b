package repair

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"reprobe/engine/source/syntax"
)

const (
	maxBriefedFiles = 5
	// maxWholeFileBytes is the size from which only the functions that take part are shown.
	maxWholeFileBytes = 8 << 10
	maxExcerptBytes   = 12 << 10
	maxErrorBytes     = 2 << 10
)

// briefing is all that a model is told of a crash: source files, and never an env file.
type briefing struct {
	context *crashContext
	project *syntax.Project
	files   []*syntax.File
	mask    mask
}

func newBriefing(problem Problem, key string) briefing {
	b := briefing{context: newCrashContext(problem), project: problem.Project}
	for _, n := range b.involved() {
		if n.Exists() && !slices.Contains(b.files, n.File()) && len(b.files) < maxBriefedFiles {
			b.files = append(b.files, n.File())
		}
	}
	b.mask = newMask(problem.Project, append([]string{key}, problem.Secrets...))
	return b
}

func (b briefing) involved() []node { return slices.Concat(b.context.Stack, b.context.Reach()) }

// text is the briefing before its secrets are hidden. Whatever it cuts, it cuts at a line's end, so that no secret is left in halves.
func (b briefing) text() string {
	crash := b.context.crash
	var text strings.Builder
	fmt.Fprintf(&text, "Request: %s %s\nRoute: %s\n", cmp.Or(crash.Method, "GET"), crash.Request, crash.Route)
	text.WriteString(describeSteps(crash.Steps))
	fmt.Fprintf(&text, "Error: %s\n", wholeLines(crash.Error, maxErrorBytes))
	if crash.Cause != "" {
		fmt.Fprintf(&text, "Diagnosis: %s\n", crash.Cause)
	}
	for _, frame := range crash.Frames {
		if frame.App {
			fmt.Fprintf(&text, "  at %s:%d\n", frame.File, frame.Line)
		}
	}
	for _, file := range b.files {
		fmt.Fprintf(&text, "\nFile %s:\n```\n%s\n```\n", file.Path, strings.ReplaceAll(b.excerpt(file), "\r\n", "\n"))
	}
	return text.String()
}

// excerpt is a small file whole, and of a large one its imports and the functions that take part.
func (b briefing) excerpt(file *syntax.File) string {
	if len(file.Source) <= maxWholeFileBytes {
		return string(file.Source)
	}
	var parts []node
	for _, n := range b.involved() {
		if n.File() == file && !slices.ContainsFunc(b.context.Reach(), func(fn node) bool { return fn != n && fn.Contains(n) }) {
			parts = append(parts, n)
		}
	}
	for _, taken := range file.Imports() {
		if !slices.Contains(parts, taken.Node) {
			parts = append(parts, taken.Node)
		}
	}
	var shown []string
	for _, part := range parts {
		shown = append(shown, string(file.Source[file.LineStart(part.Line()):file.LineStart(file.LineOf(part.End())+1)]))
	}
	return wholeLines(strings.Join(shown, "...\n"), maxExcerptBytes)
}

func wholeLines(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	if end := strings.LastIndexByte(text[:limit], '\n'); end > 0 {
		return text[:end]
	}
	first, _, _ := strings.Cut(text, "\n")
	return first
}
