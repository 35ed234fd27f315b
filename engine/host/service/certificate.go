package service

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"slices"
	"sync"
	"time"
)

// Authority signs the certificates of one run's fronts. Its key never leaves memory.
type Authority struct {
	root func() (*tls.Certificate, error)

	mu    sync.Mutex
	hosts []string
}

func newAuthority() *Authority {
	return &Authority{
		hosts: []string{"localhost", "127.0.0.1", "::1"},
		root: sync.OnceValues(func() (*tls.Certificate, error) {
			return sign(&x509.Certificate{
				Subject: pkix.Name{CommonName: "Reprobe's throwaway services"},
				IsCA:    true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
			}, nil)
		}),
	}
}

// RootCertificate is what the app has to trust, as PEM.
func (a *Authority) RootCertificate() ([]byte, error) {
	root, err := a.root()
	if err != nil {
		return nil, err
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Leaf.Raw}), nil
}

// AnswerTo adds a host to the certificates, since not every client says which it expects.
func (a *Authority) AnswerTo(host string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if host != "" && !slices.Contains(a.hosts, host) {
		a.hosts = append(a.hosts, host)
	}
}

func (a *Authority) serverConfig() *tls.Config {
	return &tls.Config{GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		root, err := a.root()
		if err != nil {
			return nil, err
		}
		a.AnswerTo(hello.ServerName)
		leaf := &x509.Certificate{
			Subject:  pkix.Name{CommonName: "localhost"},
			KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		for _, host := range a.hosts {
			if ip := net.ParseIP(host); ip != nil {
				leaf.IPAddresses = append(leaf.IPAddresses, ip)
			} else {
				leaf.DNSNames = append(leaf.DNSNames, host)
			}
		}
		return sign(leaf, root)
	}}
}

// sign makes a certificate that signs itself if issuer is nil.
func sign(template *x509.Certificate, issuer *tls.Certificate) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(0, 0, 7)
	raw, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(raw)
	return &tls.Certificate{Certificate: [][]byte{raw}, PrivateKey: key, Leaf: leaf}, err
}
