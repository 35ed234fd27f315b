// Package webtest serves the real dashboard on a database of the test's own.
package webtest

import (
	"log/slog"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"reprobe/store/storetest"
	"reprobe/web"
)

// BasePath is that of every test site, so that a link which forgets it breaks a test.
const BasePath = "/qa"

// Site is a running dashboard.
type Site struct {
	*storetest.DB
	// URL ends in BasePath.
	URL    string
	Server *web.Server

	t       testing.TB
	options web.Options
}

// Option changes a site before it starts.
type Option func(*Site)

// WithOptions changes the server's options.
func WithOptions(change func(*web.Options)) Option {
	return func(site *Site) { change(&site.options) }
}

// New starts a site on a fresh database.
func New(t testing.TB, options ...Option) *Site { return On(t, storetest.New(t), options...) }

// On starts a site on the given database.
func On(t testing.TB, db *storetest.DB, options ...Option) *Site {
	t.Helper()
	logger := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	site := &Site{DB: db, t: t, options: web.Options{Store: db.Store, Logger: logger, BasePath: BasePath}}
	for _, option := range options {
		option(site)
	}
	var err error
	site.Server, err = web.New(site.options)
	require.NoError(t, err)
	listener := httptest.NewServer(site.Server)
	t.Cleanup(listener.Close)
	t.Cleanup(site.Server.Close)
	site.URL = listener.URL + site.options.BasePath
	return site
}
