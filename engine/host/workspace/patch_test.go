package workspace

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestAPatchAppliesToWhatItWasMadeFrom(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	require.NoError(t, flag.Set("rapid.checks", "60"))
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
		"a\n", "b\n", "a\r\n", "\n", "\r\n", "é", " ", "\r", "--- a/x\n", "\\ x\n", "\xff\n", "1\n2\n3\n4\n5\n6\n7\n", "key = hunter2\n",
	}), 0, 12), func(parts []string) string { return strings.Join(parts, "") })
	tree := rapid.MapOf(rapid.SampledFrom([]string{"app.js", "lib/é b.js", `say "hi".py`, "a/b/c"}), text)

	rapid.Check(t, func(rt *rapid.T) {
		before, after := files(tree.Draw(rt, "before")), files(tree.Draw(rt, "after"))
		changes := Changes{}
		for name := range before {
			changes[name] = nil
		}
		for name, content := range after {
			changes[name] = []byte(content)
		}
		source := before.writeTo(rt, t.TempDir())
		c := copyOf(t, source)
		patch, err := c.MaskedDiff(changes, maskHunter)
		require.NoError(rt, err)
		require.NotContains(rt, patch, "hunter2")
		if maps.Equal(before, after) {
			require.Empty(rt, patch)
			return
		}

		read, err := c.ReadPatch(t.Context(), []byte(patch))
		require.NoError(rt, err, "%q", patch)
		require.NoError(rt, c.Reset(read))
		require.Equal(rt, after, filesIn(rt, c.Root()))
		git(rt, source, patch, "apply")
		require.Equal(rt, after, filesIn(rt, source))
	})
}

func maskHunter(text string) string { return strings.ReplaceAll(text, "hunter2", "***") }

func TestAPatchQuotesNoSecret(t *testing.T) {
	const before = "a\nkey = hunter2\nb\nc\nd\nkey = hunter2\ne\nf\ng\n"
	for _, edit := range []struct {
		old, new, shown string
		delta           bool
	}{
		{"b\n", "B\n", "@@ -3,3 +3,3 @@\n-b\n+B\n c\n d\n", false},
		{"c\nd\nkey = hunter2\ne\n", "c\nc2\nd\nkey = hunter2\nE\n", "+c2\n d\n@@ -7,3 +8,3 @@\n-e\n", false},
		{"d\n", "D\n", "-d\n+D\n key = ***\n", true},
		{"a\nkey = hunter2", "a\n  key = hunter2 # moved", "+  key = *** # moved\n", true},
	} {
		top := files{"api/app.js": before, "api/other.js": "one\n"}.writeTo(t, t.TempDir())
		git(t, top, "", "init", "-q")
		source := filepath.Join(top, "api")
		after := strings.Replace(before, edit.old, edit.new, 1)
		want := Changes{"app.js": []byte(after), "other.js": []byte("two\n")}
		c := copyOf(t, source)
		patch, err := c.MaskedDiff(want, maskHunter)
		require.NoError(t, err)
		assert.NotContains(t, patch, "hunter2")
		assert.Contains(t, patch, edit.shown)
		assert.Equal(t, edit.delta, strings.Contains(patch, "GIT binary patch"), patch)
		assert.NotContains(t, string(deltaOf([]byte(before), []byte(after))), "hunter2")

		read, err := c.ReadPatch(t.Context(), []byte(patch))
		require.NoError(t, err, patch)
		assert.Equal(t, want, read)
		git(t, source, patch, "apply")
		assert.Equal(t, files{"app.js": after, "other.js": "two\n"}, filesIn(t, source))
	}
}

func TestPatchesInASubfolderOfARepository(t *testing.T) {
	top := files{"services/api/app.js": "one\n", "app.js": "one\n"}.writeTo(t, t.TempDir())
	source := filepath.Join(top, "services/api")
	git(t, top, "", "init", "-q")
	git(t, top, "", "add", ".")
	c := copyOf(t, source)
	want := Changes{"app.js": []byte("two\n")}

	ours, err := c.Diff(want)
	require.NoError(t, err)
	git(t, source, ours, "apply")
	assert.Equal(t, files{"app.js": "two\n"}, filesIn(t, source))

	for _, patch := range []string{ours, git(t, source, "", "diff"), git(t, source, "", "diff", "--relative")} {
		got, err := c.ReadPatch(t.Context(), []byte(patch))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func creating(path string) string { return "--- /dev/null\n+++ b/" + path + "\n@@ -0,0 +1 @@\n+x\n" }

func TestPatchesStayInsideTheApp(t *testing.T) {
	outside := t.TempDir()
	c := copyOf(t, files{"lib/app.js": "one\n", "alias": linkMark + "lib", "out": linkMark + outside}.writeTo(t, t.TempDir()))
	var refusal *PatchError
	for _, path := range []string{"../x", "lib/../../x", outside + "/x", "out/x", "alias/x", ".git/hooks/x", "node_modules/a/x"} {
		_, err := c.ReadPatch(t.Context(), []byte(creating(path)))
		assert.ErrorAs(t, err, &refusal, path)
		_, err = c.Diff(Changes{path: []byte("x")})
		assert.ErrorAs(t, err, &refusal, path)
		assert.ErrorAs(t, c.Reset(Changes{path: []byte("x")}), &refusal, path)
	}
	assert.Empty(t, filesIn(t, outside))

	for patch, reason := range map[string]string{
		"diff --git a/l b/l\nnew file mode 120000\n" + creating("l"):    "symbolic link",
		"--- a/lib/app.js\n+++ b/lib/app.js\n@@ -1 +1 @@\n-other\n+x\n": "lib/app.js: patch does not apply",
		"I fixed it.": "patch",
	} {
		_, err := c.ReadPatch(t.Context(), []byte(patch))
		require.ErrorAs(t, err, &refusal, patch)
		assert.Contains(t, refusal.Reason, reason)
	}
}

func FuzzReadPatch(f *testing.F) {
	f.Add(creating("new.js"))
	f.Add("diff --git a/app.js b/moved.js\nrename from app.js\nrename to moved.js\n")
	f.Add("--- a/app.js\n+++ b/app.js\n@@ -1 +1 @@\n-one\n+two\n")
	c, err := New(f.Context(), files{"app.js": "one\n"}.writeTo(f, f.TempDir()), Options{TempDir: f.TempDir()})
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, patch string) {
		changes, err := c.ReadPatch(t.Context(), []byte(patch))
		if err != nil {
			require.ErrorAs(t, err, new(*PatchError))
		}
		for path := range changes {
			require.True(t, filepath.IsLocal(path), path)
		}
		left, err := os.ReadDir(c.home)
		require.NoError(t, err)
		require.Len(t, left, 3)
	})
}
