//go:build amd64 || arm64

package seal

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// The places in struct sockaddr_in, sockaddr_in6 and msghdr.
const (
	portAt, address4At, address6At = 2, 4, 8
	nameSizeAt                     = 8
	messageSize                    = 64 // of struct mmsghdr
)

// address is a struct sockaddr.
type address struct {
	family uint16
	ip     netip.AddrPort
	// name is the absolute path of a Unix socket, or begins with @ for an abstract one.
	name string
	raw  []byte
}

// address is not ok if the caller's memory cannot be read.
func (c *call) address(at, size uint64) (a address, ok bool) {
	a.raw = c.read(at, int(min(uint32(size), unix.SizeofSockaddrAny)))
	if len(a.raw) < portAt {
		return a, false
	}
	var ip netip.Addr
	switch a.family = binary.NativeEndian.Uint16(a.raw); {
	case a.family == unix.AF_UNIX && len(a.raw) > portAt && a.raw[portAt] == 0:
		a.name = "@" + string(bytes.TrimRight(a.raw[portAt+1:], "\x00"))
	case a.family == unix.AF_UNIX && len(a.raw) > portAt:
		path, _, _ := bytes.Cut(a.raw[portAt:], []byte{0})
		a.name = filepath.Clean(c.absolute(unix.AT_FDCWD, string(path)))
	case a.family == unix.AF_INET && len(a.raw) >= address4At+4:
		ip = netip.AddrFrom4([4]byte(a.raw[address4At:]))
	case a.family == unix.AF_INET6 && len(a.raw) >= address6At+16:
		ip = netip.AddrFrom16([16]byte(a.raw[address6At:])).Unmap()
	}
	if ip.IsValid() {
		a.ip = netip.AddrPortFrom(ip, binary.BigEndian.Uint16(a.raw[portAt:]))
	}
	return a, true
}

// messageName gives the place and size of the address in the struct msghdr that header begins with.
func messageName(header []byte) (at, size uint64) {
	return binary.NativeEndian.Uint64(header), uint64(binary.NativeEndian.Uint32(header[nameSizeAt:]))
}

// loopbackFor gives 127.0.0.1 in the family of a socket.
func loopbackFor(s socket, port int) (family int, _ unix.Sockaddr) {
	if s.is("TCPv6") || s.is("UDPv6") {
		return unix.AF_INET6, &unix.SockaddrInet6{Addr: loopback.As16(), Port: port}
	}
	return unix.AF_INET, &unix.SockaddrInet4{Addr: loopback.As4(), Port: port}
}
