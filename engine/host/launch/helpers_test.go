package launch

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/config"
	"reprobe/engine/host/proc"
	"reprobe/engine/host/workspace"
)

type files map[string]string

func (f files) write(t testing.TB) folder {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "mon café")
	for name, text := range f {
		require.NoError(t, writeFile(filepath.Join(dir, name), text))
	}
	return folder{dir, "."}
}

func prepare(t testing.TB, source folder, cfg config.Config, o Options) (*Plan, error) {
	t.Helper()
	c, err := workspace.New(t.Context(), source.root, workspace.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Remove()) })
	p, err := Prepare(t.Context(), c, cfg, o)
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { assert.NoError(t, p.Close()) })
	return p, c.Checkpoint()
}

func (f files) plan(t testing.TB, cfg config.Config) *Plan {
	t.Helper()
	var log bytes.Buffer
	p, err := prepare(t, f.write(t), cfg, Options{Output: &log})
	require.NoError(t, err, "%s", &log)
	return p
}

func (f files) setupErr(t *testing.T, cfg config.Config) *SetupError {
	t.Helper()
	_, err := prepare(t, f.write(t), cfg, Options{})
	var setupErr *SetupError
	require.ErrorAs(t, err, &setupErr)
	require.NotEmpty(t, setupErr.Help)
	return setupErr
}

func (p *Plan) change(t *testing.T, changes workspace.Changes) error {
	t.Helper()
	require.NoError(t, p.copy.Reset(changes))
	return p.Refresh(t.Context(), changes)
}

// output runs a command as the app, and gives what it printed.
func (p *Plan) output(t *testing.T, shell string) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, p.Runner.Run(t.Context(), proc.Command{Shell: shell, Dir: p.app.abs(), Output: &out}), "%s", &out)
	return strings.TrimSpace(out.String())
}

// answer boots the app in the first way that the plan has, and gives its answer to GET /.
func (p *Plan) answer(t *testing.T) string {
	t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, free.Close())
	var log strings.Builder
	app, err := p.Runner.Start(t.Context(), proc.Command{
		Shell: p.Starts[0], Dir: p.app.abs(), Env: []string{fmt.Sprint("PORT=", free.Addr().(*net.TCPAddr).Port)}, Output: &log,
	})
	require.NoError(t, err)
	defer app.Stop()
	for deadline := time.Now().Add(2 * time.Minute); app.ExitStatus() == "" && time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if response, err := http.Get("http://" + free.Addr().String()); err == nil {
			defer response.Body.Close()
			body, err := io.ReadAll(response.Body)
			require.NoError(t, err)
			return strings.TrimSpace(string(body))
		}
	}
	app.Stop()
	require.FailNow(t, "the app never answered", "%s\n%s", p.Starts[0], &log)
	return ""
}

// nodeServer answers with the value of a JavaScript expression.
func nodeServer(expression string) string {
	return "require('http').createServer((req, res) => res.end(String(" + expression + "))).listen(process.env.PORT, '127.0.0.1');\n"
}

const (
	expressManifest = `{"scripts": {"start": "node server.js"}, "dependencies": {"express": "^4.21.0"}}`
	flaskSource     = "from flask import Flask\napp = Flask(__name__)\n"
)
