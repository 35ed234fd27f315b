package seal

import (
	"bufio"
	"encoding/binary"
	"encoding/hex"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// ownSockets are those that one command has bound, by their inodes. Only the
// kernel's tables can say whether a bind worked, and whether the socket is still there.
type ownSockets struct {
	// names gives the name that a Unix socket asked for, and "" for any other.
	names sync.Map

	mu        sync.Mutex
	listeners []*listener
}

// listener is a TCP socket that the command has asked to listen.
type listener struct {
	inode string
	// descriptor is its link under /proc, in the process that asked.
	descriptor string
	// address is invalid until it has been looked up.
	address netip.AddrPort
}

func (l *listener) isHeld() bool {
	link, _ := os.Readlink(l.descriptor)
	return link == "socket:["+l.inode+"]"
}

func (o *ownSockets) add(inode, unixName string) { o.names.Store(inode, unixName) }

func (o *ownSockets) has(inode string) bool {
	_, found := o.names.Load(inode)
	return found
}

func (o *ownSockets) addListener(inode, descriptor string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.listeners = append(o.listeners, &listener{inode: inode, descriptor: descriptor})
}

// listening gives the addresses at which the command listens on a TCP port.
// It reads the kernel's table only when in doubt, since that takes milliseconds.
func (o *ownSockets) listening(port int) (found []netip.AddrPort) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if slices.ContainsFunc(o.listeners, func(l *listener) bool { return !l.address.IsValid() || int(l.address.Port()) == port && !l.isHeld() }) {
		table := readTable("tcp")
		o.listeners = slices.DeleteFunc(o.listeners, func(l *listener) bool {
			l.address = table[l.inode]
			return !l.address.IsValid() && !l.isHeld()
		})
	}
	for _, l := range o.listeners {
		if l.address.IsValid() && int(l.address.Port()) == port {
			found = append(found, l.address)
		}
	}
	return found
}

// receives says whether the command has a UDP socket for a loopback address.
func (o *ownSockets) receives(to netip.AddrPort) bool {
	for inode, at := range readTable("udp") {
		if o.has(inode) && (at == to || at.Port() == to.Port() && at.Addr().IsUnspecified() && at.Addr().Is4() == to.Addr().Is4()) {
			return true
		}
	}
	return false
}

// readTable gives by inode the address of each "udp" socket, or of each "tcp" socket that listens.
func readTable(protocol string) map[string]netip.AddrPort {
	const local, state, inode, listening = 1, 3, 9, "0A"
	addresses := map[string]netip.AddrPort{}
	for _, table := range []string{protocol, protocol + "6"} {
		eachRow(table, func(f []string) bool {
			// Listeners come first, and the rest of the table can be long.
			if len(f) <= inode || protocol == "tcp" && f[state] != listening {
				return false
			}
			addresses[f[inode]] = tableAddress(f[local])
			return true
		})
	}
	return addresses
}

// holds says whether the command has a Unix socket by that name.
func (o *ownSockets) holds(name string) (found bool) {
	const inode, path = 6, 7
	var asked bool
	o.names.Range(func(_, other any) bool {
		asked = other == name
		return !asked
	})
	if !asked {
		return false
	}
	eachRow("unix", func(f []string) bool {
		if len(f) > path {
			other, _ := o.names.Load(f[inode])
			found = other == name
		}
		return !found
	})
	return found
}

func eachRow(table string, more func(fields []string) bool) {
	file, err := os.Open("/proc/net/" + table)
	if err != nil {
		return // A machine without IPv6 lacks some.
	}
	defer file.Close()
	rows := bufio.NewScanner(file)
	for rows.Scan(); rows.Scan(); {
		if !more(strings.Fields(rows.Text())) {
			return
		}
	}
}

// tableAddress reads 0100007F:1F90, in which each four bytes of the address are a number of this machine's.
func tableAddress(text string) netip.AddrPort {
	host, portText, _ := strings.Cut(text, ":")
	raw, _ := hex.DecodeString(host)
	for i := 0; i+4 <= len(raw); i += 4 {
		binary.NativeEndian.PutUint32(raw[i:], binary.BigEndian.Uint32(raw[i:]))
	}
	address, _ := netip.AddrFromSlice(raw)
	port, _ := strconv.ParseUint(portText, 16, 16)
	return netip.AddrPortFrom(address.Unmap(), uint16(port))
}
