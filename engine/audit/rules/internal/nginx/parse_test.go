package nginx_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/audit/rules/internal/nginx"
)

const site = `gzip on; # not a { block
server {
  add_header X "a; b{" always;
  location ~ "^/\d{2}" { proxy_pass http://${HOST}/a#b; }
}`

func TestParse(t *testing.T) {
	root, err := nginx.Parse("site.conf", site)
	require.NoError(t, err)
	location := root.All("location")[0]
	assert.Equal(t, []string{"~", `^/\d{2}`}, location.Args)
	assert.Equal(t, 4, location.Line)
	assert.Equal(t, "http://${HOST}/a#b", location.Block[0].Arg(-1))
	header := location.InForce("add_header")[0]
	assert.Equal(t, `add_header X "a; b{" always;`, site[header.Start:header.End])
}

func TestParseNamesTheFault(t *testing.T) {
	for text, fault := range map[string]string{
		"a {\nb;":                   "site.conf:2 does not parse: the block that opens on line 1 is not closed",
		"a;\n}":                     "closes nothing",
		"a { b }":                   "lacks its semicolon",
		`a "b;`:                     "is not closed",
		";":                         "follows no directive",
		strings.Repeat("a {", 1000): "nested more than 100 deep",
	} {
		_, err := nginx.Parse("site.conf", text)
		assert.ErrorContains(t, err, fault)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(site)
	f.Fuzz(func(t *testing.T, text string) {
		root, err := nginx.Parse("site.conf", text)
		if err != nil {
			return
		}
		for _, directive := range root.Block {
			alone, err := nginx.Parse("site.conf", text[directive.Start:directive.End])
			require.NoError(t, err)
			require.Equal(t, directive.Args, alone.Block[0].Args)
		}
	})
}
