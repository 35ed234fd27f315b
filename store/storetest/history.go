package storetest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/store"
)

// Patch is the diff that WithFix puts in a report.
const Patch = `--- a/server.js
+++ b/server.js
@@ -11,3 +11,3 @@
 app.get(path, (req, res) => {
-  const total = order.items.reduce((sum, item) => sum + item.price, 0);
+  const total = (order.items ?? []).reduce((sum, item) => sum + item.price, 0);
   res.json({ id: order.id, total });
`

var routePaths = []string{"/orders", "/orders/summary", "/customers", "/invoices", "/stock", "/tax"}

// CrashOn is a crash of one route, with a fingerprint of its own.
func CrashOn(path string) report.Crash {
	code := &report.Excerpt{FirstLine: 11, Lines: []string{
		"app.get(path, (req, res) => {",
		"  const total = order.items.reduce((sum, item) => sum + item.price, 0);",
		"  res.json({ id: order.id, total });",
	}}
	return report.Crash{
		Request: path, Route: "GET " + path, At: "server.js:12", Fingerprint: fmt.Sprintf("%x", path),
		Kind: report.CrashStatus, Status: 500, Replays: 3, Reproduced: 3,
		Error: "TypeError: Cannot read properties of undefined (reading 'reduce')",
		Cause: "GET " + path + " answers 500 because `order.items` is undefined at server.js:12.",
		Curl:  "curl -i http://localhost:3000" + path,
		Frames: []report.Frame{
			{File: "server.js", Line: 12, Function: "total", App: true, Code: code},
			{File: "node_modules/express/lib/router/layer.js", Line: 95, Function: "Layer.handle"},
		},
	}
}

// ReportOf is the report of a small shop's API with those crashes.
func ReportOf(crashes ...report.Crash) *report.Report {
	r := &report.Report{Schema: report.Schema, Served: true, Crashes: crashes, App: report.App{
		Language: "node", Frameworks: []string{"express"}, Start: "node server.js", Witness: true, Sandbox: "landlock",
	}}
	route := func(method, path string) report.Route {
		sources := []report.Source{report.FromSource, report.FromLive}
		return report.Route{
			Method:     method,
			Path:       path,
			Sources:    sources,
			DeclaredAt: fmt.Sprint("server.js:", 11+7*len(r.Routes)),
			State:      report.Unprobed,
		}
	}
	for _, path := range routePaths {
		probed, probe := route("GET", path), report.Probe{Request: path, Status: 200, Result: report.ProbeAnswered}
		if slices.ContainsFunc(crashes, func(c report.Crash) bool { return c.Request == path }) {
			probe.Status, probe.Result = 500, report.ProbeCrashed
		}
		probed.State, probed.Probes = report.Probed, []report.Probe{probe}
		r.Routes, r.Answers.StatusOnly = append(r.Routes, probed), append(r.Answers.StatusOnly, path)
	}
	locked, write := route("GET", "/admin/users"), route("POST", "/orders")
	locked.Reason, write.Reason = report.ReasonNeedsLogin, report.ReasonMethod
	r.Routes = append(r.Routes, locked, write)
	return r
}

// WithFix gives the report a verified patch for its first crash.
func WithFix(r *report.Report) *report.Report {
	r.Crashes[0].Fixed, r.PatchVerified, r.Patch = true, true, Patch
	r.Assumes, r.Review = []string{"An order without `items` has none."}, &report.Review{Reviewer: "built-in skeptic", Passed: true}
	r.Candidates = append(r.Candidates, report.Candidate{
		Request: r.Crashes[0].Request, Fingerprint: r.Crashes[0].Fingerprint, Strategy: "missing-list", Diff: Patch,
		Summary: "Treat a missing `order.items` as an empty list", Assumes: r.Assumes, Review: r.Review, Outcome: report.Resolved,
	})
	return r
}

// WithCheck gives the report one declared check on /tax, in that state.
func WithCheck(r *report.Report, state report.CheckState) *report.Report {
	check := report.Check{ID: "tax-total", Request: "/tax?amount=100", Route: "GET /tax", Origin: ".reprobe/expectations.json:3", State: state}
	r.Answers.Declared, r.Answers.StatusOnly = 1, slices.DeleteFunc(r.Answers.StatusOnly, func(path string) bool { return path == "/tax" })
	switch check.Message = "/tax?amount=100: total equals 108"; state {
	case report.CheckHeld:
		r.Answers.Held = 1
	case report.CheckBroken:
		r.Answers.Broken, check.Message = 1, "/tax?amount=100: total equals: expected 108, got 8"
	default:
		r.Answers.Unchecked = 1
	}
	r.Answers.Checks = []report.Check{check}
	return r
}

// FinishReplaying ends a run whose replay of every request that it was asked to re-check had that result.
func (db *DB) FinishReplaying(job *store.Job, r *report.Report, result report.RecheckResult) *store.Run {
	db.t.Helper()
	for _, recheck := range job.Recheck {
		recheck.Result = result
		r.Rechecks = append(r.Rechecks, recheck)
	}
	require.NoError(db.t, db.FinishRun(db.t.Context(), job, store.Outcome{Report: r}))
	return db.Reload(job.Run)
}

// AddHistory makes up a run a day, but for Sundays, until today. Trouble gives,
// for so many days ago, the chance that something is wrong. The seed decides the rest.
func (db *DB) AddHistory(project *store.Project, days int, seed uint64, trouble func(daysAgo int) float64) {
	db.t.Helper()
	random, end := rand.New(rand.NewPCG(seed, 0)), db.Now()
	defer db.Clock.Set(end)
	for ago := days - 1; ago >= 0; ago-- {
		if db.Clock.Set(end.AddDate(0, 0, -ago).Add(-time.Minute)); db.Now().Weekday() == time.Sunday && ago > 0 {
			continue
		}
		r := WithCheck(ReportOf(), report.CheckHeld)
		if random.Float64() < trouble(ago) {
			r = troubledReport(random)
		}
		r.App.Branch, r.App.Commit = "main", fmt.Sprintf("%016x", random.Uint64())
		job := db.BeginRun(project, "")
		db.Clock.Advance(time.Duration(2000+random.IntN(9000)) * time.Millisecond)
		db.FinishReplaying(job, r, report.RecheckCleared)
	}
}

func troubledReport(random *rand.Rand) *report.Report {
	first, second := CrashOn(routePaths[random.IntN(3)]), CrashOn(routePaths[3+random.IntN(2)])
	second.Error = "RangeError: Invalid time value"
	switch random.IntN(8) {
	case 0:
		return &report.Report{Cause: "The app stopped at once: Error: DATABASE_URL is not set."}
	case 1:
		return WithCheck(ReportOf(), report.CheckUnchecked)
	case 2:
		return WithCheck(ReportOf(), report.CheckBroken)
	case 3:
		return WithFix(ReportOf(first, second))
	case 4, 5:
		return WithFix(ReportOf(first))
	default:
		return ReportOf(second)
	}
}

// CrashAfterWrites is a crash that takes a login and three steps.
func CrashAfterWrites() report.Crash {
	crash := CrashOn("/authors/1")
	crash.Method, crash.Route, crash.AlsoAt = "DELETE", "DELETE /authors/:id", []string{"PUT /authors/:id"}
	crash.Cause, crash.Fingerprint = strings.Replace(crash.Cause, "GET", "DELETE", 1), "delete-author"
	crash.Steps = scenario.Scenario{
		{As: "user", Method: "POST", Route: "/authors", Send: map[string]any{"name": "<b>Ada\x00"}, Capture: map[string]string{"author": "id"}},
		{As: "user", Method: "POST", Route: "/books", Send: map[string]any{"authorId": "{{author}}", "copies": json.Number("9007199254740993")}},
		{As: "user", Method: "DELETE", Route: "/authors/{{author}}"},
	}
	return crash
}
