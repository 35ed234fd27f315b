package seal

import (
	"encoding/binary"
	"io"
	"net"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
)

const dnsPort = 53

// resolve answers a DNS query without asking anybody. It gives nil for what is no query.
func (s *Seal) resolve(query []byte) []byte {
	var parser dnsmessage.Parser
	header, err := parser.Start(query)
	if err != nil {
		return nil
	}
	question, err := parser.Question()
	if err != nil {
		return nil
	}
	reply := dnsmessage.Message{
		Header:    dnsmessage.Header{ID: header.ID, Response: true, RecursionDesired: header.RecursionDesired, RecursionAvailable: true},
		Questions: []dnsmessage.Question{question},
	}
	host := canonical(question.Name.String())
	switch question.Type {
	case dnsmessage.TypeA:
		if address := s.names.addressOf(host); address.IsValid() {
			reply.Answers = []dnsmessage.Resource{{
				Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: 3600},
				Body:   &dnsmessage.AResource{A: address.As4()},
			}}
		}
	case dnsmessage.TypeAAAA, dnsmessage.TypeHTTPS:
		// With no record of these kinds, a client makes do with the A record.
	case dnsmessage.TypePTR:
		reply.RCode = dnsmessage.RCodeNameError
	default:
		// What an MX, SRV or TXT record says, only the outside knows.
		for strings.HasPrefix(host, "_") && strings.Contains(host, ".") {
			_, host, _ = strings.Cut(host, ".")
		}
		s.refuse(named(host, dnsPort))
		reply.RCode = dnsmessage.RCodeRefused
	}
	packed, _ := reply.Pack() // A name that cannot be packed gets no answer.
	return packed
}

// resolveStream serves DNS over TCP, where each message follows its length.
func (s *Seal) resolveStream(conn net.Conn) {
	defer conn.Close()
	for {
		var size uint16
		if binary.Read(conn, binary.BigEndian, &size) != nil {
			return
		}
		query := make([]byte, size)
		if _, err := io.ReadFull(conn, query); err != nil {
			return
		}
		reply := s.resolve(query)
		if _, err := conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(reply))), reply...)); err != nil {
			return
		}
	}
}
