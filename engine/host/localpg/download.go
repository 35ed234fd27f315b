package localpg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	embedded "github.com/fergusstrange/embedded-postgres/v2"
)

const (
	mirrorSetting   = "REPROBE_POSTGRES_MIRROR"
	defaultMajor    = 17
	downloadTimeout = 10 * time.Minute
	condaReady      = "ready"
)

// pinnedBuilds have their address and SHA-256 in the library, which go.sum pins in turn.
var pinnedBuilds = map[int]embedded.PostgresVersion{15: embedded.V15, 16: embedded.V16, 17: embedded.V17, 18: embedded.V18}

// downloads is a folder of builds that were fetched.
type downloads string

// usualDownloads is outside root's home, which the borrowed account cannot enter.
func usualDownloads() downloads {
	if os.Geteuid() == 0 {
		return "/var/cache/reprobe-postgres"
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return downloads(filepath.Join(cache, "reprobe-postgres"))
}

// binFolders lists the builds that arrived whole.
func (d downloads) binFolders() []string {
	var folders []string
	// The patterns are well formed, and a folder that is missing matches nothing.
	pinned, _ := fs.Glob(os.DirFS(string(d)), "postgresql-*/*/bin")
	for _, bin := range pinned {
		folders = append(folders, filepath.Join(string(d), bin))
	}
	conda, _ := fs.Glob(os.DirFS(string(d)), "conda-*/"+condaReady)
	for _, marker := range conda {
		folders = append(folders, filepath.Join(string(d), filepath.Dir(marker), "bin"))
	}
	return folders
}

// fetch gets a build of that version. The user's conda client is the second
// source, for a network that reaches nothing but package mirrors.
func (d downloads) fetch(ctx context.Context, major int, as account, notice func(string)) (installation, error) {
	major = cmp.Or(major, defaultMajor)
	switch {
	case pinnedBuilds[major] == "":
		return installation{}, fmt.Errorf("there is no build of version %d to download", major)
	case d == "":
		return installation{}, errors.New("there is no cache folder to download it to")
	}
	if notice != nil {
		notice(fmt.Sprintf("Downloading PostgreSQL %d to %s; this happens once", major, d))
	}
	if err := os.MkdirAll(string(d), 0o755); err != nil {
		return installation{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	var failures []error
	for _, source := range []func(context.Context, int) (string, error){d.fetchPinned, d.fetchWithConda} {
		dir, err := source(ctx, major)
		if err == nil && as.borrowed != nil {
			err = d.share()
		}
		if err == nil {
			var programs installation
			if programs, err = inspect(ctx, filepath.Join(dir, "bin"), as); err == nil {
				return programs, nil
			}
		}
		if !errors.Is(err, exec.ErrNotFound) {
			failures = append(failures, err)
		}
	}
	return installation{}, errors.Join(failures...)
}

func (d downloads) fetchPinned(ctx context.Context, major int) (string, error) {
	provider := embedded.DownloadProvider{CacheDir: string(d), BaseURL: os.Getenv(mirrorSetting), Client: http.DefaultClient}
	build, err := provider.Acquire(ctx, embedded.BinaryRequest{Version: pinnedBuilds[major], GOOS: runtime.GOOS, GOARCH: runtime.GOARCH})
	if err != nil {
		return "", err
	}
	return build.Dir, build.Release()
}

// fetchWithConda leaves the checksums to the client, which holds each package against its channel's index.
func (d downloads) fetchWithConda(ctx context.Context, major int) (string, error) {
	client, err := firstOnPath("micromamba", "mamba", "conda")
	if err != nil {
		return "", err
	}
	prefix := filepath.Join(string(d), fmt.Sprintf("conda-%d", major))
	lock, err := os.Create(prefix + ".lock")
	if err != nil {
		return "", err
	}
	defer unlock(lock)
	if err := awaitLock(ctx, lock); err != nil {
		return "", err
	}
	marker := filepath.Join(prefix, condaReady)
	if _, err := os.Stat(marker); err == nil {
		return prefix, nil
	}
	if err := os.RemoveAll(prefix); err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, client, "create", "--yes", "--quiet", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", fmt.Sprintf("postgresql=%d", major))
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%s: %w: %s", filepath.Base(client), err, lastLines(string(output)))
	}
	return prefix, os.WriteFile(marker, nil, 0o644)
}

// share lets every user read and run the builds, whatever root's umask was.
func (d downloads) share() error {
	return filepath.WalkDir(string(d), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type()&fs.ModeSymlink != 0 {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		readAndRun := info.Mode().Perm() & (syscall.S_IRUSR | syscall.S_IXUSR)
		return os.Chmod(path, info.Mode().Perm()|readAndRun>>3|readAndRun>>6)
	})
}

func firstOnPath(names ...string) (string, error) {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", exec.ErrNotFound
}
