package engine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine"
)

func TestACrashNamesOneIDThoughEachBootMakesNewOnes(t *testing.T) {
	t.Parallel()
	dir := writeApp(t, `-- server.js --
const app = require('express')();
const notes = [{ id: require('crypto').randomUUID() }];
app.get('/notes', (req, res) => res.json(notes));
app.get('/notes/:id', (req, res) => {
  const note = notes.find((note) => note.id === req.params.id);
  return note ? res.json(note.tags.length) : res.sendStatus(404);
});
app.listen(process.env.PORT);
`)
	crashes := run(t, dir, engine.Options{NoFix: true}).Report.Crashes
	require.Len(t, crashes, 1)
	assert.Positive(t, crashes[0].Reproduced)
	assert.Contains(t, crashes[0].Cause, crashes[0].Request)
	assert.Contains(t, crashes[0].Curl, crashes[0].Request)
}
