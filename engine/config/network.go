package config

import (
	"encoding/json"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"reprobe/engine/textfile"
)

// Network says what the app may reach beside its throwaway services.
type Network struct {
	// Open lifts the seal.
	Open bool
	// AllowHosts are written host:port, or as a host alone for all its ports.
	AllowHosts []string
	Stubs      []Stub
}

// Stub is the owner's answer for an outside HTTP service.
type Stub struct {
	// URL is http or https, and may end in a *, which covers the rest of the URL.
	URL string
	// Method is empty for any.
	Method  string
	Status  int
	Headers http.Header
	Body    string
}

func (d *decoder) network(n *node) (open bool) {
	mode := strings.ToLower(strings.TrimSpace(d.text(n)))
	if mode != "sealed" && mode != "open" && !d.unexpanded(mode) {
		d.Failf(n, `"network" is sealed or open, not %s`, n.Text)
	}
	return mode == "open"
}

var hostName = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*\.?$`)

func isHost(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil || hostName.MatchString(host)
}

func isPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port > 0
}

func (d *decoder) host(n *node) string {
	text := strings.TrimSpace(d.text(n))
	if d.unexpanded(text) {
		return text
	}
	text = strings.ToLower(text)
	if host, port, err := net.SplitHostPort(text); !isHost(text) && (err != nil || !isHost(host) || !isPort(port)) {
		d.Failf(n, `"allowHosts" takes a host and its port, such as api.example.com:443, with no scheme, path or *; not %s`, n.Text)
	}
	return text
}

func (d *decoder) stubs(n *node) []Stub {
	var stubs []Stub
	for _, item := range textfile.Each(n) {
		if item.Kind != textfile.Null {
			stubs = append(stubs, d.stub(item))
		}
	}
	return stubs
}

func (d *decoder) stub(item *node) Stub {
	stub := Stub{Status: http.StatusOK, Headers: http.Header{}}
	var contentType string
	setBody := func(n *node, body, kind string) {
		if contentType != "" {
			d.Failf(n, `a stub answers with "json" or with "text", not both`)
		}
		stub.Body, contentType = body, kind
	}
	d.object(item, textfile.Fields{
		"url":    func(n *node) { stub.URL = d.stubURL(n) },
		"method": func(n *node) { stub.Method = d.stubMethod(n) },
		"status": func(n *node) { stub.Status = d.stubStatus(n) },
		"text":   func(n *node) { setBody(n, d.text(n), "text/plain; charset=utf-8") },
		"json": func(n *node) {
			body, err := json.Marshal(d.jsonValue(n))
			if err != nil {
				d.Failf(n, `"json" cannot be written as JSON: %v`, err)
			}
			setBody(n, string(body), "application/json")
		},
		"headers": func(n *node) {
			for name, value := range d.headers(n) {
				stub.Headers.Set(name, value)
			}
		},
	})
	if stub.URL == "" {
		d.Failf(item, `a stub needs a "url", such as https://rates.example/v1/*`)
	}
	if contentType != "" && stub.Headers.Get("Content-Type") == "" {
		stub.Headers.Set("Content-Type", contentType)
	}
	return stub
}

func (d *decoder) stubURL(n *node) string {
	text := strings.TrimSpace(d.text(n))
	if d.unexpanded(text) {
		return text
	}
	fixed := strings.TrimSuffix(text, "*")
	address, err := url.Parse(fixed)
	switch {
	case strings.Contains(fixed, "*"):
		d.Failf(n, "a * covers the rest of a stub's URL, so it can only stand at the end; not in %s", n.Text)
	case err != nil || address.Scheme != "http" && address.Scheme != "https" || !isHost(address.Hostname()) ||
		address.Port() != "" && !isPort(address.Port()):
		d.Failf(n, `a stub's "url" begins with http:// or https:// and a host, such as https://rates.example/v1/*; not %s`, n.Text)
	}
	return text
}

func (d *decoder) stubMethod(n *node) string {
	method := strings.TrimSpace(d.text(n))
	if !d.unexpanded(method) && (!httpguts.ValidHeaderFieldName(method) || method == "*") {
		d.Failf(n, `a stub's "method" is one method, such as POST, or left out for any; not %s`, n.Text)
	}
	return strings.ToUpper(method)
}

func (d *decoder) stubStatus(n *node) int {
	text := strings.TrimSpace(d.text(n))
	status, err := strconv.Atoi(text)
	if !d.unexpanded(text) && (err != nil || status < 200 || status > 599) {
		d.Failf(n, `a stub's "status" is a number from 200 to 599, not %s`, n.Text)
	}
	return status
}
