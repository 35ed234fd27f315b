package launch

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/config"
)

// privateIndex has a package of its own under a name that PyPI has too.
func privateIndex(t *testing.T) string {
	const name = "six-1.16.0-py3-none-any.whl"
	var wheel bytes.Buffer
	archive := zip.NewWriter(&wheel)
	for file, text := range (files{
		"six.py":                        "OWNER = 'us'",
		"six-1.16.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: six\nVersion: 1.16.0\n",
		"six-1.16.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		"six-1.16.0.dist-info/RECORD":   "six.py,,\nsix-1.16.0.dist-info/METADATA,,\nsix-1.16.0.dist-info/WHEEL,,\nsix-1.16.0.dist-info/RECORD,,\n",
	}) {
		w, err := archive.Create(file)
		require.NoError(t, err)
		fmt.Fprint(w, text)
	}
	require.NoError(t, archive.Close())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/simple/six/":
			w.Header().Set("Content-Type", "text/html")
			fmt.Fprintf(w, `<!DOCTYPE html><a href="/%s#sha256=%x">%[1]s</a>`, name, sha256.Sum256(wheel.Bytes()))
		case "/" + name:
			_, _ = w.Write(wheel.Bytes())
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL + "/simple"
}

func TestAPrivatePackageNeverComesFromPyPI(t *testing.T) {
	t.Parallel()
	const project = "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.9'\ndependencies = ['six==1.16.0']\n"
	index := privateIndex(t)
	uv := project + "[tool.uv.sources]\nsix = { index = 'ours' }\n[[tool.uv.index]]\nname = 'ours'\nexplicit = true\nurl = '" + index + "'"
	for name, app := range map[string]files{
		"uv": {"pyproject.toml": uv, "requirements.txt": "six==1.16.0"},
		"Poetry": {"pyproject.toml": "[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = '^3.9'\n" +
			"six = { version = '1.16.0', source = 'ours' }\n[[tool.poetry.source]]\nname = 'ours'\npriority = 'explicit'\nurl = '" + index + "'"},
	} {
		p := app.plan(t, config.Config{Start: "true", Dir: "."})
		assert.Equal(t, "us", p.output(t, "python -c 'import six; print(six.OWNER)'"), name)
	}
	gone := files{"pyproject.toml": strings.Replace(uv, "/simple", "/gone", 1)}.setupErr(t, config.Config{Start: "true"})
	assert.Contains(t, gone.Cause, "uv sync")
}

func TestWhichProjectsNeedTheirOwnTool(t *testing.T) {
	const ours, public = "url = 'https://pypi.org.example/simple'", "url = 'https://pypi.org/simple'"
	for _, c := range []struct{ file, text, want string }{
		{"Pipfile", "[[source]]\n" + ours, "pipenv"},
		{"Pipfile", "[[source]]\n" + public, ""},
		{"pyproject.toml", "[[tool.pdm.source]]\n" + ours, "pdm"},
		{"pyproject.toml", "[[tool.poetry.source]]\nname = 'PyPI'", ""},
		{"pyproject.toml", "[tool.uv]\nextra-index-url = ['https://ours.example']", "uv"},
		{"uv.toml", "[[index]]\n" + ours, "uv"},
		{"uv.lock", `source = { registry = "https://ours.example" }`, "uv"},
		{"uv.lock", `source = { registry = "https://pypi.org/simple" }`, ""},
	} {
		tool, _ := toolWithOwnIndex(files{c.file: c.text}.write(t).sub("member"))
		assert.Equal(t, c.want, tool.name, c.text)
	}
}

// scriptRegistry has a package of any name, whose install script leaves the file "built".
func scriptRegistry(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, isArchive := strings.CutSuffix(r.URL.Path[1:], ".tgz")
		manifest := fmt.Sprintf(`{"name": %q, "version": "1.0.0", "scripts": {"install": "touch built"}, "hasInstallScript": true,
			"dist": {"tarball": "http://%s/%[1]s.tgz"}}`, name, r.Host)
		if !isArchive {
			fmt.Fprintf(w, `{"name": %q, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": %s}}`, name, manifest)
			return
		}
		zipped := gzip.NewWriter(w)
		defer zipped.Close()
		archive := tar.NewWriter(zipped)
		defer archive.Close()
		_ = archive.WriteHeader(&tar.Header{Name: "package/package.json", Mode: 0o644, Size: int64(len(manifest))})
		fmt.Fprint(archive, manifest)
	}))
	t.Cleanup(server.Close)
	return "registry=" + server.URL + "\n"
}

func TestInstallScriptsRunOnlyWhereTheOwnerAllows(t *testing.T) {
	t.Parallel()
	npmrc := scriptRegistry(t)
	p := files{
		".npmrc": npmrc, "server.js": nodeServer("1"), "package.json": `{"dependencies": {"allowed": "1", "denied": "1", "unknown": "1"}}`,
		"pnpm-workspace.yaml": "allowBuilds:\n  allowed: true\n  denied: false\n",
	}.plan(t, config.Config{})
	assert.Equal(t, "node_modules/allowed/built", p.output(t, "ls node_modules/*/built"))

	// With this setting, npm 11 fails on each script that npm 12 would block.
	p = files{
		".npmrc": npmrc + "strict-allow-scripts=true", "server.js": nodeServer("1"), "package.json": `{"dependencies": {"sqlite3": "1"}}`,
	}.plan(t, config.Config{})
	assert.FileExists(t, p.app.abs("node_modules/sqlite3/built"))

	owners := files{"package.json": `{"allowScripts": {"sqlite3": false}}`}.write(t)
	_, changed := (&nodeStack{root: manifest{folder: owners}, manager: manager{name: "npm"}}).npmrcAllowingBuilds()
	assert.False(t, changed)
}
