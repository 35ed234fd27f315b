package service

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"slices"
	"sync"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
)

const (
	longestMail = 32 << 20
	mostMail    = 1000
)

// mailbox keeps what is sent to it, and passes nothing on.
type mailbox struct {
	*site
	// secure is a second front, for clients that begin with TLS. The server speaks first, so it cannot wait and see.
	secure *front

	mu       sync.Mutex
	messages []Message
}

// Mail is what the app has sent since the checkpoint, oldest first.
func (s *Set) Mail() []Message {
	in := s.running()[SMTP]
	if in == nil {
		return nil
	}
	m := in.server.(*mailbox)
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.messages)
}

// StartSMTPS is Start for the mailbox's port that speaks TLS from the first byte, as port 465 does.
func (s *Set) StartSMTPS(ctx context.Context) (string, error) {
	if _, err := s.Start(ctx, SMTP); err != nil {
		return "", err
	}
	return s.instance(SMTP).server.(*mailbox).secure.address(), nil
}

func (m *mailbox) start(context.Context) (version string, err error) {
	m.secure, err = openFront(func(ctx context.Context, client net.Conn) error {
		return m.serve(ctx, tls.Server(client, m.serverConfig()))
	})
	return "", err
}

func (m *mailbox) serve(ctx context.Context, client net.Conn) error {
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &delivery{box: m}, nil }))
	server.Domain, server.TLSConfig, server.ErrorLog = "localhost", m.serverConfig(), log.New(io.Discard, "", 0)
	server.AllowInsecureAuth, server.EnableSMTPUTF8, server.MaxMessageBytes, server.MaxLineLength = true, true, longestMail, longestMail
	_ = server.Serve(&oneClient{client}) // It ends when the listener has no second client.
	return server.Shutdown(ctx)
}

// oneClient is a listener that hands over one connection.
type oneClient struct{ client net.Conn }

func (l *oneClient) Accept() (client net.Conn, err error) {
	if client, l.client = l.client, nil; client == nil {
		return nil, net.ErrClosed
	}
	return client, nil
}

func (*oneClient) Close() error   { return nil }
func (*oneClient) Addr() net.Addr { return &net.TCPAddr{} }

func (m *mailbox) checkpoint(ctx context.Context) error { return m.restore(ctx) }

func (m *mailbox) restore(context.Context) error {
	m.secure.hangUp()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.messages = nil
	return nil
}

func (*mailbox) data(context.Context) (tables, error) { return nil, nil }

func (m *mailbox) close() error {
	if m.secure == nil {
		return nil
	}
	return m.secure.close()
}

// delivery is one client's session.
type delivery struct {
	box *mailbox
	to  []string
}

func (d *delivery) Reset()                             { d.to = nil }
func (*delivery) Logout() error                        { return nil }
func (*delivery) Mail(string, *smtp.MailOptions) error { return nil }
func (*delivery) AuthMechanisms() []string             { return []string{sasl.Plain, sasl.Login, "XOAUTH2"} }

func (d *delivery) Rcpt(to string, _ *smtp.RcptOptions) error {
	d.to = append(d.to, to)
	return nil
}

func (d *delivery) Data(body io.Reader) error {
	message := readMail(body)
	message.To = d.to
	d.box.mu.Lock()
	defer d.box.mu.Unlock()
	d.box.messages = append(d.box.messages[max(0, len(d.box.messages)+1-mostMail):], message)
	return nil
}

func (d *delivery) Auth(mechanism string) (sasl.Server, error) {
	switch mechanism {
	case sasl.Plain:
		return sasl.NewPlainServer(func(_, _, password string) error {
			d.box.sawPassword(password)
			return nil
		}), nil
	case sasl.Login:
		return &prompts{left: []string{"Username:", "Password:"}, last: d.box.sawPassword}, nil
	default:
		return &prompts{left: []string{""}, last: func(string) {}}, nil
	}
}

// prompts is a login that takes any answers. The first may come unasked.
type prompts struct {
	left []string
	last func(answer string)
}

func (p *prompts) Next(answer []byte) (challenge []byte, done bool, err error) {
	if answer != nil {
		p.left = p.left[1:]
	}
	if len(p.left) == 0 {
		p.last(string(answer))
		return nil, true, nil
	}
	return []byte(p.left[0]), false, nil
}
