package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Diff writes changes as a unified diff that `git apply` takes in the folder as given.
func (c *Copy) Diff(changes Changes) (string, error) {
	// In a subfolder of a repository, git reads the paths under a "diff --git"
	// line from the repository's top, and silently skips them. Without that
	// line it reads them from where it stands.
	prefix, _ := repositoryPrefix(c.source)
	var patch strings.Builder
	for _, path := range slices.Sorted(maps.Keys(changes)) {
		if err := c.checkPath(path); err != nil {
			return "", err
		}
		before, err := c.original(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("make a patch: %w", err)
		}
		text, err := diffFile(path, before, changes[path], prefix == "")
		if err != nil {
			return "", fmt.Errorf("make a patch for %s: %w", path, err)
		}
		patch.WriteString(text)
	}
	return patch.String(), nil
}

// diffFile takes nil for a file that does not exist.
func diffFile(path string, before, after []byte, gitHeader bool) (string, error) {
	if bytes.Equal(before, after) && (before == nil) == (after == nil) {
		return "", nil
	}
	from, to := quotePath("a/"+path), quotePath("b/"+path)
	header := fmt.Sprintf("diff --git %s %s\n", from, to)
	if strings.Contains(path, " ") {
		from, to = from+"\t", to+"\t"
	}
	switch {
	case before == nil:
		header, from = header+"new file mode 100644\n", os.DevNull
	case after == nil:
		header, to = header+"deleted file mode 100644\n", os.DevNull
	}
	edits := udiff.Lines(string(before), string(after))
	hunks, err := udiff.ToUnified(from, to, string(before), edits, udiff.DefaultContextLines)
	// An empty file has no hunk, so only the header can tell of it.
	if gitHeader || hunks == "" {
		return header + hunks, err
	}
	return hunks, err
}

func quotePath(path string) string {
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\t", `\t`, "\n", `\n`, "\r", `\r`).Replace(path)
	if escaped == path {
		return path
	}
	return `"` + escaped + `"`
}
