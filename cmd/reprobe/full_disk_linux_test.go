package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
	"reprobe/store"
)

// smallDisk runs the test again in a mount namespace of its own. It gives that
// second run a small disk, and the first, which has nothing more to do, "".
func smallDisk(t *testing.T) string {
	const variable = "REPROBE_TEST_SMALL_DISK"
	if disk := os.Getenv(variable); disk != "" {
		require.NoError(t, syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=120m"))
		return disk
	}
	inner := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v")
	inner.Env = append(os.Environ(), variable+"="+t.TempDir())
	inner.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	output, err := inner.CombinedOutput()
	if inner.ProcessState == nil {
		t.Skip("mounting a small disk needs root")
	}
	require.NoError(t, err, "%s", output)
	return ""
}

// fillUp takes all the room that is left on a disk, until free is called.
func fillUp(t *testing.T, disk string) (free func()) {
	ballast, err := os.Create(filepath.Join(disk, "ballast"))
	require.NoError(t, err)
	defer ballast.Close()
	for block := make([]byte, 1<<20); err == nil; {
		_, err = ballast.Write(block)
	}
	require.ErrorIs(t, err, syscall.ENOSPC)
	return func() { require.NoError(t, os.Remove(ballast.Name())) }
}

func TestAServerOutlivesAFullDisk(t *testing.T) {
	t.Parallel()
	disk := smallDisk(t)
	if disk == "" {
		return
	}
	data := filepath.Join(disk, "data")
	server := startProcess(t, "serve", "--data-dir", data)
	db, _ := privateStore(t, data)
	app := newGatedApp(t, report.PhaseBoot)
	project := server.addProject("shop", app.dir)
	run := server.startRun(project)
	app.awaitHeld()

	free := fillUp(t, disk)
	close(app.release)
	server.awaitOutput("could not be stored yet.*No space left on device")
	assert.Equal(t, string(store.Running), server.api("GET", fmt.Sprintf("/runs/%d", run), nil).State)
	assert.Empty(t, server.api("GET", fmt.Sprintf("/projects/%d/incidents", project), nil).Items, "no half of an outcome is stored")

	free()
	assertFixedOnce(t, db, server, run, 1)
}

func TestAResultThatCannotBeSavedIsPrintedAndIsNoPass(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	require.NoError(t, os.Symlink("/dev/full", filepath.Join(out, patchFile)))
	stdout, stderr, code := invoke("run", "--json", "--out", out, unpackedExample(t, "orders"))
	assert.Equal(t, report.ExitInternal, code)
	var r report.Report
	require.NoError(t, json.NewDecoder(strings.NewReader(stdout)).Decode(&r))
	require.True(t, r.PatchVerified)
	assert.Contains(t, stderr, r.Patch)
	assert.Contains(t, stderr, "no space left on device")
}
