package audit_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/audit"
	"reprobe/engine/report"
)

const manifest = `{"scripts":{"start":"node app.js"},"dependencies":{"express":"^4.21.0"}}`

func expressApp(t *testing.T, routes string, files ...string) string {
	dir := t.TempDir()
	files = append(
		files,
		"package.json",
		manifest,
		"app.js",
		"const express = require('express');\nconst app = express();\n"+routes+"\napp.listen(3000);\n",
	)
	for i := 0; i < len(files); i += 2 {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, files[i])), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o644))
	}
	return dir
}

func applied(t *testing.T, dir, patch string) *report.Audit {
	apply := exec.Command("git", "-C", dir, "apply", "-")
	apply.Stdin = strings.NewReader(patch)
	out, err := apply.CombinedOutput()
	require.NoError(t, err, "%s", out)
	after, err := audit.Run(t.Context(), dir, audit.Options{})
	require.NoError(t, err)
	return after
}

func TestFixTakesABareAppToAFullScoreAndItStillAnswers(t *testing.T) {
	key := "sk_" + "live_4eC39HqLyjW" + "Darjt7T1zdp7dc"
	dir := expressApp(t, `const paymentKey = '`+key+`';
app.get('/notes', (req, res) => res.json([paymentKey.length]));
app.get('/locked', (req, res, next) => next(Object.assign(new Error('gone'), { status: 410 })));`)
	result, err := audit.Run(t.Context(), dir, audit.Options{Fix: true})
	require.NoError(t, err)

	assert.Empty(t, result.Fix.Manual)
	assert.True(t, result.Fix.RoutesChecked, result.Fix.RoutesNote)
	assert.Contains(t, result.Fix.RoutesNote, "2 requests")
	assert.Equal(t, report.ExitUnresolved, result.ExitCode(), "the folder itself is as it was")
	assert.NoFileExists(t, filepath.Join(dir, "Dockerfile"))
	assert.Contains(t, result.Fix.MaskedPatch, "paymentKey = '[hidden]'")
	assert.NotContains(t, result.Fix.MaskedPatch, key)
	assert.Equal(t, 100, *applied(t, dir, result.Patch).Score)
}

func TestFixDropsOnlyWhatBreaksARoute(t *testing.T) {
	var waivers strings.Builder
	for _, id := range strings.Fields("SEC-001 SEC-002 SEC-004 SCR-001 BLD-001 BLD-002 BLD-003 BLD-005 BLD-006 API-001 API-003 OBS-002 OBS-003 OBS-004 GIT-001 GIT-002") {
		waivers.WriteString("  " + id + ": Not in this test.\n")
	}
	dir := expressApp(t, "app.get('/notes', (req, res) => res.json(req.route.path));", ".reprobe/config.yaml", "waive:\n"+waivers.String())
	result, err := audit.Run(t.Context(), dir, audit.Options{Fix: true})
	require.NoError(t, err)

	require.Len(t, result.Fix.Manual, 1)
	assert.Equal(t, "API-002", result.Fix.Manual[0].ID)
	assert.Contains(t, result.Fix.Manual[0].Reason, "broke the app (GET /notes")
	failing := applied(t, dir, result.Patch).With(report.RuleFail)
	require.Len(t, failing, 1)
	assert.Equal(t, "API-002", failing[0].ID)
}

func TestFixSaysWhenTheAppCouldNotBeBooted(t *testing.T) {
	result, err := audit.Run(t.Context(), expressApp(t, "throw new Error('no licence file');"), audit.Options{Fix: true, Only: "ENV-002"})
	require.NoError(t, err)
	assert.Contains(t, result.Patch, "process.env.PORT")
	assert.False(t, result.Fix.RoutesChecked)
	assert.Contains(t, result.Fix.RoutesNote, "was not booted with the change")
	assert.Contains(t, result.Fix.RoutesNote, "no licence file")
}

func TestThePatchForASubfolderPutsItsWorkflowAtTheTop(t *testing.T) {
	top := t.TempDir()
	dir := filepath.Join(top, "services", "my api")
	require.NoError(t, os.CopyFS(dir, os.DirFS(expressApp(t, ""))))
	require.NoError(t, exec.Command("git", "init", "-q", top).Run())
	result, err := audit.Run(t.Context(), dir, audit.Options{Fix: true, NoBoot: "Not in this test."})
	require.NoError(t, err)
	require.Equal(t, "../..", result.Fix.ApplyIn)

	applied(t, top, result.Patch)
	workflow, err := os.ReadFile(filepath.Join(top, ".github", "workflows", "ci.yml"))
	require.NoError(t, err)
	assert.Contains(t, string(workflow), `working-directory: "services/my api"`)
	assert.NoDirExists(t, filepath.Join(dir, ".github"))
	after, err := audit.Run(t.Context(), dir, audit.Options{})
	require.NoError(t, err)
	assert.Equal(t, []int{100, 100}, []int{*result.Fix.Score, *after.Score})
}
