package workspace

import (
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func openCache(t *testing.T) *Cache {
	cache, err := OpenCache(t.TempDir())
	require.NoError(t, err)
	return cache
}

func TestTwentyRunsShareOneInstall(t *testing.T) {
	cache, source, tempDir := openCache(t), t.TempDir(), t.TempDir()
	packages := files{"a/index.js": "a", ".bin/a": linkMark + "../a/index.js"}
	var installs atomic.Int32
	var runs sync.WaitGroup
	for range 20 {
		runs.Go(func() {
			c, err := New(t.Context(), source, Options{TempDir: tempDir})
			if !assert.NoError(t, err) {
				return
			}
			dir, err := cache.Ensure(t.Context(), "key", func(dir string) error {
				installs.Add(1)
				packages.writeTo(t, filepath.Join(dir, "modules"))
				return nil
			})
			assert.NoError(t, err)
			assert.NoError(t, c.Borrow(t.Context(), filepath.Join(dir, "modules"), "node_modules"))
			assert.Equal(t, packages, filesIn(t, filepath.Join(c.Root(), "node_modules")))
			assert.NoError(t, c.Remove())
		})
	}
	runs.Wait()
	assert.EqualValues(t, 1, installs.Load())
}

func TestAnUnfinishedInstallIsNeverUsed(t *testing.T) {
	cache := openCache(t)
	files{"killed/half": "", "other/half": "", "other.lock": ""}.writeTo(t, cache.Dir())
	fill := func(dir string) error { files{"whole": ""}.writeTo(t, dir); return nil }

	dir, err := cache.Ensure(t.Context(), "killed", fill)
	require.NoError(t, err)
	assert.Equal(t, files{"whole": ""}, filesIn(t, dir))
	assert.NoDirExists(t, filepath.Join(cache.Dir(), "other"))

	_, err = cache.Ensure(t.Context(), "failed", func(string) error { return assert.AnError })
	assert.ErrorIs(t, err, assert.AnError)
	assert.False(t, cache.Has("failed"))
	assert.True(t, cache.Has("killed"))

	longAgo := time.Now().Add(-2 * unusedLifetime)
	require.NoError(t, os.Chtimes(filepath.Join(dir, readyMarker), longAgo, longAgo))
	_, err = cache.Ensure(t.Context(), "new", fill)
	require.NoError(t, err)
	assert.NoDirExists(t, dir)
}

func TestNoRunGetsWhatAnotherDidToItsPackages(t *testing.T) {
	packages := files{"a/index.js": "honest"}
	for name, c := range map[string]struct {
		does files
		kept int
	}{
		"adds a cache":      {files{".cache/x": "x", "a/more.js": "x"}, 1},
		"changes a package": {files{"a/index.js": "rotten"}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			installed, source, tempDir := packages.writeTo(t, t.TempDir()), t.TempDir(), t.TempDir()
			first := copyIn(t, source, tempDir)
			require.NoError(t, first.Borrow(t.Context(), installed, "node_modules"))
			c.does.writeTo(t, filepath.Join(first.Root(), "node_modules"))
			require.NoError(t, first.Remove())
			spares, _ := os.ReadDir(first.spares())
			assert.Len(t, spares, c.kept)

			second := copyIn(t, source, tempDir)
			require.NoError(t, second.Borrow(t.Context(), installed, "node_modules"))
			assert.Equal(t, packages, filesIn(t, filepath.Join(second.Root(), "node_modules")))
			assert.Equal(t, packages, filesIn(t, installed))
		})
	}
}

func TestAnUnpinnedEntryIsMadeAgainHoweverOftenItIsUsed(t *testing.T) {
	cache, err := OpenCache(t.TempDir())
	require.NoError(t, err)
	use := func() string {
		dir, err := cache.Ensure(t.Context(), cache.Fresh("python-1", 48*time.Hour), func(string) error { return nil })
		require.NoError(t, err)
		return dir
	}
	first := use()
	assert.Equal(t, first, use())
	made := time.Now().Add(-72 * time.Hour)
	require.NoError(t, os.Chtimes(first, made, made))
	second := use()
	assert.NotEqual(t, first, second)
	assert.Equal(t, second, use())
	assert.DirExists(t, first, "another run may still be using it")
}
