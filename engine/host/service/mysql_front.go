package service

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"
)

// Capabilities, packet types and sizes of MySQL's connection phase.
const (
	withDatabase   = 0x8
	withTLS        = 0x800
	withPlugin     = 0x80000
	withAttributes = 0x100000

	authSwitch = 0xfe
	// loginHeader is the part of a login before the user's name. Alone, it asks for TLS.
	loginHeader = 32
	// capabilitiesOffset is their place in the greeting, after the server's version.
	capabilitiesOffset = 13
)

var errNotMySQL = errors.New("not a MySQL handshake")

type packet struct {
	sequence byte
	body     []byte
}

func readPacket(from io.Reader) (packet, error) {
	var header [4]byte
	if _, err := io.ReadFull(from, header[:]); err != nil {
		return packet{}, err
	}
	p := packet{header[3], make([]byte, binary.LittleEndian.Uint32(header[:])&0xffffff)}
	_, err := io.ReadFull(from, p.body)
	return p, err
}

func (p packet) write(to io.Writer) error {
	_, err := to.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(p.body))|uint32(p.sequence)<<24), p.body...))
	return err
}

// serve puts the app's account in the place of whichever the client names, and then stands aside.
func (m *mysql) serve(ctx context.Context, client net.Conn) error {
	server, err := m.dial(ctx)
	if err != nil {
		return err
	}
	defer server.Close()
	greeting, err := readPacket(server)
	at := bytes.IndexByte(greeting.body, 0) + 1 + capabilitiesOffset
	if err != nil || at+2 > len(greeting.body) {
		return errors.Join(err, errNotMySQL)
	}
	greeting.body[at+1] |= withTLS >> 8
	if err := greeting.write(client); err != nil {
		return err
	}
	login, err := readPacket(client)
	if err == nil && len(login.body) == loginHeader {
		client = tls.Server(client, m.serverConfig())
		login, err = readPacket(client)
	}
	if err != nil {
		return err
	}
	own, database, err := ownLogin(login.body)
	if err != nil {
		return err
	}
	// If this fails, the server tells the client that there is no such database.
	_ = m.provide(context.WithoutCancel(ctx), database)
	answer, err := exchange(server, packet{1, own})
	if err == nil && bytes.HasPrefix(answer.body, []byte{authSwitch}) {
		answer, err = exchange(server, packet{answer.sequence + 1, nil})
	}
	if err == nil {
		err = packet{login.sequence + 1, answer.body}.write(client)
	}
	if err != nil {
		return err
	}
	return splice(ctx, client, server)
}

func exchange(server net.Conn, p packet) (packet, error) {
	if err := p.write(server); err != nil {
		return packet{}, err
	}
	return readPacket(server)
}

// ownLogin keeps the client's capabilities, character set and database.
func ownLogin(login []byte) (own []byte, database string, err error) {
	if len(login) <= loginHeader {
		return nil, "", errNotMySQL
	}
	capabilities := binary.LittleEndian.Uint32(login)
	_, rest, _ := bytes.Cut(login[loginHeader:], []byte{0})
	if len(rest) == 0 || int(rest[0]) >= len(rest) {
		return nil, "", errNotMySQL
	}
	own = binary.LittleEndian.AppendUint32(nil, capabilities&^(withTLS|withAttributes))
	own = slices.Concat(own, login[4:loginHeader], []byte(template+"\x00\x00"))
	if capabilities&withDatabase != 0 {
		name, _, _ := bytes.Cut(rest[1+int(rest[0]):], []byte{0})
		database = string(name)
		own = append(own, database+"\x00"...)
	}
	if capabilities&withPlugin != 0 {
		own = append(own, "mysql_native_password\x00"...)
	}
	return own, database, nil
}

// provide makes a database, which then counts as part of the checkpoint.
func (m *mysql) provide(ctx context.Context, database string) error {
	if database == "" || slices.Contains(mysqlsOwn, database) {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.latest = database
	if databases, err := m.databases(ctx); err != nil || slices.Contains(databases, database) {
		return err
	}
	model, err := m.save(ctx, template)
	if err != nil {
		return err
	}
	if _, saved := m.saved[database]; m.saved != nil && !saved {
		m.saved[database] = model
	}
	return m.rebuild(ctx, database, model)
}
