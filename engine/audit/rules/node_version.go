package rules

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
)

var nodePinned = rule{
	title:       "engines.node pins an LTS line",
	explanation: "An open range lets the host pick a Node that the app was never tested on, or one that gets no security fixes.",
	advice:      "Set engines.node in package.json to one LTS line, such as 22.x.",
	check:       checkNodePinned,
	fix:         pinNode,
}

// defaultNode is the line for a project that names none.
const defaultNode = 22

// isLTS holds for even lines, and for every line from 27, since when Node makes each one LTS.
func isLTS(major int) bool { return major >= 18 && major%2 == 0 || major >= 27 }

func onlyLTS(lines []int) []int {
	return slices.DeleteFunc(lines, func(major int) bool { return !isLTS(major) })
}

// namedLine finds the line in a version, and none in an alias such as lts-alpine3.20.
var namedLine = regexp.MustCompile(`(?m)^\s*v?(\d+)`)

// admitted lists the lines of Node, up to one that does not exist, that a range lets in.
func admitted(constraint string) []int {
	const beyondAll = 99
	parsed, err := semver.NewConstraint(constraint)
	if err != nil {
		return nil
	}
	var majors []int
	named := regexp.MustCompile(`\d+(\.\d+){0,2}`).FindAllString(constraint, -1)
	for major := range beyondAll + 1 {
		for _, sample := range append([]string{strconv.Itoa(major), strconv.Itoa(major) + ".999.0"}, named...) {
			if version, err := semver.NewVersion(sample); err == nil && int(version.Major()) == major && parsed.Check(version) {
				majors = append(majors, major)
				break
			}
		}
	}
	return majors
}

func checkNodePinned(_ context.Context, a *app) appResult {
	pin := a.manifest.Get("engines").Get("node")
	switch {
	case a.manifestErr != nil:
		return cannotTell(a.manifestErr)
	case pin == nil:
		return a.lacks("engines.node in package.json")
	}
	majors := admitted(pin.Text)
	const mostLines = 4
	if len(majors) == 0 || len(majors) > mostLines || slices.ContainsFunc(majors, func(major int) bool { return !isLTS(major) }) {
		return fails(inFile(a.manifestPath(), pin.Line, "engines.node is %q, which does not keep to an LTS line from 18 on", pin.Text))
	}
	return appResult{}
}

// namedLines lists the lines that the project's other files name.
func (a *app) namedLines() []int {
	var texts []string
	for _, name := range []string{".nvmrc", ".node-version"} {
		if found, ok := a.files.Nearest(a.dir, name); ok {
			text, _ := a.files.Text(found) // What cannot be read names no line.
			texts = append(texts, text)
		}
	}
	if file, _ := a.dockerfile(); file != nil {
		for _, s := range file.stages {
			if s.image() == "node" {
				reference, _, _ := strings.Cut(s.root().base, "@")
				_, tag, _ := strings.Cut(path.Base(reference), ":")
				texts = append(texts, tag)
			}
		}
	}
	var lines []int
	for _, text := range texts {
		if found := namedLine.FindStringSubmatch(text); found != nil {
			if major, _ := strconv.Atoi(found[1]); !slices.Contains(lines, major) {
				lines = append(lines, major)
			}
		}
	}
	return lines
}

// nodeLine is the line of Node for a file that a fix writes.
func (a *app) nodeLine() int {
	lines := onlyLTS(a.namedLines())
	if pin := a.manifest.Get("engines").Get("node"); pin != nil && len(lines) == 0 {
		lines = onlyLTS(admitted(pin.Text))
	}
	if len(lines) == 0 || slices.Contains(lines, defaultNode) {
		return defaultNode
	}
	return lines[0]
}

func pinNode(d *draft, _ []finding) error {
	lines := d.namedLines()
	switch other := slices.IndexFunc(lines, func(major int) bool { return !isLTS(major) }); {
	case other >= 0:
		return leave("the project's files name Node %d, which a pin to an LTS line from 18 on would shut out", lines[other])
	case len(lines) == 0:
		d.assume("The app runs on Node %d, since the project names no line.", d.nodeLine())
	case len(lines) > 1:
		var candidates []string
		for _, line := range lines {
			candidates = append(candidates, strconv.Itoa(line)+".x")
		}
		return choice("the project's files name different lines of Node", candidates)
	}
	return d.setInManifest("engines", "node", strconv.Itoa(d.nodeLine())+".x")
}
