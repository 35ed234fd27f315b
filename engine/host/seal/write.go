package seal

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/host/proc"
)

var (
	// Node's recursive mkdir reports a read-only parent as ENOENT.
	deniedWrite = regexp.MustCompile(`(?i)\b(EROFS|EACCES|EPERM)\b|read-only file system|permission denied|operation not permitted|ENOENT.*, mkdir `)
	missingFile = regexp.MustCompile(`(?i)\bENOENT\b|no such file or directory|directory nonexistent`)
	deniedData  = regexp.MustCompile(`(?i)unable to open (the )?database file|readonly database|SQLITE_(CANTOPEN|READONLY)`)
	// pathInError finds a path in quotes, or an absolute one before a colon.
	pathInError = regexp.MustCompile(`(?:^|[\s(])b?['"‘]([^'"’\n]+)['"’]|(?:^|\s)(/[^\s:'"]+): `)
)

// RefusedWrite gives the path outside the app's folders for whose sake an error
// with this text arose, or "". Relative paths are taken to start at dir.
func (s *Seal) RefusedWrite(text, dir string, files proc.Files) string {
	for line := range strings.Lines(text) {
		denied, missing := deniedWrite.MatchString(line), missingFile.MatchString(line)
		if !denied && !missing {
			continue
		}
		for _, match := range pathInError.FindAllStringSubmatch(line, -1) {
			written := match[1] + match[2]
			path := written
			if !filepath.IsAbs(path) {
				path = filepath.Join(dir, path)
			}
			if path = withoutLinks(path); !files.Writable(path) && (denied || files.EmptyTemp && isHiddenInTemp(path)) {
				return written
			}
		}
	}
	if !deniedData.MatchString(text) {
		return ""
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refusedFile
}

// noteOpened keeps the path that SQLite leaves out of its errors.
func (s *Seal) noteOpened(path string, files proc.Files) {
	isSystem := func(start string) bool { return strings.HasPrefix(path, start) }
	if files.Writable(path) || slices.ContainsFunc([]string{"/dev/", "/proc/", "/sys/"}, isSystem) {
		return
	}
	for _, companion := range []string{"-journal", "-wal", "-shm"} {
		path = strings.TrimSuffix(path, companion)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusedFile = path
}

// isHiddenInTemp says that path is in a folder that the machine's /tmp has, and an empty one lacks.
func isHiddenInTemp(path string) bool {
	if !strings.HasPrefix(path, "/tmp/") {
		return false
	}
	_, missing := os.Stat(path)
	_, folderMissing := os.Stat(filepath.Dir(path))
	return missing == nil || folderMissing == nil && filepath.Dir(path) != "/tmp"
}

// withoutLinks resolves as much of path as exists.
func withoutLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if path = filepath.Clean(path); path == filepath.Dir(path) {
		return path
	}
	return filepath.Join(withoutLinks(filepath.Dir(path)), filepath.Base(path))
}
