package engine

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
)

func firstRun(t *testing.T, files map[string]string) *report.Report {
	t.Helper()
	dir, contents := t.TempDir(), fstest.MapFS{}
	for name, text := range files {
		contents[name] = &fstest.MapFile{Data: []byte(text)}
	}
	require.NoError(t, os.CopyFS(dir, contents))
	result, err := Run(t.Context(), dir, Options{NoFix: true, NoEdges: true}, nil)
	require.NoError(t, err)
	require.Equal(t, report.Healthy, result.Report.Verdict, "%s\n%s\n%s", result.Report.Cause, result.Report.Notes, result.Log)
	return result.Report
}

func TestAnOldAppGetsItsPackagesSettingsAndHostName(t *testing.T) {
	t.Parallel()
	notes := strings.Join(firstRun(t, map[string]string{
		"requirements.txt":     "flask==2.0.1",
		"requirements-dev.txt": "six\nno-such-linter",
		"seed.py":              "import six",
		"app.py": `import os
from flask import Flask, abort, request
app = Flask(__name__)
PAGE_SIZE = int(os.environ["PAGE_SIZE"])
ALLOWED_HOSTS = ["shop.example"]

@app.before_request
def check_host():
    if request.host.split(":")[0] not in ALLOWED_HOSTS:
        abort(400)

@app.get("/")
def home():
    return "hello"
`,
	}).Notes, "\n")
	for _, want := range []string{"from before 2021-05-22", "made-up ones: PAGE_SIZE", "named it shop.example", "needs six", "`python seed.py` was run"} {
		assert.Contains(t, notes, want)
	}
}

func TestASideServerThatListensFirstIsNotTheApp(t *testing.T) {
	t.Parallel()
	found := firstRun(t, map[string]string{
		"package.json": `{"scripts": {"start": "node server.js"}, "dependencies": {"express": "^4.21.0"}}`,
		"server.js": `const express = require('express');
const metrics = express();
metrics.use((req, res) => res.status(500).end());
const app = express();
app.get('/orders', (req, res) => res.json([]));
metrics.listen(9464, () => setTimeout(() => app.listen(process.env.PORT), 1000));`,
	})
	assert.Equal(t, 1, found.Scope.Probed)
}
