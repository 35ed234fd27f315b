package localpg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// The entries of a server's folder.
const (
	dataName     = "data"
	unbornName   = "data.new"
	lockName     = "owner.lock"
	passwordName = "password"
	urlName      = "url"
	logName      = "postgres.log"
)

// ErrInUse means that another process runs a server on the folder. RunningURL reaches it.
var ErrInUse = errors.New("another Reprobe is using this data folder")

// folder is a server's Dir, under two locks. The one on owner dies with this
// process. The one on handle is inherited by Postgres, and so lasts until the
// last of its processes has gone.
type folder struct {
	dir           string
	owner, handle *os.File
}

func claim(ctx context.Context, dir string) (_ *folder, err error) {
	f := &folder{}
	if f.dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(f.dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the Postgres folder: %w", err)
	}
	if f.owner, err = os.OpenFile(f.path(lockName), os.O_CREATE|os.O_RDWR, 0o600); err != nil {
		return nil, fmt.Errorf("lock the Postgres folder: %w", err)
	}
	if err := f.lockOwner(); err != nil {
		f.owner.Close()
		return nil, err
	}
	if err := f.awaitPredecessor(ctx); err != nil {
		unlock(f.handle, f.owner)
		return nil, err
	}
	f.clearStalePID()
	return f, nil
}

func (f *folder) lockOwner() error {
	switch err := tryLock(f.owner); {
	case errors.Is(err, syscall.EWOULDBLOCK):
		return fmt.Errorf("%w: %s is held by process %s; stop that one, or choose another folder", ErrInUse, f.dir, f.read(lockName))
	case err != nil:
		return fmt.Errorf("lock %s: %w", f.dir, err)
	}
	return os.WriteFile(f.path(lockName), []byte(strconv.Itoa(os.Getpid())), 0o600)
}

// awaitPredecessor waits for the Postgres of a killed owner to finish dying.
func (f *folder) awaitPredecessor(ctx context.Context) (err error) {
	if f.handle, err = os.Open(f.dir); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, stopPatience)
	defer cancel()
	// Any other failure is a file system that cannot lock a folder. Postgres's own lock still holds there.
	if errors.Is(awaitLock(ctx, f.handle), syscall.EWOULDBLOCK) {
		pid, _, _ := strings.Cut(f.read(dataName, "postmaster.pid"), "\n")
		return fmt.Errorf("an earlier Postgres (process %s) still runs on %s; stop it and start again", pid, f.dir)
	}
	return nil
}

// clearStalePID removes the lock file of a Postgres of ours that crashed, which
// would block the start if its process id has been reused, as is usual in a
// container. The file of a Postgres that someone started by hand stays.
func (f *folder) clearStalePID() {
	if tryLock(f.handle) == nil && strings.Contains(f.read(dataName, "postmaster.pid"), "/"+runDirPrefix) {
		_ = os.Remove(f.path(dataName, "postmaster.pid")) // Postgres reports it if it is still in the way.
	}
}

// majorVersion is that of the data, and 0 when there is none yet.
func (f *folder) majorVersion() (int, error) {
	entries, err := os.ReadDir(f.path(dataName))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0 {
		return 0, nil
	}
	if err != nil {
		return 0, fmt.Errorf("read the database; start Reprobe as the user who made it: %w", err)
	}
	major, err := strconv.Atoi(f.read(dataName, "PG_VERSION"))
	if err != nil || major <= 0 {
		return 0, fmt.Errorf(
			"%s holds files but no readable PG_VERSION, and was left as it is; restore it from a backup or move it away",
			f.path(dataName),
		)
	}
	return major, nil
}

func (f *folder) release() {
	_ = os.Remove(f.path(urlName)) // A URL that stays behind leads nowhere.
	unlock(f.handle, f.owner)
}

func (f *folder) path(names ...string) string {
	return filepath.Join(append([]string{f.dir}, names...)...)
}

// read gives a small file's text, and "" if it cannot be read.
func (f *folder) read(names ...string) string {
	text, _ := os.ReadFile(f.path(names...))
	return strings.TrimSpace(string(text))
}

func tryLock(file *os.File) error {
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

func awaitLock(ctx context.Context, file *os.File) error {
	for {
		err := tryLock(file)
		if !errors.Is(err, syscall.EWOULDBLOCK) || ctx.Err() != nil {
			return err
		}
		time.Sleep(pollInterval)
	}
}

// unlock does not leave it to Close, since a child between fork and exec shares the lock.
func unlock(files ...*os.File) {
	for _, file := range files {
		_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
		file.Close()
	}
}
