package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/check/expect"
	"reprobe/engine/report"
	"reprobe/examples"
	"reprobe/store"
	"reprobe/store/storetest"
)

func TestUploadBackUpAndRestore(t *testing.T) {
	t.Parallel()
	data, restored, backup := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "reprobe.dump")
	server := startProcess(t, "serve", "--data-dir", data, "--demo", "--workers", "0")
	db, _ := privateStore(t, data)
	user := db.AddUser(store.Admin)
	command := func(code int, said string, args ...string) string {
		t.Helper()
		output, exit := runProcess(t, args...)
		require.Equal(t, code, exit, output)
		require.Contains(t, output, said)
		return output
	}

	app := newGatedApp(t, "none")
	project := server.addProject("shop", app.dir)
	command(report.ExitUsage, `give --project one of`, "run", t.TempDir(), "--server", server.url)
	approved, err := expect.Parse("expectations.json", []byte(`{"route": "/orders", "status": 201}`))
	require.NoError(t, err)
	require.NoError(t, db.SaveExpectations(t.Context(), project, user, 0, approved, ""))
	summary := command(report.ExitUnresolved, "Uploaded to shop", "run", app.dir, "--no-fix", "--server", server.url, "--out", t.TempDir())
	assert.Contains(t, summary, "expected 201, got 200")

	command(report.ExitGood, "secret.key", "backup", backup, "--data-dir", data)
	command(report.ExitUsage, "never replaces", "backup", backup, "--data-dir", data)
	command(report.ExitUsage, "never overwrites", "restore", backup, "--data-dir", data)
	server.stop()
	command(report.ExitGood, "Restored", "restore", backup, "--data-dir", restored)

	server = startProcess(t, "serve", "--data-dir", restored, "--demo", "--workers", "0")
	assert.NotContains(t, server.printed(), "/welcome/", "the admin is back")
	assert.Contains(t, server.api("GET", "/projects/1", nil).Source, restored, "a sample follows the data folder")
	assert.Len(t, server.api("GET", "/projects", nil).Items, len(examples.List())+2, "with the sample that has a history")
	assert.Equal(t, "queued", server.api("GET", "/runs/1", nil).State, "the demo makes up no history")
	runs := server.api("GET", fmt.Sprintf("/projects/%d/runs", project), nil).Items
	require.Len(t, runs, 1)
	assert.Equal(t, "crashed", runs[0].Verdict)
	assert.True(t, runs[0].Uploaded)
	assert.Len(t, server.api("GET", fmt.Sprintf("/projects/%d/incidents", project), nil).Items, 2, "the crash and the broken expectation")
	printed := command(report.ExitGood, server.url+"/welcome/", "reset-password", user.Email, "--data-dir", restored)
	answer, err := http.Get(regexp.MustCompile(`http\S+`).FindString(printed))
	require.NoError(t, err)
	defer answer.Body.Close()
	assert.Equal(t, http.StatusOK, answer.StatusCode)
}

func TestAServerWithoutASandboxSaysSo(t *testing.T) {
	t.Parallel()
	url := storetest.MigratedURL(t)
	db, cmd := storetest.Open(t, url), reprobeProcess(t, "serve", "--data-dir", t.TempDir(), "--database-url", url)
	cmd.Env = append(cmd.Env, "REPROBE_SANDBOX=off")
	request, err := http.NewRequest(http.MethodGet, launchProcess(t, cmd).url, nil)
	require.NoError(t, err)
	session, err := db.StartSession(t.Context(), db.AddUser(store.Viewer).ID)
	require.NoError(t, err)
	request.Header.Set("Cookie", "reprobe_session="+session)
	answer, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer answer.Body.Close()
	page, err := io.ReadAll(answer.Body)
	require.NoError(t, err)
	assert.Contains(t, string(page), "This machine has no sandbox")
}

func TestBadServerSettings(t *testing.T) {
	data := filepath.Join(t.TempDir(), "data")
	notABackup := filepath.Join(t.TempDir(), "notes.txt")
	require.NoError(t, os.WriteFile(notABackup, []byte("some notes"), 0o644))
	refused := func(command, said string) {
		t.Helper()
		var output bytes.Buffer
		assert.Equal(t, report.ExitUsage, execute(append(strings.Fields(command), "--data-dir", data), &output, &output), command)
		assert.Contains(t, output.String(), said)
	}
	for command, said := range map[string]string{
		"serve --addr 8080":                                         "--addr must be like",
		"serve --public-url qa.example.com":                         "--public-url must be like",
		"serve --base-path /a/../b":                                 "the base path must be like",
		"serve --trusted-proxies proxy":                             "--trusted-proxies takes",
		"serve --oidc-client-id reprobe":                            "needs --oidc-issuer",
		"serve --oidc-issuer login.example.com":                     "must be an https URL",
		"serve --oidc-issuer http://127.0.0.1:1 --oidc-client-id a": "nobody could sign on",
		"serve --retention-days -1":                                 "--retention-days",
		"serve --log-format xml":                                    "text or json",
		"serve --database-url mysql://db/app":                       "the database URL cannot be understood",
		"worker":                                                    "no `reprobe serve` is running",
		"reset-password admin@example.com":                          "holds no database",
		"restore " + notABackup:                                     "is not a file that `reprobe backup` made",
	} {
		refused(command, said)
	}
	t.Setenv("REPROBE_LOG_LEVEL_FILE", notABackup)
	refused("serve", "--log-level must be")
	t.Setenv("REPROBE_WORKERS", "many")
	refused("serve", `REPROBE_WORKERS is "many"`)
}
