package folder_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"reprobe/engine/audit/rules/internal/folder"
)

func TestIgnoredAgreesWithGit(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		require.NoError(t, flag.Set("rapid.seed", "1"))
	}
	dir := t.TempDir()
	require.NoError(t, exec.Command("git", "init", "-q", "--template=", dir).Run())
	files := []string{".env", "b", "a/.env", "a/b/.env", "a/b/c", "a/a/b", "c/.env.local"}
	for _, name := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o644))
	}
	segment := rapid.SampledFrom([]string{"a", "b", "c", "*", "**", ".env", ".env*", "?", "[!a]", "[a-b]", `\b`})
	line := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", "", "!", "/", "!/", "#"}).Draw(t, "start") +
			strings.Join(rapid.SliceOfN(segment, 1, 3).Draw(t, "segments"), "/") + rapid.SampledFrom([]string{"", "", "/", " ", "\r"}).Draw(t, "end")
	})
	rapid.Check(t, func(t *rapid.T) {
		for _, name := range []string{".gitignore", "a/.gitignore"} {
			require.NoError(
				t,
				os.WriteFile(filepath.Join(dir, name), []byte(strings.Join(rapid.SliceOfN(line, 0, 4).Draw(t, name), "\n")+"\n"), 0o644),
			)
		}
		// git exits 1 when it ignores none of them.
		out, _ := exec.Command("git", append([]string{"-C", dir, "-c", "core.excludesFile=", "check-ignore"}, files...)...).Output()
		opened, err := folder.Open(t.Context(), dir)
		require.NoError(t, err)
		for _, name := range files {
			require.Equal(t, slices.Contains(strings.Fields(string(out)), name), opened.Ignored(name, false), name)
		}
	})
}

func FuzzIgnored(f *testing.F) {
	f.Add("**/**/[\n!/\n\\ \na/**", "a/b")
	empty, err := folder.Open(f.Context(), f.TempDir())
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, patterns, name string) {
		if !filepath.IsLocal(name) || filepath.Clean(name) != name || name == "." {
			t.Skip()
		}
		changed := empty.With(map[string][]byte{".gitignore": []byte(patterns + "\n*\n")})
		require.True(t, changed.Ignored(name, false), "the last line wins")
	})
}
