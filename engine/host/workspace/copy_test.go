package workspace

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
)

type files map[string]string

const linkMark = "-> "

func (f files) writeTo(t require.TestingT, dir string) string {
	for name, text := range f {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, isLink := strings.CutPrefix(text, linkMark); isLink {
			require.NoError(t, os.Symlink(target, path))
		} else {
			require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
		}
	}
	return dir
}

func filesIn(t require.TestingT, dir string) files {
	found := files{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if target, err := os.Readlink(path); err == nil {
			found[relative(dir, path)] = linkMark + target
		} else if entry.Type().IsRegular() {
			text, _ := os.ReadFile(path)
			found[relative(dir, path)] = string(text)
		}
		return err
	}))
	return found
}

func copyOf(t *testing.T, source string) *Copy { return copyIn(t, source, t.TempDir()) }

func copyIn(t *testing.T, source, tempDir string) *Copy {
	t.Helper()
	c, err := New(t.Context(), source, Options{TempDir: tempDir})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Remove()) })
	return c
}

func git(t require.TestingT, dir, input string, arguments ...string) string {
	cmd := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, arguments...)...)
	cmd.Dir, cmd.Stdin, cmd.Env = dir, strings.NewReader(input), append(gitEnvironment(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s\n%q", output, input)
	return string(output)
}

func TestCopyTakesOnlyTheApp(t *testing.T) {
	top := files{"secret": "x"}.writeTo(t, t.TempDir())
	source := filepath.Join(top, "mon café")
	files{
		"src/é b.js": "code", "env/settings.py": "kept", "locked": "kept",
		".git/HEAD": "", "node_modules/a/index.js": "", "web/node_modules": linkMark + top, "any name/pyvenv.cfg": "",
		"near": linkMark + "src/é b.js", "src/absolute": linkMark + filepath.Join(source, "locked"), "later": linkMark + "dist/x",
		"out": linkMark + "../secret", "here": linkMark + ".", "sly": linkMark + "here/../secret", "nowhere": linkMark + "/no/such",
	}.writeTo(t, source)
	require.NoError(t, syscall.Mkfifo(filepath.Join(source, "pipe"), 0o644))
	require.NoError(t, os.Chmod(filepath.Join(source, "locked"), 0o500))

	c := copyOf(t, source)
	assert.Equal(t, files{
		"src/é b.js": "code", "env/settings.py": "kept", "locked": "kept", "here": linkMark + ".",
		"near": linkMark + "src/é b.js", "src/absolute": linkMark + "../locked", "later": linkMark + "dist/x",
	}, filesIn(t, c.Root()))
	assert.Len(t, c.Notes(), 3)
	assert.Contains(t, c.Notes(), "out was left out of the copy: it is a link that leads out of the app.")
	info, err := os.Stat(filepath.Join(c.Root(), "locked"))
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o700), info.Mode())
}

func TestNewRefusesWhatIsNoApp(t *testing.T) {
	dir := files{"file": "", "huge/disk.img": ""}.writeTo(t, t.TempDir())
	require.NoError(t, os.Truncate(filepath.Join(dir, "huge/disk.img"), maxBytes+1))
	for name, want := range map[string]string{"missing": "no such folder", "file": "this is a file", "huge": "more than"} {
		_, err := New(t.Context(), filepath.Join(dir, name), Options{TempDir: t.TempDir()})
		var input *report.InputError
		require.ErrorAs(t, err, &input)
		assert.ErrorContains(t, err, want)
	}
}

func TestResetUndoesWhatTheAppDid(t *testing.T) {
	given := files{"app.js": "one", "data/db": "rows", "lib/a.js": "a", "old.js": "old"}
	source, outside := given.writeTo(t, t.TempDir()), t.TempDir()
	c := copyOf(t, source)
	files{"dist/app.js": "built", "data/db": "migrated", "dist/link": linkMark + "app.js"}.writeTo(t, c.Root())
	require.NoError(t, c.Checkpoint())
	checkpoint := filesIn(t, c.Root())

	require.NoError(t, os.RemoveAll(filepath.Join(c.Root(), "lib")))
	require.NoError(t, os.RemoveAll(filepath.Join(c.Root(), "dist")))
	files{"data/db": "dropped!", "logs/today": "x", "lib": linkMark + outside, "dist": "a file now"}.writeTo(t, c.Root())
	require.NoError(t, os.Chmod(filepath.Join(c.Root(), "logs"), 0o500))
	require.NoError(t, c.Reset(Changes{"app.js": []byte("two"), "old.js": nil, "new/b.js": []byte("b")}))
	assert.Equal(t, files{
		"app.js": "two", "new/b.js": "b", "lib/a.js": "a", "data/db": "migrated", "dist/app.js": "built", "dist/link": linkMark + "app.js",
	}, filesIn(t, c.Root()))
	assert.Empty(t, filesIn(t, outside))
	assert.Equal(t, given, filesIn(t, source))

	files{"app.js": "the owner typed on"}.writeTo(t, source)
	require.NoError(t, c.Reset(nil))
	assert.Equal(t, checkpoint, filesIn(t, c.Root()))
	original, err := c.original("data/db")
	require.NoError(t, err)
	assert.Equal(t, "rows", string(original))
}

func TestALaterRunSweepsAbandonedCopies(t *testing.T) {
	source, tempDir := files{"app.js": ""}.writeTo(t, t.TempDir()), t.TempDir()
	killed, living := copyIn(t, source, tempDir), copyIn(t, source, tempDir)
	require.NoError(t, killed.lock.Close())

	copyIn(t, source, tempDir)
	assert.NoDirExists(t, killed.home)
	assert.DirExists(t, living.Root())
}
