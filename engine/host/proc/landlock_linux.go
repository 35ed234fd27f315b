package proc

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The versions of Landlock that brought what we use.
const (
	oldestLandlock   = 2 // Before it, no file could move between folders.
	landlockTruncate = 3
	landlockPorts    = 4
	landlockScopes   = 6
	landlockSockets  = 9
)

const (
	ruleForPort = 2 // LANDLOCK_RULE_NET_PORT

	readRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE |
		unix.LANDLOCK_ACCESS_FS_READ_DIR | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	// fileRights are those that a rule on anything but a folder may carry.
	fileRights = readRights&^unix.LANDLOCK_ACCESS_FS_READ_DIR |
		unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
)

// harmlessDevices stand in for /dev, where root could read a whole disk.
var harmlessDevices = []string{
	"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/shm",
}

func askLandlockVersion() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
}

// ruleset is a Landlock ruleset that is being filled. The keeper enforces it;
// libraries for Landlock can only confine the process that calls them.
type ruleset struct {
	file    *os.File
	handled uint64
}

// landlockRuleset confines files to v, unless that is nil, and refuses ports.
// It returns nil when the kernel can do none of what is asked.
func landlockRuleset(v view, ports []int) (*os.File, error) {
	attributes := landlockAttributes(landlockVersion(), v != nil, len(ports) > 0)
	if attributes == (unix.LandlockRulesetAttr{}) {
		return nil, nil
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attributes)), unsafe.Sizeof(attributes), 0)
	if errno != 0 {
		return nil, fmt.Errorf("create a Landlock ruleset: %w", errno)
	}
	r := ruleset{os.NewFile(fd, "landlock"), attributes.Handled_access_fs}
	var err error
	if v != nil {
		err = r.allowView(v)
	}
	if err == nil && attributes.Handled_access_net != 0 {
		err = r.allowPortsBut(ports)
	}
	if err != nil {
		r.file.Close()
		return nil, err
	}
	return r.file, nil
}

func landlockAttributes(version int, files, ports bool) (a unix.LandlockRulesetAttr) {
	if files {
		a.Handled_access_fs = unix.LANDLOCK_ACCESS_FS_REFER<<1 - 1
		if version >= landlockTruncate {
			a.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
		}
		if version >= landlockSockets {
			a.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
		}
	}
	if ports && version >= landlockPorts {
		a.Handled_access_net = unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	}
	if version >= landlockScopes {
		a.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	return a
}

func (r ruleset) allowView(v view) error {
	v["/dev"] = noAccess
	v.set(harmlessDevices, writeAccess)
	for _, path := range v.paths() {
		if err := r.allowTree(v, path); err != nil {
			return err
		}
	}
	return nil
}

// allowTree works round the fact that Landlock can only allow: a folder that
// holds something forbidden is allowed entry by entry.
func (r ruleset) allowTree(v view, path string) error {
	least := v.least(path)
	if err := r.allow(path, least); err != nil || least == v.at(path) {
		return err
	}
	entries, _ := os.ReadDir(path) // What we cannot list stays forbidden.
	for _, entry := range entries {
		inner := filepath.Join(path, entry.Name())
		if _, named := v[inner]; named || entry.Type() == os.ModeSymlink {
			continue
		}
		if err := r.allowTree(v, inner); err != nil {
			return err
		}
	}
	return nil
}

func (r ruleset) allow(path string, a access) error {
	if a == noAccess {
		return nil
	}
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil //nolint:nilerr // It has gone, or is out of our own reach.
	}
	defer unix.Close(fd)
	rule := unix.LandlockPathBeneathAttr{Allowed_access: r.handled, Parent_fd: int32(fd)}
	if a == readAccess {
		rule.Allowed_access &= readRights
	}
	var info unix.Stat_t
	if unix.Fstat(fd, &info) != nil || info.Mode&unix.S_IFMT != unix.S_IFDIR {
		rule.Allowed_access &= fileRights
	}
	// EBADFD is for mounts that no rule can name, such as namespace handles.
	if errno := r.add(unix.LANDLOCK_RULE_PATH_BENEATH, unsafe.Pointer(&rule)); errno != 0 && errno != unix.EBADFD {
		return fmt.Errorf("allow %s: %w", path, errno)
	}
	return nil
}

func (r ruleset) allowPortsBut(refused []int) error {
	for port := range math.MaxUint16 + 1 {
		if slices.Contains(refused, port) {
			continue
		}
		rule := struct{ access, port uint64 }{unix.LANDLOCK_ACCESS_NET_CONNECT_TCP, uint64(port)}
		if errno := r.add(ruleForPort, unsafe.Pointer(&rule)); errno != 0 {
			return fmt.Errorf("allow port %d: %w", port, errno)
		}
	}
	return nil
}

func (r ruleset) add(kind uintptr, rule unsafe.Pointer) unix.Errno {
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, r.file.Fd(), kind, uintptr(rule), 0, 0, 0)
	return errno
}
