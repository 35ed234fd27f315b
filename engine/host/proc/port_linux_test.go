package proc

import (
	"fmt"
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyAPortOutsideTheTreeIsAStrangers(t *testing.T) {
	stranger, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer stranger.Close()
	const server = `node -e "const s = require('net').createServer().listen(0, '127.0.0.1', () => console.log(String(s.address().port)))"`
	for name, script := range map[string]string{
		"a grandchild":        "(" + server + "; true); true",
		"a daemon of its own": "setsid -f " + server + "; sleep 600",
	} {
		for _, hidden := range [][]string{nil, {t.TempDir()}} {
			read, write := io.Pipe()
			r := Runner{Env: Environment(true), Hidden: hidden}
			p, err := r.Start(t.Context(), Command{Shell: script, Output: write})
			require.NoError(t, err)
			var own int
			_, err = fmt.Fscanln(read, &own)
			require.NoError(t, err)
			read.Close()
			assert.False(t, p.StrangerListensOn(own), "%s, sandbox %q", name, r.Sandbox())
			assert.True(t, p.StrangerListensOn(stranger.Addr().(*net.TCPAddr).Port), "%s, sandbox %q", name, r.Sandbox())
			p.Stop()
		}
	}
}
