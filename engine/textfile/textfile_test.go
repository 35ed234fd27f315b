package textfile

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

func TestDecode(t *testing.T) {
	for _, saved := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		for _, before := range []int{0, 1020, 4092, 100_000} {
			plain := strings.Repeat("a", before)
			data, err := saved.NewEncoder().Bytes([]byte(plain + "café\r\n5 €\rend"))
			require.NoError(t, err)
			assert.Equal(t, plain+"café\n5 €\nend", Decode(data), saved)
		}
	}
}

func TestAnotherEncodingIsRefusedOnlyWhereItMatters(t *testing.T) {
	root, err := ParseYAML("f", Decode([]byte("# caf\xe9\na: tea\nb: [caf\xe9]\n")))
	require.NoError(t, err)
	assert.NoError(t, RefuseGarbled(root.Get("a")))
	assert.EqualError(t, RefuseGarbled(root), "f:3: this line is not UTF-8; save the file as UTF-8")
}

func TestReadStaysInsideTheRoot(t *testing.T) {
	outer := t.TempDir()
	root := filepath.Join(outer, "app")
	require.NoError(t, os.MkdirAll(filepath.Join(root, "folder"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(outer, "private"), []byte("x"), 0o644))
	require.NoError(t, os.Symlink("../private", filepath.Join(root, "out")))
	require.NoError(t, os.Symlink("gone", filepath.Join(root, "dangling")))
	for _, name := range []string{"out", "dangling", "folder", "../private"} {
		_, err := Read(root, name)
		require.ErrorContains(t, err, name+": ")
		assert.NotErrorIs(t, err, fs.ErrNotExist, "it must not pass for an absent file")
	}
	_, err := Read(root, "absent")
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func TestJSONAsPeopleTypeIt(t *testing.T) {
	root, err := ParseJSON("f", "// top\n{ /* a\nb */ \"url\": \"http://x/#y\", # c\n\"n\": [1.50, -2e3,],\n}\n")
	require.NoError(t, err)
	assert.Equal(t, `{ "url": "http://x/#y", "n": [1.50, -2e3] }`, root.JSON())
	assert.Equal(t, 4, root.Get("n").Line)
}

func TestJSONFaults(t *testing.T) {
	for text, want := range map[string]string{
		"{\"a\": 1\n\"b\": 2}":   `f:2: expected a comma or }, found "b"`,
		"{\"a\": 1,\n\"a\": 2}":  `f:2: duplicate key "a"; it is also on line 1`,
		"{\n“a”: 1}":             `f:2: expected a key in double quotes, found “a”; JSON needs straight double quotes`,
		"[\n{\"a\": 1}":          `f:1: the [ that opens here is never closed`,
		"[True]":                 `found True`,
		"[01]":                   `found 01`,
		"[1,,2]":                 `found ,`,
		`["\d"]`:                 `a backslash is written \\`,
		"[\"a\n\"]":              `f:1: the text that begins on this line has no closing quote`,
		"{}\n{}":                 `f:2: expected the end of the file`,
		"/* a":                   `never ends`,
		strings.Repeat("[", 999): `nested more than`,
	} {
		_, err := ParseJSON("f", text)
		assert.ErrorContains(t, err, want)
	}
}

func TestYAMLMergesAndBoundsAliases(t *testing.T) {
	root, err := ParseYAML("f", "base: &b { a: 1, day: 2020-01-02 }\nuse: { <<: *b, a: 0x10 }\n---\n")
	require.NoError(t, err)
	assert.Equal(t, `{ "a": "0x10", "day": "2020-01-02" }`, root.Get("use").JSON())

	_, err = ParseYAML("f", "a: &a [*a]")
	assert.ErrorContains(t, err, "too large or too deep")
}

func FuzzParseJSON(f *testing.F) {
	f.Add(`{"a": [1.5e3, "\u00e9\n", null, {"b": true}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		root, err := ParseJSON("f", text)
		if !json.Valid([]byte(text)) || !utf8.ValidString(text) {
			return
		}
		if err != nil {
			require.Regexp(t, "duplicate key|nested", err.Error())
			return
		}
		for _, written := range []string{text, root.Pretty("")} {
			var standard any
			decoder := json.NewDecoder(bytes.NewReader([]byte(written)))
			decoder.UseNumber()
			require.NoError(t, decoder.Decode(&standard))
			require.Equal(t, standard, root.Value())
		}
	})
}
