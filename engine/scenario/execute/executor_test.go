package execute_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/config"
	"reprobe/engine/host/app"
	"reprobe/engine/host/launch"
	"reprobe/engine/host/workspace"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
)

const server = `const fs = require('fs');
const express = require('express');
const app = express().use(express.json(), express.urlencoded({ extended: false }));
const notes = () => (fs.existsSync('notes.json') ? JSON.parse(fs.readFileSync('notes.json')) : []);
app.get('/login', (req, res) => res.cookie('csrf', 'c' + process.pid).send('<input type="hidden" name="_csrf" value="c' + process.pid + '">'));
app.post('/login', (req, res) => {
  if (!req.get('cookie').includes('csrf=' + req.body._csrf) || req.body.password !== 'sesame') return res.sendStatus(401);
  res.json({ token: 'for-' + req.body.name });
});
app.get('/me', (req, res) => res.json({ token: req.get('authorization'), cookie: req.get('cookie'), region: req.get('x-region') }));
app.post('/notes', (req, res) => {
  fs.writeFileSync('notes.json', JSON.stringify([...notes(), req.body]));
  res.status(201).json({ id: notes().length });
});
app.get('/notes/:id', (req, res) => res.json(notes()[req.params.id - 1]));
app.get('/later', (req, res) => {
  res.json({});
  setTimeout(() => { throw new Error('too late'); }, 20);
});
app.listen(process.env.PORT);
`

func newExecutor(t *testing.T) *execute.Executor {
	dir := t.TempDir()
	manifest := `{"private": true, "scripts": {"start": "node server.js"}, "dependencies": {"express": "^4.21.0"}}`
	for name, text := range map[string]string{"server.js": server, "package.json": manifest} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	copied, err := workspace.New(t.Context(), dir, workspace.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, copied.Remove()) })
	plan, err := launch.Prepare(t.Context(), copied, config.Config{}, launch.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, plan.Close()) })
	a, err := app.New(copied, plan, app.Options{Log: &app.Log{}, Frameworks: []string{"express"}})
	require.NoError(t, err)
	executor := execute.New(a, execute.Options{Headers: map[string]string{"X-Region": "north"}})
	t.Cleanup(executor.Stop)
	return executor
}

func actor(name, password string) scenario.Actor {
	return scenario.Actor{
		Name: name, Headers: map[string]string{"Authorization": "Bearer {{" + name + ".token}}"},
		Steps: scenario.Scenario{{
			Method: "POST", Route: "/login", Page: "/login", SendForm: map[string]any{"name": name, "password": password},
			Capture: map[string]string{name + ".token": "token"},
		}},
	}
}

func TestTheExecutor(t *testing.T) {
	executor := newExecutor(t)
	executor.Define(actor("user", "sesame"), actor("other", "wrong"))
	run := func(t *testing.T, version execute.Version, detail execute.Detail, steps ...scenario.Step) []*execute.Exchange {
		transcript, err := executor.Run(t.Context(), version, steps, detail)
		require.NoError(t, err)
		return transcript.Exchanges
	}
	add := scenario.Step{Method: "POST", Route: "/notes", Send: map[string]any{"text": "a"}, Capture: map[string]string{"note": "id"}}

	t.Run("starts each scenario from the checkpoint, and sees the lines and the data", func(t *testing.T) {
		for range 2 {
			got := run(t, nil, execute.Detail{Lines: true, Data: true}, add, scenario.Get("", "/notes/{{note}}"))
			assert.Equal(t, "/notes/1", got[1].Target())
			assert.JSONEq(t, `{"text": "a"}`, string(got[1].Body))
			assert.Equal(t, []string{"file:notes.json"}, got[0].Changed)
			assert.Empty(t, got[1].Changed)
			assert.Contains(t, got[1].Lines["server.js"], 15)
			assert.NotContains(t, got[1].Lines["server.js"], 12)
		}
	})
	t.Run("keeps actors apart, and sends nothing for one who cannot log in", func(t *testing.T) {
		got := run(
			t,
			nil,
			execute.Detail{},
			scenario.Get("user", "/me"),
			scenario.Get("", "/me"),
			scenario.Get("other", "/me"),
			scenario.Get("", "/notes/{{note}}"),
		)
		var user map[string]string
		require.NoError(t, json.Unmarshal(got[0].Body, &user))
		assert.Equal(t, "Bearer for-user", user["token"])
		assert.Contains(t, user["cookie"], "csrf=")
		assert.JSONEq(t, `{"region": "north"}`, string(got[1].Body))
		assert.Equal(t, "other could not log in: POST /login answered 401", got[2].Unsent)
		assert.Equal(t, "no earlier answer held a value for {{note}}", got[3].Unsent)
		assert.False(t, got[3].Accepted() || got[3].Failed())
	})
	t.Run("blames a death on the request that caused it", func(t *testing.T) {
		got := run(t, nil, execute.Detail{}, scenario.Get("", "/later"), scenario.Get("", "/me"))
		assert.True(t, got[0].Died)
		assert.False(t, got[1].Failed())
	})
	t.Run("runs a version, and then the app as given", func(t *testing.T) {
		patched := execute.Version{"server.js": []byte(strings.Replace(server, "status(201)", "status(202)", 1))}
		assert.Equal(t, 202, run(t, patched, execute.Detail{}, add)[0].Status)
		assert.Equal(t, 201, run(t, nil, execute.Detail{}, add)[0].Status)
	})
}
