package launch

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	sqliteFile = regexp.MustCompile(`(?i)\.(db3?|sqlite3?)$`)
	// sqlitePath finds an absolute path, or one under the home folder. After "sqlite://", a third slash is no part of it.
	sqlitePath = regexp.MustCompile(`^(sqlite[\w+]*:///|sqlite3?:|file://|file:|)([/~][^?]*)(\?.*)?$`)
)

// sqliteInCopy gives a setting that names a SQLite file outside the copy with a file inside it, and "" for any other.
func (p *Plan) sqliteInCopy(value string) string {
	parts := sqlitePath.FindStringSubmatch(value)
	if parts == nil || strings.HasPrefix(parts[2], "//") || !strings.HasPrefix(value, "sqlite") && !sqliteFile.MatchString(parts[2]) ||
		strings.HasPrefix(parts[2], p.copy.Root()+"/") {
		return ""
	}
	// A file of the app's own has its copy. Any other begins empty.
	inside, own := strings.CutPrefix(path.Clean(parts[2]), p.copy.Source()+"/")
	if !own {
		inside = path.Join("reprobe-data", strings.TrimPrefix(path.Clean("/"+parts[2]), "/~"))
		p.notef("The SQLite file %s is outside the app, so the copy got an empty one in its place.", parts[2])
	}
	_ = os.MkdirAll(filepath.Join(p.copy.Root(), path.Dir(inside)), 0o755) // If this fails, the app cannot open the file, and says so.
	return parts[1] + filepath.Join(p.copy.Root(), inside) + parts[3]
}
