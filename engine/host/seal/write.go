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
	// deniedWrite takes the system's words as Node, Python and programs give them, and not an app's own "permission denied".
	// Node's recursive mkdir reports a read-only parent as ENOENT.
	deniedWrite = regexp.MustCompile(`\b(EROFS|EACCES|EPERM): |\[Errno (1|13|30)\]|ENOENT: .*, mkdir '|` +
		`/.*: (Read-only file system|Permission denied|Operation not permitted)\s*$`)
	missingFile  = regexp.MustCompile(`\bENOENT: |\[Errno 2\]|: (No such file or directory|Directory nonexistent)\s*$`)
	unopenedData = regexp.MustCompile(`(?i)unable to open (the )?database file|SQLITE_CANTOPEN`)
	readOnlyData = regexp.MustCompile(`(?i)readonly database|SQLITE_READONLY`)
	// pathInError finds a path in quotes, or an absolute one before the system's words.
	pathInError = regexp.MustCompile(`(?:^|[\s(])b?['"‘]([^'"’\n]+)['"’]|(?:^|\s)(/[^:'"]+): [A-Z][a-z -]+\s*$`)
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
	s.mu.Lock()
	defer s.mu.Unlock()
	if readOnlyData.MatchString(text) || unopenedData.MatchString(text) && s.opened.last == s.opened.outside {
		return s.opened.outside
	}
	return ""
}

// openedFiles are the latest that the app opened as a database is, to read and write.
type openedFiles struct{ last, outside string }

// noteOpened keeps the path that SQLite leaves out of its errors.
func (s *Seal) noteOpened(path string, files proc.Files) {
	isSystem := func(start string) bool { return strings.HasPrefix(path, start) }
	if slices.ContainsFunc([]string{"/dev/", "/proc/", "/sys/"}, isSystem) {
		return
	}
	for _, companion := range []string{"-journal", "-wal", "-shm"} {
		path = strings.TrimSuffix(path, companion)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.opened.last = path; !files.Writable(path) {
		s.opened.outside = path
	}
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
