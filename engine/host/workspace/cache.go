package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Cache keeps installed dependencies. Any number of processes may share one.
type Cache struct {
	dir string
}

const (
	readyMarker = ".ready"
	// unusedLifetime is how long an entry outlasts the last run that used it.
	unusedLifetime = 30 * 24 * time.Hour
	lockPoll       = 50 * time.Millisecond
)

// OpenCache opens the cache in dir, or in the user's cache folder if dir is empty.
func OpenCache(dir string) (*Cache, error) {
	if dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("find a folder for the dependency cache: %w", err)
		}
		dir = filepath.Join(base, "reprobe")
	}
	dir = filepath.Join(dir, "dependencies")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("open the dependency cache: %w", err)
	}
	dir, err := realFolder(dir)
	return &Cache{dir}, err
}

// Dir is the folder that holds all entries.
func (c *Cache) Dir() string { return c.dir }

// Key names an entry by its kind and by all that decides its content.
func Key(kind string, inputs ...string) string {
	sum := sha256.New()
	for _, input := range inputs {
		fmt.Fprintf(sum, "%d:%s", len(input), input)
	}
	return kind + "-" + hex.EncodeToString(sum.Sum(nil)[:12])
}

// Has reports whether the entry is there and whole.
func (c *Cache) Has(key string) bool { return exists(filepath.Join(c.dir, key, readyMarker)) }

// Newest gives the latest whole entry that was made for key, or "".
func (c *Cache) Newest(key string) (newest string) {
	entries, _ := os.ReadDir(c.dir)
	// They come in the order of their names, which is that of their dates.
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), key) && entry.IsDir() && c.Has(entry.Name()) {
			newest = entry.Name()
		}
	}
	return newest
}

// Fresh gives the entry to Ensure for key, which is a new one once the latest has outlived
// lifetime. The old one stays as it is for the runs that use it, until it is evicted.
func (c *Cache) Fresh(key string, lifetime time.Duration) string {
	switch newest := c.Newest(key); {
	case newest == "":
		return key
	case age(filepath.Join(c.dir, newest)) < lifetime:
		return newest
	default:
		return key + time.Now().UTC().Format("-20060102")
	}
}

// Ensure gives the folder of an entry, and has fill make it if it is missing.
// One caller fills while the others wait. What a failed or killed fill left is never used.
func (c *Cache) Ensure(ctx context.Context, key string, fill func(dir string) error) (string, error) {
	dir := filepath.Join(c.dir, key)
	marker, now := filepath.Join(dir, readyMarker), time.Now()
	if os.Chtimes(marker, now, now) == nil {
		return dir, nil
	}
	lock, err := c.lock(ctx, key)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if c.Has(key) {
		return dir, nil
	}
	c.evict()
	if err := errors.Join(removeTree(dir), os.Mkdir(dir, 0o700)); err != nil {
		return "", fmt.Errorf("add to the dependency cache: %w", err)
	}
	if err := fill(dir); err != nil {
		_ = removeTree(dir) // Without its marker it is only litter.
		return "", err
	}
	if err := errors.Join(os.RemoveAll(marker), os.Mkdir(marker, 0o700)); err != nil {
		return "", fmt.Errorf("add to the dependency cache: %w", err)
	}
	return dir, nil
}

func (c *Cache) lock(ctx context.Context, key string) (*os.File, error) {
	path := filepath.Join(c.dir, key+".lock")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return nil, fmt.Errorf("add to the dependency cache: %w", err)
	}
	for {
		lock, err := lockPath(path, unix.LOCK_EX|unix.LOCK_NB)
		if !errors.Is(err, unix.EWOULDBLOCK) {
			return lock, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(lockPoll):
		}
	}
}

// evict removes entries that have long gone unused, and those left half made.
func (c *Cache) evict() {
	entries, _ := os.ReadDir(c.dir)
	for _, entry := range entries {
		dir := filepath.Join(c.dir, entry.Name())
		if !entry.IsDir() {
			continue
		}
		lock, err := lockPath(dir+".lock", unix.LOCK_EX|unix.LOCK_NB)
		if err != nil {
			continue
		}
		if marker := filepath.Join(dir, readyMarker); !exists(marker) || age(marker) > unusedLifetime {
			if os.RemoveAll(marker) == nil {
				_ = removeTree(dir) // The next install tries again.
			}
		}
		lock.Close()
	}
}
