package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
)

func TestDraftsApprovedUnchangedHoldOnTheNextRun(t *testing.T) {
	const secret = "kept-out-of-drafts"
	t.Setenv("RESTLESS_KEY", secret)
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/restless")))
	file := filepath.Join(dir, ".reprobe", "expectations.json")

	var printed, stderr bytes.Buffer
	require.Equal(t, report.ExitGood, execute([]string{"draft", dir, "--out", file, "--json"}, &printed, &stderr), stderr.String())
	saved, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Equal(t, printed.String(), string(saved))
	assert.NotContains(t, string(saved), secret)
	for _, check := range []string{`{ "path": "service", "type": "string" }`, `{ "path": "served", "type": "number" }`, `"location": "/notes"`, `"route": "/notes/:id"`} {
		assert.Contains(t, string(saved), check)
	}

	require.NoError(t, os.WriteFile(file, []byte(strings.ReplaceAll(string(saved), `"draft": true,`, "")), 0o644))
	printed.Reset()
	assert.Equal(t, report.ExitGood, execute([]string{"run", dir, "--json", "--out", t.TempDir()}, &printed, &stderr), printed.String())
	var result report.Report
	require.NoError(t, json.Unmarshal(printed.Bytes(), &result))
	assert.Greater(t, result.Answers.Held, 15)
	assert.Equal(t, []string{"/old"}, result.Answers.StatusOnly)
}
