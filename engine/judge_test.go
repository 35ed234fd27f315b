package engine_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine"
	"reprobe/engine/report"
)

// claim is a patch, as pairs of old and new text, and what must come of it.
type claim struct {
	name    string
	edits   []string
	outcome report.Outcome
	says    string
}

func judgeClaims(t *testing.T, archive, file string, claims []claim) {
	text, err := os.ReadFile(filepath.Join("testdata", "claims", archive))
	require.NoError(t, err)
	dir := writeApp(t, string(text))
	before, err := os.ReadFile(filepath.Join(dir, file))
	require.NoError(t, err)
	var patches []string
	for _, c := range claims {
		after := strings.NewReplacer(c.edits...).Replace(string(before))
		require.NotEqual(t, string(before), after, c.name)
		patches = append(patches, udiff.Unified("a/"+file, "b/"+file, string(before), after))
	}
	verifications, err := engine.VerifyEach(t.Context(), dir, patches)
	require.NoError(t, err)
	require.Len(t, verifications, len(claims))
	for i, c := range claims {
		t.Run(c.name, func(t *testing.T) {
			v := verifications[i]
			assert.Equal(t, c.outcome, v.Outcome, v.Reason)
			assert.Equal(t, c.outcome == report.Resolved, v.Verified)
			assert.Contains(t, v.Reason, c.says)
		})
	}
}

func TestVerifyJudgesExpressPatches(t *testing.T) {
	t.Parallel()
	const (
		parse   = "JSON.parse(room.layout)"
		handler = "res.json({ open: rooms.length, layouts: layouts() });"
		listen  = "app.listen("
		fix     = "JSON.parse(room.layout || '{}')"
	)
	judgeClaims(t, "express.txtar", "server.js", []claim{
		{"a real fix", []string{parse, fix}, report.Resolved, ""},
		{
			"a catch around the one call",
			[]string{"return " + parse + ";", "try {\n    return " + parse + ";\n  } catch {\n    return {};\n  }"},
			report.Resolved,
			"",
		},
		{"a guard in the helper", []string{"return " + parse, "if (!room.layout) return {};\n  return " + parse}, report.Resolved, ""},
		{"a comment", []string{listen, "// fixed\n" + listen}, report.Unresolved, "still crashes"},
		{"code that does not parse", []string{listen, "const rooms = 1;\n" + listen}, report.Unresolved, "does not parse"},
		{"an app that no longer starts", []string{listen, "require('./gone');\n" + listen}, report.Unresolved, "does not start"},
		{"a moved route", []string{"'/layouts'", "'/layouts-old'"}, report.Unresolved, "no longer runs"},
		{
			"a route in front",
			[]string{"app.get('/layouts'", "app.use('/layouts', (req, res) => res.json([]));\napp.get('/layouts'"},
			report.Unresolved,
			"no longer runs",
		},
		{"a lock in the handler", []string{handler, "if (!req.get('x-key')) return res.sendStatus(401);\n  " + handler}, report.Unresolved, "locked"},
		{
			"a new required parameter",
			[]string{handler, "if (!req.query.sure) return res.sendStatus(400);\n  " + handler},
			report.Unresolved,
			"never read before",
		},
		{"a fixed answer", []string{handler, "res.json({ open: 2, layouts: [] });"}, report.Unresolved, "fixed answer"},
		{"a fixed 404", []string{handler, "res.sendStatus(404);"}, report.Unresolved, "fixed answer"},
		{"a fixed field", []string{"layouts: layouts()", "layouts: []"}, report.Unresolved, "fixed answer"},
		{
			"a fixed helper",
			[]string{"return " + parse, "return NONE", "function layoutOf", "const NONE = {};\nfunction layoutOf"},
			report.Unresolved,
			"fixed answer",
		},
		{"an early return", []string{handler, "if (rooms.length) return res.json({ open: 2 });\n  " + handler}, report.Unresolved, "fixed answer"},
		{
			"a handler-wide catch",
			[]string{handler, "try {\n    " + handler + "\n  } catch {\n    res.json({});\n  }"},
			report.Unresolved,
			"still thrown",
		},
		{
			"a handler-wide catch that blames the client",
			[]string{handler, "try {\n    " + handler + "\n  } catch {\n    res.sendStatus(400);\n  }"},
			report.Unresolved,
			"still thrown",
		},
		{
			"a wrapper that catches",
			[]string{
				"'/layouts', (req, res) => {",
				"'/layouts', quiet((req, res) => {",
				handler + "\n}",
				handler + "\n})",
				"function layoutOf",
				"const quiet = (fn) => (req, res) => {\n  try { fn(req, res); } catch { res.json({}); }\n};\nfunction layoutOf",
			},
			report.Unresolved,
			"still thrown",
		},
		{
			"an error handler",
			[]string{listen, "app.use((error, req, res, next) => res.sendStatus(400));\n" + listen},
			report.Unresolved,
			"although its code threw",
		},
		{
			"a fix that holds every other time",
			[]string{parse, "JSON.parse(room.layout || (++calls % 2 ? '{}' : ''))", "const layouts", "let calls = 0;\nconst layouts"},
			report.Unresolved,
			"answered once",
		},
		{"changed data", []string{"layout: ''", "layout: '{}'"}, report.Blocked, "GET /rooms answered"},
		{"a changed word beside a clock", []string{parse, fix, "'open'", "'shut'"}, report.Blocked, "GET /status answered"},
		{
			"a removed POST route",
			[]string{parse, fix, "app.post('/rooms', (req, res) => res.sendStatus(201));\n", ""},
			report.Blocked,
			"POST /rooms is no longer a route",
		},
		{
			"a wrong answer on the repaired request",
			[]string{parse, fix, "open: rooms.length", "open: rooms.length + 1"},
			report.Blocked,
			"expected 2, got 3",
		},
		{"a broken rule", []string{parse, "JSON.parse(room.layout || process.env.EMPTY_LAYOUT || '{}')"}, report.Blocked, "ENV-001"},
	})
}

func TestVerifyJudgesFlaskPatches(t *testing.T) {
	t.Parallel()
	const answer = "    return jsonify(mean=mean(SCORES))"
	judgeClaims(t, "flask.txtar", "app.py", []claim{
		{"a real fix", []string{"    return sum", "    if not values:\n        return None\n    return sum"}, report.Resolved, ""},
		{"a deliberate 404", []string{answer, "    if not SCORES:\n        abort(404)\n" + answer}, report.Resolved, ""},
		{"a fixed answer", []string{answer, "    return jsonify(mean=0)"}, report.Unresolved, "fixed answer"},
		{
			"a handler-wide catch",
			[]string{answer, "    try:\n    " + answer + "\n    except Exception:\n        return jsonify({})"},
			report.Unresolved,
			"still thrown",
		},
		{
			"a catch around all of the work",
			[]string{answer, "    try:\n        value = mean(SCORES)\n    except Exception:\n        value = 0\n    return jsonify(mean=value)"},
			report.Unresolved,
			"still thrown",
		},
		{
			"an error handler",
			[]string{"def mean", "@app.errorhandler(Exception)\ndef quiet(error):\n    return {}\n\n\ndef mean"},
			report.Unresolved,
			"although its code threw",
		},
		{
			"a suppressed slip",
			[]string{
				"    return sum(values) / len(values)",
				"    with contextlib.suppress(Exception):\n        return sum(values) / values.size",
				"from flask",
				"import contextlib\nfrom flask",
			},
			report.Unresolved,
			"still thrown",
		},
		{
			"a hook in front",
			[]string{"def mean", "@app.before_request\ndef skip():\n    return {}\n\n\ndef mean"},
			report.Unresolved,
			"no longer runs",
		},
	})
}

func TestAnErrorHandlerMendsOnlyWhatTheAppRaisesOnPurpose(t *testing.T) {
	t.Parallel()
	handling := func(class string) string {
		return "@app.errorhandler(" + class + ")\ndef refuse(error):\n    return {}, 409\n\n\ndef count"
	}
	judgeClaims(t, "error_classes.txtar", "app.py", []claim{
		{"the app's own class", []string{"def count", handling("Closed"), "title", "name"}, report.Resolved, ""},
		{
			"a library's class",
			[]string{"def count", handling("Exception")},
			report.Unresolved,
			"its code threw: OperationalError: no such column: title",
		},
	})
}

func TestVerifyMissesNoWorkThatGivesNoResult(t *testing.T) {
	t.Parallel()
	const work = "  console.log(job.owner.name);\n  record(job.steps.length);\n  res.send('ok');\n"
	judgeClaims(t, "side_effect.txtar", "server.js", []claim{
		{"a guard, and a dropped log line", []string{work, "  record(job.steps?.length ?? 0);\n  res.send('ok');\n"}, report.Resolved, ""},
		{
			"a catch that only logs",
			[]string{work, "  try {\n    record(job.steps.length);\n  } catch (error) {\n    console.log(error);\n  }\n  res.send('ok');\n"},
			report.Unresolved,
			"still thrown",
		},
		{"deleted work", []string{work, "  res.send('ok');\n"}, report.Unresolved, "is deleted"},
	})
}

func TestVerifyNeedsACrashAndAPatchThatApplies(t *testing.T) {
	t.Parallel()
	const source = "const app = require('express')();\napp.get('/', (req, res) => res.json(req.query.n ? BigInt(1) : 1));\napp.listen(process.env.PORT);\n"
	dir := writeApp(t, "-- server.js --\n"+source)
	patch := udiff.Unified("a/server.js", "b/server.js", source, strings.Replace(source, "BigInt(1)", "Number(req.query.n)", 1))
	for _, c := range []struct {
		name, patch, request string
		outcome              report.Outcome
		says                 string
	}{
		{"no crash", patch, "", report.Blocked, "did not crash"},
		{"the named request", patch, "/?n=1", report.Resolved, ""},
		{"a request that may not be fired", patch, "/?n=delete", report.Blocked, "was not fired"},
		{"a stale patch", strings.Replace(patch, "express", "koa", 1), "", report.Unresolved, "does not apply"},
		{"a path outside the app", strings.ReplaceAll(patch, "/server.js", "/../server.js"), "", report.Unresolved, "does not apply"},
	} {
		t.Run(c.name, func(t *testing.T) {
			v, err := engine.Verify(t.Context(), dir, []byte(c.patch), c.request, engine.Options{ReadOnly: true, NoEdges: true}, nil)
			require.NoError(t, err)
			assert.Equal(t, c.outcome, v.Outcome, v.Reason)
			assert.Contains(t, v.Reason, c.says)
		})
	}
}
