package service

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"

	"reprobe/examples"
	"reprobe/store"
	"reprobe/store/queue"
	"reprobe/web"
)

const (
	drainTimeout  = 10 * time.Second
	shortestToken = 20
)

// Serve runs the dashboard, with its workers, until ctx ends.
func Serve(ctx context.Context, data Data, work Work, site Site, stdout, stderr io.Writer) error {
	log, err := work.logger(stderr)
	if err := errors.Join(err, work.check(), site.check()); err != nil {
		return err
	}
	s, closeStore, err := data.openStore(ctx, own, log)
	if err != nil {
		return err
	}
	defer closeStore()
	listener, err := net.Listen("tcp", site.Addr)
	if err != nil {
		return inputErrorf("%w; choose another address with --addr, such as 127.0.0.1:8081", err)
	}
	defer listener.Close()
	address, err := site.address(listener.Addr().String())
	if err := errors.Join(err, data.rememberAddress(address)); err != nil {
		return err
	}
	dashboard, err := site.dashboard(web.Options{Store: s, Logger: log, DataDir: data.Dir, Warning: work.warning()})
	if err != nil {
		return err
	}
	defer dashboard.Close()
	if site.Demo {
		stopDemo, err := startDemo(ctx, s, data.Dir, log)
		if err != nil {
			return err
		}
		defer stopDemo()
	}
	if err := greet(ctx, stdout, s, address, data, site); err != nil {
		return err
	}
	stopJobs, err := work.start(ctx, data, queue.Options{Store: s, Logger: log, DashboardURL: address, RetentionDays: site.RetentionDays})
	if err != nil {
		return err
	}
	defer stopJobs()
	return serveUntilDone(ctx, listener, dashboard, log)
}

func (s Site) dashboard(o web.Options) (_ *web.Server, err error) {
	if o.AdminToken = s.AdminToken; s.AdminToken != "" && len(s.AdminToken) < shortestToken {
		o.Logger.Warn("the admin token is short enough to be guessed, and whoever has it can run code here")
	}
	if o.PublicOrigin, o.BasePath, err = s.location(); err != nil {
		return nil, err
	}
	if o.TrustedProxies, err = s.proxies(); err != nil {
		return nil, err
	}
	o.OIDC = s.signOn()
	return web.New(o)
}

// greet prints the one link that the person at the terminal needs next.
func greet(ctx context.Context, out io.Writer, s *store.Store, address string, data Data, site Site) error {
	token, err := s.SetUpToken(ctx)
	if err != nil {
		return err
	}
	greeting := fmt.Sprintf("Reprobe is running at %s/\nIts data is in %s. Stop it with Ctrl-C.\n", address, data.Dir)
	if site.Demo {
		greeting += "The sample apps are really run, so their first results take a little while.\n" +
			"Begin with " + examples.ShopTitle + ": it is run at three commits, where a crash is found, fixed and brought back.\n"
	}
	if site.OIDC.Issuer != "" {
		greeting += "Single sign-on is on. Its redirect URI is " + address + web.SignOnCallbackPath + "\n"
	}
	if token != "" {
		greeting += fmt.Sprintf(
			"\nOpen this link to create the admin's account. It works once, for 24 hours:\n\n    %s\n\n",
			address+web.WelcomePath(token),
		)
	}
	_, err = io.WriteString(out, greeting)
	return err
}

// serveUntilDone lets the requests in flight finish when ctx ends.
func serveUntilDone(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       5 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	log.Info("shutting down")
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if server.Shutdown(patience) != nil {
		return server.Close()
	}
	return nil
}
