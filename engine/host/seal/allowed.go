package seal

import (
	"context"
	"io"
	"net"
	"sync"
)

// allowed relays the connections to the owner's allowHosts, so that it can cut them.
type allowed struct {
	seal  *Seal
	hosts []string

	mu     sync.Mutex
	closed bool
	relays map[*relay]bool
}

type relay struct {
	app, host net.Conn
	// cut is set once the seal has closed the host's side.
	cut bool
}

func newAllowed(s *Seal, hosts []string) *allowed {
	return &allowed{seal: s, hosts: hosts, relays: map[*relay]bool{}}
}

// covers says that t is allowed, and open just now.
func (a *allowed) covers(t target) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return !a.closed && matches(a.hosts, t)
}

// setClosed cuts the hosts' sides at once. The app's sides stay until the hosts
// open again, so that an app which uses one meanwhile is seen to have tried.
func (a *allowed) setClosed(closed bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.closed = closed
	for r := range a.relays {
		if closed {
			r.cut = true
			r.host.Close()
		} else if r.cut {
			r.app.Close()
		}
	}
}

func (a *allowed) open(t target) (net.Conn, error) {
	host, err := a.seal.dial(t, true)
	if err != nil {
		return nil, err
	}
	conn, err := serveLocally(func(app net.Conn) { a.relay(&relay{app: app, host: host}, t) })
	if err != nil {
		host.Close()
	}
	return conn, err
}

func (a *allowed) relay(r *relay, t target) {
	end := func() { r.app.Close(); r.host.Close() }
	defer end()
	defer context.AfterFunc(a.seal.ctx, end)()
	if !a.add(r) {
		a.seal.refuse(t)
		return
	}
	defer a.remove(r)

	answered := make(chan struct{})
	go func() {
		defer close(answered)
		_, _ = io.Copy(r.app, r.host) // However it ends, the app is told so.
		if !a.isCut(r) {
			closeWrite(r.app)
		}
	}()
	// Hidden behind plain interfaces, so that a failed write is told from the end of the reading.
	sent := &failedWrite{Writer: r.host}
	_, _ = io.Copy(sent, struct{ io.Reader }{r.app})
	if sent.failed && a.isCut(r) {
		a.seal.refuse(t)
	}
	closeWrite(r.host)
	<-answered
}

func (a *allowed) add(r *relay) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.closed {
		a.relays[r] = true
	}
	return !a.closed
}

func (a *allowed) remove(r *relay) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.relays, r)
}

func (a *allowed) isCut(r *relay) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return r.cut
}

func closeWrite(conn net.Conn) { _ = conn.(*net.TCPConn).CloseWrite() }

type failedWrite struct {
	io.Writer
	failed bool
}

func (w *failedWrite) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	w.failed = err != nil
	return n, err
}
