package proc

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func eachSandbox(t *testing.T, test func(t *testing.T)) {
	for _, sandbox := range []string{bubblewrap, landlock} {
		t.Run(sandbox, func(t *testing.T) {
			t.Setenv("REPROBE_SANDBOX", sandbox)
			if SandboxAvailable() != sandbox {
				t.Skip("this machine has no working " + sandbox)
			}
			test(t)
		})
	}
}

func succeeds(t *testing.T, r Runner, dir, script string) bool {
	t.Helper()
	err := r.Run(t.Context(), Command{Shell: script, Dir: dir})
	if failure, ok := err.(*ExitError); ok { //nolint:errorlint // Run does not wrap it.
		require.NotContains(t, failure.Output, "bwrap:")
		require.NotContains(t, failure.Output, "reprobe:")
		return false
	}
	require.NoError(t, err)
	return true
}

func TestSandboxedFiles(t *testing.T) {
	eachSandbox(t, func(t *testing.T) {
		top := t.TempDir()
		for _, name := range []string{"données/secret", "données/cache/entry/module", "données/my copy/sub/file", "source/app.js", "other/file", "key"} {
			require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(top, name)), 0o755))
			require.NoError(t, os.WriteFile(filepath.Join(top, name), []byte("text"), 0o644))
		}
		own := filepath.Join(top, "données/my copy")
		r := Runner{
			Env:      Environment(true),
			Hidden:   []string{filepath.Join(top, "données"), filepath.Join(top, "key"), filepath.Join(top, "never made")},
			ReadOnly: []string{filepath.Join(top, "source"), filepath.Join(top, "données/cache/entry")},
			Writable: []string{own},
		}
		for script, allowed := range map[string]bool{
			"echo a > new && mv new sub/ && ln sub/new again": true,
			"grep text ../cache/entry/module":                 true,
			"grep text ../../source/app.js":                   true,
			"echo a > ../../other/file":                       true,
			"echo a > /dev/null":                              true,
			"grep text ../secret":                             false,
			"grep text ../../key":                             false,
			"ls .. | grep secret":                             false,
			"echo a > ../new":                                 false,
			"ln -s ../secret link && grep text link":          false,
			"ln ../../source/app.js hard && echo a >> hard":   false,
			"echo a >> ../cache/entry/module":                 false,
			"echo a > ../../source/new":                       false,
			"rm ../../source/app.js":                          false,
		} {
			assert.Equal(t, allowed, succeeds(t, r, own, script), script)
		}

		r.Isolated = true
		assert.True(t, succeeds(t, r, own, "echo a > new"))
		assert.False(t, succeeds(t, r, own, "echo b > ../../other/file"))
	})
}

func TestSandboxGuardsOurProcess(t *testing.T) {
	eachSandbox(t, func(t *testing.T) {
		r := Runner{Env: Environment(true), Hidden: []string{t.TempDir()}}
		assert.True(t, succeeds(t, r, "/", "cat /proc/self/environ"))
		for _, entry := range []string{"environ", "mem", "root/etc/passwd"} {
			assert.False(t, succeeds(t, r, "/", fmt.Sprintf("exec 5< /proc/%d/%s", os.Getpid(), entry)), entry)
		}
		if landlockVersion() >= landlockScopes {
			assert.False(t, succeeds(t, r, "/", fmt.Sprint("kill -0 ", os.Getpid())))
		}
	})
}

func TestSandboxedConnections(t *testing.T) {
	if address := os.Getenv("DIAL"); address != "" {
		network, address, _ := strings.Cut(address, " ")
		conn, err := net.Dial(network, address)
		require.NoError(t, err)
		require.NoError(t, conn.Close())
		return
	}
	self, err := os.Executable()
	require.NoError(t, err)
	eachSandbox(t, func(t *testing.T) {
		listen := func(network, address string) net.Addr {
			listener, err := net.Listen(network, address)
			require.NoError(t, err)
			t.Cleanup(func() { listener.Close() })
			return listener.Addr()
		}
		hidden, open := t.TempDir(), t.TempDir()
		hiddenPort := listen("tcp", "127.0.0.1:0")
		r := Runner{Env: Environment(true), Hidden: []string{hidden}, HiddenPorts: []int{hiddenPort.(*net.TCPAddr).Port}}
		reaches := func(a net.Addr) bool {
			return succeeds(t, r, open, "DIAL="+Quote(a.Network()+" "+a.String(), self, "-test.run=^TestSandboxedConnections$"))
		}

		assert.True(t, reaches(listen("tcp", "127.0.0.1:0")))
		assert.True(t, reaches(listen("unix", filepath.Join(open, "s"))))
		if r.Sandbox() == bubblewrap || landlockVersion() >= landlockSockets {
			assert.False(t, reaches(listen("unix", filepath.Join(hidden, "s"))))
		}
		if landlockVersion() >= landlockPorts {
			assert.False(t, reaches(hiddenPort))
		}
	})
}

func BenchmarkStart(b *testing.B) {
	for _, sandbox := range []string{"off", landlock, bubblewrap} {
		b.Run(sandbox, func(b *testing.B) {
			b.Setenv("REPROBE_SANDBOX", sandbox)
			r := Runner{Env: Environment(false), Hidden: []string{b.TempDir()}}
			for b.Loop() {
				require.NoError(b, r.Run(b.Context(), Command{Shell: ":"}))
			}
		})
	}
}
