package main

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkServeAtRest reads the resident memory of the real binary, which has no tests linked in.
func BenchmarkServeAtRest(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "reprobe")
	complaint, err := exec.Command("go", "build", "-o", binary, ".").CombinedOutput()
	require.NoError(b, err, "%s", complaint)
	for b.Loop() {
		cmd := reprobeProcess(b, "serve", "--data-dir", b.TempDir())
		cmd.Path = binary
		server := launchProcess(b, cmd)
		answer, err := http.Get(server.url + "/sign-in")
		require.NoError(b, err)
		answer.Body.Close()
		time.Sleep(10 * time.Second)

		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
		require.NoError(b, err)
		megabytes := func(field string) float64 {
			kilobytes, err := strconv.ParseFloat(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]), 64)
			require.NoError(b, err)
			return kilobytes * 1024 / 1e6
		}
		b.ReportMetric(megabytes("VmRSS"), "resident-MB")
		b.ReportMetric(megabytes("RssAnon"), "own-MB")
		server.stop()
	}
}
