package repair

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/host/workspace"
)

const shelfApp = `-- server.js --
const express = require('express');
const app = express();
const shelves = [{ id: 1, books: ['a'] }, { id: 2 }];

function requireLogin(req, res, next) {
  next();
}

app.get('/shelves/:id', requireLogin, (req, res) => {
  const shelf = shelves.find((s) => s.id === Number(req.params.id));
  if (!shelf) return res.sendStatus(404);
  res.json({ count: shelf.books.length });
});

app.get('/hours', (req, res) => {
  res.json({ opens: 9 + shelves.length });
});
-- GET /shelves/2 --
route GET /shelves/:id
error TypeError: Cannot read properties of undefined (reading 'length')
frame server.js:12:33
`

const shelfAppInPython = `-- app.py --
from flask import Flask, jsonify

app = Flask(__name__)
SHELF = {}


@app.get("/count")
def count():
    return jsonify(count=len(SHELF["books"]))
-- GET /count --
error KeyError: 'books'
frame app.py:9:30
`

func replacing(t *testing.T, problem Problem, old, replacement string) Proposal {
	t.Helper()
	file := problem.Project.Files()[0]
	require.Contains(t, string(file.Source), old)
	return Proposal{Changes: workspace.Changes{file.Path: []byte(strings.Replace(string(file.Source), old, replacement, 1))}}
}

func TestBuiltInSkeptic(t *testing.T) {
	const answer, pythonAnswer = "res.json({ count: shelf.books.length });", `return jsonify(count=len(SHELF["books"]))`
	for name, test := range map[string]struct{ app, old, replacement, objection string }{
		"a default":                {shelfApp, "shelf.books", "(shelf.books ?? [])", ""},
		"a refusal":                {shelfApp, answer, "if (!shelf.books) return res.status(409).json({ error: 'empty' });\n" + answer, ""},
		"an error passed on":       {shelfApp, answer, "try {" + answer + "} catch (err) { next(err); }", ""},
		"an empty catch":           {shelfApp, answer, "try {" + answer + "} catch {}", "swallows the error"},
		"a catch that only logs":   {shelfApp, answer, "try {" + answer + "} catch (e) { console.log(e); res.end(); }", "swallows the error"},
		"a promise's empty catch":  {shelfApp, answer, "Promise.resolve().then(() => {" + answer + "}).catch(() => {});", "swallows the error"},
		"a process-wide handler":   {shelfApp, "const app", "process.on('uncaughtException', () => {});\nconst app", "swallows errors wholesale"},
		"a deleted check":          {shelfApp, "if (!shelf) return res.sendStatus(404);", "", "deletes the logic at server.js:11"},
		"a removed login":          {shelfApp, "requireLogin, ", "", "takes `requireLogin` out"},
		"a fixed answer":           {shelfApp, answer, "res.json({ count: 0 });", "is hard-coded"},
		"a test for this request":  {shelfApp, answer, "if (req.params.id === '2') return res.sendStatus(404);\n" + answer, "singles out the request"},
		"an edit of another route": {shelfApp, "9 + ", "8 + ", "server.js:16 is far from the crash"},
		"no change":                {shelfApp, answer, answer, "changes nothing"},
		"Python: a default":        {shelfAppInPython, `["books"]`, `.get("books", [])`, ""},
		"Python: a fixed answer":   {shelfAppInPython, pythonAnswer, `return {"count": 0}`, "is hard-coded"},
		"Python: a catch-all":      {shelfAppInPython, pythonAnswer, "try:\n        " + pythonAnswer + "\n    except Exception:\n        return jsonify(SHELF)", "swallows the error"},
		"Python: an unrouted view": {shelfAppInPython, `@app.get("/count")`, "", "deletes the logic"},
	} {
		t.Run(name, func(t *testing.T) {
			problem := problemIn(t, test.app)
			review := BuiltInSkeptic().Review(t.Context(), problem, replacing(t, problem, test.old, test.replacement))
			assert.Equal(t, "built-in checks", review.Reviewer)
			assert.Equal(t, test.objection == "", review.Passed, review.Objections)
			assert.Contains(t, strings.Join(review.Objections, " "), test.objection)
		})
	}
}

func TestBuiltInSkepticRefusesOtherFiles(t *testing.T) {
	problem := problemIn(t, shelfApp)
	review := BuiltInSkeptic().Review(t.Context(), problem, Proposal{Changes: workspace.Changes{"package.json": []byte("{}"), "server.js": nil}})
	assert.False(t, review.Passed)
	assert.Equal(t, []string{"It writes package.json, which is not one of the app's source files.", "It deletes server.js."}, review.Objections)
}
