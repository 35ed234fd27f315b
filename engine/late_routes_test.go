package engine_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine"
	"reprobe/engine/report"
)

func TestRoutesThatOnlyALaterBootMountsLateAreWaitedFor(t *testing.T) {
	t.Parallel()
	var boots atomic.Int32
	counter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, boots.Add(1)) }))
	defer counter.Close()
	dir := writeApp(t, fmt.Sprintf(`-- .reprobe/config.yaml --
allowHosts: [localhost]
-- server.js --
const express = require('express');
const app = express();
const shelves = express.Router();
const all = [{ books: [1] }, {}];
shelves.get('/sizes', (req, res) => res.json(all.map((shelf) => shelf.books.length)));
app.get('/', (req, res) => res.json({}));
const mount = () => app.use('/shelves', shelves);
fetch('%s').then((answer) => answer.json()).then((boot) => {
  if (boot === 1) mount();
  else setTimeout(mount, 500);
  app.listen(process.env.PORT);
});
`, counter.URL))
	r := run(t, dir, engine.Options{}).Report
	assert.Equal(t, report.Fixed, r.Verdict, r.Cause)
	require.Len(t, r.Crashes, 1)
	assert.Equal(t, r.Crashes[0].Replays, r.Crashes[0].Reproduced)
}
