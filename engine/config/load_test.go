package config

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
)

func environment(name string) (string, bool) {
	value, set := map[string]string{"KEY": "k-123", "PASSWORD": "p: #1", "EMPTY": ""}[name]
	return value, set
}

func appWith(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, ".reprobe"), 0o755))
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, ".reprobe", name), []byte(text), 0o644))
	}
	return dir
}

func load(t *testing.T, file, overlay string) (Config, error) {
	t.Helper()
	return Load(appWith(t, map[string]string{"config.yaml": file}), []byte(overlay), environment)
}

func TestEveryKey(t *testing.T) {
	c, err := load(t, `
dir: ./api/
install: yarn
build: yarn compile
setup: yarn seed
start: node out.js --port ${PORT} --db ${DATABASE_URL} --mode ${MODE} $${HOME}
env: { MODE: qa, UMASK: 0022, DEBUG: false, BLANK: , LEVEL: "${EMPTY:-info}", STORE: "${DATABASE_URL}" }
services: [PostgreSQL]
headers: { X-Key: "${KEY}" }
login:
  route: /signin
  json: { who: [me, 7], password: "${PASSWORD}" }
  token: data.jwt
params: { "/books/:isbn": { isbn: 0140449132 } }
allow: [GET /cache/clear]
exclude: ["/internal/*"]
allowRemoteDatabase: yes
openapi: spec\api.json
timeouts: { boot: 2m, request: 1.5 s }
`, "")
	require.NoError(t, err)
	assert.Equal(t, Config{
		Dir: "api", Install: "yarn", Build: "yarn compile", Setup: []string{"yarn seed"},
		Start:    "node out.js --port ${PORT} --db ${DATABASE_URL} --mode ${MODE} ${HOME}",
		Env:      map[string]string{"MODE": "qa", "UMASK": "0022", "DEBUG": "false", "BLANK": "", "LEVEL": "info", "STORE": "${DATABASE_URL}"},
		Services: []string{"postgres"}, Headers: map[string]string{"X-Key": "k-123"},
		Login:  &Login{Route: "/signin", JSON: map[string]any{"who": []any{"me", json.Number("7")}, "password": "p: #1"}, Token: "data.jwt"},
		Params: map[string]map[string]string{"/books/:isbn": {"isbn": "0140449132"}},
		Allow:  []string{"/cache/clear"}, Exclude: []string{"/internal/*"}, AllowRemoteDatabase: true, OpenAPI: "spec/api.json",
		Timeouts: Timeouts{Boot: 2 * time.Minute, Request: 1500 * time.Millisecond},
		Secrets:  []string{"k-123", "p: #1"},
	}, c)
}

func TestFaultsNameLineAndCause(t *testing.T) {
	for file, want := range map[string]string{
		"dir: a\nstard: x":                         `:2: unknown key "stard"; the nearest known key is "start"`,
		"timeout:":                                 `:1: unknown key "timeout"; the nearest known key is "timeouts"`,
		"start: a\n\nstart: b":                     `:3: duplicate key "start"; it is also on line 1`,
		"headers:\n  X-A: b\n  x-a: c":             `:3: duplicate key "x-a"`,
		"\nenv: { A: \"${MISSING}\" }":             `:2: ${MISSING} is not set`,
		"dir: a\nenv: { A: ${KEY} }":               `:2: this is not valid YAML`,
		"env:\n\tA: b":                             `:2: this is not valid YAML: it is indented with a tab`,
		"dir:\u00a0a\nstart: b":                    `:1: this is not valid YAML: it has a no-break space`,
		"```yaml\ndir: a\n```":                     "lines of Markdown",
		"dir: ../other":                            `:1: "dir" must be a relative path inside`,
		"timeouts:\n  boot: 60":                    `:2: "boot" must be a length of time with its unit`,
		"waive:\n  SEC-004:":                       `:2: the waiver of SEC-004 needs a reason`,
		"services: [kafka]":                        `:1: unknown service "kafka"`,
		"login: { route: 'http://example.test/' }": `must be a path of the app`,
		"login: { route: /a, json: {}, form: {} }": `not both`,
		"exclude: [debug]":                         `"debug" must be a path of the app`,
		"start: [node, a.js]":                      `:1: "start" must be text, not a list`,
		"dir: a\n---\ndir: b":                      `:3: a second YAML document`,
	} {
		_, err := load(t, file, "")
		var input *report.InputError
		require.ErrorAs(t, err, &input, file)
		assert.Equal(t, ".reprobe/config.yaml", input.File)
		assert.ErrorContains(t, err, want)
	}
}

func TestOverlay(t *testing.T) {
	c, err := load(t,
		"start: a\nbuild: b\nenv: { A: '${MISSING}', B: b }\nheaders: { x-key: old }\nexclude: [/a]\nlogin: { route: /a, json: { u: v } }",
		"build:\nenv: { A: a }\nheaders: { X-Key: new }\nexclude: /b\nlogin: { route: /b, form: { u: w } }")
	require.NoError(t, err)
	assert.Equal(t, Config{
		Start: "a", Env: map[string]string{"A": "a", "B": "b"}, Headers: map[string]string{"X-Key": "new"},
		Exclude: []string{"/a", "/b"}, Login: &Login{Route: "/b", Form: map[string]string{"u": "w"}},
	}, c)

	assert.NoError(t, Check([]byte("timeouts: { boot: '${LATER}' }")))
	assert.ErrorContains(t, Check([]byte("\nbiuld: x")), overlayName+`:2: unknown key "biuld"`)
}

func TestWhichFileIsRead(t *testing.T) {
	c, err := Load(t.TempDir(), nil, environment)
	require.NoError(t, err)
	assert.Zero(t, c)

	c, err = Load(appWith(t, map[string]string{"config.yml": "\ufeffstart: a\r\n"}), nil, environment)
	require.NoError(t, err)
	assert.Equal(t, "a", c.Start)

	_, err = Load(appWith(t, map[string]string{"config.yml": "", "config.yaml": ""}), nil, environment)
	assert.ErrorContains(t, err, "keep one of them")
}

func FuzzCheck(f *testing.F) {
	f.Add("env: &a { A: '${B:-c}' }\nheaders: { <<: *a }\nlogin: { route: /a, json: { a: [1] } }")
	f.Fuzz(func(t *testing.T, text string) {
		if err := Check([]byte(text)); err != nil {
			var input *report.InputError
			require.ErrorAs(t, err, &input)
		}
	})
}
