package localpg

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

// Client is one copy of a program such as pg_dump.
type Client struct {
	Path  string
	Major int
}

// Clients lists the copies of a program that are fit for a server of that major version, the closest first.
// An older one refuses the server, and a newer one writes what the server may not read.
// It finds those of client-only packages too.
func Clients(ctx context.Context, name string, major int) ([]Client, error) {
	var found []Client
	for _, dir := range append([]string{os.Getenv(binSetting)}, binFolders()...) {
		if !filepath.IsAbs(dir) {
			continue
		}
		path := filepath.Join(dir, name)
		version, _ := exec.CommandContext(ctx, path, "--version").Output() // Most folders have no such program.
		if match := regexp.MustCompile(versionRegex).FindSubmatch(version); match != nil {
			if has, _ := strconv.Atoi(string(match[1])); has >= major {
				found = append(found, Client{path, has})
			}
		}
	}
	if len(found) == 0 {
		return nil, cmp.Or(
			ctx.Err(),
			fmt.Errorf("the database is PostgreSQL %d, and this machine has no %s as new. Install it (%s), or set %s to its bin folder",
				major, name, installCommand(major), binSetting),
		)
	}
	slices.SortStableFunc(found, func(a, b Client) int { return a.Major - b.Major })
	return found, nil
}

// binFolders lists where Postgres's programs may be.
func binFolders() []string {
	folders := append(filepath.SplitList(os.Getenv("PATH")), usualDownloads().binFolders()...)
	for _, pattern := range usualFolders {
		matches, _ := filepath.Glob(pattern) // The patterns are well formed.
		folders = append(folders, matches...)
	}
	return folders
}
