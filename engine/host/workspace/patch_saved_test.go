package workspace

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func TestAPatchAppliesHoweverItWasSaved(t *testing.T) {
	c := copyOf(t, files{"unix.js": "a\nb\nc\n", "windows é.js": "a\r\nb\r\nc\r\n", "open.js": "a\r\nb"}.writeTo(t, t.TempDir()))
	want := Changes{
		"unix.js": []byte("a\né\nc\n"), "windows é.js": []byte("a\r\nB\r\nc\r\n"), "open.js": []byte("a\r\nB"), "new.js": []byte("x\n"),
	}
	patch, err := c.Diff(want)
	require.NoError(t, err)
	lf := strings.ReplaceAll(patch, "\r\n", "\n")
	crlf := strings.ReplaceAll(lf, "\n", "\r\n")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	require.NoError(t, err)
	for name, saved := range map[string]string{
		"LF": lf, "CRLF": crlf, "CRLF twice": strings.ReplaceAll(patch, "\n", "\r\n"), "by PowerShell": wide,
		"no last newline": strings.TrimSuffix(patch, "\n"), "CRLF and no last newline": strings.TrimSpace(crlf),
	} {
		got, err := c.ReadPatch(t.Context(), []byte(saved))
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}

	_, err = c.ReadPatch(t.Context(), []byte("--- a/unix.js\r\n+++ b/unix.js\r\n@@ -1,2 +1,2 @@\r\n a\r\n-other\r\n+B"))
	assert.ErrorContains(t, err, "unix.js: patch does not apply")
}
