//go:build amd64 || arm64

package seal

import (
	"encoding/binary"
	"net/netip"
	"slices"

	"golang.org/x/sys/unix"
)

// diversion is a UDP socket that leads to the sink.
type diversion struct {
	port uint16
	// meant is the struct sockaddr that the app believes it to lead to.
	meant []byte
}

func (s *supervisor) connectUDP(c *call, on socket, to address) answer {
	if s.ownsUDP(on, to.ip) {
		s.diverted.Delete(on.inode)
		return proceed
	}
	if _, err := s.divert(c, on, to); err != nil {
		return refused
	}
	return answer{}
}

func (s *supervisor) ownsUDP(from socket, to netip.AddrPort) bool {
	// To send binds a socket, which can then be answered.
	s.own.add(from.inode, "")
	return to.Addr().IsLoopback() && s.own.receives(to)
}

func (s *supervisor) divert(c *call, on socket, to address) (diversion, error) {
	_, sink := loopbackFor(on, s.sink.port())
	inode, port, err := s.replaceWithBound(c, on, unix.SOCK_DGRAM, sink)
	if err != nil {
		return diversion{}, err
	}
	d := diversion{uint16(port), to.raw}
	s.sink.meant.Store(d.port, to.ip)
	if to.ip.Port() == dnsPort {
		s.diverted.Store(inode, d)
	}
	return d, nil
}

// send decides sendto, sendmsg and sendmmsg.
func (s *supervisor) send(c *call, on socket) answer {
	flags, count := c.args[3], 1
	switch c.number {
	case unix.SYS_SENDMSG:
		flags = c.args[2]
	case unix.SYS_SENDMMSG:
		const mostMessages = 1024
		count = int(min(uint32(c.args[2]), mostMessages))
	}
	if on.is("TCP") && flags&unix.MSG_FASTOPEN != 0 {
		// As on a machine that has it switched off: the caller falls back on connect.
		return failWith(unix.EOPNOTSUPP)
	}
	if on.is("TCP") || on.is("UNIX-STREAM") {
		return proceed
	}
	if c.number == unix.SYS_SENDTO {
		return s.sendTo(c, on, c.args[4], c.args[5])
	}
	const headerSize = nameSizeAt + 4
	size := (count-1)*messageSize + headerSize
	headers := c.read(c.args[1], max(size, 0))
	if len(headers) < size {
		return failWith(unix.EFAULT)
	}
	for header := range slices.Chunk(headers, messageSize) {
		if at, size := messageName(header); at != 0 && size != 0 {
			if a := s.sendTo(c, on, at, size); a != proceed {
				return a
			}
		}
	}
	return proceed
}

func (s *supervisor) sendTo(c *call, on socket, at, size uint64) answer {
	to, ok := c.address(at, size)
	switch {
	case !ok:
		return failWith(unix.EFAULT)
	case on.is("UNIX") && to.name != "" && s.ownsUnix(to.name):
		return proceed
	case on.is("UNIX") && to.name != "":
		if !isSystemSocket(to.name) {
			s.refuse(target{host: to.name, local: true})
		}
		return refused
	case !on.is("UDP") || !to.ip.IsValid():
		return failWith(unix.EAFNOSUPPORT)
	case s.ownsUDP(on, to.ip):
		return proceed
	case to.ip.Port() == dnsPort && c.number == unix.SYS_SENDTO:
		return s.sendQuery(c, on, to)
	default:
		s.refuse(s.names.target(to.ip))
		return refused
	}
}

// sendQuery serves resolvers that do not connect their socket, such as musl's and dnspython.
func (s *supervisor) sendQuery(c *call, on socket, to address) answer {
	known, found := s.diverted.Load(on.inode)
	d, _ := known.(diversion)
	if !found {
		var err error
		if d, err = s.divert(c, on, to); err != nil {
			return refused
		}
	}
	const longestQuery = 4096
	query := c.read(c.args[1], int(min(c.args[2], longestQuery)))
	s.sink.take(query, d.port, to.ip)
	return answer{value: int64(len(query))}
}

// receive makes an answer of the sink's seem to come from the name server, since
// resolvers drop any other. It fills the sender in, and leaves the kernel no room to.
func (s *supervisor) receive(c *call, on socket) answer {
	known, found := s.diverted.Load(on.inode)
	if !found {
		return proceed
	}
	meant := known.(diversion).meant
	at, roomAt := c.args[4], c.args[5]
	if c.number == unix.SYS_RECVMSG {
		header := c.read(c.args[1], nameSizeAt+4)
		if len(header) < nameSizeAt+4 {
			return proceed
		}
		at, _ = messageName(header)
		roomAt = c.args[1] + nameSizeAt
	}
	if room := c.read(roomAt, 4); at != 0 && len(room) == 4 {
		meant = meant[:min(len(meant), int(binary.NativeEndian.Uint32(room)))]
		if c.write(at, meant) == nil {
			_ = c.write(roomAt, make([]byte, 4)) // At worst the resolver sees the sink's address, and gives up.
		}
	}
	return proceed
}
