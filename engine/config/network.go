package config

import (
	"strings"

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
	// URL may hold a *, which covers the rest of the URL.
	URL string
	// Method is empty for any.
	Method string
	Status int
	JSON   any
}

func (d *decoder) network(n *node) (open bool) {
	mode := strings.ToLower(d.text(n))
	if mode != "sealed" && mode != "open" {
		d.Failf(n, `"network" is sealed or open, not %s`, n.Text)
	}
	return mode == "open"
}

func (d *decoder) host(n *node) string { return strings.ToLower(d.text(n)) }

func (d *decoder) stubs(n *node) []Stub {
	var stubs []Stub
	for _, item := range textfile.Each(n) {
		var stub Stub
		d.object(item, textfile.Fields{
			"url":    func(n *node) { stub.URL = d.text(n) },
			"method": func(n *node) { stub.Method = strings.ToUpper(d.text(n)) },
			"json":   func(n *node) { stub.JSON = d.jsonValue(n) },
		})
		stubs = append(stubs, stub)
	}
	return stubs
}
