package github

import (
	"os"
	"path"
	"path/filepath"

	"reprobe/engine/report"
)

// anchors are the files that best stand for a whole app.
var anchors = []string{".reprobe/config.yaml", "package.json", "pyproject.toml", "requirements.txt", "README.md"}

// PlaceOf says where dir lies in its repository. appDir is the backend's slash path under dir.
func PlaceOf(dir, appDir string) report.Place {
	return report.Place{Prefix: prefixOf(dir), Anchor: anchorIn(dir, appDir)}
}

// prefixOf needs no git, which a CI image may lack.
func prefixOf(dir string) string {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	prefix := ""
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return prefix
		}
		prefix = path.Join(filepath.Base(dir), prefix)
	}
	return ""
}

func anchorIn(dir, appDir string) string {
	for _, folder := range []string{appDir, "."} {
		for _, name := range anchors {
			if _, err := os.Stat(filepath.Join(dir, folder, name)); err == nil {
				return path.Join(folder, name)
			}
		}
	}
	entries, _ := os.ReadDir(dir) // A folder that cannot be read is its own anchor.
	for _, entry := range entries {
		if entry.Type().IsRegular() {
			return entry.Name()
		}
	}
	return "."
}
