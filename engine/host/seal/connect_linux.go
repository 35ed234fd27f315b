//go:build amd64 || arm64

package seal

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

var refused = failWith(unix.ECONNREFUSED)

func (s *supervisor) connect(c *call, on socket) answer {
	to, ok := c.address(c.args[1], c.args[2])
	switch {
	case !ok:
		return failWith(unix.EFAULT)
	case to.family == unix.AF_UNSPEC: // This undoes a connect.
		return proceed
	case on.is("UNIX") && to.name != "":
		return s.connectUnix(c, to.name)
	case on.is("TCP") && to.ip.IsValid():
		return s.connectTCP(c, to.ip)
	case on.is("UDP") && to.ip.IsValid():
		return s.connectUDP(c, on, to)
	default:
		return failWith(unix.EAFNOSUPPORT)
	}
}

func (s *supervisor) connectUnix(c *call, name string) answer {
	if s.ownsUnix(name) {
		return proceed
	}
	conn, err := s.open(target{host: name, local: true})
	return handOver(c, conn, err)
}

func (s *supervisor) ownsUnix(name string) bool {
	return !strings.HasPrefix(name, "@") && s.files.Writable(withoutLinks(name)) || s.own.holds(name)
}

func (s *supervisor) connectTCP(c *call, to netip.AddrPort) answer {
	t := s.names.target(to)
	if t.port == 0 {
		return refused
	}
	if s.names.isThisMachine(to.Addr()) {
		listeners := s.own.listening(t.port)
		if slices.Contains(listeners, to) {
			return proceed
		}
		// The app may listen at another address or port than it asked for.
		if listeners = append(listeners, s.movedFrom(t.port)...); len(listeners) > 0 {
			conn, err := net.Dial("tcp", listeners[0].String())
			return handOver(c, conn, err)
		}
	}
	conn, err := s.open(t)
	return handOver(c, conn, err)
}

func (s *supervisor) movedFrom(asked int) []netip.AddrPort {
	s.mu.Lock()
	port, moved := s.moved[asked]
	s.mu.Unlock()
	if !moved {
		return nil
	}
	return s.own.listening(port)
}

// handOver ends a connect with conn as the caller's socket, or with the error that came instead.
func handOver(c *call, conn net.Conn, err error) answer {
	if err != nil {
		return refused
	}
	defer conn.Close()
	raw, err := conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return refused
	}
	if controlErr := raw.Control(func(fd uintptr) { err = c.replaceSocket(int(fd)) }); errors.Join(controlErr, err) != nil {
		return refused
	}
	return answer{}
}

// bind keeps the app's servers on loopback, by changing the address that it asks for.
func (s *supervisor) bind(c *call, on socket) answer {
	at, ok := c.address(c.args[1], c.args[2])
	if !ok {
		return failWith(unix.EFAULT)
	}
	s.own.add(on.inode, at.name)
	var err error
	switch {
	case !at.ip.IsValid() || at.ip.Addr().IsLoopback():
	case at.family == unix.AF_INET:
		err = c.write(c.args[1]+address4At, loopback.AsSlice())
	case at.ip.Addr().Is4() || !slices.Contains(s.names.machine, netip.IPv6Loopback()):
		mapped := loopback.As16()
		err = c.write(c.args[1]+address6At, mapped[:])
	default:
		err = c.write(c.args[1]+address6At, netip.IPv6Loopback().AsSlice())
	}
	if err != nil {
		return failWith(unix.EADDRNOTAVAIL)
	}
	return proceed
}

// listen notes a server of the app's. It binds one that the kernel would otherwise put on every interface.
func (s *supervisor) listen(c *call, on socket) answer {
	if !on.is("TCP") {
		return proceed
	}
	if !s.own.has(on.inode) {
		var err error
		if on.inode, _, err = s.replaceWithBound(c, on, unix.SOCK_STREAM, nil); err != nil {
			return failWith(unix.EADDRNOTAVAIL)
		}
	}
	s.own.addListener(on.inode, c.descriptor())
	return proceed
}

// replaceWithBound gives the caller a new socket on loopback, connected to peer unless that is nil.
func (s *supervisor) replaceWithBound(c *call, old socket, kind int, peer unix.Sockaddr) (inode string, port int, err error) {
	family, local := loopbackFor(old, 0)
	fd, err := unix.Socket(family, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return "", 0, err
	}
	defer unix.Close(fd)
	if err = unix.Bind(fd, local); err == nil && peer != nil {
		err = unix.Connect(fd, peer)
	}
	var info unix.Stat_t
	if err := errors.Join(err, unix.Fstat(fd, &info)); err != nil {
		return "", 0, err
	}
	switch bound, _ := unix.Getsockname(fd); bound := bound.(type) {
	case *unix.SockaddrInet4:
		port = bound.Port
	case *unix.SockaddrInet6:
		port = bound.Port
	}
	inode = strconv.FormatUint(info.Ino, 10)
	s.own.add(inode, "")
	return inode, port, c.replaceSocket(fd)
}
