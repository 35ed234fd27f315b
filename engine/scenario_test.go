package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"reprobe/engine"
	"reprobe/engine/report"
)

const expressManifest = `{"private": true, "scripts": {"start": "node server.js"}, "dependencies": {"express": "^4.21.0"}}`

// writeApp unpacks an archive. One that has a server.js and no manifest is an Express app.
func writeApp(t testing.TB, archive string) string {
	t.Helper()
	dir := t.TempDir()
	parsed := txtar.Parse([]byte(archive))
	if strings.Contains(archive, "-- server.js --") && !strings.Contains(archive, "-- package.json --") {
		parsed.Files = append(parsed.Files, txtar.File{Name: "package.json", Data: []byte(expressManifest)})
	}
	files, err := txtar.FS(parsed)
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(dir, files))
	return dir
}

func run(t testing.TB, dir string, options engine.Options) *engine.Result {
	t.Helper()
	result, err := engine.Run(t.Context(), dir, options, nil)
	require.NoError(t, err)
	return result
}

func summaryOf(block report.Block) string {
	var text strings.Builder
	_ = block.Write(&text, false)
	return text.String()
}

// facts lists all that a scenario may want, or refuse, of a report: one fact a line.
func facts(r *report.Report) string {
	lines := []string{"verdict " + string(r.Verdict), "scope " + r.ScopeText(), fmt.Sprint("crashes ", len(r.Crashes))}
	for _, route := range r.Routes {
		state := string(route.State)
		if route.Reason != "" {
			state = string(route.Reason)
		}
		lines = append(lines, state+" "+route.Name(), fmt.Sprint("sources ", route.Name(), " ", route.Sources))
		if route.Accepted {
			lines = append(lines, "accepted "+route.Name())
		}
		if len(route.Access) > 0 {
			lines = append(lines, fmt.Sprint("access ", route.Name(), " ", route.Access))
		}
		for _, probe := range route.Probes {
			lines = append(lines, "fired "+probe.Request)
		}
	}
	for _, c := range r.Crashes {
		lines = append(lines, fmt.Sprintf("crash %s at %s: %s", c.Request, c.At, c.Error), fmt.Sprintf("kind %s %s", c.Request, c.Kind))
		var steps []string
		for _, step := range c.Steps {
			steps = append(steps, step.As+" "+step.String())
		}
		lines = append(lines, "steps "+strings.Join(steps, "; "))
		if c.Fixed {
			lines = append(lines, "fixed "+c.Request)
		}
	}
	return strings.Join(lines, "\n") + "\n" + summaryOf(r.Summary())
}

// checkScenarios runs each archive in a folder. Above its files stand comments (#), options
// (--), facts that must hold (a whole line, or with ~ any part) and, after !, facts that must not.
func checkScenarios(t *testing.T, folder string) {
	names, err := filepath.Glob(filepath.Join("testdata", folder, "*.txtar"))
	require.NoError(t, err)
	require.NotEmpty(t, names)
	for _, name := range names {
		t.Run(strings.TrimSuffix(filepath.Base(name), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := os.ReadFile(name)
			require.NoError(t, err)
			checkScenario(t, string(archive))
		})
	}
}

func checkScenario(t *testing.T, archive string) {
	wants := string(txtar.Parse([]byte(archive)).Comment)
	result := run(t, writeApp(t, archive), engine.Options{
		NoFix: strings.Contains(wants, "--no-fix"), FixAll: strings.Contains(wants, "--fix-all"),
		NoEdges: strings.Contains(wants, "--edges=false"), ReadOnly: strings.Contains(wants, "--read-only"),
	})
	if strings.HasPrefix(result.Report.Cause, "The config asks for Python") {
		t.Skip(result.Report.Cause)
	}
	assert.Equal(t, result.Report.PatchVerified, result.Proof.Holds())
	got := "\n" + facts(result.Report)
	var missed []string
	for want := range strings.Lines(wants) {
		want = strings.TrimSpace(want)
		if want == "" || want[0] == '#' || want[0] == '-' {
			continue
		}
		text, refused := strings.CutPrefix(want, "! ")
		text, anywhere := strings.CutPrefix(text, "~ ")
		if !anywhere {
			text = "\n" + text + "\n"
		}
		if strings.Contains(got, text) == refused {
			missed = append(missed, want)
		}
	}
	assert.Empty(t, missed, "%s\n%s", got, result.Log[max(len(result.Log)-1500, 0):])
}

func TestEachFrameworkBootsAndIsWitnessed(t *testing.T) {
	t.Parallel()
	checkScenarios(t, "frameworks")
}

func TestRunsTellTheTruth(t *testing.T) {
	t.Parallel()
	checkScenarios(t, "runs")
}

// From Python 3.12 on, the witness watches the app by other means.
func TestANewPythonIsWitnessedAlike(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"hidden_in_flask", "hidden_in_fastapi", "caught_in_python"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(filepath.Join("testdata", "runs", name+".txtar"))
			require.NoError(t, err)
			archive.Files = slices.DeleteFunc(archive.Files, func(f txtar.File) bool { return f.Name == ".reprobe/config.yaml" })
			checkScenario(t, string(txtar.Format(archive))+"-- .reprobe/config.yaml --\ntimeouts: { request: 2s }\nenv: { PYTHON_VERSION: '3.12' }\n")
		})
	}
}
