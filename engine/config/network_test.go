package config

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheSealsSettings(t *testing.T) {
	c, err := load(t, `
network: Sealed
allowHosts: [Pay.Example:443, cache, "[::1]:9000"]
stubs:
  - { url: "https://rates.example/v1/*", json: { usd: 1.10, key: "${KEY}" } }
  - { url: "http://mail.example:8080/send", method: post, status: "202", text: <ok/>, headers: { content-type: text/xml } }
`, "")
	require.NoError(t, err)
	assert.Equal(t, []string{"pay.example:443", "cache", "[::1]:9000"}, c.Network.AllowHosts)
	require.Len(t, c.Network.Stubs, 2)
	assert.JSONEq(t, `{"usd": 1.1, "key": "k-123"}`, c.Network.Stubs[0].Body)
	assert.Equal(t, http.StatusOK, c.Network.Stubs[0].Status)
	assert.Equal(t, Stub{
		URL: "http://mail.example:8080/send", Method: "POST", Status: 202, Body: "<ok/>", Headers: http.Header{"Content-Type": {"text/xml"}},
	}, c.Network.Stubs[1])
}

func TestFaultsInTheSealsSettings(t *testing.T) {
	for text, want := range map[string]string{
		"network: closed":                                        "sealed or open",
		"allowHosts: [https://pay.example]":                      "no scheme",
		"allowHosts: ['*.pay.example']":                          "no scheme, path or *",
		"allowHosts: ['pay.example:70000']":                      "a host and its port",
		"stubs: [{ json: 1 }]":                                   `needs a "url"`,
		"stubs: [{ url: rates.example/v1 }]":                     "begins with http",
		"stubs: [{ url: 'https://a.example/*/b' }]":              "only stand at the end",
		"stubs: [{ url: 'https://a.example', status: ok }]":      "from 200 to 599",
		"stubs: [{ url: 'https://a.example', method: A B }]":     "one method",
		"stubs: [{ url: 'http://a.example', json: 1, text: a }]": "not both",
	} {
		_, err := load(t, text, "")
		assert.ErrorContains(t, err, want, text)
	}
}
