package workspace

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The test runs again in a mount namespace of its own, which has a tiny disk.
func TestAFullDiskLeavesNothingBehind(t *testing.T) {
	disk := os.Getenv("TINY_DISK")
	if disk == "" {
		inner := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v")
		inner.Env = append(os.Environ(), "TINY_DISK="+t.TempDir())
		inner.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		}
		output, err := inner.CombinedOutput()
		if inner.ProcessState == nil || strings.Contains(string(output), "--- SKIP") {
			t.Skip("this machine gives no mount namespace")
		}
		require.NoError(t, err, "%s", output)
		return
	}
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=64k"); err != nil {
		t.Skip(err)
	}
	source := files{"big": strings.Repeat("x", 100<<10)}.writeTo(t, t.TempDir())

	_, err := New(t.Context(), source, Options{TempDir: disk})
	assert.ErrorIs(t, err, syscall.ENOSPC)

	cache, err := OpenCache(disk)
	require.NoError(t, err)
	_, err = cache.Ensure(t.Context(), "key", func(dir string) error { return copyTree(t.Context(), source, dir) })
	assert.ErrorIs(t, err, syscall.ENOSPC)
	assert.False(t, cache.Has("key"))
	assert.Equal(t, files{filepath.Join("dependencies", "key.lock"): ""}, filesIn(t, disk))
}
