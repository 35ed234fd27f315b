package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"reprobe/engine/host/proc"
	"reprobe/engine/report"
	"reprobe/store"
	"reprobe/store/storetest"
)

func TestAnAppIsKeptFromTheServer(t *testing.T) {
	if proc.SandboxAvailable() == "" {
		t.Skip("this machine has no sandbox")
	}
	t.Parallel()
	t.Run("with the private Postgres", func(t *testing.T) {
		t.Parallel()
		data := t.TempDir()
		server := startProcess(t, "serve", "--data-dir", data)
		_, url := privateStore(t, data)
		assertConfined(t, server, data, url)
	})
	t.Run("with a Postgres on a port", func(t *testing.T) {
		t.Parallel()
		data, url := t.TempDir(), storetest.MigratedURL(t)
		assertConfined(t, startProcess(t, "serve", "--data-dir", data, "--database-url", url), data, url)
	})
}

// canHide says whether this machine's sandbox reaches as far as that socket or port.
func canHide(database *pgx.ConnConfig) bool {
	const landlockPorts, landlockSockets = 4, 9
	version, _, _ := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if filepath.IsAbs(database.Host) {
		return proc.SandboxAvailable() == "bubblewrap" || int(version) >= landlockSockets
	}
	return int(version) >= landlockPorts
}

func assertConfined(t *testing.T, server *process, data, url string) {
	database, err := pgx.ParseConfig(url)
	require.NoError(t, err)
	socket := map[string]any{"host": database.Host, "port": database.Port}
	if filepath.IsAbs(database.Host) {
		socket = map[string]any{"path": fmt.Sprintf("%s/.s.PGSQL.%d", database.Host, database.Port)}
	}
	spy, neighbour, keyFile := serverFixture(t, "spy"), serverFixture(t, "gated"), filepath.Join(data, "secret.key")
	if filepath.IsAbs(database.Host) {
		// The seal would answer this socket with a throwaway Postgres. It must stay hidden from an app that lifts the seal too.
		settings := "install: node attempts.js install\nnetwork: open\n"
		require.NoError(t, os.WriteFile(filepath.Join(spy, ".reprobe", "config.yaml"), []byte(settings), 0o644))
	}
	targets := map[string]map[string]any{
		"the data folder": {"file": keyFile},
		"another project": {"file": filepath.Join(neighbour, "server.js")},
		"the database":    {"socket": socket},
		"the admin token": {"variable": "REPROBE_ADMIN_TOKEN"},
	}
	if !canHide(database) {
		t.Log("this kernel cannot hide the database, so its password is all that keeps an app out")
		delete(targets, "the database")
	}
	database.Password = "a guess"
	_, err = pgx.ConnectConfig(t.Context(), database)
	require.ErrorContains(t, err, "password authentication failed")
	encoded, err := json.Marshal(targets)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(spy, "targets.txt"), encoded, 0o644))
	control := exec.Command("node", "attempts.js", "unconfined")
	control.Dir, control.Env = spy, server.cmd.Env
	unconfined, err := control.Output()
	require.NoError(t, err)

	server.addProject("neighbour", neighbour)
	project := server.addProject("spy", spy)
	key, err := os.ReadFile(keyFile)
	require.NoError(t, err)
	secrets, err := store.Open(t.Context(), store.Options{URL: url, SecretKey: strings.TrimSpace(string(key))})
	require.NoError(t, err)
	defer secrets.Close()
	require.NoError(t, secrets.SetVariable(t.Context(), project, "API_KEY", "the-key-of-the-spy"))
	run := storetest.Open(t, url).WaitForRun(server.startRun(project))
	require.Equal(t, report.Healthy, run.Verdict, run.Cause)

	log, err := secrets.Log(t.Context(), run.ID)
	require.NoError(t, err)
	for name := range targets {
		assert.Contains(t, string(unconfined), name+": reached")
		assert.Contains(t, log, "install: "+name+": refused")
		assert.Contains(t, log, "app: "+name+": refused")
	}
	assert.Contains(t, log, "the project's secret is ***")
}
