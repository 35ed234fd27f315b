package web

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"reprobe/engine/config"
)

// Whatever an owner types is one value, and can add no command and read no secret.
func FuzzTypedValueStaysAValue(f *testing.F) {
	for _, typed := range []string{"WINTER", "007", "null", "a: b", "x\nstart: rm", "${SECRET}", "$${SECRET}", "${", "*a", "${A:-b}"} {
		f.Add(typed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		if !utf8.ValidString(typed) || strings.TrimSpace(typed) == "" {
			t.Skip()
		}
		text, err := overlayChange{keys: []string{"params", "/a/:id"}, value: map[string]string{"id": literal(typed)}}.apply("# a comment")
		if err != nil || checkOverlay("", text) != nil {
			t.Skip()
		}
		got, err := config.Load("testdata/absent", []byte(text), func(string) (string, bool) { return "the secret", true })
		require.NoError(t, err)
		require.Empty(t, got.Start)
		require.Equal(t, map[string]map[string]string{"/a/:id": {"id": strings.TrimSpace(typed)}}, got.Params)
	})
}
