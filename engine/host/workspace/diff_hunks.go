package workspace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// hunksOf writes the hunks of a unified diff, and cuts their context short of
// the lines that mask would change, wherever git can do without them.
func hunksOf(before, after string, mask func(string) string) (string, error) {
	diff, err := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), udiff.DefaultContextLines)
	var text strings.Builder
	added := 0
	for _, hunk := range diff.Hunks {
		from, start := hunk.FromLine, 0
		for end := 0; end <= len(hunk.Lines); end++ {
			// Git takes a hunk with no context after it to stand at the file's end.
			if end < len(hunk.Lines) && (isChange(hunk.Lines[end]) || mask(hunk.Lines[end].Content) == hunk.Lines[end].Content ||
				end > 0 && isChange(hunk.Lines[end-1])) {
				continue
			}
			lines := hunk.Lines[start:end]
			old, now := len(lines)-count(lines, udiff.Insert), len(lines)-count(lines, udiff.Delete)
			if slices.ContainsFunc(lines, isChange) {
				fmt.Fprintf(&text, "@@ -%s +%s @@\n", lineRange(from, old), lineRange(from+added, now))
				writeLines(&text, lines)
			}
			from, start, added = from+old+1, end+1, added+now-old
		}
	}
	return text.String(), err
}

func isChange(line udiff.Line) bool { return line.Kind != udiff.Equal }

func count(lines []udiff.Line, kind udiff.OpKind) (n int) {
	for _, line := range lines {
		if line.Kind == kind {
			n++
		}
	}
	return n
}

func lineRange(first, count int) string {
	switch count {
	case 0:
		return fmt.Sprintf("%d,0", first-1)
	case 1:
		return fmt.Sprint(first)
	}
	return fmt.Sprintf("%d,%d", first, count)
}

func writeLines(text *strings.Builder, lines []udiff.Line) {
	signs := map[udiff.OpKind]string{udiff.Equal: " ", udiff.Delete: "-", udiff.Insert: "+"}
	for _, line := range lines {
		text.WriteString(signs[line.Kind] + line.Content)
		if !strings.HasSuffix(line.Content, "\n") {
			text.WriteString("\n\\ No newline at end of file\n")
		}
	}
}
