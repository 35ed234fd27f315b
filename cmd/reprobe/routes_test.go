package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
	"reprobe/engine/source/routes"
)

// listRoutes runs `reprobe routes` on a folder that holds the files.
func listRoutes(t *testing.T, files map[string]string, flags ...string) (code int, stdout, stderr string) {
	t.Helper()
	dir, contents := t.TempDir(), fstest.MapFS{}
	for name, content := range files {
		contents[name] = &fstest.MapFile{Data: []byte(content)}
	}
	require.NoError(t, os.CopyFS(dir, contents))
	var out, errs strings.Builder
	code = execute(append([]string{"routes", dir}, flags...), &out, &errs)
	return code, out.String(), errs.String()
}

const listedServer = `require('http').createServer((req, res) => {
  res.setHeader('content-type', 'text/html');
  if (req.url === '/' && req.method === 'GET') return res.end('<a href="/linked">more</a>');
  res.end('other');
}).listen(process.env.PORT);`

func TestRoutesPrintsATable(t *testing.T) {
	code, stdout, _ := listRoutes(t, map[string]string{
		".reprobe/config.yaml": "dir: api",
		"api/app.js":           "const app = require('express')()\napp.get('/a/:id\x1b', f)\napp.post(where(), f)\napp.listen(1)",
		"other/server.js":      listedServer,
	})
	assert.Equal(t, report.ExitGood, code)
	assert.Equal(t, `METHOD  PATH       DECLARED AT
GET     /a/:id     api/app.js:2
POST    <where()>  api/app.js:3  unresolved: its path depends on a value that only the running app has

2 routes (express) in api, 1 unresolved. Read from the source; nothing was run.
Add --live to boot the app and ask its router.
`, stdout)
}

func TestRoutesDoesNotPassWithoutRoutes(t *testing.T) {
	for _, files := range []map[string]string{nil, {"a.js": "db.get('/a')"}, {"a.js": "require('express')().get(where(), f)"}} {
		code, stdout, _ := listRoutes(t, files, "--json")
		var listing routes.Listing
		require.NoError(t, json.Unmarshal([]byte(stdout), &listing))
		assert.Equal(t, report.ExitUnresolved, code)
		assert.NotNil(t, listing.Routes)
		assert.NotEmpty(t, listing.Cause)
	}
}

func TestRoutesNamesAMissingFolder(t *testing.T) {
	code, _, stderr := listRoutes(t, map[string]string{".reprobe/config.yaml": "dir: gone"})
	assert.Equal(t, report.ExitUsage, code)
	assert.Contains(t, stderr, "gone")
}

func TestRoutesLive(t *testing.T) {
	code, stdout, _ := listRoutes(t, map[string]string{"server.js": listedServer}, "--live")
	assert.Equal(t, report.ExitGood, code)
	assert.Regexp(t, `GET +/linked +link`, stdout)

	code, stdout, _ = listRoutes(t, map[string]string{"server.js": "throw new Error('no settings');\n" + listedServer}, "--live")
	assert.Equal(t, report.ExitUnresolved, code)
	assert.Contains(t, stdout, "did not boot")
	assert.Contains(t, stdout, "no settings")
}
