package app_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"reprobe/engine/config"
	"reprobe/engine/host/app"
	"reprobe/engine/host/launch"
	"reprobe/engine/host/witness"
	"reprobe/engine/host/workspace"
)

// witnessed is a booted app, and a client that keeps its connection.
type witnessed struct {
	*app.Process
	archive *txtar.Archive
	client  *http.Client
	sent    int
}

func bootWitnessed(t testing.TB, name string) *witnessed {
	t.Helper()
	archive, err := txtar.ParseFile(name)
	require.NoError(t, err)
	files, err := txtar.FS(archive)
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, files))
	copied, err := workspace.New(t.Context(), dir, workspace.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, copied.Remove()) })
	log := &app.Log{}
	plan, err := launch.Prepare(t.Context(), copied, config.Config{}, launch.Options{Output: log, Step: func(string) {}})
	require.NoError(t, err, log.Since(0))
	a, err := app.New(copied, plan, app.Options{Log: log, Reads: true, Frameworks: []string{filepath.Base(name)}})
	require.NoError(t, err)
	process, err := a.Boot(t.Context(), nil)
	require.NoError(t, err, log.Since(0))
	t.Cleanup(process.Stop)
	return &witnessed{Process: process, archive: archive, client: &http.Client{Transport: &http.Transport{}}}
}

// send takes a request written as "POST /path body". A body that is not JSON is a form.
func (w *witnessed) send(t testing.TB, written string) (status int, trace witness.Trace) {
	t.Helper()
	parts := append(strings.SplitN(written, " ", 3), "")
	request, err := http.NewRequestWithContext(t.Context(), parts[0], w.Origin.String()+parts[1], strings.NewReader(parts[2]))
	require.NoError(t, err)
	if strings.HasPrefix(parts[2], "{") {
		request.Header.Set("Content-Type", "application/json")
	} else if parts[2] != "" {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	w.sent++
	w.Witness.Tag(request.Header, strconv.Itoa(w.sent), false)
	response, err := w.client.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	require.NoError(t, err)
	return response.StatusCode, w.Witness.Trace(strconv.Itoa(w.sent))
}

// outcome says how far a request got: to no route, to its route, or into its handler.
func (w *witnessed) outcome(method string, trace witness.Trace) string {
	outcome := "unmatched"
	for _, step := range trace.Steps {
		if slices.ContainsFunc(w.Table.Routes, func(r witness.Route) bool {
			return r.Key == step.Key && (strings.EqualFold(r.Method, method) || strings.EqualFold(r.Method, "all"))
		}) {
			outcome = "matched"
		}
		if outcome == "matched" && (step.Handler || step.Opaque) {
			return "handled"
		}
	}
	return outcome
}

var lineMark = regexp.MustCompile(`(?://|#) @(\w+)$`)

// marks names the marked lines among some, in the order of the archive.
func (w *witnessed) marks(lines witness.Lines) string {
	var marks []string
	for _, file := range w.archive.Files {
		for i, text := range strings.Split(string(file.Data), "\n") {
			if mark := lineMark.FindStringSubmatch(text); mark != nil && slices.Contains(lines[file.Name], i+1) {
				marks = append(marks, mark[1])
			}
		}
	}
	return strings.Join(marks, " ")
}

// Above an archive's files stand requests, each with "=> status outcome inputs". After "lines" and
// "executable" stand the marks (@name) of the lines that ran since the last request began, or that could run.
func TestTheWitnessSeesWritesInputsAndLines(t *testing.T) {
	names, err := filepath.Glob("testdata/witness/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, names)
	for _, name := range names {
		t.Run(strings.TrimSuffix(filepath.Base(name), ".txtar"), func(t *testing.T) {
			t.Parallel()
			w := bootWitnessed(t, name)
			lines, err := w.Lines(t.Context())
			require.NoError(t, err)
			for line := range strings.Lines(string(w.archive.Comment)) {
				ask, want, _ := strings.Cut(strings.TrimSpace(line), " =>")
				switch want = strings.TrimSpace(want); {
				case ask == "" || ask[0] == '#':
				case ask == "lines":
					assert.Equal(t, want, w.marks(lines))
				case ask == "executable":
					all, err := w.Executable(t.Context())
					require.NoError(t, err)
					assert.Equal(t, want, w.marks(all))
				default:
					status, trace := w.send(t, ask)
					got := strconv.Itoa(status) + " " + w.outcome(strings.Fields(ask)[0], trace) + " " + trace.Inputs().String()
					assert.Equal(t, want, strings.TrimSpace(got), ask)
					lines, err = w.Lines(t.Context())
					require.NoError(t, err)
				}
			}
		})
	}
}

func BenchmarkLines(b *testing.B) {
	for _, name := range []string{"express", "flask"} {
		b.Run(name, func(b *testing.B) {
			w := bootWitnessed(b, "testdata/witness/"+name+".txtar")
			for b.Loop() {
				b.StopTimer()
				w.send(b, `POST /reads {}`)
				b.StartTimer()
				_, err := w.Lines(b.Context())
				require.NoError(b, err)
			}
		})
	}
}
