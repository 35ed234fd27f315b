package seal

import (
	"bufio"
	"encoding/binary"
	"encoding/hex"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"sync"
)

// ownSockets are those that one command has bound, by their inodes. Only the
// kernel's tables can say whether a bind worked, and whether the socket is still there.
type ownSockets struct {
	// names gives the name that a Unix socket asked for, and "" for any other.
	names sync.Map
}

func (o *ownSockets) add(inode, unixName string) { o.names.Store(inode, unixName) }

func (o *ownSockets) has(inode string) bool {
	_, found := o.names.Load(inode)
	return found
}

// at gives the addresses at which the command takes "tcp" or "udp" on a port.
func (o *ownSockets) at(protocol string, port int) (found []netip.AddrPort) {
	const local, state, inode, listening = 1, 3, 9, "0A"
	for _, table := range []string{protocol, protocol + "6"} {
		eachRow(table, func(f []string) bool {
			// Listeners come first, and the rest of the table can be long.
			if len(f) <= inode || protocol == "tcp" && f[state] != listening {
				return false
			}
			if address := tableAddress(f[local]); int(address.Port()) == port && o.has(f[inode]) {
				found = append(found, address)
			}
			return true
		})
	}
	return found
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
