package repair

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachStrategyIsDocumentedAndHasAFixture(t *testing.T) {
	docs, err := os.ReadFile("../../docs/repairs.md")
	require.NoError(t, err)
	paths, _ := filepath.Glob("testdata/*.txtar")
	var fixtures []byte
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		fixtures = append(fixtures, text...)
	}
	for _, s := range strategies {
		assert.Regexp(t, `\A[a-z-]+\z`, s.name)
		assert.True(t, bytes.Contains(docs, []byte("| `"+s.name+"` | "+s.handles+" |")), "docs/repairs.md lacks %s", s.name)
		// That one only ever asks.
		assert.True(t, bytes.Contains(fixtures, []byte(wantMarker+s.name+":")) || s.name == "misrouted", "no fixture has a patch by %s", s.name)
	}
}
