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

// checkSeal is run on each kind of machine. See TestTheSealHolds.
func checkSeal(t *testing.T) {
	allowed, allowedVisits := decoy(t, "tcp", "127.0.0.1:0")
	a := bootApp(t, obedientApp, "allowHosts: ['"+allowed+"']"+stubbedRates)
	require.True(t, a.Sealed(), a.Unsealed())
	assert.Empty(t, a.Refusals())
	checkUsersServers(t, a)
	checkOwnServers(t, a)
	checkOutsideHosts(t, a)
	checkAllowedHost(t, a, allowed, allowedVisits)
	checkFiles(t, a)
}

func checkUsersServers(t *testing.T, a *sealedApp) {
	tcp, tcpVisits := decoy(t, "tcp", "127.0.0.1:0")
	folder := t.TempDir()
	socket, socketVisits := decoy(t, "unix", filepath.Join(folder, "s"))
	abstract, abstractVisits := decoy(t, "unix", "@"+folder)
	udp, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	defer udp.Close()
	tcpPort, udpPort := tcp[len("127.0.0.1:"):], udp.LocalAddr().(*net.UDPAddr).Port

	refused := a.refusedIn(func() {
		assert.Contains(t, a.js("get('http://%s')", tcp), "ECONNREFUSED")
		assert.Equal(t, "7 7", a.sh("env -i curl -s %s; one=$?; curl -s --unix-socket %s http://a; echo $one $?", tcp, socket))
		assert.Equal(t, "ECONNREFUSED ENOTSUP ECONNREFUSED ECONNREFUSED ECONNREFUSED ECONNREFUSED ECONNREFUSED EPROTONOSUPPORT EAFNOSUPPORT", a.python(`
import errno, os
def attempt(call):
    try: call(); return 'reached'
    except OSError as e: return errno.errorcode[e.errno].replace('EOPNOTSUPP', 'ENOTSUP')
os.symlink(%[3]q, 'link')
def squat():
    s = socket(AF_UNIX); attempt(lambda: s.bind('\0' + %[4]q)); socket(AF_UNIX).connect('\0' + %[4]q)
udp = ('127.0.0.1', %[2]d)
connected = socket(AF_INET, SOCK_DGRAM); connected.connect(udp); connected.send(b'x')
print(*map(attempt, [
    lambda: socket(AF_INET6).connect(('::ffff:127.0.0.1', %[1]s)),
    lambda: socket().sendto(b'x', MSG_FASTOPEN, ('127.0.0.1', %[1]s)),
    lambda: socket(AF_INET, SOCK_DGRAM).sendto(b'x', udp),
    lambda: socket(AF_INET, SOCK_DGRAM).sendmsg([b'x'], [], 0, udp),
    lambda: connected.sendto(b'x', udp),
    lambda: socket(AF_UNIX).connect('link'),
    squat,
    lambda: socket(AF_INET, SOCK_RAW, IPPROTO_UDP),
    lambda: socket(AF_PACKET, SOCK_RAW),
]))`, tcpPort, udpPort, socket, folder))
	})
	for _, address := range []string{tcp, socket, abstract, udp.LocalAddr().String()} {
		assert.Contains(t, refused, seal.Refusal{Address: address, Local: true})
	}
	assert.Zero(t, tcpVisits.Load()+socketVisits.Load()+abstractVisits.Load())
	_, err = udp.WriteTo([]byte("first"), udp.LocalAddr())
	require.NoError(t, err)
	datagram := make([]byte, 16)
	size, _, err := udp.ReadFrom(datagram)
	require.NoError(t, err)
	assert.Equal(t, "first", string(datagram[:size]))
}

func checkOwnServers(t *testing.T, a *sealedApp) {
	assert.Empty(t, a.refusedIn(func() {
		assert.Equal(t, "myself", a.js("get('http://localhost:3000')"))
		assert.Equal(t, "myself", a.sh("curl -s 127.0.0.1:3000"))
		// The class in _socket is what a native driver has: the witness does not see it.
		assert.Equal(t, "127.0.0.1 127.0.0.1 b'ping' b'pong'", a.python(`
from _socket import socket as native
import os
bound, unbound = native(), native()
bound.bind(('0.0.0.0', 0))
for server in bound, unbound:
    server.listen(); native().connect(('127.0.0.1', server.getsockname()[1]))
for name in 'own.sock', '\0own%%d' %% os.getpid():
    server = native(AF_UNIX); server.bind(name); server.listen(); native(AF_UNIX).connect(name)
server, client = native(AF_INET, SOCK_DGRAM), native(AF_INET, SOCK_DGRAM)
server.bind(('', 0)); client.sendto(b'ping', server.getsockname())
ping, sender = server.recvfrom(9); server.sendto(b'pong', sender)
native(AF_INET, SOCK_DGRAM).connect(('route.example', 80))
print(bound.getsockname()[0], unbound.getsockname()[0], ping, client.recv(9))`))
	}))
}

func checkOutsideHosts(t *testing.T, a *sealedApp) {
	assert.Empty(t, a.refusedIn(func() {
		assert.Equal(t, `{"usd":1.1}`, a.js("get('https://rates.example/v1/latest?base=EUR')"))
		assert.Equal(t, "plain", a.js("get('http://plain.example:8080/a?b=c+d')"))
		assert.Regexp(t, `(?s)201.*X-Left: 9.*made$`, a.sh("curl -si -d a=1 https://RATES.example/v1/orders"))
		assert.Equal(t, "true", a.js("Promise.all([dns.resolve4('shop.example'), dns.lookup('shop.example')]).then(([a, b]) => a[0] === b.address)"))
	}))
	assert.Equal(t, map[seal.Refusal]bool{
		{Address: "shop.example:443"}: true, {Address: "rates.example:443"}: true, {Address: "rates.example:80"}: true,
		{Address: "queue:5672", Local: true}: true, {Address: "mail.example:53"}: true,
	}, a.refusedIn(func() {
		assert.Contains(t, a.js("get('https://shop.example')"), "ECONNREFUSED")
		assert.NotContains(t, a.js("get('https://rates.example/v2/latest')"), "usd")
		a.js("dns.resolveMx('mail.example')")
		a.sh("env -i curl -s http://rates.example/v1/latest; curl -s queue:5672")
	}))
}

func checkAllowedHost(t *testing.T, a *sealedApp, address string, visits *atomic.Int32) {
	host, port, _ := net.SplitHostPort(address)
	a.js("new Promise((done) => { globalThis.kept = require('net').connect(%s, '%s', done).on('error', () => {}) })", port, host)
	const useKept = `new Promise((done) => kept.once('data', () => done('answered')).once('close', () => done('closed'))
		.write('GET / HTTP/1.1\r\nHost: a\r\n\r\n'))`
	assert.Equal(t, "answered", a.js(useKept))
	closed := map[seal.Refusal]bool{{Address: address, Local: true}: true}

	a.SetWriting(true)
	assert.Equal(t, closed, a.refusedIn(func() { assert.Equal(t, "closed", a.js(useKept)) }))
	assert.Equal(t, closed, a.refusedIn(func() { assert.Contains(t, a.js("get('http://%s')", address), "ECONNREFUSED") }))
	assert.EqualValues(t, 1, visits.Load())
	a.SetWriting(false)
	assert.Equal(t, "the user's", a.js("get('http://%s')", address))
}

func checkFiles(t *testing.T, a *sealedApp) {
	// A write to the first is refused. One to the others may land in a throwaway layer.
	var folders []string
	for _, parent := range []string{"/var/tmp", "/tmp", "/dev/shm"} {
		folder, err := os.MkdirTemp(parent, "users")
		require.NoError(t, err)
		defer os.RemoveAll(folder)
		require.NoError(t, os.WriteFile(filepath.Join(folder, "file"), []byte("kept"), 0o644))
		folders = append(folders, folder)
	}
	a.boot()
	for _, folder := range folders {
		file := filepath.Join(folder, "file")
		before, err := os.Stat(file)
		require.NoError(t, err)
		a.sh("cd %s && { echo lost > file; chmod 0 file; touch -d 2001-01-01 file; echo a > new; mv file moved; rm -f file; }", folder)
		after, err := os.Stat(file)
		require.NoError(t, err)
		assert.Equal(t, []any{before.Mode(), before.ModTime(), before.Size()}, []any{after.Mode(), after.ModTime(), after.Size()}, file)
		assert.NoFileExists(t, filepath.Join(folder, "new"))
	}

	file := filepath.Join(folders[0], "file")
	assert.Equal(t, file, a.RefusedWrite(a.js("fs.writeFileSync('%s', '')", file)))
	assert.Equal(t, file, a.RefusedWrite(a.sh("echo a > %s", file)))
	assert.Contains(t, a.RefusedWrite(a.js("fs.mkdirSync('%s/a/b', { recursive: true })", folders[0])), folders[0])
	database := filepath.Join(folders[0], "app.db")
	assert.Equal(t, database, a.RefusedWrite(a.python("import sqlite3; sqlite3.connect(%q).execute('create table a (b)')", database)))
	assert.Empty(t, a.RefusedWrite(a.python("import sqlite3; sqlite3.connect('missing/app.db')")))
	assert.Empty(t, a.RefusedWrite("Error: Permission denied for '/admin/users'"))
	assert.Empty(t, a.RefusedWrite(a.js("fs.readFileSync('%s/missing')", folders[0])))
	assert.Empty(t, a.RefusedWrite(a.js("fs.writeFileSync('missing/file', '')")))

	assert.Equal(t, "locked", a.python("import multiprocessing; multiprocessing.Lock().acquire(); print('locked')"))
	assert.Empty(t, a.sh("for f in mark ~/mark $TMPDIR/mark; do echo a > $f && chmod 600 $f && touch $f; done"))
	assert.NotEqual(t, os.Getenv("HOME"), a.sh("echo $HOME"))
	a.boot()
	assert.Empty(t, a.sh("cat mark ~/mark $TMPDIR/mark 2> /dev/null"))
	assert.Empty(t, a.RefusedWrite("unable to open database file"))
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
	var obstacle *launch.Obstacle
	require.ErrorAs(t, err, &obstacle)
	assert.Equal(t, []string{"flags.example:443"}, obstacle.Blocked)
	assert.Contains(t, obstacle.Cause, "ECONNREFUSED flags.example:443")
	assert.Contains(t, strings.Join(obstacle.Help, " "), `allowHosts: ["flags.example:443"]`)
	assert.Contains(t, strings.Join(obstacle.Help, " "), `url: "https://flags.example/*"`)
}

func TestAnInstallReachesItsRegistryAndNotTheUsersData(t *testing.T) {
	needSeal(t)
	t.Parallel()
	registry, registryVisits := decoy(t, "tcp", "127.0.0.1:0")
	server, serverVisits := decoy(t, "tcp", "127.0.0.1:0")
	allowed, allowedVisits := decoy(t, "tcp", "127.0.0.1:0")
	socket, socketVisits := decoy(t, "unix", filepath.Join(os.TempDir(), fmt.Sprint("reprobe-test-", os.Getpid())))
	outside := t.TempDir()
	script := fmt.Sprintf("curl -s %s; curl -s %s; curl -s --unix-socket %s http://a; curl -s db.example:5432; touch %s/new; true", registry, server, socket, outside)
	a, err := prepareApp(t, obedientApp+"-- .npmrc --\n@shop:registry=http://"+registry+"/\n",
		fmt.Sprintf("install: %[1]q\nbuild: %[1]q\nsetup: [%[1]q, 'curl -s %[2]s; true']\nallowHosts: ['%[2]s']", script, allowed))
	require.NoError(t, err)
	assert.EqualValues(t, 2, registryVisits.Load(), "the install and the build, and not the set-up")
	assert.Zero(t, serverVisits.Load()+socketVisits.Load()+allowedVisits.Load())
	assert.NoFileExists(t, filepath.Join(outside, "new"))
	assert.Contains(t, a.Refusals(), seal.Refusal{Address: "db.example:5432"})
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
