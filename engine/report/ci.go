package report

import (
	"fmt"
	"path"
	"strconv"
	"strings"

	"reprobe/engine/prose"
)

// Digest is a run or an audit, reduced to what every CI format shows. The
// formats are all written from it, so they cannot disagree on what failed.
type Digest struct {
	// command is the subcommand that made it.
	command string
	// headline is the verdict with its scope, or the score.
	headline string
	passed   bool
	// unfinished says that Reprobe could not tell.
	unfinished bool
	amber      bool
	facts      []fact
	// cases begins with the verdict itself.
	cases  []ciCase
	patch  string
	millis int64
	place  Place
}

// Place says where in its repository the checked folder lies, since CI systems
// name files from the repository's root.
type Place struct {
	// Prefix is the folder's slash path under the root, and empty for the root.
	Prefix string
	// Anchor is a file in the folder that carries findings with no file of their own.
	Anchor string
}

// fact is one labelled line of a summary, or a labelled list.
type fact struct {
	label string
	texts []string
}

// caseState is what came of a ciCase. The zero value is no pass.
type caseState int

const (
	caseFailed caseState = iota
	caseSkipped
	casePassed
)

// ciCase is one thing that was checked: a test in JUnit, a row in Markdown.
type ciCase struct {
	group, name string
	state       caseState
	// result is the outcome in a word or two, and note says more.
	result, note string
	// problems are set on a case that failed.
	problems []problem
}

// problem is one finding at one place: a SARIF result, an annotation.
type problem struct {
	rule    ciRule
	message string
	// steps lead up to a crash, one a line.
	steps  []string
	detail string
	// at is file:line under the checked folder, or empty.
	at          string
	fingerprint string
}

// text is the message with its steps under it. No line of it is the app's to begin.
func (p problem) text() string {
	return strings.Join(append([]string{flatten(p.message)}, p.steps...), "\n")
}

type ciRule struct {
	id, title, help string
	// level is error, warning or note.
	level string
}

func (d *Digest) state(label string, texts ...string) {
	if len(texts) > 0 && texts[0] != "" {
		d.facts = append(d.facts, fact{label, texts})
	}
}

func (d *Digest) problems() []problem {
	var all []problem
	for _, c := range d.cases {
		all = append(all, c.problems...)
	}
	return all
}

// locate gives a problem's path from the repository's root, and its line.
func (d *Digest) locate(p problem) (file string, line int) {
	file, line = p.at, 1
	if colon := strings.LastIndexByte(p.at, ':'); colon >= 0 {
		if n, err := strconv.Atoi(p.at[colon+1:]); err == nil {
			file, line = p.at[:colon], max(n, 1)
		}
	}
	if file == "" || path.IsAbs(file) || strings.HasPrefix(path.Clean(file), "../") {
		file, line = d.place.Anchor, 1
	}
	if file == "" {
		return "", 0
	}
	return path.Join(d.place.Prefix, file), line
}

// summary is the headline and the facts as plain text, one fact a line.
func (d *Digest) summary() string {
	lines := []string{d.headline}
	for _, f := range d.facts {
		for _, text := range f.texts {
			lines = append(lines, fmt.Sprintf("%s: %s", f.label, flatten(text)))
		}
	}
	return strings.Join(lines, "\n")
}

const longestCIText = 1000

// flatten makes untrusted text one bounded line that shows as what it is.
func flatten(text string) string { return prose.Line(text, longestCIText) }
