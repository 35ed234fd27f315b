package seal

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"reprobe/engine/host/proc"
)

// dialTimeout bounds how long an app's connect waits for a host that is open to it.
const dialTimeout = 15 * time.Second

var errRefused = errors.New("refused by the seal")

// Registries says what an install or a build may reach, beside outside hosts on the ports of the web and of git.
type Registries struct {
	// Named are the host:port pairs that installers' settings name. They are open wherever they are.
	Named []string
	// Databases are the hosts of the user's data. They are closed on every port.
	Databases []string
}

var registryPorts = []int{80, 443, 22, 9418}

// gate decides where a command's connections lead.
type gate struct {
	*Seal
	// registries is nil but for an install or a build.
	registries *Registries
	// writes keeps the allowed hosts closed.
	writes bool
}

// ForApp supervises the app.
func (s *Seal) ForApp() proc.Supervisor { return gate{Seal: s} }

// ForSetup supervises migrations and seeds, to which the allowed hosts are closed.
func (s *Seal) ForSetup() proc.Supervisor { return gate{Seal: s, writes: true} }

// ForInstall supervises an install or a build.
func (s *Seal) ForInstall(r Registries) proc.Supervisor { return gate{Seal: s, registries: &r} }

// open makes the connection that stands in for one to t, which is not the app's own.
func (g gate) open(t target) (net.Conn, error) {
	switch {
	case t.port == 0 && isSystemSocket(t.host):
		return nil, errRefused
	case t.port == dnsPort:
		return serveLocally(g.resolveStream)
	case g.registries != nil && matches(g.registries.Named, t):
		return g.dial(t, true)
	case g.registries == nil && g.stubs.cover(t):
		return serveLocally(func(conn net.Conn) { g.stubs.serve(stubbed{conn, t, g}) })
	}
	if address := g.options.Service(g.ctx, t.host, t.port); filepath.IsAbs(address) {
		return net.Dial("unix", address)
	} else if address != "" {
		return net.Dial("tcp", address)
	}
	switch {
	case g.registries != nil && slices.ContainsFunc(g.registries.Databases, t.isNamed):
	case g.registries != nil && !t.local && slices.Contains(registryPorts, t.port):
		return g.dial(t, false)
	case g.allows(t):
		return g.allowed.open(t)
	}
	g.refuse(t)
	return nil, errRefused
}

func (g gate) allows(t target) bool { return !g.writes && g.allowed.covers(t) }

// dial makes a real connection. Unless the owner named t, it must not turn out to be this machine.
func (s *Seal) dial(t target, ownersChoice bool) (net.Conn, error) {
	dialer := net.Dialer{Timeout: dialTimeout, Control: func(_, address string, _ syscall.RawConn) error {
		to, err := netip.ParseAddrPort(address)
		if err != nil || slices.Contains(s.options.HiddenPorts, t.port) || !ownersChoice && s.names.isThisMachine(to.Addr().Unmap()) {
			return errRefused
		}
		return nil
	}}
	conn, err := dialer.DialContext(s.ctx, "tcp", t.String())
	if err != nil {
		// A host that is open and does not answer is no more the app's fault than one that is closed.
		s.refuse(t)
	}
	return conn, err
}

// matches takes each of hosts as host:port, or as a host alone for all its ports.
func matches(hosts []string, t target) bool {
	return t.port != 0 && slices.ContainsFunc(hosts, func(entry string) bool {
		if host, port, err := net.SplitHostPort(entry); err == nil {
			return port == fmt.Sprint(t.port) && t.isNamed(canonical(host))
		}
		return t.isNamed(canonical(entry))
	})
}

// systemSockets are those that the C library tries by itself, for names, users and logs, and does without.
var systemSockets = []string{
	"/run/nscd/", "/run/systemd/", "/run/avahi-daemon/", "/run/dbus/", "/run/nslcd/", "/run/samba/winbindd/",
	"/lib/sss/", "/run/.heim_org", "/dev/log",
}

func isSystemSocket(path string) bool {
	path = strings.TrimPrefix(path, "/var")
	return slices.ContainsFunc(systemSockets, func(start string) bool { return strings.HasPrefix(path, start) })
}

// serveLocally gives one end of a new TCP connection, and has serve take the other.
func serveLocally(serve func(net.Conn)) (net.Conn, error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	client, err := net.Dial("tcp4", listener.Addr().String())
	if err != nil {
		return nil, err
	}
	for {
		server, err := listener.Accept()
		if err != nil {
			client.Close()
			return nil, err
		}
		if server.RemoteAddr().String() == client.LocalAddr().String() {
			go serve(server)
			return client, nil
		}
		server.Close()
	}
}
