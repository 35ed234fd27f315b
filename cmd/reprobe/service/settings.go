// Package service puts the dashboard's parts together into running processes:
// the data folder, the database, the queue and the web server.
package service

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"reprobe/engine/report"
	"reprobe/web"
)

// Data says where an installation keeps what it knows.
type Data struct {
	Dir string
	// DatabaseURL is empty for the private Postgres in Dir.
	DatabaseURL string
	// SecretKey is empty for the one in Dir.
	SecretKey string
}

// Work says how a process does runs.
type Work struct {
	Workers       int
	RunTimeout    time.Duration
	WorkerTimeout time.Duration
	CacheDir      string
	// Hidden lists files that hold settings, which no app may read.
	Hidden []string

	LogFormat, LogLevel string
}

// Site says how the dashboard is reached.
type Site struct {
	Addr, PublicURL, BasePath string
	TrustedProxies            []string
	AdminToken                string
	RetentionDays             int
	Demo                      bool
	OIDC                      web.OIDC
}

// DefaultAddr lets in this machine alone.
const DefaultAddr = "127.0.0.1:8080"

var basePathSyntax = regexp.MustCompile(`^(/[\w~-][\w.~-]*)*$`)

// DefaultDataDir follows the XDG convention, and is empty for a user without a home.
func DefaultDataDir() string {
	if shared := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(shared) {
		return filepath.Join(shared, "reprobe")
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".local", "share", "reprobe")
}

func (w Work) check() error {
	switch {
	case w.Workers < 0 || w.Workers > 1000:
		return inputErrorf("--workers must be between 0 and 1000")
	case w.RunTimeout < time.Second || w.RunTimeout > 12*time.Hour:
		return inputErrorf("--run-timeout must be between 1s and 12h")
	case w.WorkerTimeout < 2*time.Second:
		return inputErrorf("--worker-timeout must be at least 2s")
	}
	return nil
}

func (w Work) logger(to io.Writer) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(w.LogLevel)) != nil {
		return nil, inputErrorf("--log-level must be debug, info, warn or error")
	}
	options := &slog.HandlerOptions{Level: level}
	switch w.LogFormat {
	case "text":
		return slog.New(slog.NewTextHandler(to, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(to, options)), nil
	}
	return nil, inputErrorf("--log-format must be text or json")
}

// location splits the dashboard's address. The origin is empty without a public URL.
func (s Site) location() (origin, basePath string, err error) {
	if trimmed := strings.Trim(s.BasePath, "/"); trimmed != "" {
		basePath = "/" + trimmed
	}
	if s.PublicURL != "" {
		public, err := url.Parse(s.PublicURL)
		if err != nil || public.Host == "" || public.Scheme != "http" && public.Scheme != "https" || public.User != nil ||
			public.RawQuery+public.Fragment != "" {
			return "", "", inputErrorf("--public-url must be like https://qa.example.com or https://example.com/reprobe")
		}
		origin = public.Scheme + "://" + strings.ToLower(public.Host)
		if path := strings.TrimRight(public.Path, "/"); basePath == "" {
			basePath = path
		} else if path != "" && path != basePath {
			return "", "", inputErrorf("--public-url has the path %s, and --base-path says %s; give one of them", path, basePath)
		}
	}
	if !basePathSyntax.MatchString(basePath) {
		return "", "", inputErrorf("the base path must be like /reprobe, in letters, digits, dots and dashes")
	}
	return origin, basePath, nil
}

// address is what to open in a browser, for a server that listens at addr.
func (s Site) address(addr string) (string, error) {
	origin, basePath, err := s.location()
	if origin != "" || err != nil {
		return origin + basePath, err
	}
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return "", inputErrorf("--addr must be like 127.0.0.1:8080")
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return "http://" + net.JoinHostPort(host, port) + basePath, nil
}

func (s Site) proxies() (networks []*net.IPNet, err error) {
	for _, proxy := range s.TrustedProxies {
		proxy = strings.TrimSpace(proxy)
		_, network, err := net.ParseCIDR(proxy)
		if ip := net.ParseIP(proxy); ip != nil {
			network, err = &net.IPNet{IP: ip, Mask: net.CIDRMask(8*len(ip), 8*len(ip))}, nil
		}
		if err != nil {
			return nil, inputErrorf("--trusted-proxies takes addresses and networks such as 10.0.0.0/8, and not %q", proxy)
		}
		networks = append(networks, network)
	}
	return networks, nil
}

func (s Site) check() error {
	if s.RetentionDays < 0 {
		return inputErrorf("--retention-days must be 0, to keep everything, or more")
	}
	_, badAddress := s.address(s.Addr)
	_, badProxies := s.proxies()
	return errors.Join(badAddress, badProxies, s.checkOIDC())
}

func inputErrorf(format string, args ...any) error {
	return &report.InputError{Err: fmt.Errorf(format, args...)}
}
