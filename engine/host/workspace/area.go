package workspace

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const homePrefix = "run-"

// newHome makes and locks the folder for one copy, and sweeps up after runs that were killed.
func newHome(tempDir string) (string, *os.File, error) {
	area, err := openArea(cmp.Or(tempDir, defaultTempDir()))
	if err != nil {
		return "", nil, err
	}
	sweep(area)
	home, err := os.MkdirTemp(area, homePrefix)
	if err != nil {
		return "", nil, err
	}
	lock, err := lockPath(home, unix.LOCK_EX)
	return home, lock, err
}

// defaultTempDir prefers /var/tmp, since /tmp is often kept in memory. The
// user's cache folder will not do: Express serves no file whose path has a
// part that begins with a dot.
func defaultTempDir() string {
	const onDisk = "/var/tmp"
	if os.Getenv("TMPDIR") == "" && unix.Access(onDisk, unix.W_OK) == nil {
		return onDisk
	}
	return os.TempDir()
}

func openArea(tempDir string) (string, error) {
	tempDir, err := realFolder(tempDir)
	if err != nil {
		return "", fmt.Errorf("the folder for temporary files: %w", err)
	}
	area := filepath.Join(tempDir, fmt.Sprintf("reprobe-%d", os.Geteuid()))
	if err := os.MkdirAll(area, 0o700); err != nil {
		return "", err
	}
	info, err := os.Lstat(area)
	if err != nil {
		return "", err
	}
	if !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return "", fmt.Errorf("%s is not this user's own folder: remove it, or set TMPDIR", area)
	}
	return area, nil
}

// sweep removes the copies that nobody holds. The kernel frees a lock however its holder dies.
func sweep(area string) {
	entries, _ := os.ReadDir(area)
	for _, entry := range entries {
		home := filepath.Join(area, entry.Name())
		if ours, _ := filepath.Match(homePrefix+"*", entry.Name()); !ours || justMade(home) {
			continue
		}
		if lock, err := lockPath(home, unix.LOCK_EX|unix.LOCK_NB); err == nil {
			_ = removeTree(home) // The next run tries again.
			lock.Close()
		}
	}
}

// justMade covers the moment between making a home and locking it.
func justMade(home string) bool {
	entries, _ := os.ReadDir(home)
	return len(entries) == 0 && age(home) < time.Minute
}

func age(path string) time.Duration {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return time.Since(info.ModTime())
}

func lockPath(path string, how int) (*os.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), how); err != nil {
		file.Close()
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return file, nil
}
