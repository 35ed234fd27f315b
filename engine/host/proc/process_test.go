package proc

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const patience = time.Minute

// unruly prints the ids of processes that ignore SIGTERM, lose their parent and leave the session.
func unruly() string {
	script := `trap '' TERM INT HUP; sleep 600 & a=$!; b=$( (sleep 600 >/dev/null & echo $!) ); `
	if runtime.GOOS == "linux" {
		script += `c=$(setsid sh -c 'sleep 600 >/dev/null & echo $!'); `
	}
	return script + `echo $$ $a $b $c; `
}

func readPIDs(t *testing.T, r io.Reader) (pids []int) {
	t.Helper()
	line, err := bufio.NewReader(r).ReadString('\n')
	require.NoError(t, err)
	for word := range strings.FieldsSeq(line) {
		pid, err := strconv.Atoi(word)
		require.NoError(t, err, line)
		pids = append(pids, pid)
	}
	require.GreaterOrEqual(t, len(pids), 3)
	return pids
}

func requireGone(t *testing.T, pids []int) {
	t.Helper()
	for _, pid := range pids {
		require.Eventually(t, func() bool { return syscall.Kill(pid, 0) != nil }, patience, 5*time.Millisecond, "process %d lives", pid)
	}
}

func TestTheWholeTreeEnds(t *testing.T) {
	for name, end := range map[string]func(*Process, context.CancelFunc){
		"on Stop":          func(p *Process, _ context.CancelFunc) { p.Stop() },
		"on cancel":        func(_ *Process, cancel context.CancelFunc) { cancel() },
		"with the command": nil,
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			script := unruly()
			if end != nil {
				script += "wait"
			}
			read, write := io.Pipe()
			r := Runner{Env: Environment(true), Hidden: []string{t.TempDir()}}
			p, err := r.Start(ctx, Command{Shell: script, Output: write})
			require.NoError(t, err)
			pids := readPIDs(t, read)
			if end != nil {
				assert.Empty(t, p.ExitStatus())
				end(p, cancel)
			}
			<-p.Done()
			requireGone(t, pids)
			p.Stop()
		})
	}
}

func TestTheWholeTreeEndsWhenWeAreKilled(t *testing.T) {
	if os.Getenv("BE_THE_VICTIM") != "" {
		r := Runner{Env: Environment(true)}
		require.NoError(t, r.Run(t.Context(), Command{Shell: unruly() + "wait", Output: os.Stdout}))
	}
	victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), "BE_THE_VICTIM=1")
	victim.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	output, err := victim.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, victim.Start())
	pids := readPIDs(t, output)

	require.NoError(t, syscall.Kill(-victim.Process.Pid, syscall.SIGKILL))
	require.Error(t, victim.Wait())
	requireGone(t, pids)
}

func TestRunSaysHowACommandFailed(t *testing.T) {
	r := Runner{Env: Environment(true)}
	for script, want := range map[string]ExitError{
		`echo out; echo err >&2; exit 3`: {"exit status 3", "out\nerr\n"},
		`kill -9 $$`:                     {"signal: killed", ""},
		`printf 'a\000b\377'; false`:     {"exit status 1", "ab\uFFFD"},
	} {
		assert.Equal(t, &want, r.Run(t.Context(), Command{Shell: script}), script)
	}
}

func TestRunKeepsOnlyTheEndOfAFlood(t *testing.T) {
	var failure *ExitError
	r := Runner{Env: Environment(true)}
	require.ErrorAs(t, r.Run(t.Context(), Command{Shell: "yes | head -c 2000000; echo last; false"}), &failure)
	assert.Len(t, failure.Output, tailSize)
	assert.True(t, strings.HasSuffix(failure.Output, "last\n"))
}

func TestRunEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	r := Runner{Env: Environment(true)}
	assert.ErrorIs(t, r.Run(ctx, Command{Shell: "sleep 600"}), context.DeadlineExceeded)
}

func TestACommandSeesItsEnvironmentAndNoMore(t *testing.T) {
	const odd = "it's \"é\" $HOME `x`\n;"
	var output strings.Builder
	r := Runner{Env: []string{"PATH=" + os.Getenv("PATH"), "A=first", "not-a-name=x"}}
	require.NoError(t, r.Run(t.Context(), Command{
		Shell: `test "$A" = ` + Quote(odd) + ` && test $# = 0 && env`, Env: []string{"A=" + odd}, Output: &output,
	}))
	assert.NotContains(t, output.String(), "REPROBE")
	assert.NotContains(t, output.String(), "HOME=")
	assert.Equal(t, "first", r.Getenv("A"))
}
