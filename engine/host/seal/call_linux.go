//go:build amd64 || arm64

package seal

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// notification is struct seccomp_notif.
type notification struct {
	id           uint64
	thread       uint32
	_            uint32
	number, arch uint32
	_            uint64
	args         [6]uint64
}

// call is a system call that waits for its answer.
type call struct {
	notification
	listener int
}

// answer is the end of struct seccomp_notif_resp.
type answer struct {
	value int64
	errno int32
	flags uint32
}

// proceed has the kernel carry the call out.
var proceed = answer{flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}

func failWith(errno unix.Errno) answer { return answer{errno: -int32(errno)} }

func ioctl(fd int, request uintptr, argument unsafe.Pointer) error {
	for {
		switch _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(argument)); errno {
		case 0:
			return nil
		case unix.EINTR:
		default:
			return errno
		}
	}
}

func (c *call) reply(a answer) {
	response := struct {
		id uint64
		answer
	}{c.id, a}
	_ = ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response)) // It fails if the caller has been killed.
}

func (c *call) proc(entry string) string { return "/proc/" + strconv.Itoa(int(c.thread)) + "/" + entry }

// descriptor is the link to the file that the call is made on.
func (c *call) descriptor() string { return c.proc(fmt.Sprint("fd/", int32(c.args[0]))) }

// read gives up to size bytes of the caller's memory. It uses /proc, since containers may refuse process_vm_readv.
func (c *call) read(at uint64, size int) []byte {
	memory, err := unix.Open(c.proc("mem"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(memory)
	data := make([]byte, size)
	size, _ = unix.Pread(memory, data, int64(at))
	return data[:max(size, 0)]
}

func (c *call) readText(at uint64) (text string, ok bool) {
	before, _, ok := bytes.Cut(c.read(at, unix.PathMax), []byte{0})
	return string(before), ok
}

func (c *call) write(at uint64, data []byte) error {
	memory, err := unix.Open(c.proc("mem"), unix.O_WRONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(memory)
	// The caller may have died, and another process have got its id.
	if err := ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&c.id)); err != nil {
		return err
	}
	_, err = unix.Pwrite(memory, data, int64(at))
	return err
}

// socket is the one that a call is made on.
type socket struct {
	inode string
	// protocol is the kernel's name, such as TCP, UDPv6 or UNIX-STREAM.
	protocol string
}

func (s socket) is(protocol string) bool { return strings.HasPrefix(s.protocol, protocol) }

// socket does without pidfd_getfd, which containers refuse.
func (c *call) socket() (socket, unix.Errno) {
	path := c.descriptor()
	link, err := os.Readlink(path)
	if os.IsPermission(err) {
		return socket{}, unix.EACCES
	} else if err != nil {
		return socket{}, unix.EBADF
	}
	name := make([]byte, 32)
	size, err := unix.Getxattr(path, "system.sockprotoname", name)
	if err != nil {
		return socket{}, unix.ENOTSOCK
	}
	inode := strings.Trim(strings.TrimPrefix(link, "socket:"), "[]")
	return socket{inode, strings.TrimRight(string(name[:size]), "\x00")}, 0
}

// replaceSocket puts fd in place of the socket that the call is made on, with that one's flags.
func (c *call) replaceSocket(fd int) error {
	info, err := os.ReadFile(c.proc(fmt.Sprint("fdinfo/", int32(c.args[0]))))
	if err != nil {
		return err
	}
	var position, flags uint32
	if _, err := fmt.Sscanf(string(info), "pos: %d\nflags: %o", &position, &flags); err != nil {
		return err
	}
	if err := unix.SetNonblock(fd, flags&unix.O_NONBLOCK != 0); err != nil {
		return err
	}
	request := struct {
		id                             uint64
		flags, from, to, flagsOfTarget uint32
	}{c.id, unix.SECCOMP_ADDFD_FLAG_SETFD, uint32(fd), uint32(c.args[0]), flags & unix.O_CLOEXEC}
	return ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&request))
}

// absolute gives the path that the caller means by one that starts at the folder dirfd. It keeps any "..".
func (c *call) absolute(dirfd int32, path string) string {
	if rest, own := strings.CutPrefix(path, "/proc/self/"); own {
		return c.proc(rest)
	}
	if strings.HasPrefix(path, "/") {
		return path
	}
	start := "cwd"
	if dirfd != unix.AT_FDCWD {
		start = fmt.Sprint("fd/", dirfd)
	}
	folder, _ := os.Readlink(c.proc(start)) // The kernel refuses a descriptor that is not open.
	if path == "" {
		return folder
	}
	return folder + "/" + path
}
