package web_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/store"
	"reprobe/store/incident"
	"reprobe/web/webtest"
)

const basketApp = `const express = require("express");
const app = express();
const baskets = [{ id: 1, items: [{ sku: "a" }] }, { id: 2 }];
app.get("/ping", (req, res) => res.json({ ok: true }));
app.get("/basket", (req, res) => {
  res.json(baskets.map((basket) => basket.items.length));
});
app.listen(process.env.PORT);
`

func TestAnIncidentFollowsARealApp(t *testing.T) {
	t.Parallel()
	site, dir := webtest.New(t), t.TempDir()
	site.StartWorker()
	write := func(name, content string) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	write("package.json", `{"dependencies":{"express":"^4.21.0"}}`)
	project, client := site.AddFolderProject("basket", dir), site.As(store.Admin)
	run := func() incident.Incident {
		t.Helper()
		started, err := site.StartRun(t.Context(), project.ID, store.RunRequest{Trigger: store.ByButton})
		require.NoError(t, err)
		ended := site.WaitForRun(started.ID)
		require.True(t, ended.Told(), ended.Cause)
		return newestIncident(t, site, project)
	}

	write("server.js", basketApp)
	opened := run()
	assert.Equal(t, incident.Open, opened.State)
	require.NotNil(t, opened.FixRunID)
	patch := client.Get(opened.Path() + "/patch").Body

	write("server.js", strings.Replace(basketApp, `app.get("/basket"`, `app.set("basket"`, 1))
	gone := run()
	assert.Equal(t, incident.Open, gone.State, "a 404 is no fix")
	assert.NotEmpty(t, gone.Unchecked)

	write("server.js", basketApp)
	apply := exec.Command("git", "apply")
	apply.Dir, apply.Stdin = dir, strings.NewReader(patch)
	output, err := apply.CombinedOutput()
	require.NoError(t, err, string(output))
	assert.Equal(t, incident.Resolved, run().State)

	write("server.js", "// The lines have moved.\n\n"+basketApp)
	back := run()
	assert.Equal(
		t,
		fmt.Sprint(opened.ID, incident.Regressed, 2, "server.js:8"),
		fmt.Sprint(back.ID, back.State, back.Occurrences, back.Location),
	)
}
