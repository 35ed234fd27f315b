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
	"reprobe/engine/scenario"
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
//	send {"name": 7}                  the body; or text {"broken
//	also {"name": null}               another body that fails there
//	accepted {"name": "Ark"}          a body that the route took
//	after DELETE /boats/9             an earlier step, with its body if it has one
//	listed                            the app lists the record
//	=> strategy: summary, and the diff of each proposal
const wantMarker = "=> "

var crashName = regexp.MustCompile(`^(GET|POST|PUT|PATCH|DELETE) `)

func isCrash(section txtar.File) bool { return crashName.MatchString(section.Name) }

func loadApp(t testing.TB, files []txtar.File) *syntax.Project {
	t.Helper()
	root := t.TempDir()
	for _, file := range files {
		if !isCrash(file) {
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
	sent := stepOf(section.Name)
	crash := report.Crash{Method: sent.Method, Request: sent.Route, Kind: report.CrashStatus, Route: sent.Method + " " + sent.Path()}
	var also []scenario.Step
	for line := range strings.Lines(given) {
		switch key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "); key {
		case "route":
			crash.Route = value
		case "kind":
			crash.Kind = report.CrashKind(value)
		case "send":
			sent = stepOf(sent.String() + " " + value)
		case "text":
			sent.SendText = value
		case "also":
			also = append(also, stepOf(sent.String()+" "+value))
		case "accepted":
			problem.Accepted = append(problem.Accepted, stepOf(sent.String()+" "+value))
		case "after":
			crash.Steps = append(crash.Steps, stepOf(value))
		case "listed":
			problem.Listed = true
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
	if len(crash.Steps) > 0 {
		crash.Steps = append(crash.Steps, sent)
	}
	problem.Crash, problem.Sent, problem.Project = crash, sent, project
	if _, read := routesOf[project]; !read {
		routesOf[project], _ = routes.FromApp(project, ".")
	}
	for _, route := range routesOf[project] {
		if strings.HasSuffix(crash.Route, " "+route.Path) && (route.Method == sent.Method || !crashName.MatchString(route.Method+" ")) {
			problem.Handler = route.Handler
		}
		for _, step := range crash.Steps {
			if step.String() == route.Name() && step.Send != nil {
				problem.Earlier = append(problem.Earlier, Failure{report.Crash{Route: route.Name()}, step, route.Handler})
			}
		}
	}
	for _, step := range also {
		problem.Also = append(problem.Also, Failure{crash, step, problem.Handler})
	}
	return problem, given, wantMarker + want
}

// stepOf reads "METHOD /path", and the JSON that may follow.
func stepOf(text string) scenario.Step {
	parts := append(strings.SplitN(text, " ", 3), "")
	step := scenario.Step{Method: parts[0], Route: parts[1]}
	step.Send, _ = scenario.ParseJSON([]byte(parts[2]))
	return step
}

// problemIn gives the problem of an archive's last section.
func problemIn(t *testing.T, archive string) Problem {
	t.Helper()
	files := txtar.Parse([]byte(archive)).Files
	problem, _, _ := readProblem(loadApp(t, files), files[len(files)-1])
	return problem
}

func render(t *testing.T, project *syntax.Project, advice Advice) string {
	t.Helper()
	proposals := advice.Proposals
	if len(proposals) == 0 && advice.Question != "" {
		return wantMarker + "question: " + advice.Question + "\n"
	} else if len(proposals) == 0 {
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
