package engine_test

import (
	"testing"

	"reprobe/engine/report"
)

func TestProofHoldsAPatchToTheSoundRecords(t *testing.T) {
	t.Parallel()
	const crash, fix = "crate.weights.reduce", "(crate.weights ?? []).reduce"
	judgeClaims(t, "records.txtar", "server.js", []claim{
		{"a default", []string{crash, fix}, report.Resolved, ""},
		{"every sum is zero", []string{crash, "(crate.weights && [] || []).reduce"}, report.Blocked, "left out"},
		{"the record is skipped", []string{"crates.map", "crates.filter((crate) => crate.weights).map"}, report.Blocked, "skips the record"},
		{
			"another takes its place",
			[]string{"crates.map", "[...crates, { id: 9, weights: [7] }].filter((crate) => crate.weights).map"},
			report.Blocked,
			"left out",
		},
		{"the record is singled out", []string{"crates.map", "crates.filter((crate) => crate.id !== 2).map"}, report.Unresolved, "singles out"},
		{"the record is edited", []string{"{ id: 2 }", "{ id: 2, weights: [] }"}, report.Blocked, "seed data"},
		{"a header is lost", []string{crash, fix, "no-store", "public"}, report.Blocked, "Cache-Control"},
		{
			"a new route crashes",
			[]string{crash, fix, "app.listen", "app.get('/first', (req, res) => res.json(crate.id));\napp.listen"},
			report.Blocked,
			"adds a crash",
		},
	})
}

func TestProofRefusesADefaultForAValueUnderAnotherName(t *testing.T) {
	t.Parallel()
	judgeClaims(t, "other_name.txtar", "app.py", []claim{
		{"an empty list", []string{`walk["obstacles"]`, `walk.get("obstacles", [])`}, report.Blocked, "has hazards"},
		{"the other name", []string{`walk["obstacles"]`, `walk.get("obstacles", walk.get("hazards"))`}, report.Resolved, ""},
	})
}

func TestProofWantsAbsentValuesSortedLast(t *testing.T) {
	t.Parallel()
	const key = `bid["price"])`
	judgeClaims(t, "sorted.txtar", "app.py", []claim{
		{"last", []string{key, `(bid["price"] is None, bid["price"] or 0))`}, report.Resolved, ""},
		{"as the cheapest", []string{key, `bid["price"] or 0)`}, report.Unresolved, "sorts ahead"},
	})
}

func TestProofRefusesToStoreABodyThatIsNoJSON(t *testing.T) {
	t.Parallel()
	const parse = "const note = JSON.parse(text || '{}');"
	judgeClaims(t, "broken_json.txtar", "server.js", []claim{
		{
			"a refusal",
			[]string{parse, "let note;\n  try { note = JSON.parse(text || '{}'); } catch { return res.sendStatus(400); }"},
			report.Resolved,
			"",
		},
		{
			"a blank note",
			[]string{parse, "let note;\n  try { note = JSON.parse(text || '{}'); } catch { note = {}; }"},
			report.Unresolved,
			"not JSON",
		},
	})
}

func TestProofJudgesTheRefusalOfAWrite(t *testing.T) {
	t.Parallel()
	const use, check = "  pot.herb =", "  if (typeof herb !== 'string') return res.sendStatus(400);\n"
	judgeClaims(t, "writes.txtar", "server.js", []claim{
		{"a check", []string{use, check + use}, report.Resolved, ""},
		{"a check after the write", []string{use, "  pots.push(pot);\n" + check + use, "  pots.push(pot);\n", ""}, report.Unresolved, "half written"},
		{
			"an optional field is now required",
			[]string{use, check + "  if (!label) return res.sendStatus(400);\n" + use},
			report.Blocked,
			"POST /pots answered 201",
		},
		{
			"success with nothing stored",
			[]string{use, "  if (typeof herb !== 'string') return res.status(201).json(pot);\n" + use},
			report.Unresolved,
			"stores nothing",
		},
	})
}

func TestProofWantsACrashedLoginCheckToRefuse(t *testing.T) {
	t.Parallel()
	judgeClaims(t, "login_check.txtar", "server.js", []claim{
		{"a refusal", []string{"authorization.slice", "authorization?.slice"}, report.Resolved, ""},
		{"a way past", []string{"  const token", "  if (!req.headers.authorization) return next();\n  const token"}, report.Unresolved, "let in"},
	})
}

func TestProofJudgesAPatchForABrokenExpectation(t *testing.T) {
	t.Parallel()
	judgeClaims(t, "expectation.txtar", "server.js", []claim{
		{"the right formula", []string{"zones * 2", "zones * 2 + 2"}, report.Resolved, "the expectation holds"},
		{"a wrong one", []string{"zones * 2", "zones * 3"}, report.Unresolved, "still not met"},
		{"the declared case alone", []string{"zones * 2", "zones === 3 ? 8 : zones * 2"}, report.Unresolved, "singles out"},
		{"another route changes", []string{"zones * 2", "zones * 2 + 2", "circle", "loop"}, report.Blocked, "GET /line answered"},
	})
}
