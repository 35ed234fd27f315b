package service

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"sync"
)

// front is the loopback port at which the app finds a service.
type front struct {
	listener net.Listener
	serve    func(context.Context, net.Conn) error

	mu sync.Mutex
	// clients maps each open connection to a function that ends it and waits.
	clients map[net.Conn]func()
}

func openFront(serve func(context.Context, net.Conn) error) (*front, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("open a loopback port: %w", err)
	}
	f := &front{listener: listener, serve: serve, clients: map[net.Conn]func(){}}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			f.admit(client)
		}
	}()
	return f, nil
}

func (f *front) address() string { return f.listener.Addr().String() }

func (f *front) admit(client net.Conn) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	f.mu.Lock()
	defer f.mu.Unlock()
	f.clients[client] = func() {
		cancel()
		client.Close()
		<-done
	}
	go func() {
		_ = f.serve(ctx, client) // The client has been told what it can be told.
		cancel()
		client.Close()
		close(done)
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.clients, client)
	}()
}

func (f *front) hangUp() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, end := range f.clients {
		end()
	}
}

func (f *front) close() error {
	defer f.hangUp()
	return f.listener.Close()
}

// relay copies the server's answers to the client while forward sends the client's
// requests on. A client that stops sending still gets the answers that it is owed.
func relay(ctx context.Context, client, server net.Conn, forward func() error) error {
	defer context.AfterFunc(ctx, func() { server.Close() })()
	sent := make(chan error, 1)
	go func() {
		err := forward()
		if half, ok := server.(interface{ CloseWrite() error }); ok {
			_ = half.CloseWrite() // It may be gone already.
		}
		sent <- err
	}()
	_, _ = io.Copy(client, server) // Either side may hang up at any time.
	client.Close()
	server.Close()
	return <-sent
}

// splice relays both ways unread.
func splice(ctx context.Context, client, server net.Conn) error {
	return relay(ctx, client, server, func() error {
		_, err := io.Copy(server, client)
		return err
	})
}

// peeked is a connection whose first bytes have been looked at.
type peeked struct {
	net.Conn
	reader *bufio.Reader
}

func (p peeked) Read(into []byte) (int, error) { return p.reader.Read(into) }

// acceptTLS speaks TLS to a client that begins with it.
func (a *Authority) acceptTLS(client net.Conn) net.Conn {
	// A MongoDB message may begin with the first two bytes, but its third is part of a length far too great.
	const handshake, major = 0x16, 3
	reader := bufio.NewReader(client)
	client = peeked{client, reader}
	if start, _ := reader.Peek(3); len(start) == 3 && start[0] == handshake && start[1] == major && start[2] > 0 {
		return tls.Server(client, a.serverConfig())
	}
	return client
}
