package repair

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"reprobe/engine/report"
	"reprobe/engine/source/routes"
	"reprobe/engine/source/syntax"
)

// A fixture is an app, followed by a section for each of its crashes:
//
//	-- GET /boats/9 --
//	route GET /boats/:id
//	kind status
//	error TypeError: Cannot read properties of undefined (reading 'name')
//	frame server.js:12:5
//	=> strategy: summary, and the diff of each proposal
const (
	crashPrefix = "GET "
	wantMarker  = "=> "
)

func loadApp(t testing.TB, files []txtar.File) *syntax.Project {
	t.Helper()
	root := t.TempDir()
	for _, file := range files {
		if !strings.HasPrefix(file.Name, crashPrefix) {
			path := filepath.Join(root, file.Name)
			require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
			require.NoError(t, os.WriteFile(path, file.Data, 0o644))
		}
	}
	project, err := syntax.Load(t.Context(), root)
	require.NoError(t, err)
	return project
}

var (
	frameLine = regexp.MustCompile(`^(.*?):(\d+)(?::(\d+))?$`)
	routesOf  = map[*syntax.Project][]routes.Route{}
)

// readProblem reads a crash's section, up to what is wanted of it.
func readProblem(project *syntax.Project, section txtar.File) (problem Problem, given, want string) {
	given, want, _ = strings.Cut(string(section.Data), wantMarker)
	crash := report.Crash{Request: strings.TrimPrefix(section.Name, crashPrefix), Kind: report.CrashStatus}
	crash.Route, _, _ = strings.Cut(section.Name, "?")
	for line := range strings.Lines(given) {
		switch key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "); key {
		case "route":
			crash.Route = value
		case "kind":
			crash.Kind = report.CrashKind(value)
		case "edge":
			crash.Edge = true
		case "error":
			crash.Error = strings.TrimPrefix(crash.Error+"\n"+value, "\n")
		case "frame":
			frame := report.Frame{File: value}
			if match := frameLine.FindStringSubmatch(value); match != nil {
				frame.File, frame.App = match[1], true
				frame.Line, _ = strconv.Atoi(match[2])
				frame.Column, _ = strconv.Atoi(match[3])
			}
			crash.Frames = append(crash.Frames, frame)
		}
	}
	problem = Problem{Crash: crash, Project: project}
	if _, read := routesOf[project]; !read {
		routesOf[project], _ = routes.FromApp(project, ".")
	}
	for _, route := range routesOf[project] {
		if strings.HasSuffix(crash.Route, " "+route.Path) && route.Method != "POST" {
			problem.Handler = route.Handler
		}
	}
	return problem, given, wantMarker + want
}

// problemIn gives the problem of an archive's last section.
func problemIn(t *testing.T, archive string) Problem {
	t.Helper()
	files := txtar.Parse([]byte(archive)).Files
	problem, _, _ := readProblem(loadApp(t, files), files[len(files)-1])
	return problem
}

func render(t *testing.T, project *syntax.Project, proposals []Proposal) string {
	t.Helper()
	if len(proposals) == 0 {
		return wantMarker + "nothing\n"
	}
	var text strings.Builder
	for _, proposal := range proposals {
		fmt.Fprintf(&text, "%s%s: %s\n", wantMarker, proposal.Strategy, proposal.Summary)
		for _, path := range slices.Sorted(maps.Keys(proposal.Changes)) {
			before, after := string(project.File(path).Source), string(proposal.Changes[path])
			diff, err := udiff.ToUnified(path, path, before, udiff.Lines(before, after), 0)
			require.NoError(t, err)
			for line := range strings.Lines(diff) {
				if !strings.HasPrefix(line, "--- ") && !strings.HasPrefix(line, "+++ ") {
					text.WriteString(hunkHeader.ReplaceAllString(line, "@ "+path+":$1"))
				}
			}
		}
	}
	return text.String()
}

var hunkHeader = regexp.MustCompile(`^@@ \S+ \+(\d+).*`)
