package workspace

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// stamp tells whether a file has been touched. It goes by the time of the last
// change to the inode, which a process cannot set back.
type stamp struct {
	kind    fs.FileMode
	inode   uint64
	size    int64
	changed int64
}

// snapshot holds the stamp of each path under a folder. A folder's stamp is its kind alone.
type snapshot map[string]stamp

// scan does not follow links, and passes over what ignore names.
func scan(dir string, ignore func(path string) bool) (snapshot, error) {
	s := snapshot{}
	return s, filepath.WalkDir(dir, func(full string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil && (full == dir || !errors.Is(err, fs.ErrPermission)):
			return err
		case full == dir:
			return nil
		case ignore != nil && ignore(full):
			return skip(entry)
		}
		s[full[len(dir)+1:]], err = stampOf(full, entry.Type())
		return err
	})
}

func stampOf(path string, kind fs.FileMode) (stamp, error) {
	if kind == fs.ModeDir {
		return stamp{kind: kind}, nil
	}
	var info unix.Stat_t
	if err := unix.Lstat(path, &info); err != nil {
		return stamp{}, &fs.PathError{Op: "lstat", Path: path, Err: err}
	}
	return stamp{kind, info.Ino, info.Size, info.Ctim.Nano()}, nil
}

// unlike lists the paths of s that other lacks or has otherwise, each folder before what it holds.
func (s snapshot) unlike(other snapshot) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(path string) bool {
		theirs, ok := other[path]
		return ok && theirs == s[path]
	})
}
