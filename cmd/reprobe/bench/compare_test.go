package bench_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const resource = `const things%[1]d = [];
app.get('/things%[1]d', (req, res) => res.json(things%[1]d));
app.post('/things%[1]d', (req, res) => {
  if (typeof req.body.name !== 'string') return res.status(400).json({ error: 'name is required' });
  things%[1]d.push({ id: require('crypto').randomUUID(), name: req.body.name, at: new Date() });
  res.status(201).json(things%[1]d.at(-1));
});
app.get('/things%[1]d/:id', (req, res) => {
  const thing = things%[1]d.find((t) => t.id === req.params.id);
  res.status(thing ? 200 : 404).json(thing ?? {});
});
`

// The change is one line that alters no answer, in an app of 30 routes whose every record has a random id and a time.
func BenchmarkComparison(b *testing.B) {
	source := "const app = require('express')().use(require('express').json());\n"
	for i := range 10 {
		source += fmt.Sprintf(resource, i)
	}
	source += "app.listen(process.env.PORT);\n"
	dir := writeFiles(b, map[string]string{"package.json": expressManifest, "server.js": source})
	execute(b, dir, "git", "init", "-q")
	execute(b, dir, "git", "add", "-A")
	execute(b, dir, "git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "base")
	require.NoError(b, os.WriteFile(filepath.Join(dir, "server.js"), []byte(strings.Replace(source, "thing ?? {}", "thing || {}", 1)), 0o644))

	runReprobe(b, dir)
	compare := func() {
		require.Contains(b, string(execute(b, dir, binary(b), "compare", "--base", "HEAD").stdout), "compatible")
	}
	seconds := sideBySide(3, compare, func() { runReprobe(b, dir) })
	reportMetrics(b, map[string]float64{"compare-s": seconds[0], "run-s": seconds[1], "times-run": seconds[0] / seconds[1]})
}
