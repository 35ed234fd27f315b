package seal

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// certify makes an authority for one run, and from it a certificate for these hosts. The authority's key is then forgotten.
func certify(hosts []string) (_ *tls.Config, authorityPEM []byte, err error) {
	var keys [2]*ecdsa.PrivateKey
	for i := range keys {
		if keys[i], err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
			return nil, nil, err
		}
	}
	authorityKey, key := keys[0], keys[1]
	from, until := time.Now().Add(-time.Hour), time.Now().AddDate(0, 0, 7)
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Reprobe stubs"}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	authorityDER, err := x509.CreateCertificate(rand.Reader, authority, authority, &authorityKey.PublicKey, authorityKey)
	if err == nil {
		// Only the parsed one has the key id, which Python wants to find in the certificate below.
		authority, err = x509.ParseCertificate(authorityDER)
	}
	if err != nil {
		return nil, nil, err
	}
	leaf := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Reprobe stub"}, NotBefore: from, NotAfter: until,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range hosts {
		if address := net.ParseIP(host); address != nil {
			leaf.IPAddresses = append(leaf.IPAddresses, address)
		} else {
			leaf.DNSNames = append(leaf.DNSNames, host)
		}
	}
	leafDER, err := x509.CreateCertificate(rand.Reader, leaf, authority, &key.PublicKey, authorityKey)
	if err != nil {
		return nil, nil, err
	}
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{leafDER}, PrivateKey: key}}},
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authorityDER}), nil
}

// extraCertificates adds to what Node trusts. Each of bundleSettings replaces what some other client trusts.
const extraCertificates = "NODE_EXTRA_CA_CERTS"

var (
	bundleSettings = []string{
		"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "AWS_CA_BUNDLE", "HTTPLIB2_CA_CERTS", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
	}
	systemBundles = []string{
		"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem",
	}
)

// Trust gives the environment in which clients trust the HTTPS stubs, beside all
// that they trust in Reprobe's own. It writes the files that this names to dir.
func (s *Seal) Trust(dir string) (env []string, err error) {
	if s.stubs.authority == nil {
		return nil, nil
	}
	for _, name := range append([]string{extraCertificates}, bundleSettings...) {
		sources := []string{os.Getenv(name)}
		if name != extraCertificates {
			sources = append(sources, systemBundles...)
		}
		var trusted []byte
		for _, source := range sources {
			if trusted, err = os.ReadFile(source); err == nil {
				break
			}
		}
		file := filepath.Join(dir, name+".pem")
		if err := os.WriteFile(file, slices.Concat(s.stubs.authority, trusted), 0o600); err != nil {
			return nil, fmt.Errorf("write the stubs' certificate: %w", err)
		}
		env = append(env, name+"="+file)
	}
	return env, nil
}
