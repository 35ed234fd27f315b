package seal

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"

	"reprobe/engine/config"
)

// stubs answers for outside HTTP services with what the owner wrote.
type stubs struct {
	seal *Seal
	list []stub
	// authority is the certificate to trust, as PEM. It is nil if no stub is HTTPS.
	authority []byte
	tls       *tls.Config
	server    *http.Server
	arrivals  arrivals
}

type stub struct {
	config.Stub
	address *url.URL
	// host is host:port.
	host string
	// open says that the URL ended in a *.
	open bool
}

// stubbed is a connection with the host that the app meant it for.
type stubbed struct {
	net.Conn
	target target
	gate   gate
}

type stubbedKey struct{}

func newStubs(s *Seal, given []config.Stub) (_ *stubs, err error) {
	all := &stubs{seal: s, arrivals: arrivals{make(chan net.Conn), make(chan struct{})}}
	var secure []string
	for _, one := range given {
		fixed, open := strings.CutSuffix(one.URL, "*")
		address, err := url.Parse(fixed)
		if err != nil {
			return nil, fmt.Errorf("read the URL of a stub: %w", err)
		}
		port := "80"
		if address.Scheme == "https" {
			port, secure = "443", append(secure, canonical(address.Hostname()))
		}
		all.list = append(all.list, stub{one, address, net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), port)), open})
	}
	if secure != nil {
		if all.tls, all.authority, err = certify(secure); err != nil {
			return nil, fmt.Errorf("make a certificate for the stubs: %w", err)
		}
	}
	all.server = &http.Server{
		Handler: all, ErrorLog: log.New(io.Discard, "", 0),
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, stubbedKey{}, conn)
		},
	}
	go func() { _ = all.server.Serve(all.arrivals) }() // It ends when the seal is closed.
	return all, nil
}

func (s *stubs) close() { s.server.Close() }

func (s *stubs) at(t target) []stub {
	return slices.DeleteFunc(slices.Clone(s.list), func(one stub) bool { return !matches([]string{one.host}, t) })
}

func (s *stubs) cover(t target) bool { return len(s.at(t)) > 0 }

func (s *stubs) serve(conn stubbed) {
	if s.at(conn.target)[0].address.Scheme == "https" {
		secure := tls.Server(conn.Conn, s.tls)
		if secure.HandshakeContext(s.seal.ctx) != nil {
			// The client brings its own list of certificates, so the stub is out of its reach.
			s.seal.refuse(conn.target)
			conn.Close()
			return
		}
		conn.Conn = secure
	}
	select {
	case s.arrivals.conns <- conn:
	case <-s.arrivals.done:
		conn.Close()
	}
}

// ServeHTTP answers with the first stub that fits. A request that none fits goes where it would without them.
func (s *stubs) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	conn := r.Context().Value(stubbedKey{}).(stubbed)
	t := conn.target
	candidates := s.at(t)
	for _, one := range candidates {
		if one.fits(r) {
			_, _ = io.Copy(io.Discard, r.Body) // A client may not read before it has sent all.
			maps.Copy(w.Header(), one.Headers)
			w.WriteHeader(one.Status)
			_, _ = io.WriteString(w, one.Body)
			return
		}
	}
	if !conn.gate.allows(t) {
		s.seal.refuse(t)
		panic(http.ErrAbortHandler)
	}
	proxy := httputil.ReverseProxy{
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL.Scheme, p.Out.URL.Host = candidates[0].address.Scheme, candidates[0].host
		},
		Transport: &http.Transport{
			DisableKeepAlives: true,
			DialContext:       func(context.Context, string, string) (net.Conn, error) { return s.seal.allowed.open(t) },
		},
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
	proxy.ServeHTTP(w, r)
}

func (s stub) fits(r *http.Request) bool {
	path := cmp.Or(s.address.Path, "/")
	switch {
	case s.Method != "" && s.Method != r.Method:
		return false
	case s.address.RawQuery == "" && !s.address.ForceQuery:
		return r.URL.Path == path || s.open && strings.HasPrefix(r.URL.Path, path)
	case s.open:
		return r.URL.Path == path && strings.HasPrefix(unescaped(r.URL.RawQuery), unescaped(s.address.RawQuery))
	default:
		return r.URL.Path == path && maps.EqualFunc(r.URL.Query(), s.address.Query(), slices.Equal)
	}
}

func unescaped(query string) string {
	plain, _ := url.QueryUnescape(query)
	return cmp.Or(plain, query)
}

// arrivals is a listener whose connections are made elsewhere.
type arrivals struct {
	conns chan net.Conn
	done  chan struct{}
}

func (a arrivals) Accept() (net.Conn, error) {
	select {
	case conn := <-a.conns:
		return conn, nil
	case <-a.done:
		return nil, net.ErrClosed
	}
}

func (a arrivals) Close() error {
	close(a.done)
	return nil
}

func (a arrivals) Addr() net.Addr { return &net.TCPAddr{} }
