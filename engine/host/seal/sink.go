package seal

import (
	"fmt"
	"net"
	"net/netip"
	"sync"
)

// sink takes the datagrams of each UDP socket that the app connects beyond itself.
// To connect one sends nothing, and programs do it just to learn their own address,
// so it is a datagram that counts as an attempt. Those for port 53 are answered.
type sink struct {
	seal *Seal
	conn *net.UDPConn
	// meant gives the netip.AddrPort that the socket on each local port was meant for.
	meant sync.Map
}

func newSink(s *Seal) (*sink, error) {
	conn, err := net.ListenUDP("udp4", net.UDPAddrFromAddrPort(netip.AddrPortFrom(loopback, 0)))
	if err != nil {
		return nil, fmt.Errorf("listen on loopback: %w", err)
	}
	k := &sink{seal: s, conn: conn}
	go k.serve()
	return k, nil
}

func (k *sink) close() { k.conn.Close() }

func (k *sink) port() int { return k.conn.LocalAddr().(*net.UDPAddr).Port }

func (k *sink) serve() {
	datagram := make([]byte, 4096)
	for {
		size, from, err := k.conn.ReadFromUDPAddrPort(datagram)
		if err != nil {
			return
		}
		if to, known := k.meant.Load(from.Port()); known {
			k.take(datagram[:size], from.Port(), to.(netip.AddrPort))
		}
	}
}

func (k *sink) take(datagram []byte, from uint16, to netip.AddrPort) {
	if to.Port() != dnsPort {
		k.seal.refuse(k.seal.names.target(to))
	} else if reply := k.seal.resolve(datagram); reply != nil {
		_, _ = k.conn.WriteToUDPAddrPort(reply, netip.AddrPortFrom(loopback, from)) // A resolver asks again.
	}
}
