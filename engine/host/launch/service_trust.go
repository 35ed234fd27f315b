package launch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reprobe/engine/host/proc"
)

// systemCertificates are the bundles of Debian, Red Hat, and Alpine and macOS.
var systemCertificates = []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"}

// trustServices has the app accept their certificates, beside those that it accepts already. None of its code has run yet.
func (p *Plan) trustServices(context.Context) error {
	if len(p.wanted.drivers)+len(p.config.Services) == 0 {
		return nil
	}
	root, err := p.servers.RootCertificate()
	if err != nil {
		return fmt.Errorf("make a certificate for the services: %w", err)
	}
	name, usual := "NODE_EXTRA_CA_CERTS", ""
	if p.Language == languagePython {
		name = "SSL_CERT_FILE"
		if i := slices.IndexFunc(systemCertificates, isFile); i >= 0 {
			usual = systemCertificates[i]
		}
	}
	// The app's own settings have no say in which bundle is read, since they could name any file.
	others, _ := os.ReadFile(cmp.Or((&proc.Runner{Env: p.trust}).Getenv(name), os.Getenv(name), usual)) // There may be none.
	bundle, err := p.placeFile("certificates.pem", slices.Concat(root, others))
	if p.sealed {
		p.trust = append(p.trust, name+"="+bundle)
	}
	// Installs and builds get it this way.
	if (p.sealed || p.frontPorts() != "") && p.Runner.Getenv(name) == os.Getenv(name) {
		p.setenv(name, bundle)
	}
	return err
}

// answerSRV helps a Node app whose code has a mongodb+srv address. One in a setting has been rewritten.
func (p *Plan) answerSRV(context.Context) error {
	inSource := func(text string) bool { return strings.Contains(text, "mongodb+srv:") }
	if !p.sealed || p.Language != languageNode || !slices.ContainsFunc(slices.Collect(maps.Values(p.wanted.sources)), inSource) {
		return nil
	}
	preload, err := p.placeFence("srv.cjs")
	p.setenv("NODE_OPTIONS", fmt.Sprintf("%s --require %q", p.Runner.Getenv("NODE_OPTIONS"), preload))
	return err
}

// placeFile writes a file where the app can read it.
func (p *Plan) placeFile(name string, content []byte) (string, error) {
	dir, err := os.MkdirTemp(p.copy.Scratch(), "setup")
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, name), content, 0o600)
	}
	if err != nil {
		return "", fmt.Errorf("prepare the set-up: %w", err)
	}
	return filepath.Join(dir, name), nil
}
