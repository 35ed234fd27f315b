package scan

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These are put together here, so that the repository holds nothing with the shape of a credential.
var (
	awsKey     = "AKIA" + "QYLPMN5H" + "HHFPZAM2"
	privateKey = "-----BEGIN RSA " + "PRIVATE KEY-----\n" + strings.Repeat(
		"MIIEowIBAAKCAQEAx7Jq2LmZ0vTn5YwBc7XdJ3sHf9GaUe1Ko4Pi\n",
		3,
	) + "-----END RSA " + "PRIVATE KEY-----\n"
)

func TestEveryRuleOfGitleaksCompiles(t *testing.T) {
	require.Greater(t, len(shapes()), 150)
	for _, s := range shapes() {
		assert.NotEmpty(t, s.detector().Config.Allowlists, s.id)
	}
}

func TestScan(t *testing.T) {
	hex := "9f86d081884c7d65" + "9a2feaa0c55ad015"
	for _, c := range []struct {
		name, text, kind string
		line             int
	}{
		{"deploy.sh", "\nexport ID=" + awsKey, "aws-access-token", 2},
		{"test/a.test.js", "use('" + awsKey + "')", "aws-access-token", 1},
		{"id.pem", "\n" + privateKey, "private-key", 2},
		{"settings.yaml", "api_key: " + hex, genericRule, 1},
		{"settings.json", `"url": "mysql://shop:` + `w1nter@db/shop"`, "password-in-url", 1},
		{"test/a.test.js", "apiKey = '" + hex + "'", "", 0},
		{"a.js", "const checksum = '" + hex + "'", "", 0},
		{"compose.yaml", "URL: postgres://app:app@db/app", "", 0},
		{"a.bin", "\x00" + awsKey, "", 0},
	} {
		found := File(c.name, c.text)
		if c.kind == "" {
			assert.Empty(t, found, c.text)
		} else if assert.Len(t, found, 1, c.text) {
			assert.Equal(t, c.kind, found[0].Kind)
			assert.Equal(t, c.line, found[0].Line)
			assert.NotContains(t, Mask(c.text, []string{found[0].Value}), found[0].Value)
		}
	}
}
