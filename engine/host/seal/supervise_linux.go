//go:build amd64 || arm64

package seal

import (
	"errors"
	"os"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"reprobe/engine/host/proc"
)

// supervisor answers the calls of one command and all its processes.
type supervisor struct {
	gate
	files proc.Files
	own   *ownSockets
	// diverted gives the diversion of each UDP socket that leads to the sink, by its inode.
	diverted sync.Map
	// shared are the entries of /dev/shm that the command has made.
	shared map[string]bool
}

// Supervise answers calls until the last process under the filter has gone.
func (g gate) Supervise(files proc.Files, listener *os.File) {
	s := &supervisor{gate: g, files: files, own: &ownSockets{}, shared: map[string]bool{}}
	g.mu.Lock()
	g.sockets, g.opened = s.own, openedFiles{}
	g.mu.Unlock()
	var connecting sync.WaitGroup
	defer listener.Close()
	defer connecting.Wait()
	defer s.removeShared()

	fd := int(listener.Fd())
	// From Linux 6.6 this hands the processor straight from the caller to us and back.
	_ = unix.IoctlSetInt(fd, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	for awaitCall(fd) {
		c := &call{listener: fd}
		switch err := ioctl(fd, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&c.notification)); {
		case errors.Is(err, unix.ENOENT): // A signal has taken the call back.
		case err != nil:
			return
		case c.number == unix.SYS_CONNECT:
			// It may have to wait for a service to start.
			connecting.Go(func() { c.reply(s.decide(c)) })
		default:
			c.reply(s.decide(c))
		}
	}
}

func awaitCall(listener int) bool {
	for {
		watched := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		_, err := unix.Poll(watched, -1)
		switch events := watched[0].Revents; {
		case events&unix.POLLIN != 0:
			return true
		case events&(unix.POLLHUP|unix.POLLNVAL) != 0 || err != nil && err != unix.EINTR:
			return false
		}
	}
}

func (s *supervisor) decide(c *call) answer {
	if kind, found := fileCalls[c.number]; found {
		return s.changeFile(c, kind)
	}
	on, errno := c.socket()
	switch {
	case errno != 0:
		return failWith(errno)
	case on.is("NETLINK"):
		return proceed
	}
	switch c.number {
	case unix.SYS_CONNECT:
		return s.connect(c, on)
	case unix.SYS_BIND:
		return s.bind(c, on)
	case unix.SYS_LISTEN:
		return s.listen(c, on)
	case unix.SYS_RECVFROM, unix.SYS_RECVMSG:
		return s.receive(c, on)
	default:
		return s.send(c, on)
	}
}
