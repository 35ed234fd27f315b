// Package seal keeps a running app from every server but its own and the run's
// throwaway ones. A seccomp filter stops each system call that names an address,
// and this package lets it through, redirects it or refuses it. It answers the
// app's DNS too, so that a connection is known by its host's name.
package seal

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"sync"

	"reprobe/engine/config"
)

// Options says what lies beyond the app's own processes.
type Options struct {
	Network config.Network
	// Service gives the address of the throwaway service that stands in for a host and
	// port, or with port 0 for a Unix socket's path, and "" if none does. It may be slow.
	Service func(ctx context.Context, host string, port int) string
	// HiddenPorts are never opened, whatever Network says.
	HiddenPorts []int
}

// Seal is the network of one run. It is safe for concurrent use.
type Seal struct {
	options  Options
	ctx      context.Context
	cancel   context.CancelFunc
	names    *names
	sink     *sink
	stubs    *stubs
	allowed  *allowed
	refusals refusalLog

	mu sync.Mutex
	// moved gives the port that the app got for each that it asked for.
	moved map[int]int
	// sockets and opened are those of the latest command.
	sockets *ownSockets
	opened  openedFiles
}

// New makes a seal, which the caller must Close.
func New(o Options) (_ *Seal, err error) {
	s := &Seal{options: o, names: newNames(), sockets: &ownSockets{}}
	s.allowed = newAllowed(s, o.Network.AllowHosts)
	if s.sink, err = newSink(s); err != nil {
		return nil, err
	}
	if s.stubs, err = newStubs(s, o.Network.Stubs); err != nil {
		s.sink.close()
		return nil, err
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s, nil
}

// Close ends every connection that the seal serves.
func (s *Seal) Close() {
	s.cancel()
	s.sink.close()
	s.stubs.close()
}

// Refusals lists the attempts that were refused so far, oldest first. It only ever grows.
func (s *Seal) Refusals() []Refusal { return s.refusals.list() }

// SetWriting closes the allowed hosts, and the connections to them, for as long as it is true.
func (s *Seal) SetWriting(writing bool) { s.allowed.setClosed(writing) }

// Allows says whether allowHosts covers the address of a refusal.
func (s *Seal) Allows(address string) bool {
	host, portText, _ := net.SplitHostPort(address)
	port, _ := strconv.Atoi(portText)
	t := named(host, port)
	if ip, err := netip.ParseAddrPort(address); err == nil {
		t = s.names.target(ip)
	}
	return matches(s.options.Network.AllowHosts, t)
}

// SetMoved tells of the ports that the app asked for and those that it got, so that its child processes find it.
func (s *Seal) SetMoved(ports map[int]int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.moved = ports
}

// ListensAt gives the loopback address at which the latest command listens on a TCP port, or "".
func (s *Seal) ListensAt(port int) string {
	s.mu.Lock()
	sockets := s.sockets
	s.mu.Unlock()
	if found := sockets.listening(port); len(found) > 0 {
		return found[0].String()
	}
	return ""
}

// WithNames puts the hosts' names in place of the made-up addresses that the app was given for them.
func (s *Seal) WithNames(text string) string { return s.names.restore(text) }

// target is where the app means to connect.
type target struct {
	// host is a name or an IP address, or with port 0 the path of a Unix socket.
	host string
	port int
	// aliases are the host's other names on this machine.
	aliases []string
	local   bool
}

func (t target) String() string {
	if t.port == 0 {
		return t.host
	}
	return net.JoinHostPort(t.host, strconv.Itoa(t.port))
}

func (t target) isNamed(host string) bool {
	return t.host == host || slices.Contains(t.aliases, host)
}

func (s *Seal) refuse(t target) { s.refusals.add(Refusal{Address: t.String(), Local: t.local}) }
