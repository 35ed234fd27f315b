package mobile

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// crashReports is the folder where macOS files the crashes of every simulator, among its own.
type crashReports struct {
	dir string
	// old lists the reports that were there before the app was launched.
	old []string
}

func watchReports() *crashReports {
	home, _ := os.UserHomeDir()
	reports := &crashReports{dir: filepath.Join(home, "Library", "Logs", "DiagnosticReports")}
	reports.old = reports.fresh()
	return reports
}

func (c *crashReports) fresh() []string {
	var paths []string
	// The folder does not exist until something has crashed.
	_ = filepath.WalkDir(c.dir, func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".ips") && !slices.Contains(c.old, path) {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

// await gives the crash of that process. If no report comes, its cause is unknown.
func (c *crashReports) await(ctx context.Context, deadline time.Time, id, udid string, pid int) fault {
	for ; ; pause(ctx, pollInterval) {
		for _, path := range c.fresh() {
			text, _ := os.ReadFile(path) // One that is half written is read again.
			r, err := readIPS(string(text))
			if err == nil && r.PID == pid && r.whyNotACrashOf(id) == "" && strings.Contains(string(text), udid) {
				return r.fault()
			}
		}
		if time.Now().After(deadline) || ctx.Err() != nil {
			return fault{pid: pid}
		}
	}
}
