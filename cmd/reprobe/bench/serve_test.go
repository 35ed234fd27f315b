package bench_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reprobe/engine/proc"
)

func BenchmarkServeAtRest(b *testing.B) {
	s := serve(b, b.TempDir(), proc.Quote(binary(b))+" serve --addr 127.0.0.1:$PORT --data-dir data")
	defer s.stop(syscall.SIGTERM)
	require.Eventually(b, func() bool { return s.get(b, "/healthz") == http.StatusOK }, time.Minute, 100*time.Millisecond)
	time.Sleep(10 * time.Second)
	kilobytes, err := strconv.ParseFloat(strings.TrimSpace(string(execute(b, ".", "ps", "-o", "rss=", "-p", fmt.Sprint(s.cmd.Process.Pid)).stdout)), 64)
	require.NoError(b, err)
	reportMetrics(b, map[string]float64{"resident-MB": kilobytes * 1024 / 1e6})
}
