package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
)

func auditedFolder(t *testing.T, config string) string {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, fstest.MapFS{
		"package.json":         {Data: []byte(`{"dependencies":{"react":"19","vite":"7"},"scripts":{"build":"vite build"}}`)},
		"main.jsx":             {Data: []byte("import { createRoot } from 'react-dom/client';\ncreateRoot(document.body).render(<App />);\n")},
		".reprobe/config.yaml": {Data: []byte(config)},
	}))
	return dir
}

func TestAuditExitCodes(t *testing.T) {
	dir := auditedFolder(t, "waive: {BLD-007: It is deployed as static files.}")
	for _, c := range []struct {
		args []string
		code int
		says string
	}{
		{[]string{dir}, report.ExitUnresolved, "It is deployed as static files."},
		{[]string{"--rule", "bld-011", dir}, report.ExitGood, "passed (BLD-011 alone)"},
		{[]string{dir, "--rule", "STR-003"}, report.ExitUnresolved, "main.jsx:2"},
		{[]string{dir, "--rule", "BLD-007"}, report.ExitUnresolved, "is waived"},
		{[]string{dir, "--rule", "SEC-002"}, report.ExitUnresolved, "no Express app"},
		{[]string{t.TempDir()}, report.ExitUnresolved, "no score"},
		{[]string{dir, "--rule", "SEC-2"}, report.ExitUsage, "the nearest is SEC-002"},
		{[]string{dir, "--rule", ""}, report.ExitUsage, "there is no rule"},
		{[]string{auditedFolder(t, "waive: {NOPE-1: Why not.}")}, report.ExitUsage, "config.yaml"},
	} {
		var out strings.Builder
		assert.Equal(t, c.code, execute(append([]string{"audit"}, c.args...), &out, &out), c.args)
		assert.Contains(t, out.String(), c.says)
	}
}

func TestAuditFixHandsBackOnePatch(t *testing.T) {
	var stdout, stderr strings.Builder
	out := t.TempDir()
	execute([]string{"audit", auditedFolder(t, ""), "--fix", "--json", "--out", out, "--sarif", filepath.Join(out, "audit.sarif")}, &stdout, &stderr)
	var audit report.Audit
	require.NoError(t, json.Unmarshal([]byte(stdout.String()), &audit), stderr.String())
	assert.Equal(t, 100, *audit.Fix.Score)
	saved, err := os.ReadFile(filepath.Join(out, auditPatchFile))
	require.NoError(t, err)
	assert.Equal(t, audit.Patch, string(saved))
	assert.FileExists(t, filepath.Join(out, "audit.sarif"))
}

func TestMCPServesItsToolsOnStdio(t *testing.T) {
	transport := &sdk.CommandTransport{Command: reprobeProcess(t, "mcp", "--state-dir", t.TempDir())}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "editor", Version: "test"}, nil).Connect(t.Context(), transport, nil)
	require.NoError(t, err)
	defer session.Close()
	listed, err := session.ListTools(t.Context(), nil)
	require.NoError(t, err)
	assert.Len(t, listed.Tools, 6)
	result, err := session.CallTool(
		t.Context(),
		&sdk.CallToolParams{Name: "reprobe_audit", Arguments: map[string]any{"project_path": auditedFolder(t, "")}},
	)
	require.NoError(t, err)
	assert.Contains(t, result.StructuredContent, "score")
}
