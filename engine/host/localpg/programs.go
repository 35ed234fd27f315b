package localpg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

const (
	binSetting   = "REPROBE_POSTGRES_BIN"
	oldestMajor  = 13
	anyMajor     = 0
	versionRegex = `\(PostgreSQL\) (\d+)`
)

// ErrNotInstalled means that no fitting Postgres could be had. The error that
// wraps it names the command that installs one.
var ErrNotInstalled = errors.New("PostgreSQL is not installed")

// usualFolders are where packages put the programs without adding them to PATH.
var usualFolders = []string{
	"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/libexec/postgresql*", "/usr/lib/postgresql*/bin",
	"/opt/homebrew/opt/postgresql*/bin", "/usr/local/opt/postgresql*/bin", "/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin", "/usr/local/pgsql/bin",
}

// installation is one copy of Postgres.
type installation struct {
	Dir   string
	Major int
}

// find looks for a program such as pg_dump, in this installation or else on PATH.
func (p installation) find(name string) (string, error) {
	if path, err := exec.LookPath(filepath.Join(p.Dir, name)); err == nil && p.Dir != "" {
		return path, nil
	}
	if path, err := exec.LookPath(name); err == nil {
		return path, nil
	}
	return "", fmt.Errorf("%s was not found; it comes with: %s", name, installCommand(anyMajor))
}

// obtain gives programs of that major version which the account can run.
func obtain(ctx context.Context, o Options, major int, as account) (installation, error) {
	found, err := installed(ctx, o.BinDir, as)
	if err != nil {
		return installation{}, err
	}
	for _, programs := range found {
		if major == anyMajor || programs.Major == major {
			return programs, nil
		}
	}
	if cmp.Or(o.BinDir, os.Getenv(binSetting)) == "" {
		var programs installation
		if programs, err = usualDownloads().fetch(ctx, major, as, o.Notice); err == nil {
			return programs, nil
		}
	}
	if len(found) > 0 {
		return installation{}, fmt.Errorf(
			"the data in %s was made by PostgreSQL %d, and %s has %d. The data was left as it is. Install %[2]d (%[5]s), or set %[6]s to its bin folder",
			o.Dir,
			major,
			found[0].Dir,
			found[0].Major,
			installCommand(major),
			binSetting,
		)
	}
	return installation{}, notInstalled(major, err)
}

func notInstalled(major int, download error) error {
	return fmt.Errorf("%w, and could not be downloaded: %w\nInstall it with: %s", ErrNotInstalled, download, installCommand(major))
}

// installed lists the installations that work, newest first. A folder that the user named is the only one.
func installed(ctx context.Context, named string, as account) ([]installation, error) {
	if named = cmp.Or(named, os.Getenv(binSetting)); named != "" {
		programs, err := inspect(ctx, named, as)
		if err != nil {
			return nil, fmt.Errorf("%s should be a folder with PostgreSQL's initdb and postgres, but %s is not usable: %w", binSetting, named, err)
		}
		return []installation{programs}, nil
	}
	var found []installation
	for _, dir := range binFolders() {
		if !filepath.IsAbs(dir) {
			continue
		}
		if programs, err := inspect(ctx, dir, as); err == nil {
			found = append(found, programs)
		}
	}
	slices.SortStableFunc(found, func(a, b installation) int { return b.Major - a.Major })
	return found, ctx.Err()
}

func inspect(ctx context.Context, dir string, as account) (installation, error) {
	initdb, err := filepath.EvalSymlinks(filepath.Join(dir, "initdb"))
	if err != nil {
		return installation{}, err
	}
	if dir, err = filepath.Abs(filepath.Dir(initdb)); err != nil {
		return installation{}, err
	}
	output, err := as.command(ctx, filepath.Join(dir, "postgres"), "--version").CombinedOutput()
	if errors.Is(err, os.ErrPermission) && as.borrowed != nil {
		return installation{}, fmt.Errorf("user %d, who runs Postgres in root's place, cannot reach it: %w", as.borrowed.Uid, err)
	}
	if err != nil {
		return installation{}, fmt.Errorf("%w %s", err, lastLines(string(output)))
	}
	match := regexp.MustCompile(versionRegex).FindSubmatch(output)
	if match == nil {
		return installation{}, fmt.Errorf("postgres --version printed %q", output)
	}
	major, _ := strconv.Atoi(string(match[1]))
	if major < oldestMajor {
		return installation{}, fmt.Errorf("it is version %d, and %d or newer is needed", major, oldestMajor)
	}
	return installation{Dir: dir, Major: major}, nil
}
