package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	asProcessVariable = "REPROBE_TEST_AS_PROCESS"
	testAdminToken    = "an-admin-token-for-the-tests"
	serverPatience    = 3 * time.Minute
)

// The test binary stands in for the real one, so that servers and workers are processes that can be killed.
func init() {
	if os.Getenv(asProcessVariable) != "" {
		main()
	}
}

// process is a running `reprobe serve` or `reprobe worker`.
type process struct {
	t   testing.TB
	cmd *exec.Cmd
	// url is a server's address, without the last slash.
	url string

	mu     sync.Mutex
	output bytes.Buffer
}

func reprobeProcess(t testing.TB, args ...string) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.Command(self, args...)
	cmd.Env = append(
		os.Environ(),
		asProcessVariable+"=1",
		"REPROBE_ADDR=127.0.0.1:0",
		"REPROBE_ADMIN_TOKEN="+testAdminToken,
		"REPROBE_TOKEN="+testAdminToken,
	)
	return cmd
}

// runProcess runs a command to its end.
func runProcess(t testing.TB, args ...string) (output string, code int) {
	cmd := reprobeProcess(t, args...)
	printed, _ := cmd.CombinedOutput()
	return string(printed), cmd.ProcessState.ExitCode()
}

func startProcess(t testing.TB, args ...string) *process {
	t.Helper()
	return launchProcess(t, reprobeProcess(t, args...))
}

func launchProcess(t testing.TB, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{t: t, cmd: cmd}
	p.cmd.Stdout, p.cmd.Stderr = p, p
	require.NoError(t, p.cmd.Start())
	t.Cleanup(func() {
		if p.cmd.ProcessState == nil {
			p.stop()
		}
		if t.Failed() {
			t.Logf("reprobe %s:\n%s", strings.Join(cmd.Args[1:], " "), p.printed())
		}
	})
	p.url = p.awaitOutput(`running at (\S+)/\n|worker is ready`)[1]
	return p
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(data)
}

func (p *process) printed() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

func (p *process) awaitOutput(pattern string) []string {
	p.t.Helper()
	wanted := regexp.MustCompile(pattern)
	require.Eventually(p.t, func() bool { return wanted.MatchString(p.printed()) }, serverPatience, 20*time.Millisecond, pattern)
	return wanted.FindStringSubmatch(p.printed())
}

func (p *process) stop() {
	assert.NoError(p.t, p.cmd.Process.Signal(syscall.SIGTERM))
	assert.NoError(p.t, p.cmd.Wait(), "a graceful shutdown exits 0")
}

func (p *process) kill() {
	require.NoError(p.t, p.cmd.Process.Kill())
	require.Error(p.t, p.cmd.Wait())
}

// apiAnswer holds what these tests read of a project, a run or a list.
type apiAnswer struct {
	ID             int64
	State, Verdict string
	Source         string
	Uploaded       bool
	Occurrences    int
	Items          []apiAnswer
}

func (p *process) api(method, path string, body any) (answer apiAnswer) {
	p.t.Helper()
	encoded, err := json.Marshal(body)
	require.NoError(p.t, err)
	request, err := http.NewRequest(method, p.url+"/api/v1"+path, bytes.NewReader(encoded))
	require.NoError(p.t, err)
	request.Header.Set("Authorization", "Bearer "+testAdminToken)
	response, err := http.DefaultClient.Do(request)
	require.NoError(p.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(p.t, err)
	require.Less(p.t, response.StatusCode, 300, "%s", text)
	require.NoError(p.t, json.Unmarshal(text, &answer))
	return answer
}

func (p *process) addProject(name, source string) int64 {
	return p.api("POST", "/projects", map[string]string{"name": name, "source": source}).ID
}

func (p *process) startRun(project int64) int64 {
	return p.api("POST", fmt.Sprintf("/projects/%d/runs", project), nil).ID
}
