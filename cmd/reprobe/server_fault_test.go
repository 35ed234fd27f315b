package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/host/localpg"
	"reprobe/engine/report"
	"reprobe/store"
	"reprobe/store/storetest"
)

// privateStore reaches the private Postgres of a data folder, as it now runs.
func privateStore(t *testing.T, dataDir string) (db *storetest.DB, url string) {
	require.Eventually(t, func() bool {
		var err error
		url, err = localpg.RunningURL(t.Context(), filepath.Join(dataDir, "postgres"))
		return err == nil
	}, serverPatience, 50*time.Millisecond)
	return storetest.Open(t, url), url
}

// skipSilence saves the wait until a dead worker's silence is long enough.
// On a slow machine it may be so already, and the second attempt must be left alone.
func skipSilence(t *testing.T, db *storetest.DB, run int64) {
	require.NoError(t, db.SQL.Exec("UPDATE runs SET heartbeat_at = now() - interval '1 hour' WHERE id = ? AND attempt = 1", run).Error)
}

func assertFixedOnce(t *testing.T, db *storetest.DB, server *process, id int64, attempts int) {
	t.Helper()
	run := db.WaitForRun(id)
	assert.Equal(t, report.Fixed, run.Verdict, run.Cause)
	assert.Equal(t, attempts, run.Attempt)
	assert.Len(t, server.api("GET", fmt.Sprintf("/projects/%d/runs", run.ProjectID), nil).Items, 1)
	incidents := server.api("GET", fmt.Sprintf("/projects/%d/incidents", run.ProjectID), nil).Items
	require.Len(t, incidents, 1)
	assert.Equal(t, 1, incidents[0].Occurrences)
}

// watchLive follows a run's websocket to its end, and then gives the events that came.
func watchLive(t *testing.T, server *process, session string, run int64) <-chan []store.RunEvent {
	address := fmt.Sprintf("ws%s/runs/%d/live", strings.TrimPrefix(server.url, "http"), run)
	conn, answer, err := websocket.DefaultDialer.Dial(address, http.Header{"Cookie": {"reprobe_session=" + session}})
	require.NoError(t, err)
	answer.Body.Close()
	heard := make(chan []store.RunEvent, 1)
	go func() {
		defer conn.Close()
		var events []store.RunEvent
		for {
			var event store.RunEvent
			if conn.ReadJSON(&event) != nil {
				heard <- events
				return
			}
			if event.Kind != "state" {
				events = append(events, event)
			}
		}
	}()
	return heard
}

func TestAWorkerIsKilledInEachPhase(t *testing.T) { killInEachPhase(t, "worker") }

func TestAServerIsKilledInEachPhase(t *testing.T) { killInEachPhase(t, "serve") }

func killInEachPhase(t *testing.T, victim string) {
	t.Parallel()
	url := storetest.MigratedURL(t)
	db := storetest.Open(t, url)
	start := func(command string, workers int) *process {
		return startProcess(t, command, "--database-url", url, "--data-dir", t.TempDir(), "--workers", strconv.Itoa(workers))
	}
	phases := []report.Phase{report.PhaseInstall, report.PhaseBoot, report.PhaseProbe, report.PhaseReproduce, report.PhaseVerify}
	servers, doomed := []*process{start("serve", 0), start("serve", 0)}, start(victim, len(phases))
	session, err := db.StartSession(t.Context(), db.AddUser(store.Admin).ID)
	require.NoError(t, err)

	apps := map[int64]*gatedApp{}
	viewers := map[int64]<-chan []store.RunEvent{}
	for i, phase := range phases {
		app, server, other := newGatedApp(t, phase), servers[i%2], servers[1-i%2]
		run := server.startRun(server.addProject(string(phase), app.dir))
		apps[run], viewers[run] = app, watchLive(t, other, session, run)
	}
	for _, app := range apps {
		app.awaitHeld()
	}
	start("worker", 2)
	doomed.kill()
	for run, app := range apps {
		app.awaitDeath()
		skipSilence(t, db, run)
	}
	for run := range apps {
		assertFixedOnce(t, db, servers[0], run, 2)
		stored, err := db.RunEvents(t.Context(), run, 0)
		require.NoError(t, err)
		assert.Equal(t, stored, <-viewers[run], "a viewer on either server gets each event of both attempts once")
	}
}

func TestAServerOutlivesItsFaults(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	server := startProcess(t, "serve", "--data-dir", data)
	output, code := runProcess(t, "serve", "--data-dir", data)
	assert.Equal(t, report.ExitUsage, code)
	assert.Contains(t, output, "another Reprobe is using this data folder")

	t.Log("Postgres is killed in mid-run")
	app := newGatedApp(t, report.PhaseBoot)
	run := server.startRun(server.addProject("first", app.dir))
	app.awaitHeld()
	pidFile, err := os.ReadFile(filepath.Join(data, "postgres", "data", "postmaster.pid"))
	require.NoError(t, err)
	postmaster, err := strconv.Atoi(strings.Fields(string(pidFile))[0])
	require.NoError(t, err)
	require.NoError(t, syscall.Kill(postmaster, syscall.SIGKILL))
	close(app.release)
	server.awaitOutput("run finished")
	db, _ := privateStore(t, data)
	assertFixedOnce(t, db, server, run, 1)

	t.Log("The server is killed in mid-run")
	app = newGatedApp(t, report.PhaseBoot)
	run = server.startRun(server.addProject("second", app.commit()))
	app.awaitHeld()
	server.kill()
	app.awaitDeath()
	server = startProcess(t, "serve", "--data-dir", data)
	db, _ = privateStore(t, data)
	skipSilence(t, db, run)
	assertFixedOnce(t, db, server, run, 2)
	assert.Equal(t, "trunk", db.WaitForRun(run).Branch)
	checkouts, err := os.ReadDir(filepath.Join(data, "checkouts"))
	require.NoError(t, err)
	assert.Empty(t, checkouts, "neither attempt leaves its clone behind")
}
