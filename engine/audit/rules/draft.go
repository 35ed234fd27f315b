package rules

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"reprobe/engine/source/syntax"
)

// draft collects the edits of one fix to one app. Offsets are those of a source
// file's bytes, and of the decoded text of any other file.
type draft struct {
	*app
	splices map[string][]splice
	// names are the local names that the draft has given to what it imports, by file and export.
	names map[[2]string]string
	*needed
}

// needed is what a fix brings with it.
type needed struct {
	// Packages are "name@range".
	packages []string
	env      []envKey
	assumes  []string
	// hidden are credentials that the fix takes out of the source.
	hidden []string
}

// envKey is a key that a fix begins to read.
type envKey struct {
	name string
	// example goes into .env.example. was is the value that the source held, which may be secret.
	example, was string
}

type splice struct {
	start, end int
	text       string
}

// undecided is a fix that takes a person's judgment.
type undecided struct {
	reason     string
	candidates []string
}

func (u *undecided) Error() string { return u.reason }

func leave(format string, args ...any) error { return &undecided{reason: fmt.Sprintf(format, args...)} }

func choice(question string, candidates []string) error {
	return &undecided{question, slices.Compact(slices.Sorted(slices.Values(candidates)))}
}

func (d *draft) splice(name string, start, end int, text string) {
	if s := (splice{start, end, text}); !slices.Contains(d.splices[name], s) {
		d.splices[name] = append(d.splices[name], s)
	}
}

func (d *draft) replace(n syntax.Node, text string) {
	d.splice(n.File().Path, n.Start(), n.End(), text)
}

// text is what a file's offsets refer to, and is empty for one that does not exist.
func (d *draft) text(name string) string {
	if file := d.graph.File(name); file != nil {
		return string(file.Source)
	}
	text, _ := d.files.Text(name) // apply refuses a file that exists and cannot be read.
	return text
}

func (d *draft) write(name, content string) { d.splice(name, 0, len(d.text(name)), content) }

// create writes a new file, and never over one that the checker did not accept.
func (d *draft) create(name, content string) error {
	if d.files.Has(name) && strings.TrimSpace(d.text(name)) != "" {
		return leave("%s exists, and is not what the rule asks for", name)
	}
	d.write(name, content)
	return nil
}

func (d *draft) appendLines(name string, lines ...string) {
	text := d.text(name)
	if text != "" && !strings.HasSuffix(text, "\n") {
		d.splice(name, len(text), len(text), "\n")
	}
	for _, line := range lines {
		d.splice(name, len(text), len(text), line+"\n")
	}
}

func (d *draft) assume(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(d.assumes, text) {
		d.assumes = append(d.assumes, text)
	}
}

// apply gives the new content of each file.
func (d *draft) apply() (map[string][]byte, error) {
	changes := map[string][]byte{}
	for _, name := range slices.Sorted(maps.Keys(d.splices)) {
		before, err := d.files.Read(name)
		if err != nil && d.files.Has(name) {
			return nil, err
		}
		windows, decoded := bytes.Contains(before, []byte("\r\n")), d.graph.File(name) == nil
		text, splices := d.text(name), d.splices[name]
		slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Or(a.start-b.start, a.end-b.end) })
		var out strings.Builder
		at := 0
		for _, s := range splices {
			if s.start < at {
				return nil, leave("its edits to %s overlap", name)
			}
			out.WriteString(text[at:s.start])
			out.WriteString(lineEnds(s.text, windows && !decoded))
			at = s.end
		}
		after := lineEnds(out.String()+text[at:], windows && decoded)
		if decoded && bytes.HasPrefix(before, []byte("\ufeff")) {
			after = "\ufeff" + after
		}
		changes[name] = []byte(after)
	}
	return changes, nil
}

func lineEnds(text string, windows bool) string {
	if !windows {
		return text
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", "\r\n")
}

// lineStart gives the offset of the line that holds an offset, and that line's indentation.
func lineStart(text string, offset int) (start int, indent string) {
	start = strings.LastIndexByte(text[:offset], '\n') + 1
	rest := text[start:]
	return start, rest[:len(rest)-len(strings.TrimLeft(rest, " \t"))]
}

// indented puts indent before each line but the first and the empty ones.
func indented(text, indent string) string {
	lines := strings.Split(text, "\n")
	for i := 1; i < len(lines); i++ {
		if lines[i] != "" {
			lines[i] = indent + lines[i]
		}
	}
	return strings.Join(lines, "\n")
}
