package localpg

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
)

const nobody = 65534

// account is who Postgres runs as. It refuses to run as root, so root borrows
// an unprivileged account; the zero value is our own.
type account struct{ borrowed *syscall.Credential }

// accountFor prefers whoever owns the data already.
func accountFor(data string) account {
	if os.Geteuid() != 0 {
		return account{}
	}
	if uid, gid, ok := ownerOf(data); ok && uid != 0 {
		return account{&syscall.Credential{Uid: uid, Gid: gid}}
	}
	for _, name := range []string{"postgres", "_postgres", "nobody"} {
		if u, err := user.Lookup(name); err == nil {
			uid, _ := strconv.ParseInt(u.Uid, 10, 64)
			gid, _ := strconv.ParseInt(u.Gid, 10, 64)
			return account{&syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}
		}
	}
	return account{&syscall.Credential{Uid: nobody, Gid: nobody}}
}

func ownerOf(path string) (uid, gid uint32, ok bool) {
	var stat syscall.Stat_t
	err := syscall.Stat(path, &stat)
	return stat.Uid, stat.Gid, err == nil
}

func (a account) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = "/", plainEnvironment()
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: a.borrowed}
	return cmd
}

// own hands a file or a tree to the account, unless its top is theirs already.
func (a account) own(top string) error {
	if uid, _, _ := ownerOf(top); a.borrowed == nil || uid == a.borrowed.Uid {
		return nil
	}
	give := func(path string) error { return os.Lchown(path, int(a.borrowed.Uid), int(a.borrowed.Gid)) }
	err := filepath.WalkDir(top, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == top {
			return err
		}
		return give(path)
	})
	if err == nil {
		err = give(top) // Last, so that an interrupted handover is repeated.
	}
	if err != nil {
		return fmt.Errorf("hand %s to an unprivileged user, since Postgres will not run as root: %w", top, err)
	}
	return nil
}

// enter lets the account pass through a folder of ours, without listing it.
func (a account) enter(dir string) error {
	if a.borrowed == nil {
		return nil
	}
	return os.Chmod(dir, 0o711)
}

// reach names an entry of the folder as the account can get at it. Going
// through the inherited handle passes a closed parent, such as /root, without
// opening that parent to anyone.
func (a account) reach(f *folder, name string) string {
	if a.borrowed != nil && runtime.GOOS == "linux" {
		return "/proc/self/fd/3/" + name
	}
	return f.path(name)
}

// plainEnvironment keeps our credentials and any PG* settings from Postgres.
func plainEnvironment() []string {
	return []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH"), "LC_ALL=C", "TZ=UTC"}
}
