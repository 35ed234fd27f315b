package localpg

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func tamperedMirror(t *testing.T) {
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "not the pinned build")
	}))
	t.Cleanup(mirror.Close)
	t.Setenv(mirrorSetting, mirror.URL)
}

func TestBuildWithTheWrongChecksumIsRefused(t *testing.T) {
	tamperedMirror(t)
	t.Setenv("PATH", t.TempDir())
	cache := downloads(t.TempDir())
	_, err := cache.fetch(t.Context(), anyMajor, account{}, nil)
	require.ErrorContains(t, err, "SHA-256 mismatch")
	assert.Empty(t, cache.binFolders())

	err = notInstalled(anyMajor, err)
	assert.ErrorIs(t, err, ErrNotInstalled)
	assert.Regexp(t, `Install it with: .*postgresql`, err.Error())
}

func TestOnlyAFinishedCondaInstallIsKept(t *testing.T) {
	tamperedMirror(t)
	tools := t.TempDir()
	t.Setenv("PATH", tools+":/usr/bin:/bin")
	require.NoError(t, os.WriteFile(filepath.Join(tools, "micromamba"), []byte(`#!/bin/sh
mkdir -p "$5/bin" && cd "$5/bin" && : >initdb
printf '#!/bin/sh\necho "postgres (PostgreSQL) 17.2"\n' >postgres && chmod +x postgres
[ -z "$FAIL" ] || { echo "$FAIL"; exit 1; }
`), 0o755))
	cache := downloads(t.TempDir())

	t.Setenv("FAIL", "connection lost")
	_, err := cache.fetch(t.Context(), anyMajor, account{}, nil)
	require.ErrorContains(t, err, "connection lost")
	assert.Empty(t, cache.binFolders())

	t.Setenv("FAIL", "")
	programs, err := cache.fetch(t.Context(), anyMajor, account{}, nil)
	require.NoError(t, err)
	assert.Equal(t, 17, programs.Major)
	assert.Len(t, cache.binFolders(), 1)
}
