package syntax

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type files = map[string]string

func write(t *testing.T, contents files) string {
	t.Helper()
	root := t.TempDir()
	for name, content := range contents {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o644))
	}
	return root
}

func load(t *testing.T, contents files) *Project {
	t.Helper()
	p, err := Load(t.Context(), write(t, contents))
	require.NoError(t, err)
	return p
}

func pathsOf(p *Project) (paths []string) {
	for _, file := range p.Files() {
		paths = append(paths, file.Path)
	}
	return paths
}

// marked gives the argument of the call of see() in a project.
func marked(t *testing.T, p *Project) Node {
	t.Helper()
	for _, file := range p.Files() {
		for call := range file.Root().Find("call", "call_expression") {
			if call.Callee().Text() == "see" {
				return call.Argument(0)
			}
		}
	}
	require.Fail(t, "no call of see")
	return Node{}
}

func TestLoadTakesOnlyTheAppsOwnFiles(t *testing.T) {
	p := load(t, files{
		"app.js": "require('./build/info')", "bin/www": "#!/usr/bin/env node\n", "LICENSE": "text",
		"build/info.js": "require('./deeper')", "build/deeper.js": "", "build/other.js": "",
		"app.test.js": "", "test/a.js": "", "node_modules/x/index.js": "", "routes/test/index.js": "",
		"env/pyvenv.cfg": "", "env/bin/tool.py": "", "main.py": "from vendors import views",
		"vendors/views.py": "", "test_main.py": "", ".next/page.js": "",
	})
	assert.Equal(
		t,
		[]string{"app.js", "bin/www", "build/deeper.js", "build/info.js", "main.py", "routes/test/index.js", "vendors/views.py"},
		pathsOf(p),
	)
}

func TestLoadStaysInsideTheRoot(t *testing.T) {
	outside, root := write(t, files{"secret.js": ""}), write(t, files{"a.js": "require('./b'); require('./dir/secret')"})
	require.NoError(t, os.Symlink(filepath.Join(outside, "secret.js"), filepath.Join(root, "b.js")))
	require.NoError(t, os.Symlink(outside, filepath.Join(root, "dir")))
	require.NoError(t, os.Symlink("a.js", filepath.Join(root, "c.js")))
	p, err := Load(t.Context(), root)
	require.NoError(t, err)
	assert.Equal(t, []string{"a.js", "c.js"}, pathsOf(p))
	_, err = p.Read("dir/secret.js")
	assert.ErrorContains(t, err, "leads out")
}

func TestWithLeavesTheOriginal(t *testing.T) {
	p := load(t, files{"a.js": "see(require('./b'))", "b.js": "module.exports = 'old'", "c.js": ""})
	next := p.With(map[string][]byte{"b.js": []byte("module.exports = require('./d')"), "c.js": nil, "d.js": []byte("module.exports = 'new'")})
	before, _ := p.StringValue(marked(t, p))
	after, _ := next.StringValue(marked(t, next))
	assert.Equal(t, []string{"old", "new"}, []string{before, after})
	assert.Equal(t, []string{"a.js", "b.js", "d.js"}, pathsOf(next))
}

func TestFilesPastALimitAreNamedAndLeftOut(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	refused := files{
		"broken.js": strings.Repeat("(", 2*maxLooseTokens),
		"deep.js":   nested(maxDepth + 1),
		"huge.js":   strings.Repeat("\n", maxFileBytes+1),
	}
	for name, content := range refused {
		assert.ErrorContains(t, Check(t.Context(), name, []byte(content), ""), name+" could not be checked")
	}
	refused["fine.js"] = nested(maxDepth - 2)
	p := load(t, refused)
	assert.Equal(t, []string{"fine.js"}, pathsOf(p))
	assert.Equal(t, []string{
		"broken.js: too much of it does not parse", "deep.js: it is nested more than 3000 levels deep", "huge.js: it is larger than 4 MB",
	}, p.Skipped())
}
