package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/prometheus/procfs"
)

// StrangerListensOn says that a TCP port is listened on, and by none of this
// tree's processes. It is false where /proc does not show that.
func (p *Process) StrangerListensOn(port int) bool {
	sockets := listeningSockets(port)
	if len(sockets) == 0 {
		return false
	}
	files, err := openFilesBelow(p.keeper)
	if err != nil || slices.ContainsFunc(sockets, func(socket string) bool { return slices.Contains(files, socket) }) {
		return false
	}
	// A socket that was closed meanwhile may well have been the tree's own.
	return slices.Equal(sockets, listeningSockets(port))
}

// listeningSockets names them as the links in /proc/PID/fd do.
func listeningSockets(port int) (sockets []string) {
	const address, state, inode, listening = 1, 3, 9, "0A"
	suffix := fmt.Sprintf(":%04X", port)
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		rows, _ := os.ReadFile(table) // A machine without IPv6 has no second table.
		for row := range strings.Lines(string(rows)) {
			if f := strings.Fields(row); len(f) > inode && f[state] == listening && strings.HasSuffix(f[address], suffix) {
				sockets = append(sockets, "socket:["+f[inode]+"]")
			}
		}
	}
	return sockets
}

func openFilesBelow(ancestor int) (files []string, err error) {
	all, err := procfs.AllProcs()
	if err != nil {
		return nil, err
	}
	children := map[int]procfs.Procs{}
	for _, process := range all {
		if stat, err := process.Stat(); err == nil && stat.State != "Z" {
			children[stat.PPID] = append(children[stat.PPID], process)
		}
	}
	for pending := children[ancestor]; len(pending) > 0; {
		process := pending[0]
		pending = append(pending[1:], children[process.PID]...)
		targets, err := process.FileDescriptorTargets()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		files = append(files, targets...)
	}
	return files, nil
}
