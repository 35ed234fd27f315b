//go:build linux

package engine_test

import (
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/host/seal"
)

// checkSeal is run on each kind of machine. See TestTheSealHolds.
func checkSeal(t *testing.T) {
	allowed, allowedVisits := decoy(t, "tcp", "127.0.0.1:0")
	a := bootApp(t, obedientApp, "allowHosts: ['"+allowed+"']"+stubbedRates)
	require.True(t, a.Sealed(), a.Unsealed())
	assert.Empty(t, a.Refusals())
	checkUsersServers(t, a)
	checkOwnServers(t, a)
	checkGivenUpPort(t, a)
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
		assert.Equal(
			t,
			"ECONNREFUSED ENOTSUP ECONNREFUSED ECONNREFUSED ECONNREFUSED ECONNREFUSED ECONNREFUSED EPROTONOSUPPORT EAFNOSUPPORT",
			a.python(`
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
]))`, tcpPort, udpPort, socket, folder),
		)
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

// checkGivenUpPort has a server of the user's take a port that was the app's.
func checkGivenUpPort(t *testing.T, a *sealedApp) {
	address := a.js(`new Promise((done) => {
		const server = require('http').createServer((req, res) => res.setHeader('Connection', 'close').end()).listen(0, async () => {
			const address = '127.0.0.1:' + server.address().port;
			await get('http://' + address);
			server.close(() => done(address));
		});
	})`)
	_, visits := decoy(t, "tcp", address)
	assert.Contains(t, a.js("get('http://%s')", address), "ECONNREFUSED")
	assert.Zero(t, visits.Load())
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
