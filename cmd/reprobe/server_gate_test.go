package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
)

// gatedApp is an app with one crash that can be fixed. It asks the test before
// each step, and its run is held the first time that it is in the chosen phase.
type gatedApp struct {
	t   *testing.T
	dir string

	held, release, died chan struct{}
}

func serverFixture(t *testing.T, name string) string {
	dir := filepath.Join(t.TempDir(), "café "+name)
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", "server", name))))
	return dir
}

func newGatedApp(t *testing.T, holdIn report.Phase) *gatedApp {
	app := &gatedApp{t: t, dir: serverFixture(t, "gated"), held: make(chan struct{}), release: make(chan struct{}), died: make(chan struct{})}
	original, err := os.Stat(filepath.Join(app.dir, "server.js"))
	require.NoError(t, err)
	var boots atomic.Int64
	var wasHeld atomic.Bool
	gate := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		phase := map[string]report.Phase{"/setup": report.PhaseInstall, "/boot": report.PhaseBoot, "/orders": report.PhaseProbe}[r.URL.Path]
		if r.FormValue("size") != fmt.Sprint(original.Size()) {
			phase = report.PhaseVerify
		} else if r.URL.Path == "/boot" && boots.Add(1) > 1 {
			phase = report.PhaseReproduce
		}
		if phase != holdIn || wasHeld.Swap(true) {
			return
		}
		close(app.held)
		select {
		case <-app.release:
		case <-r.Context().Done():
			close(app.died)
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(gate.Close)
	require.NoError(t, os.WriteFile(filepath.Join(app.dir, "gate.txt"), []byte(gate.URL), 0o644))
	return app
}

// commit makes the app a repository, and gives its URL.
func (app *gatedApp) commit() string {
	git := exec.Command("sh", "-ec", "git init -qb trunk; git add .; git -c user.name=Test -c user.email=test@example.com commit -qm First")
	git.Dir = app.dir
	complaint, err := git.CombinedOutput()
	require.NoError(app.t, err, "%s", complaint)
	return "file://" + app.dir
}

func (app *gatedApp) await(event <-chan struct{}, what string) {
	app.t.Helper()
	select {
	case <-event:
	case <-time.After(serverPatience):
		app.t.Fatal("waited in vain for " + what)
	}
}

func (app *gatedApp) awaitHeld() { app.await(app.held, "the run to reach its gate") }

func (app *gatedApp) awaitDeath() { app.await(app.died, "the app to die with its worker") }
