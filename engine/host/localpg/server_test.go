package localpg

import (
	"bufio"
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const ownerSetting = "LOCALPG_TEST_OWNER_OF"

// TestMain doubles as a process that owns a server until it is killed.
func TestMain(m *testing.M) {
	if dir := os.Getenv(ownerSetting); dir != "" {
		server, err := Start(context.Background(), Options{Dir: dir})
		if err != nil {
			panic(err)
		}
		fmt.Println(server.URL())
		<-server.Done()
		return
	}
	os.Exit(m.Run())
}

func start(t *testing.T, o Options) *Server {
	t.Helper()
	server, err := Start(t.Context(), o)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Stop()) })
	return server
}

// ask runs statements, and gives the first value of the last.
func ask(address, sql string) (string, error) {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, address)
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	results, err := conn.PgConn().Exec(ctx, sql).ReadAll()
	if err != nil {
		return "", err
	}
	return string(results[len(results)-1].Rows[0][0]), nil
}

func requireAnswer(t *testing.T, want, address, sql string) {
	t.Helper()
	got, err := ask(address, sql)
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func TestDataOutlivesEverythingThatHappensToItsServer(t *testing.T) {
	home := filepath.Join(t.TempDir(), "closed home")
	require.NoError(t, os.Mkdir(home, 0o700))
	dir := filepath.Join(home, "Données d'équipe, 100%", strings.Repeat("long", 40))

	first := exec.Command(os.Args[0])
	first.Env, first.Stderr = append(os.Environ(), ownerSetting+"="+dir), os.Stderr
	stdout, err := first.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, first.Start())
	t.Cleanup(func() { _ = first.Process.Kill() })
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	address := strings.TrimSpace(line)
	requireAnswer(t, "é", address, "CREATE TABLE kept AS SELECT lower('É') AS v; TABLE kept")
	requireAnswer(t, "", address, "SHOW listen_addresses")

	_, err = Start(t.Context(), Options{Dir: dir})
	require.ErrorIs(t, err, ErrInUse)
	assert.ErrorContains(t, err, strconv.Itoa(first.Process.Pid))
	running, err := RunningURL(t.Context(), dir)
	require.NoError(t, err)
	assert.Equal(t, address, running)

	require.NoError(t, first.Process.Kill())
	require.Error(t, first.Wait())
	pidFile := filepath.Join(dir, dataName, "postmaster.pid")
	require.Eventually(t, func() bool {
		_, err := os.Stat(pidFile)
		return os.IsNotExist(err)
	}, time.Minute, pollInterval, "Postgres must die with its owner")
	_, err = RunningURL(t.Context(), dir)
	require.Error(t, err)

	// As after a power cut: the lock file stays, and its process id is someone else's.
	stale := fmt.Sprintf("1\n%s\n0\n5432\n/tmp/%s1\n", dir, runDirPrefix)
	require.NoError(t, os.WriteFile(pidFile, []byte(stale), 0o600))
	recovered := start(t, Options{Dir: dir})
	requireAnswer(t, "é", recovered.URL(), "TABLE kept")
	require.NoError(t, recovered.Stop())

	require.NoError(t, os.Remove(filepath.Join(dir, passwordName)))
	requireAnswer(t, "é", start(t, Options{Dir: dir}).URL(), "TABLE kept")

	info, err := os.Stat(home)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o700), info.Mode().Perm(), "the folders above stay closed")
}

func TestThrowawayIsConfinedAndLeavesNothing(t *testing.T) {
	server := start(t, Options{Throwaway: true})
	address, err := url.Parse(server.URL())
	require.NoError(t, err)
	assert.Equal(t, "127.0.0.1", address.Hostname())
	requireAnswer(t, "off", server.URL(), "CREATE TABLE t (); SHOW fsync")
	requireAnswer(t, "off", server.URL(), "SHOW is_superuser")

	assert.NoFileExists(t, server.folder.path(passwordName))
	assert.NoFileExists(t, server.folder.path(urlName))

	address.User = url.UserPassword(owner, "wrong")
	_, err = ask(address.String(), "SELECT 1")
	assert.ErrorContains(t, err, "password authentication failed")

	require.NoError(t, server.Stop())
	<-server.Done()
	assert.NoDirExists(t, server.runDir)
}

func TestDataThatCannotBeStartedIsLeftAlone(t *testing.T) {
	for file, want := range map[string]string{
		"PG_VERSION": "made by PostgreSQL 11",
		"notes.txt":  "no readable PG_VERSION",
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, dataName, file)
		require.NoError(t, os.Mkdir(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte("11\n"), 0o600))
		_, err := Start(t.Context(), Options{Dir: dir})
		assert.ErrorContains(t, err, want)
		assert.FileExists(t, path)
	}
}

func TestNamedProgramsAreNeverPassedOver(t *testing.T) {
	t.Setenv(binSetting, t.TempDir())
	_, err := Start(t.Context(), Options{Throwaway: true})
	assert.ErrorContains(t, err, binSetting)
}
