package engine_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine"
	"reprobe/engine/report"
	"reprobe/examples"
)

func TestExamplesGetTheVerdictsThatTheDemoPromises(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "a földer with spaces")
	require.NoError(t, examples.Unpack(dir))
	want := map[string]report.Verdict{
		"orders": report.Fixed, "six-crashes": report.Partial, "tax": report.Healthy, "library": report.Healthy, "cannot-run": report.NoRun,
	}
	require.Len(t, examples.List(), len(want))
	for _, example := range examples.List() {
		t.Run(example.Name, func(t *testing.T) {
			t.Parallel()
			r := run(t, filepath.Join(dir, example.Name), engine.Options{}).Report
			assert.Equal(t, want[example.Name], r.Verdict, r.Cause)
			if example.Name == "six-crashes" {
				assert.Len(t, r.Crashes, 6)
				assert.Len(t, r.RemainingCrashes, 5)
			}
		})
	}
}

func TestAnUnrelatedServerOnTheAppsPortIsNeverAsked(t *testing.T) {
	t.Parallel()
	var strays atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strays.Add(1) }))
	defer other.Close()
	port := other.Listener.Addr().(*net.TCPAddr).Port
	r := run(t, writeApp(t, fmt.Sprintf(`-- server.js --
const app = require('express')();
app.get('/', (req, res) => res.send('<a href="%[2]s/linked">x</a>'));
app.get('/away', (req, res) => res.redirect('%[2]s/landing'));
app.get('/self', async (req, res) => res.send(await (await fetch('%[2]s/')).text()));
app.listen(%[1]d);
`, port, other.URL)), engine.Options{}).Report
	assert.Equal(t, report.Healthy, r.Verdict, r.Cause)
	assert.Zero(t, strays.Load())
}

func TestSecretsAndBadBytesNeverLeaveTheRun(t *testing.T) {
	t.Parallel()
	const secret = "hunter2/very secret"
	dir := writeApp(t, `-- .reprobe/config.yaml --
params: { /keys/:key: { key: "${API_KEY}" } }
-- server.js --
const app = require('express')();
app.get('/keys/:key', (req, res) => {
  require('fs').writeSync(1, Buffer.concat([Buffer.from([0, 0xff]), Buffer.from(req.url + '\n')]));
  require('fs').writeFileSync('written.txt', '');
  throw new Error('bad \0 key ' + process.env.API_KEY);
});
app.listen(process.env.PORT);
`)
	var events []report.Event
	result, err := engine.Run(
		t.Context(),
		dir,
		engine.Options{Secrets: map[string]string{"API_KEY": secret}},
		func(e report.Event) { events = append(events, e) },
	)
	require.NoError(t, err)
	assert.Equal(t, "/keys/***", result.Report.Crashes[0].Request)
	all, err := json.Marshal([]any{events, result.Report, result.Log})
	require.NoError(t, err)
	assert.NotContains(t, string(all), "hunter2")
	assert.NotContains(t, string(all), `\u0000`)
	assert.True(t, utf8.ValidString(result.Log))
	assert.NoFileExists(t, filepath.Join(dir, "written.txt"))
}

func TestRechecksClearOnlyWhatWasSeenToWork(t *testing.T) {
	t.Parallel()
	dir := writeApp(t, `-- server.js --
const app = require('express')();
let calls = 0;
app.get('/mended', (req, res) => res.json({}));
app.get('/broken', (req, res) => res.json(req.query.page ? null.page : {}));
app.get('/by-header', (req, res) => res.json(req.get('x-mode') ? null.mode : {}));
app.get('/now-and-then', (req, res) => res.json(++calls === 3 ? null.luck : {}));
app.get('/locked', (req, res, next) => res.sendStatus(401), (req, res) => res.json({}));
app.get('/things/:id', (req, res) => res.json({}));
app.get('/quieted', (req, res) => res.json(app.stock.size), (err, req, res, next) => res.json([]));
app.get('/wrapped', (req, res) => { try { res.json(app.stock.size); } catch { res.json([]); } });
app.get('/refused', (req, res) => { try { res.json(req.query.stock.size); } catch { res.sendStatus(400); } });
app.get('/rooms', (req, res) => res.json([{ id: 1 }]));
app.get('/rooms/:id', (req, res) => { try { res.json(app.stock.size); } catch { res.sendStatus(404); } });
app.get('/guarded', (req, res) => {
  let size = 0;
  try { size = app.stock.size; } catch { size = 0; }
  res.json({ size });
});
app.listen(process.env.PORT);
`)
	const noStock = "TypeError: Cannot read properties of undefined (reading 'size')"
	earlier := []report.Recheck{
		{Request: "/mended", Route: "GET /mended"},
		{Request: "/broken?page=abc", Route: "GET /broken"},
		{Request: "/by-header", Route: "GET /by-header", Headers: map[string]string{"X-Mode": "abc"}},
		{Request: "/now-and-then", Route: "GET /now-and-then", Intermittent: true},
		{Request: "/locked", Route: "GET /locked"},
		{Request: "/gone", Route: "GET /gone"},
		{Request: "/things/summary", Route: "GET /things/summary"},
		{Request: "/things/***", Route: "GET /things/:id"},
		{Request: "/things/7"},
		{Request: "/quieted", Error: noStock},
		{Request: "/wrapped", Error: noStock},
		{Request: "/guarded", Error: noStock},
		{Request: "/refused", Error: noStock},
		{Request: "/rooms/1", Error: noStock},
		{Request: "/m***ed", Route: "GET /m***ed"},
	}
	r := run(t, dir, engine.Options{NoFix: true, Recheck: earlier}).Report
	var results []string
	for _, recheck := range r.Rechecks {
		results = append(results, string(recheck.Result))
	}
	assert.Equal(
		t,
		"cleared crashed crashed crashed not-checked not-checked not-checked not-checked cleared crashed not-checked cleared cleared not-checked cleared",
		strings.Join(results, " "),
	)
	assert.Equal(t, "/m***ed", r.Rechecks[14].Request, "the store knows it by its masked request")
	assert.Contains(t, r.Rechecks[10].Detail, "still thrown")
	assert.Equal(t, 200, r.Rechecks[0].Status)
	assert.Equal(t, report.Crashed, r.Verdict)

	r = run(t, t.TempDir(), engine.Options{Recheck: earlier[:1]}).Report
	assert.Equal(t, report.NoRun, r.Verdict)
	assert.Equal(t, report.RecheckNotChecked, r.Rechecks[0].Result)
}

func TestAFingerprintSurvivesMovedLinesAndOtherIDs(t *testing.T) {
	t.Parallel()
	fingerprints := func(padding string, id int) []string {
		var all []string
		for _, c := range run(t, writeApp(t, fmt.Sprintf(`-- server.js --
const app = require('express')();%s
app.get('/bills', (req, res) => res.json([{ id: %d }]));
app.get('/bills/:id', (req) => { throw new Error('bill ' + req.params.id + ' is unpaid'); });
app.get('/other', () => {
  throw new Error('the same line');
});
app.get('/third', () => {
  throw new Error('the same line');
});
app.listen(process.env.PORT);
`, padding, id)), engine.Options{NoFix: true}).Report.Crashes {
			all = append(all, c.Fingerprint)
		}
		return all
	}
	first := fingerprints("", 7)
	require.Len(t, slices.Compact(slices.Sorted(slices.Values(first))), 3)
	assert.Equal(t, first, fingerprints("\n\n// moved", 4711))
}

func TestACancelledRunGivesNoReport(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, examples.Unpack(dir))
	for _, phase := range []report.Phase{report.PhaseCopy, report.PhaseBoot, report.PhaseProbe, report.PhaseReproduce, report.PhaseVerify} {
		ctx, cancel := context.WithCancel(t.Context())
		result, err := engine.Run(ctx, filepath.Join(dir, "orders"), engine.Options{}, func(e report.Event) {
			if e.Phase == phase {
				cancel()
			}
		})
		cancel()
		assert.ErrorIs(t, err, context.Canceled, phase)
		assert.Nil(t, result, phase)
	}
}

func TestTwentyRunsAtOnceKeepApart(t *testing.T) {
	t.Parallel()
	var group sync.WaitGroup
	for i := range 20 {
		dir := writeApp(t, fmt.Sprintf(`-- .reprobe/expectations.json --
{ "route": "/", "json": [{ "path": "run", "equals": %[1]d }] }
-- server.js --
const app = require('express')();
app.get('/', (req, res) => res.json({ run: %[1]d }));
app.listen(3000);
`, i))
		group.Go(func() {
			result, err := engine.Run(t.Context(), dir, engine.Options{}, nil)
			if assert.NoError(t, err) {
				assert.Equal(t, report.Healthy, result.Report.Verdict, result.Report.Cause)
				assert.Equal(t, 1, result.Report.Answers.Held)
			}
		})
	}
	group.Wait()
}

func TestRegressionsNameWhatChangedSinceAnObservation(t *testing.T) {
	t.Parallel()
	const source = "const app = require('express')();\napp.get('/', (req, res) => res.json({ name: 'shop', at: Date.now() }));\napp.listen(process.env.PORT);\n"
	dir := writeApp(t, "-- server.js --\n"+source)
	before, err := engine.Observe(t.Context(), dir, engine.Options{})
	require.NoError(t, err)
	for edited, want := range map[string]string{source + "// same": "", strings.Replace(source, "shop", "shed", 1): "GET / answered", "throw 1": "no longer runs"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "server.js"), []byte(edited), 0o644))
		changed, err := engine.Regressions(t.Context(), dir, before, engine.Options{})
		require.NoError(t, err)
		assert.Equal(t, want == "", len(changed) == 0, changed)
		assert.Contains(t, strings.Join(changed, ""), want)
	}
}
