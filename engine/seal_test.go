//go:build linux

package engine_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/config"
	"reprobe/engine/host/app"
	"reprobe/engine/host/launch"
	"reprobe/engine/host/proc"
	"reprobe/engine/host/seal"
	"reprobe/engine/host/workspace"
)

// obedientApp does what a request's body says: /sh in a child process, and /js itself.
const obedientApp = `-- package.json --
{}
-- server.js --
const fs = require('fs'), dns = require('dns').promises;
const get = (url, options) => fetch(url, options).then((answer) => answer.text());
const sh = (script) => new Promise((done) => require('child_process').exec(script, (_, out, err) => done(out + err)));
require('http').createServer(async (req, res) => {
  let code = '';
  for await (const chunk of req) code += chunk;
  try {
    res.end(String(await (req.url === '/sh' ? sh(code) : req.url === '/js' ? eval(code) : 'myself')));
  } catch (error) {
    res.end(String(error.cause ?? error));
  }
}).listen(3000);
`

const stubbedRates = `
stubs:
  - { url: "https://rates.example/v1/*", method: post, status: 201, text: made, headers: { X-Left: 9 } }
  - { url: "https://rates.example/v1/*", json: { usd: 1.1 } }
  - { url: "http://plain.example:8080/a?b=c d", text: plain }
`

// sealedApp is a booted app.
type sealedApp struct {
	*app.App
	t       testing.TB
	process *app.Process
}

func prepareApp(t testing.TB, archive, settings string) (*app.App, error) {
	t.Helper()
	dir := writeApp(t, archive)
	cfg, err := config.Load(dir, []byte(settings), os.LookupEnv)
	require.NoError(t, err)
	c, err := workspace.New(t.Context(), dir, workspace.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Remove()) })
	plan, err := launch.Prepare(t.Context(), c, cfg, launch.Options{})
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { assert.NoError(t, plan.Close()) })
	return app.New(c, plan, app.Options{Log: &app.Log{}})
}

func bootApp(t testing.TB, archive, settings string) *sealedApp {
	t.Helper()
	prepared, err := prepareApp(t, archive, settings)
	require.NoError(t, err)
	a := &sealedApp{App: prepared, t: t}
	a.boot()
	return a
}

func (a *sealedApp) boot() {
	a.t.Helper()
	if a.process != nil {
		a.process.Stop()
	}
	var err error
	a.process, err = a.Boot(a.t.Context(), nil)
	require.NoError(a.t, err)
	a.t.Cleanup(a.process.Stop)
}

func (a *sealedApp) do(route, code string, args ...any) string {
	a.t.Helper()
	request, err := http.NewRequestWithContext(a.t.Context(), http.MethodPost, "http://app"+route, strings.NewReader(fmt.Sprintf(code, args...)))
	require.NoError(a.t, err)
	response, err := a.process.Send(request)
	require.NoError(a.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(a.t, err)
	return strings.TrimSpace(string(body))
}

func (a *sealedApp) js(code string, args ...any) string { return a.do("/js", code, args...) }
func (a *sealedApp) sh(code string, args ...any) string { return a.do("/sh", code, args...) }

func (a *sealedApp) python(code string, args ...any) string {
	return a.sh("%s", proc.Quote("python3", "-S", "-c", "from socket import *\n"+fmt.Sprintf(code, args...)))
}

// refusedIn gives the distinct refusals that attempt led to.
func (a *sealedApp) refusedIn(attempt func()) map[seal.Refusal]bool {
	before := len(a.Refusals())
	attempt()
	refused := map[seal.Refusal]bool{}
	for _, refusal := range a.Refusals()[before:] {
		refused[refusal] = true
	}
	return refused
}

// decoy is a server of the user's, which counts the connections that it gets.
func decoy(t testing.TB, network, address string) (at string, visits *atomic.Int32) {
	listener, err := net.Listen(network, address)
	require.NoError(t, err)
	visits = new(atomic.Int32)
	server := &httptest.Server{Listener: listener, Config: &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "the user's") }),
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateNew {
				visits.Add(1)
			}
		},
	}}
	server.Start()
	t.Cleanup(server.Close)
	return listener.Addr().String(), visits
}

func needSeal(t testing.TB) {
	if proc.SandboxAvailable() == "" {
		t.Skip("this machine has no sandbox")
	}
}

func TestPythonsClientsTrustAStub(t *testing.T) {
	needSeal(t)
	t.Parallel()
	a := bootApp(t, `-- requirements.txt --
requests
httpx
dnspython
-- server.py --
import asyncio, http.server, json, os, socket, urllib.request
import dns.resolver, httpx, requests

URL = 'https://rates.example/v1/latest'

class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps([
            requests.get(URL).json(), httpx.get(URL).json(), asyncio.run(httpx.AsyncClient().get(URL)).json(),
            json.load(urllib.request.urlopen(URL)), dns.resolver.resolve('a.example')[0].address == socket.gethostbyname('a.example'),
        ]).encode())

http.server.HTTPServer(('', int(os.environ['PORT'])), Handler).serve_forever()
`, "start: python server.py"+stubbedRates)
	rates := json.RawMessage(`{"usd": 1.1}`)
	want, err := json.Marshal([]any{rates, rates, rates, rates, true})
	require.NoError(t, err)
	assert.JSONEq(t, string(want), a.do("/", ""))
}

func TestAServerWithoutTheWitnessStaysOnLoopbackAndIsFound(t *testing.T) {
	needSeal(t)
	t.Parallel()
	a := bootApp(t, `-- package.json --
{}
-- server.js --
const server = require('http').createServer((req, res) => res.end(server.address().address)).listen(process.env.PORT);
`, "start: NODE_OPTIONS= REPROBE_NODE_OPTIONS= node server.js")
	assert.False(t, a.process.Witnessed)
	assert.Contains(t, []string{"::1", "::ffff:127.0.0.1", "127.0.0.1"}, a.do("/", ""))
}

func TestABootThatTheSealStopsNamesTheHost(t *testing.T) {
	needSeal(t)
	t.Parallel()
	a, err := prepareApp(t, "-- package.json --\n{}\n-- server.js --\nrequire('https').get('https://flags.example/all');\n", "start: node server.js")
	require.NoError(t, err)
	_, err = a.Boot(t.Context(), nil)
	var setupErr *launch.SetupError
	require.ErrorAs(t, err, &setupErr)
	assert.Equal(t, []string{"flags.example:443"}, setupErr.Blocked)
	assert.Contains(t, setupErr.Cause, "ECONNREFUSED flags.example:443")
	assert.Contains(t, strings.Join(setupErr.Help, " "), `allowHosts: ["flags.example:443"]`)
	assert.Contains(t, strings.Join(setupErr.Help, " "), `url: "https://flags.example/*"`)
}

func TestAnInstallReachesItsRegistryAndNotTheUsersData(t *testing.T) {
	needSeal(t)
	t.Parallel()
	registry, registryVisits := decoy(t, "tcp", "127.0.0.1:0")
	server, serverVisits := decoy(t, "tcp", "127.0.0.1:0")
	allowed, allowedVisits := decoy(t, "tcp", "127.0.0.1:0")
	socket, socketVisits := decoy(t, "unix", filepath.Join(os.TempDir(), fmt.Sprint("reprobe-test-", os.Getpid())))
	outside := t.TempDir()
	script := fmt.Sprintf(
		"curl -s %s; curl -s %s; curl -s --unix-socket %s http://a; curl -s queue.example:5672; touch %s/new; true",
		registry,
		server,
		socket,
		outside,
	)
	a, err := prepareApp(t, obedientApp+"-- .npmrc --\n@shop:registry=http://"+registry+"/\n",
		fmt.Sprintf("install: %[1]q\nbuild: %[1]q\nsetup: [%[1]q, 'curl -s %[2]s; true']\nallowHosts: ['%[2]s']", script, allowed))
	require.NoError(t, err)
	assert.EqualValues(t, 2, registryVisits.Load(), "the install and the build, and not the set-up")
	assert.Zero(t, serverVisits.Load()+socketVisits.Load()+allowedVisits.Load())
	assert.NoFileExists(t, filepath.Join(outside, "new"))
	assert.Contains(t, a.Refusals(), seal.Refusal{Address: "queue.example:5672"})
}

func TestTheOwnerCanLiftTheSeal(t *testing.T) {
	t.Parallel()
	server, _ := decoy(t, "tcp", "127.0.0.1:0")
	for _, setting := range []string{"network: open", "allowRemoteDatabase: true"} {
		a := bootApp(t, obedientApp, setting)
		assert.False(t, a.Sealed())
		assert.Contains(t, a.Unsealed(), setting)
		assert.Equal(t, "the user's", a.js("get('http://%s')", server))
		assert.Empty(t, a.Refusals())
	}
}

// BenchmarkSealedBoot boots an Express app with the seal, and with no sandbox at all.
func BenchmarkSealedBoot(b *testing.B) {
	for _, sandbox := range []string{"off", "landlock", "bubblewrap"} {
		b.Run(sandbox, func(b *testing.B) {
			b.Setenv("REPROBE_SANDBOX", sandbox)
			a, err := prepareApp(b, "-- server.js --\nrequire('express')().get('/', (req, res) => res.end()).listen(process.env.PORT);\n", "")
			require.NoError(b, err)
			if sandbox != "off" && (!a.Sealed() || proc.SandboxAvailable() != sandbox) {
				b.Skip("this machine cannot seal with " + sandbox)
			}
			for b.Loop() {
				process, err := a.Boot(b.Context(), nil)
				require.NoError(b, err)
				process.Stop()
			}
		})
	}
}
