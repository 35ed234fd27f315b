package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Diff writes changes as a unified diff that `git apply` takes in the folder as given.
func (c *Copy) Diff(changes Changes) (string, error) {
	return c.diff(changes, nil, unmasked)
}

// DiffAdding is a Diff that also adds files above the folder, whose paths begin with "..".
// If there are any, it must be applied at the top of the repository.
func (c *Copy) DiffAdding(changes, above Changes) (string, error) {
	return c.diff(changes, above, unmasked)
}

func unmasked(line string) string { return line }

// MaskedDiff is a Diff that quotes no line which mask would change, and still applies.
func (c *Copy) MaskedDiff(changes Changes, mask func(string) string) (string, error) {
	return c.diff(changes, nil, mask)
}

func (c *Copy) diff(changes, above Changes, mask func(string) string) (string, error) {
	// In a subfolder of a repository, git reads the paths under a "diff --git"
	// line from the repository's top, and silently skips them. Without that
	// line it reads them from where it stands.
	prefix, _ := repositoryPrefix(c.source)
	var files []fileDiff
	for _, path := range slices.Sorted(maps.Keys(changes)) {
		if err := c.checkPath(path); err != nil {
			return "", err
		}
		before, err := c.original(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("make a patch: %w", err)
		}
		if after := changes[path]; !bytes.Equal(before, after) || (before == nil) != (after == nil) {
			hunks, err := hunksOf(string(before), string(after), mask)
			if err != nil {
				return "", fmt.Errorf("make a patch for %s: %w", path, err)
			}
			files = append(files, fileDiff{path, before, after, hunks, mask(hunks)})
		}
	}
	for _, path := range slices.Sorted(maps.Keys(above)) {
		hunks, err := hunksOf("", string(above[path]), unmasked)
		if err != nil {
			return "", fmt.Errorf("make a patch for %s: %w", path, err)
		}
		files = append(files, fileDiff{path, nil, above[path], hunks, hunks})
	}
	// A delta needs the "diff --git" line, and then all paths must be read alike.
	gitHeader := prefix == "" || len(above) > 0 || slices.ContainsFunc(files, fileDiff.needsDelta)
	var patch strings.Builder
	for _, file := range files {
		if gitHeader {
			file.path = filepath.ToSlash(filepath.Join(prefix, file.path))
		}
		patch.WriteString(file.text(gitHeader))
	}
	return patch.String(), nil
}

type fileDiff struct {
	path string
	// before and after are nil for a file that does not exist.
	before, after      []byte
	hunks, maskedHunks string
}

func (f fileDiff) needsDelta() bool { return f.hunks != f.maskedHunks }

func (f fileDiff) text(gitHeader bool) string {
	from, to := quotePath("a/"+f.path), quotePath("b/"+f.path)
	header := fmt.Sprintf("diff --git %s %s\n", from, to)
	if strings.Contains(f.path, " ") {
		from, to = from+"\t", to+"\t"
	}
	switch {
	case f.before == nil:
		header, from = header+"new file mode 100644\n", os.DevNull
	case f.after == nil:
		header, to = header+"deleted file mode 100644\n", os.DevNull
	}
	switch {
	case f.needsDelta():
		return f.deltaPatch(header)
	// An empty file has no hunk, so only the header can tell of it.
	case f.hunks == "":
		return header
	case !gitHeader:
		header = ""
	}
	return fmt.Sprintf("%s--- %s\n+++ %s\n%s", header, from, to, f.hunks)
}

func quotePath(path string) string {
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\t", `\t`, "\n", `\n`, "\r", `\r`).Replace(path)
	if escaped == path {
		return path
	}
	return `"` + escaped + `"`
}
