package seal

import (
	"net"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	// madeUpRange is set aside for tests of networks (RFC 2544), so no real host has such an address.
	madeUpRange   = netip.MustParsePrefix("198.18.0.0/15")
	madeUpAddress = regexp.MustCompile(`\b198\.1[89]\.\d+\.\d+\b`)
	loopback      = netip.MustParseAddr("127.0.0.1")
)

// names gives each host name a made-up address, and knows it again by that.
type names struct {
	hostname string
	// hostsFile holds the names that the app resolves without asking DNS.
	hostsFile map[netip.Addr][]string
	machine   []netip.Addr

	mu        sync.Mutex
	last      netip.Addr
	addresses map[string]netip.Addr
	hosts     map[netip.Addr]string
}

func newNames() *names {
	hostname, _ := os.Hostname()
	n := &names{
		hostname: canonical(hostname), hostsFile: map[netip.Addr][]string{},
		last: madeUpRange.Addr(), addresses: map[string]netip.Addr{}, hosts: map[netip.Addr]string{},
	}
	file, _ := os.ReadFile("/etc/hosts") // A machine may have none.
	for line := range strings.Lines(string(file)) {
		line, _, _ = strings.Cut(strings.ToLower(line), "#")
		if fields := strings.Fields(line); len(fields) > 1 {
			if address, err := netip.ParseAddr(fields[0]); err == nil {
				n.hostsFile[address] = append(n.hostsFile[address], fields[1:]...)
			}
		}
	}
	interfaces, _ := net.InterfaceAddrs() // Without them, only loopback counts as this machine.
	for _, own := range interfaces {
		if prefix, err := netip.ParsePrefix(own.String()); err == nil {
			n.machine = append(n.machine, prefix.Addr())
		}
	}
	return n
}

func canonical(host string) string { return strings.TrimSuffix(strings.ToLower(host), ".") }

// addressOf is invalid once the range is used up.
func (n *names) addressOf(host string) netip.Addr {
	if host == n.hostname || host == "localhost" || strings.HasSuffix(host, ".localhost") {
		return loopback
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if _, known := n.addresses[host]; !known && madeUpRange.Contains(n.last.Next()) {
		n.last = n.last.Next()
		n.addresses[host], n.hosts[n.last] = n.last, host
	}
	return n.addresses[host]
}

func (n *names) hostAt(address netip.Addr) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.hosts[address]
}

func (n *names) target(to netip.AddrPort) target {
	address, port := to.Addr().Unmap(), int(to.Port())
	if host := n.hostAt(address); host != "" {
		return named(host, port)
	}
	t := target{host: address.String(), port: port, aliases: n.hostsFile[address], local: n.isThisMachine(address)}
	if address.IsLoopback() || address.IsUnspecified() {
		t.aliases = slices.Concat(t.aliases, []string{"localhost", loopback.String()})
	} else if len(t.aliases) > 0 {
		t.host, t.aliases = t.aliases[0], slices.Concat(t.aliases, []string{t.host})
		t.local = t.local || named(t.host, port).local
	}
	return t
}

func named(host string, port int) target {
	return target{host: host, port: port, local: !strings.Contains(host, ".") ||
		strings.HasSuffix(host, ".docker.internal") || strings.HasSuffix(host, ".containers.internal")}
}

func (n *names) isThisMachine(address netip.Addr) bool {
	return address.IsLoopback() || address.IsUnspecified() || slices.Contains(n.machine, address)
}

func (n *names) restore(text string) string {
	return madeUpAddress.ReplaceAllStringFunc(text, func(written string) string {
		address, _ := netip.ParseAddr(written)
		if host := n.hostAt(address); host != "" {
			return host
		}
		return written
	})
}
