package engine_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine"
	"reprobe/engine/check/expect"
	"reprobe/engine/report"
)

func notesSource(t *testing.T) string {
	source, err := os.ReadFile("testdata/flows/notes.js")
	require.NoError(t, err)
	return string(source)
}

func TestDraftsHoldAndAccessIsQuestioned(t *testing.T) {
	t.Parallel()
	dir := writeApp(t, "-- server.js --\n"+notesSource(t))
	first := run(t, dir, engine.Options{NoFix: true, NoEdges: true, Draft: true})
	assert.Equal(t, report.Healthy, first.Report.Verdict, "questions decide nothing")
	var questions, approved []string
	for _, question := range first.Report.Questions {
		questions = append(questions, question.Actor+" "+question.Route)
	}
	assert.ElementsMatch(t, []string{"other GET /notes/:id", "anonymous POST /notes/:id/star", " GET /me"}, questions)
	assert.Contains(t, summaryOf(first.Report.Summary()), "other could read a record of user's")

	for _, draft := range first.Drafts {
		approved = append(approved, draft.Declaration)
	}
	file := "[" + strings.Join(approved, ",") + "]"
	for _, drafted := range []string{
		"a note is created, read, changed and deleted", `{ "path": "title", "equalsExpr": "sent.title" }`, `{ "route": "/notes/{{note}}", "status": 404 }`,
		`{ "path": "mood", "type": "string" }`, `{ "path": "coin", "type": "boolean" }`, `{ "path": "email", "type": "string" }`,
	} {
		assert.Contains(t, file, drafted)
	}
	assert.NotContains(t, file, `"tip"`)

	const rule = `{ "route": "/notes/:id", "access": { "anonymous": "refused", "user": "allowed", "other": "refused" } }`
	second := run(t, dir, engine.Options{NoFix: true, NoEdges: true, Expectations: []byte("[" + rule + "," + file[1:])}).Report
	assert.Equal(t, report.ExpectationFailed, second.Verdict)
	failed := slices.DeleteFunc(second.Answers.Checks, func(c report.Check) bool { return c.State == report.CheckHeld })
	require.Len(t, failed, 1)
	assert.Equal(t, "GET /notes/:id as other: access: expected it to be refused, got 200", failed[0].Message)
	assert.Len(t, second.Questions, 2, "what is declared is no question")
}

const starFlow = `{ "flow": "two stars count as two", "steps": [
  { "method": "POST", "route": "/notes", "send": { "title": "a" }, "capture": { "note": "id" } },
  { "method": "POST", "route": "/notes/{{note}}/star" },
  { "as": "other", "method": "POST", "route": "/notes/{{note}}/star" },
  { "route": "/notes/{{note}}", "json": { "path": "stars", "equals": 2 } },
  { "method": "PUT", "route": "/notes/{{note}}", "send": { "title": "rare" }, "json": { "path": "title", "equalsExpr": "sent.title" } }
] }`

func TestAFlowGuardsAPatch(t *testing.T) {
	t.Parallel()
	const crash = "app.get('/first', (req, res) => res.json(notes.get(0).title));\n"
	// What the app picks at random would now and then look like the patch's doing.
	source := strings.NewReplacer("app.listen(", crash+"app.listen(", "Math.random()", "0").Replace(notesSource(t))
	dir := writeApp(t, "-- .reprobe/expectations.json --\n"+starFlow+"\n-- server.js --\n"+source)
	mended := strings.Replace(source, "notes.get(0).title", "notes.get(0)?.title ?? null", 1)
	harmful := strings.Replace(mended, "{ title: req.body.title })", "{ title: req.body.title.replace('rare', 'odd') })", 1)
	for patched, want := range map[string]report.Outcome{mended: report.Resolved, harmful: report.Blocked} {
		judged, err := engine.Verify(
			t.Context(),
			dir,
			[]byte(udiff.Unified("a/server.js", "b/server.js", source, patched)),
			"",
			engine.Options{NoEdges: true},
			nil,
		)
		require.NoError(t, err)
		assert.Equal(t, want, judged.Outcome, judged.Reason)
		assert.Equal(t, want == report.Blocked, strings.Contains(strings.Join(judged.Regressed, "\n"), "two stars count as two, step 5"))
	}
}

func TestAFlowSendsNothingThatIsExcludedOrReadOnly(t *testing.T) {
	t.Parallel()
	file, err := expect.Parse("flow", []byte(starFlow))
	require.NoError(t, err)
	dir := writeApp(t, "-- server.js --\n"+notesSource(t))
	for config, held := range map[string]int{"exclude: [/notes/:id/star]": 1, "readOnly: true": 0} {
		var result expect.FlowResult
		require.NoError(
			t,
			engine.TryFlow(
				t.Context(),
				dir,
				engine.Options{Config: []byte(config)},
				file.Declarations[0],
				nil,
				func(r expect.FlowResult) { result = r },
			),
		)
		assert.Equal(t, [2]int{held, 5 - held}, [2]int{result.Judged.Held, result.Judged.Unchecked}, config)
	}
}

func TestAPatchForABrokenFlowMayChangeOnlyWhatTheFlowIsAbout(t *testing.T) {
	t.Parallel()
	const ownersOnly = `{ "flow": "only its owner deletes a note", "steps": [
	  { "method": "POST", "route": "/notes", "send": { "title": "a" }, "capture": { "note": "id" } },
	  { "as": "other", "method": "DELETE", "route": "/notes/{{note}}", "status": 403 }
	] }`
	sound := strings.ReplaceAll(notesSource(t), "Math.random()", "0")
	source := strings.NewReplacer("stars += 1", "stars = 0", "mine, (req, res) => res.sendStatus", "(req, res) => res.sendStatus").Replace(sound)
	dir := writeApp(t, "-- .reprobe/expectations.json --\n["+starFlow+","+ownersOnly+"]\n-- server.js --\n"+source)
	harmful := strings.Replace(sound, "req.note.stars += 1;", "req.note.stars += 1, req.note.title = '';", 1)
	for patched, want := range map[string]report.Outcome{sound: report.Resolved, harmful: report.Blocked} {
		patch := []byte(udiff.Unified("a/server.js", "b/server.js", source, patched))
		judged, err := engine.Verify(t.Context(), dir, patch, "", engine.Options{NoEdges: true}, nil)
		require.NoError(t, err)
		assert.Equal(t, want, judged.Outcome, judged.Reason)
	}
}
