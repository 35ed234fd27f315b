package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
	"reprobe/examples"
)

func invoke(args ...string) (stdout, stderr string, code int) {
	var out, errOut bytes.Buffer
	code = execute(args, &out, &errOut)
	return out.String(), errOut.String(), code
}

func unpackedExample(t *testing.T, name string) string {
	dir := t.TempDir()
	require.NoError(t, examples.Unpack(dir))
	return filepath.Join(dir, name)
}

func TestABadInvocationIsExit2AndNamesItsCause(t *testing.T) {
	empty := t.TempDir()
	misspelt := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(misspelt, ".reprobe"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(misspelt, ".reprobe", "config.yaml"), []byte("stort: node app.js\n"), 0o644))
	for says, args := range map[string][]string{
		"unknown command":    {"rnu"},
		"unknown flag":       {"run", "--fast"},
		"there is no folder": {"run", filepath.Join(empty, "gone")},
		"no-fix":             {"run", "--fix-all", "--no-fix", empty},
		"0 to 100":           {"run", empty, "--min-coverage", "150"},
		"config.yaml:1":      {"run", "--json", misspelt},
		`"patch" not set`:    {"verify", empty},
		"no such file":       {"verify", "--patch", "gone.patch", empty},
		"larger than 32 MB":  {"verify", "--patch", "/dev/zero", empty},
		"must be a path":     {"verify", "--patch", os.DevNull, "--request", "http://localhost/a", empty},
	} {
		stdout, stderr, code := invoke(args...)
		assert.Equal(t, report.ExitUsage, code, says)
		assert.Contains(t, stderr, says)
		assert.Empty(t, stdout, says)
	}
}

type panickingWriter struct{}

func (panickingWriter) Write([]byte) (int, error) { panic("the writer broke") }

func TestAPanicIsExit3(t *testing.T) {
	var stderr bytes.Buffer
	assert.Equal(t, report.ExitInternal, execute([]string{"run", "--out", t.TempDir(), t.TempDir()}, panickingWriter{}, &stderr))
	assert.Contains(t, stderr.String(), "the writer broke")
	assert.Equal(t, report.ExitInternal, exitCode(errors.New("the disk is full"), &stderr))
}

func TestAFaultThatNothingRecoversFromIsExit3(t *testing.T) {
	t.Parallel()
	cmd := reprobeProcess(t, "verify", "--patch", "-", t.TempDir())
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	patch, err := cmd.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	// More than a pipe holds, so that the command is running by the time that this returns.
	_, err = patch.Write(make([]byte, 2<<20))
	require.NoError(t, err)
	require.NoError(t, cmd.Process.Signal(syscall.SIGSEGV))
	require.Error(t, cmd.Wait())
	assert.Equal(t, report.ExitInternal, cmd.ProcessState.ExitCode())
	assert.Contains(t, stderr.String(), "SIGSEGV")
}

func TestEveryCommandHasAnExampleAndAVersion(t *testing.T) {
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		assert.Contains(t, cmd.Example, "reprobe", cmd.CommandPath())
		stdout, _, code := invoke(append(strings.Fields(cmd.CommandPath())[1:], "--version")...)
		assert.Zero(t, code, cmd.CommandPath())
		assert.Equal(t, "reprobe version "+version+"\n", stdout, cmd.CommandPath())
		for _, child := range cmd.Commands() {
			check(child)
		}
	}
	check(rootCommand())
	stdout, _, code := invoke("completion", "bash")
	assert.Zero(t, code)
	assert.Contains(t, stdout, "reprobe")
}

func TestARunsPatchAppliesAndVerifies(t *testing.T) {
	t.Parallel()
	app, out := unpackedExample(t, "orders"), t.TempDir()
	stdout, stderr, code := invoke("run", app, "--json", "--strict", "--out", out)
	require.Equal(t, report.ExitUnresolved, code, stderr)
	var r report.Report
	require.NoError(t, json.Unmarshal([]byte(stdout), &r))
	assert.Equal(t, report.Fixed, r.Verdict)
	patch := filepath.Join(out, patchFile)

	stdout, _, code = invoke("verify", "--patch", patch, "--claim", "this changes nothing", app)
	assert.Equal(t, report.ExitGood, code, stdout)
	assert.Contains(t, stdout, "this changes nothing")

	require.NoError(t, exec.Command("git", "-C", app, "apply", patch).Run())
	stdout, _, code = invoke("run", "--strict", "--out", out, app)
	assert.Equal(t, report.ExitGood, code)
	assert.Contains(t, stdout, "VERDICT     healthy (probed 5 of 6 discovered)")
	assert.NoFileExists(t, patch, "the earlier run's patch would pass for this one's")
}

func contentsOf(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		files[path] = string(content)
		return err
	}))
	return files
}

// stubbornApp crashes, writes to its folder, ignores SIGTERM, and starts a child in a session of its own.
// Once patched it never listens, so the run cannot end before a slow test has sent its signal.
const stubbornApp = `const app = require('express')();
process.on('SIGTERM', () => {});
require('fs').writeFileSync('state.txt', '');
require('child_process').spawn('sh', ['-c', 'sleep 600; true', process.argv[2]], { detached: true, stdio: 'ignore' });
const carts = [{ lines: [] }, {}];
app.get('/sizes', (req, res) => res.json(carts.map((cart) => cart.lines.length)));
app.get('/slow', (req, res) => setTimeout(() => res.json({}), 300));
if (/cart\.lines\.length/.test(require('fs').readFileSync(__filename))) app.listen(process.env.PORT);
else setInterval(() => {}, 1000);
`

func TestNothingOutlivesAKilledRun(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		phase  report.Phase
		signal syscall.Signal
	}{
		{report.PhaseCopy, syscall.SIGKILL}, {report.PhaseInstall, syscall.SIGKILL}, {report.PhaseBoot, syscall.SIGKILL},
		{report.PhaseProbe, syscall.SIGKILL}, {report.PhaseReproduce, syscall.SIGKILL}, {report.PhasePropose, syscall.SIGKILL},
		{report.PhaseVerify, syscall.SIGKILL}, {report.PhaseProbe, syscall.SIGINT}, {report.PhaseVerify, syscall.SIGTERM},
	} {
		t.Run(string(c.phase)+" "+c.signal.String(), func(t *testing.T) {
			app, out := unpackedExample(t, "tax"), t.TempDir()
			mark := "mark" + strings.ReplaceAll(out, "/", "-")
			require.NoError(t, os.WriteFile(filepath.Join(app, "server.js"), []byte(stubbornApp), 0o644))
			require.NoError(t, os.Mkdir(filepath.Join(app, ".reprobe"), 0o755))
			require.NoError(t, os.WriteFile(filepath.Join(app, ".reprobe", "config.yaml"), []byte("start: node server.js "+mark), 0o644))
			before := contentsOf(t, app)

			cmd := reprobeProcess(t, "run", "--out", out, app)
			progress, err := cmd.StderrPipe()
			require.NoError(t, err)
			require.NoError(t, cmd.Start())
			lines := bufio.NewScanner(progress)
			for !strings.HasPrefix(lines.Text(), string(c.phase)) {
				require.True(t, lines.Scan(), "the run ended before this phase")
			}
			require.NoError(t, cmd.Process.Signal(c.signal))
			assert.Error(t, cmd.Wait())

			assert.Eventually(t, func() bool {
				processes, err := exec.Command("ps", "-axww", "-o", "args=").Output()
				return err == nil && !strings.Contains(string(processes), mark)
			}, time.Minute, 50*time.Millisecond)
			assert.Equal(t, before, contentsOf(t, app))
			assert.NoFileExists(t, filepath.Join(out, reportFile))
		})
	}
}
