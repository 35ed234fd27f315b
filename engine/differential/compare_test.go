package differential_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine"
	"reprobe/engine/report"
	"reprobe/engine/report/comparison"
)

type repository struct {
	t   *testing.T
	dir string
}

func newRepository(t *testing.T, files ...string) repository {
	r := repository{t, t.TempDir()}
	r.git("", "init", "-qb", "main")
	for i := 0; i < len(files); i += 2 {
		r.write(files[i], files[i+1])
	}
	r.git("", "add", "-A")
	r.git("", "commit", "-qm", "base")
	return r
}

func (r repository) git(input string, args ...string) string {
	cmd := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Stdin = r.dir, strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	require.NoError(r.t, err, string(output))
	return strings.TrimSpace(string(output))
}

func (r repository) write(name, text string) {
	require.NoError(r.t, os.MkdirAll(filepath.Dir(filepath.Join(r.dir, name)), 0o755))
	require.NoError(r.t, os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o644))
}

func (r repository) compare(accept map[string]string) *comparison.Report {
	status := r.git("", "status", "--porcelain", "--ignored")
	result, err := engine.Compare(
		r.t.Context(),
		r.dir,
		engine.CompareOptions{Options: engine.Options{NoEdges: true}, Base: "main", Accept: accept},
		nil,
	)
	require.NoError(r.t, err)
	assert.Equal(r.t, status, r.git("", "status", "--porcelain", "--ignored"))
	return result
}

func changesOf(result *comparison.Report) (names []string) {
	for _, change := range result.Changes {
		names = append(names, strings.Join(append([]string{change.Name()}, change.AlsoAt...), ", "))
	}
	return names
}

const (
	manifest = `{"private": true, "scripts": {"start": "node server.js"}, "dependencies": {"express": "^4.21.0"}}`
	shop     = `const { randomUUID } = require('crypto');
const app = require('express')().use(require('express').json());
const settings = require('./settings.json');
const notes = [];
const present = (note) => ({ id: note.id, text: note.text, at: note.at, size: note.text.length });
app.post('/notes', (req, res) => {
  if (typeof req.body.text !== 'string') return res.status(400).json({ error: 'text is required' });
  notes.push({ id: randomUUID(), text: req.body.text, at: new Date() });
  res.status(201).json(present(notes.at(-1)));
});
app.get('/notes/:id', (req, res) => {
  const note = notes.find((n) => n.id === req.params.id);
  res.status(note ? 200 : 404).json(note ? present(note) : {});
});
app.get('/noise', (req, res) => res.json({ n: Math.random(), pid: process.pid, token: randomUUID(), key: settings.key }));
app.get('/page', (req, res) => res.send('<p>Made at ' + Date.now() + '</p> <p>Total: 5</p>'));
app.get('/private', (req, res) => res.sendStatus(401));
app.get('/old', (req, res) => res.json(notes.old.length));
app.get('/gone', (req, res) => res.json({}));
app.get('/sound', (req, res) => res.json(notes.length >= 0));
app.listen(process.env.PORT);
`
)

func newShop(t *testing.T) repository {
	return newRepository(t, "package.json", manifest, "server.js", shop, ".gitignore", "settings.json\n", "settings.json", `{"key": "k"}`,
		".reprobe/expectations.json", `[{"route": "/page", "status": 200}]`)
}

func TestEachKindOfChangeIsToldOnce(t *testing.T) {
	t.Parallel()
	r := newShop(t)
	r.write("server.js", strings.NewReplacer(
		", size: note.text.length", "", "Total: 5", "Total: 6", "sendStatus(401)", "json({})", "'/gone'", "'/new'",
		"notes.length >= 0", "notes.all.length", "n: Math.random()", "n: String(Math.random()), more: 1",
	).Replace(shop))
	r.write(".reprobe/expectations.json", `[]`)
	result := r.compare(nil)
	assert.Equal(t, comparison.Regressed, result.Outcome)
	require.Equal(t, []string{
		"new-crash at GET /sound",
		"access-opened at GET /private",
		"route-removed at GET /gone",
		"field-removed at POST /notes, GET /notes/:id",
		"type-changed at GET /noise",
		"value-changed at GET /page",
		"expectation-edited at GET /page",
		"route-added at GET /new",
		"field-added at GET /noise",
	}, changesOf(result))
	require.Len(t, result.Known, 1)
	assert.Equal(t, "GET /old", result.Known[0].Route)
	assert.Equal(t, "server.js:5", result.Changes[3].At)
	assert.Len(t, result.Changes[3].Steps, 1)

	var annotations bytes.Buffer
	require.NoError(t, result.Digest(report.Place{Prefix: "api"}).WriteAnnotations(&annotations))
	assert.Contains(t, annotations.String(), "::error title=Reprobe%3A A field is gone,file=api/server.js,line=5::")
	for _, change := range result.Changes {
		result.Accept(change.ID, "intended")
	}
	result.Conclude()
	assert.Equal(t, "A new crash at GET /sound.", result.Cause)
}

func TestOneLineThatAltersAListIsOneChangeWithFewSteps(t *testing.T) {
	t.Parallel()
	const board = `const app = require('express')().use(require('express').urlencoded({ extended: false }));
const posts = [];
const row = (post) => '<li><a href="/posts/' + post.id + '/edit">Edit</a> <b>' + post.title + '</b> by us <p>' + post.body + '</p></li>';
app.get('/', (req, res) => res.send('<form method="post" action="/posts"><input name="title"><input name="body"></form>' + posts.map(row).join('')));
app.post('/posts', (req, res) => {
  posts.push({ id: posts.length + 1, title: req.body.title, body: req.body.body });
  res.redirect('/');
});
app.get('/posts/:id/edit', (req, res) => res.send('<form method="post"><input name="title"><input name="body"></form>'));
app.post('/posts/:id/edit', (req, res) => {
  const post = posts[req.params.id - 1] ?? {};
  Object.assign(post, { title: req.body.title, body: req.body.body });
  res.redirect('/');
});
app.listen(process.env.PORT);
`
	r := newRepository(t, "package.json", manifest, "server.js", board)
	r.write("server.js", strings.Replace(board, "post, { title: req.body.title, body:", "post, { body: req.body.title, title:", 1))
	result := r.compare(nil)
	require.Equal(t, []string{"value-changed at GET /"}, changesOf(result))
	assert.LessOrEqual(t, len(result.Changes[0].Steps), 4)
}

func TestAWipeIsComparedWithSomethingToWipe(t *testing.T) {
	t.Parallel()
	const list = `const app = require('express')().use(require('express').json());
let todos = [];
app.get('/todos', (req, res) => res.json(todos));
app.post('/todos', (req, res) => res.json(todos[todos.push({ id: todos.length + 1, done: false }) - 1]));
app.post('/todos/:id/finish', (req, res) => res.json(Object.assign(todos[req.params.id - 1] ?? {}, { done: true })));
app.post('/todos/reset', (req, res) => res.json(todos = []));
app.post('/todos/clear', (req, res) => {
  todos = todos.filter((todo) => !todo.done);
  res.json({});
});
app.listen(process.env.PORT);
`
	r := newRepository(t, "package.json", manifest, "server.js", list)
	r.write("server.js", strings.Replace(list, "!todo.done", "!todo.gone", 1))
	assert.Equal(t, []string{"value-changed at GET /todos"}, changesOf(r.compare(nil)))
}

func TestWhatASeedMakesByChanceIsNoChange(t *testing.T) {
	t.Parallel()
	const server = `const app = require('express')();
app.get('/stock', (req, res) => res.json({ ...require('./stock.json'), tax: 20 }));
app.listen(process.env.PORT);
`
	r := newRepository(t, "package.json", manifest, "server.js", server, ".reprobe/config.yaml", "setup: [node fill.js]", "fill.js",
		`const stock = { price: Math.floor(Math.random() * 1e6), at: new Date(), batch: require('crypto').randomInt(1e9) };
require('fs').writeFileSync('stock.json', JSON.stringify(stock));`)
	assert.Equal(t, comparison.Compatible, r.compare(nil).Outcome)

	// The price is random too, and yet is compared.
	r.write("server.js", strings.Replace(server, "tax: 20", "tax: 20, price: require('./stock.json').price + 1", 1))
	result := r.compare(nil)
	require.Equal(t, []string{"value-changed at GET /stock"}, changesOf(result))
	assert.Regexp(t, `^price: \d+$`, result.Changes[0].After)
}

func TestCodeThatNeverRanIsNoPass(t *testing.T) {
	t.Parallel()
	r := newShop(t)
	r.write("server.js", strings.Replace(shop, "<p>Total: 5</p>", `<div class="sum">Total: <b>5</b></div>`, 1)+"const unused = (n) => n + 1;\n")
	r.write("test/notes.test.js", "function check() {\n  return 1;\n}\n")
	result := r.compare(map[string]string{"c0": "no such change"})
	assert.Empty(t, changesOf(result))
	assert.Equal(t, comparison.Inconclusive, result.Outcome)
	assert.Equal(t, "A changed function never ran: unused at server.js:22.", result.Cause)
	assert.Equal(t, "ran 1 of 2 changed lines, compared 8 of 8 routes", result.Scope.String())
	assert.Equal(t, []string{"test/notes.test.js"}, result.Scope.LeftOut)
	assert.Contains(t, strings.Join(result.Notes, " "), "has the id c0")
}

func plainApp(answer string) string {
	return "require('http').createServer((req, res) => {\n  if (req.url === '/total') return res.end(String(" + answer +
		"));\n  res.statusCode = 404;\n  res.end();\n}).listen(process.env.PORT);\n"
}

const plainManifest = `{"private": true, "scripts": {"start": "node server.js"}}`

func TestAHeadThatDoesNotBootNeverPasses(t *testing.T) {
	t.Parallel()
	r := newRepository(t, "package.json", plainManifest, "server.js", plainApp("1"))
	r.write("server.js", "throw new Error('no');\n"+plainApp("1"))
	result := r.compare(nil)
	require.Equal(t, []string{"no-boot"}, changesOf(result))
	result.Accept(result.Changes[0].ID, "intended")
	result.Conclude()
	assert.Equal(t, comparison.Inconclusive, result.Outcome)

	for dir, cause := range map[string]string{r.dir: `no commit named "nowhere"`, t.TempDir(): "not in a git repository"} {
		_, err := engine.Compare(t.Context(), dir, engine.CompareOptions{Base: "nowhere"}, nil)
		assert.ErrorAs(t, err, new(*report.InputError))
		assert.ErrorContains(t, err, cause)
	}
}

func TestAHeadThatStartsAtTheSecondTryIsNeitherBrokenNorAPass(t *testing.T) {
	t.Parallel()
	r := newRepository(t, "package.json", plainManifest, "server.js", plainApp("1"))
	// The compile cache is all that is kept from one boot to the next.
	r.write("server.js", `const [fs, mark] = [require('fs'), process.env.TMPDIR + '/node-compile-cache/tried'];
if (!fs.existsSync(mark)) { fs.writeFileSync(mark, ''); throw new Error('lost a race'); }
`+plainApp("1"))
	r.write(".reprobe/config.yaml", "start: node server.js")
	result := r.compare(nil)
	assert.Empty(t, changesOf(result))
	assert.Equal(t, comparison.Inconclusive, result.Outcome)
	assert.Contains(t, strings.Join(result.Doubts, " "), "starts only now and then")
}

func TestBisectPassesOverCommitsThatDoNotBoot(t *testing.T) {
	t.Parallel()
	const firstBad = 41
	r := newRepository(t, "package.json", plainManifest, "server.js", plainApp("0"))
	var history strings.Builder
	for n := 1; n <= 64; n++ {
		source := plainApp(fmt.Sprint(n))
		if n >= firstBad {
			source = plainApp(fmt.Sprint("req.cart.total + ", n))
		}
		if n == 32 || n == 48 {
			source = "throw new Error('half done');\n"
		}
		fmt.Fprintf(&history, "commit refs/heads/work\ncommitter Test <test@example.com> %d +0000\ndata <<END\nStep %d\nEND\n", 1e9+n, n)
		if n == 1 {
			history.WriteString("from refs/heads/main^0\n")
		}
		fmt.Fprintf(&history, "M 644 inline server.js\ndata %d\n%s\n", len(source), source)
	}
	r.git(history.String(), "fast-import", "--quiet")
	r.git("", "checkout", "-q", "work")

	found, err := engine.Bisect(
		t.Context(),
		r.dir,
		engine.BisectOptions{Options: engine.Options{NoEdges: true}, Good: "main", Request: "GET /total"},
		nil,
	)
	require.NoError(t, err)
	require.Equal(t, r.git("", "rev-parse", fmt.Sprint("work~", 64-firstBad)), found.Commit, "%+v", found)
	assert.Equal(t, "Step 41", found.Commits[0].Subject)
	assert.Contains(t, fmt.Sprint(found.Trials), "skipped")
	assert.LessOrEqual(t, len(found.Trials), 12)
}
