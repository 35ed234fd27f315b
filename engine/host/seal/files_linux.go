//go:build amd64 || arm64

package seal

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	sharedMemory = "/dev/shm/"
	writingFlags = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC
	// none stands for an argument that a call does not have.
	none = -1
)

// fileCall says which arguments of a system call name the files that it changes.
type fileCall struct {
	files []fileArgument
	// metadata marks a change of mode, owner, times, attributes or size, which not every Landlock governs.
	metadata bool
	// follows says that a link at the end of the path is followed, unless the argument atFlags says otherwise.
	follows bool
	// atFlags and openFlags are 0 where the call has none.
	atFlags, openFlags int
}

type fileArgument struct{ folder, path int }

var (
	byPath       = []fileArgument{{none, 0}}
	byDescriptor = []fileArgument{{0, none}}
	byBoth       = []fileArgument{{0, 1}}
	byTwo        = []fileArgument{{0, 1}, {2, 3}}
)

var fileCalls = withOlderCalls(map[uint32]fileCall{
	unix.SYS_OPENAT:        {files: byBoth, follows: true, openFlags: 2},
	unix.SYS_TRUNCATE:      {files: byPath, metadata: true, follows: true},
	unix.SYS_UNLINKAT:      {files: byBoth},
	unix.SYS_MKDIRAT:       {files: byBoth},
	unix.SYS_LINKAT:        {files: byTwo},
	unix.SYS_RENAMEAT2:     {files: byTwo},
	unix.SYS_FCHMOD:        {files: byDescriptor, metadata: true},
	unix.SYS_FCHOWN:        {files: byDescriptor, metadata: true},
	unix.SYS_FSETXATTR:     {files: byDescriptor, metadata: true},
	unix.SYS_FREMOVEXATTR:  {files: byDescriptor, metadata: true},
	unix.SYS_FCHMODAT:      {files: byBoth, metadata: true, follows: true},
	unix.SYS_FCHMODAT2:     {files: byBoth, metadata: true, follows: true, atFlags: 3},
	unix.SYS_FCHOWNAT:      {files: byBoth, metadata: true, follows: true, atFlags: 4},
	unix.SYS_UTIMENSAT:     {files: byBoth, metadata: true, follows: true, atFlags: 3},
	unix.SYS_SETXATTRAT:    {files: byBoth, metadata: true, follows: true, atFlags: 2},
	unix.SYS_REMOVEXATTRAT: {files: byBoth, metadata: true, follows: true, atFlags: 2},
	unix.SYS_SETXATTR:      {files: byPath, metadata: true, follows: true},
	unix.SYS_REMOVEXATTR:   {files: byPath, metadata: true, follows: true},
	unix.SYS_LSETXATTR:     {files: byPath, metadata: true},
	unix.SYS_LREMOVEXATTR:  {files: byPath, metadata: true},
})

// changeFile closes what Landlock leaves open: the metadata of outside files, and other programs' shared memory.
func (s *supervisor) changeFile(c *call, kind fileCall) answer {
	for _, argument := range kind.files {
		path, ok := c.path(kind, argument)
		if ok && kind.openFlags > 0 && c.args[kind.openFlags]&unix.O_RDWR != 0 {
			s.noteOpened(path, s.files)
		}
		switch {
		case !s.files.Landlock:
		case !ok && kind.metadata:
			return failWith(unix.EACCES)
		case !filepath.IsAbs(path): // A pipe, or a socket.
		case strings.HasPrefix(path, sharedMemory) && !s.files.Writable(path):
			if !s.claimShared(path) {
				return failWith(unix.EACCES)
			}
		case kind.metadata && !s.files.Writable(path) && exists(path):
			return failWith(unix.EACCES)
		}
	}
	return proceed
}

// path gives the file that an argument names, free of links.
func (c *call) path(kind fileCall, argument fileArgument) (path string, ok bool) {
	folder := int32(unix.AT_FDCWD)
	if argument.folder != none {
		folder = int32(c.args[argument.folder])
	}
	if argument.path != none && c.args[argument.path] != 0 {
		if path, ok = c.readText(c.args[argument.path]); !ok {
			return "", false
		}
	}
	if path == "" {
		path = c.absolute(folder, "")
		return path, path != ""
	}
	path = c.absolute(folder, path)
	if kind.follows && (kind.atFlags == 0 || c.args[kind.atFlags]&unix.AT_SYMLINK_NOFOLLOW == 0) {
		return realPath(path), true
	}
	parent, name := filepath.Split(path)
	return filepath.Join(realPath(parent), name), true
}

// realPath is withoutLinks in fewer system calls, since an install under Landlock needs it for each file.
func realPath(path string) string {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		parent, name := filepath.Split(strings.TrimRight(path, "/"))
		if parent == "" {
			return path
		}
		return filepath.Join(realPath(parent), name)
	}
	defer unix.Close(fd)
	resolved, _ := os.Readlink("/proc/self/fd/" + strconv.Itoa(fd)) // The descriptor is our own, and open.
	return resolved
}

// claimShared says whether a path in /dev/shm is the command's own, as it is if nobody has it yet.
func (s *supervisor) claimShared(path string) bool {
	name, _, _ := strings.Cut(strings.TrimPrefix(path, sharedMemory), "/")
	if !exists(sharedMemory + name) {
		s.shared[name] = true
	}
	return s.shared[name]
}

func (s *supervisor) removeShared() {
	for name := range s.shared {
		_ = os.RemoveAll(sharedMemory + name) // Most are gone already.
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
