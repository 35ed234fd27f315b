// Package web serves the dashboard's pages, its live progress and its API.
package web

import (
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"reprobe/store"
)

const healthPath = "/healthz"

// Options configures a Server. Only Store is needed.
type Options struct {
	Store  *store.Store
	Logger *slog.Logger
	// BasePath is "" or a prefix such as "/reprobe", which every request and link has.
	BasePath string
	// PublicOrigin is the scheme and host that browsers use. Empty means the request's own.
	PublicOrigin string
	// TrustedProxies may name the client in X-Forwarded-For.
	TrustedProxies []*net.IPNet
	// AdminToken is an admin's API token that needs no account.
	AdminToken string
	// Warning stands on every page behind the sign-in.
	Warning string
	// DataDir may be no part of a project's source.
	DataDir string
	OIDC    OIDC
}

// Server is an http.Handler. Close it when done.
type Server struct {
	options Options
	store   *store.Store
	log     *slog.Logger
	echo    *echo.Echo
	origins *http.CrossOriginProtection
	hub     *hub
	metrics *metrics
	// provider is nil without single sign-on.
	provider *signOnProvider
}

// New builds a server from the route table.
func New(o Options) (*Server, error) {
	s := &Server{options: o, store: o.Store, log: o.Logger, echo: echo.New(), origins: http.NewCrossOriginProtection()}
	if s.log == nil {
		s.log = slog.New(slog.DiscardHandler)
	}
	if o.PublicOrigin != "" {
		if err := s.origins.AddTrustedOrigin(o.PublicOrigin); err != nil {
			return nil, err
		}
	}
	if o.OIDC.Issuer != "" {
		s.provider = &signOnProvider{OIDC: o.OIDC}
	}
	s.echo.HTTPErrorHandler = s.handleError
	s.echo.IPExtractor = clientAddress(o.TrustedProxies)
	s.echo.Use(s.observe, recoverPanic, s.protect)
	s.hub = newHub(o.Store)
	s.metrics = newMetrics(o.Store, s.hub)
	for _, r := range s.routes() {
		if err := r.check(); err != nil {
			s.Close()
			return nil, err
		}
		s.echo.Add(r.method, r.path, r.handle, s.admit(r))
	}
	return s, nil
}

// Close ends every websocket. Their browsers reconnect, to this server or another.
func (s *Server) Close() { s.hub.close() }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodHead {
		// net/http leaves out the body, since it knows the request as it came.
		r = r.Clone(r.Context())
		r.Method = get
	}
	base := s.options.BasePath
	switch path := r.URL.Path; {
	case base == "" || path == healthPath:
		s.echo.ServeHTTP(w, r)
	case path == base || path == "/":
		http.Redirect(w, r, base+"/", http.StatusFound)
	case strings.HasPrefix(path, base+"/"):
		http.StripPrefix(base, s.echo).ServeHTTP(w, r)
	default:
		http.Error(w, "Reprobe is served under "+base+"/. A proxy must pass that prefix on.", http.StatusNotFound)
	}
}

// absoluteURL gives an address of the dashboard that works from elsewhere.
func (s *Server) absoluteURL(c echo.Context, path string) string {
	origin := s.options.PublicOrigin
	if origin == "" {
		address := url.URL{Scheme: "http", Host: c.Request().Host}
		if c.Scheme() == "https" {
			address.Scheme = "https"
		}
		origin = address.String()
	}
	return origin + s.options.BasePath + path
}

func clientAddress(proxies []*net.IPNet) echo.IPExtractor {
	trust := []echo.TrustOption{echo.TrustLoopback(false), echo.TrustLinkLocal(false), echo.TrustPrivateNet(false)}
	for _, proxy := range proxies {
		trust = append(trust, echo.TrustIPRange(proxy))
	}
	return echo.ExtractIPFromXFFHeader(trust...)
}
