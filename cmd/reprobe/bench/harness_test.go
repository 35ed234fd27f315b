// Package bench_test measures the built binary beside the work that it cannot avoid, and beside other tools.
package bench_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
)

func binary(b *testing.B) string {
	path, err := filepath.Abs("../../../bin/reprobe")
	require.NoError(b, err)
	require.FileExists(b, path, "run `make bench`")
	return path
}

func writeFiles(b *testing.B, files map[string]string) string {
	dir := b.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		require.NoError(b, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(b, os.WriteFile(path, []byte(text), 0o644))
	}
	return dir
}

// outcome is one finished command. Any exit code will do: the caller checks what it printed.
type outcome struct {
	stdout    []byte
	megabytes float64
}

func execute(b *testing.B, dir string, args ...string) outcome {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = dir
	stdout, err := cmd.Output()
	var exit *exec.ExitError
	require.True(b, err == nil || errors.As(err, &exit), err)
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1e6
	if runtime.GOOS == "linux" {
		peak *= 1024
	}
	return outcome{stdout, peak}
}

func runReprobe(b *testing.B, dir string, flags ...string) report.Report {
	var r report.Report
	require.NoError(b, json.Unmarshal(execute(b, dir, append([]string{binary(b), "run", "--json", "--out", b.TempDir()}, flags...)...).stdout, &r))
	return r
}

// virtualenv installs packages by name, once for all runs of the benchmarks, and gives its bin folder.
func virtualenv(b *testing.B, packages ...string) string {
	dir, err := filepath.Abs(filepath.Join("../../../.tools/bench", strings.Join(packages, "+")))
	require.NoError(b, err)
	if _, err := os.Stat(filepath.Join(dir, "ready")); err != nil {
		for _, args := range [][]string{{"python3", "-m", "venv", dir}, append([]string{dir + "/bin/pip", "install", "--quiet"}, packages...), {"touch", dir + "/ready"}} {
			output, err := exec.Command(args[0], args[1:]...).CombinedOutput()
			require.NoError(b, err, "%s", output)
		}
	}
	return filepath.Join(dir, "bin")
}

// sideBySide takes turns between pieces of work, so that a busy moment hits them alike, and gives each one's median in seconds.
func sideBySide(rounds int, works ...func()) []float64 {
	times := make([][]float64, len(works))
	for range rounds {
		for i, work := range works {
			began := time.Now()
			work()
			times[i] = append(times[i], time.Since(began).Seconds())
		}
	}
	medians := make([]float64, len(works))
	for i := range times {
		slices.Sort(times[i])
		medians[i] = times[i][rounds/2]
	}
	return medians
}

func reportMetrics(b *testing.B, metrics map[string]float64) {
	b.ReportMetric(0, "ns/op")
	for unit, value := range metrics {
		b.ReportMetric(value, unit)
	}
}

// server is a program started by hand, as a person would without Reprobe.
type server struct {
	cmd *exec.Cmd
	url string
}

var client = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

func serve(b *testing.B, dir, command string) server {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(b, err)
	address := listener.Addr().(*net.TCPAddr)
	require.NoError(b, listener.Close())
	cmd := exec.Command("sh", "-c", "exec "+command)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, append(os.Environ(), fmt.Sprint("PORT=", address.Port)), &syscall.SysProcAttr{Setpgid: true}
	require.NoError(b, cmd.Start())
	s := server{cmd, "http://" + address.String()}
	b.Cleanup(func() { s.stop(syscall.SIGKILL) })
	require.Eventually(b, func() bool {
		connection, err := net.Dial("tcp", address.String())
		return err == nil && connection.Close() == nil
	}, 2*time.Minute, 3*time.Millisecond)
	return s
}

func (s server) get(b *testing.B, path string) int {
	response, err := client.Get(s.url + path)
	require.NoError(b, err)
	_, err = io.Copy(io.Discard, response.Body)
	require.NoError(b, cmp.Or(err, response.Body.Close()))
	return response.StatusCode
}

func (s server) stop(signal syscall.Signal) {
	if s.cmd.ProcessState == nil {
		_ = syscall.Kill(-s.cmd.Process.Pid, signal)
		_ = s.cmd.Wait()
	}
}
