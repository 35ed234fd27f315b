package envfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestExamplesComeBestFirst(t *testing.T) {
	dir := t.TempDir()
	want := strings.Fields(".env.example .env.sample env-example sample.env .env.local.example env-example-relational .env.production.template")
	for _, name := range append(strings.Fields(".env .env.local env.example.ts env.js example.py"), want...) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	assert.Equal(t, want, ExamplesIn(dir))
}
