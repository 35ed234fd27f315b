package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestInitAsksForWhatItCannotWorkOut(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, fstest.MapFS{
		"a/server.js": {Data: []byte(listedServer)},
		"b/server.js": {Data: []byte("if (process.env.LICENCE_KEY !== 'bought-0123') throw new Error('LICENCE_KEY is required');\n" + listedServer)},
	}))
	initWith := func(answers string) (string, error) {
		var out strings.Builder
		cmd := initCommand()
		cmd.SetArgs([]string{dir})
		cmd.SetIn(strings.NewReader(answers))
		cmd.SetOut(&out)
		cmd.SetErr(&out)
		err := cmd.ExecuteContext(t.Context())
		return out.String(), err
	}
	out, err := initWith("")
	require.ErrorIs(t, err, exitStatus(1), out)
	assert.NoDirExists(t, filepath.Join(dir, ".reprobe"))

	out, err = initWith("b\r\nbought-0123\nnonsense\nus/reprobe@main\n")
	require.NoError(t, err, out)
	written, err := os.ReadFile(filepath.Join(dir, initConfigFile))
	require.NoError(t, err)
	assert.YAMLEq(t, "dir: b\nenv: {LICENCE_KEY: '${LICENCE_KEY}'}", string(written))
	workflow, err := os.ReadFile(filepath.Join(dir, ".github/workflows/reprobe.yml"))
	require.NoError(t, err)
	assert.Contains(t, string(workflow), "uses: us/reprobe@main")
	assert.Contains(t, string(workflow), "LICENCE_KEY: ${{ secrets.LICENCE_KEY }}")

	require.NoError(t, os.WriteFile(filepath.Join(dir, initConfigFile), []byte("dir: a # mine\n"), 0o644))
	out, err = initWith("")
	require.NoError(t, err, out)
	written, _ = os.ReadFile(filepath.Join(dir, initConfigFile))
	assert.Equal(t, "dir: a # mine\n", string(written))
}
