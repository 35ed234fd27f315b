package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
	"reprobe/store"
	"reprobe/store/storetest"
	"reprobe/web/webtest"
)

var (
	blockTag = regexp.MustCompile(`</?(p|div|dd|dt|li|h\d|td|summary|section)\b[^>]*>`)
	anyTag   = regexp.MustCompile(`<[^>]*>`)
)

// passages gives a page's text, one entry for each block of it.
func passages(html string) []string {
	blocks := blockTag.Split(strings.ReplaceAll(html, "<wbr>", ""), -1)
	for i, block := range blocks {
		blocks[i] = strings.Join(strings.Fields(anyTag.ReplaceAllString(block, " ")), " ")
	}
	return blocks
}

func pageText(t *testing.T, client *webtest.Client, path string, args ...any) string {
	t.Helper()
	answer := client.Get(fmt.Sprintf(path, args...))
	require.Equal(t, http.StatusOK, answer.Status, answer.Body)
	return strings.Join(strings.Fields(strings.Join(passages(answer.Body), " ")), " ")
}

// busyReport has something for every part of the run page.
func busyReport() *report.Report {
	r := storetest.WithCheck(
		storetest.WithFix(storetest.ReportOf(storetest.CrashOn("/orders/summary"), storetest.CrashOn("/stock"))),
		report.CheckBroken,
	)
	r.Crashes[1].Error, r.Crashes[1].Intermittent, r.Crashes[1].Reproduced = "Error: <script>alert(1)</script>", true, 1
	r.Limits, r.OutsideHosts, r.App.Sandbox = []string{"Stopped after 40 links."}, []string{"api.example.com"}, ""
	r.Doubts = []report.Doubt{{Kind: report.DoubtOpenAPI, Text: "openapi.yaml could not be read."}}
	for _, review := range []*report.Review{nil, {Reviewer: "built-in skeptic", Passed: true}, {Reviewer: "built-in skeptic", Objections: []string{"It hides the error."}}} {
		for _, outcome := range []report.Outcome{"", report.Unresolved, report.Blocked} {
			r.Candidates = append(
				r.Candidates,
				report.Candidate{
					Request:  "/stock",
					Strategy: "guard",
					Summary:  "Answer 404 for an unknown item",
					Diff:     storetest.Patch,
					Review:   review,
					Outcome:  outcome,
				},
			)
		}
	}
	return r
}

func TestNoPageMergesReviewAndVerification(t *testing.T) {
	t.Parallel()
	site := webtest.New(t)
	project, client := site.AddProject("shop"), site.As(store.Viewer)
	run := site.AddRun(project, store.Outcome{Report: busyReport()})
	opinion, proof := regexp.MustCompile(`(?i)review|skeptic|object(ed|ion)`), regexp.MustCompile(`(?i)verif`)
	for path, boxes := range map[string]int{fmt.Sprint("/runs/", run.ID): 11, "/projects/1/incidents/1": 1} {
		page := client.Get(path).Body
		assert.Equal(t, boxes, strings.Count(page, `data-fact="review"`), path)
		assert.Equal(t, boxes, strings.Count(page, `data-fact="verification"`), path)
		for _, passage := range passages(page) {
			assert.False(t, opinion.MatchString(passage) && proof.MatchString(passage), "%s: %s", path, passage)
		}
	}

	approved := storetest.ReportOf(storetest.CrashOn("/stock"))
	approved.Review, approved.Patch = &report.Review{Reviewer: "a model", Passed: true}, storetest.Patch
	approved.Candidates = []report.Candidate{{Diff: storetest.Patch, Review: approved.Review}}
	run = site.AddRun(project, store.Outcome{Report: approved})
	text := pageText(t, client, "/runs/%d", run.ID)
	assert.Contains(t, text, "Not verified: never tried")
	assert.NotContains(t, text, "Verified")
	assert.Equal(t, http.StatusNotFound, client.Get(fmt.Sprintf("/runs/%d/patch", run.ID)).Status)
}

func TestTheRunPageInEachState(t *testing.T) {
	t.Parallel()
	site := webtest.New(t)
	project, admin := site.AddProject("shop"), site.As(store.Admin)
	add := func(r *report.Report) *store.Run { return site.AddRun(project, store.Outcome{Report: r}) }
	require.NoError(t, site.SetEdges(t.Context(), project.ID, false))
	cancelled := site.BeginRun(project, "").Run
	require.NoError(t, site.CancelRun(t.Context(), cancelled.ID, admin.User))
	uploaded, err := site.UploadRun(t.Context(), project.ID, admin.User, store.Outcome{Report: &report.Report{
		Schema: report.Schema, Served: true, Mobile: &report.Mobile{Platform: report.Android, App: "com.example.shop", Exercised: 40, Planned: 500},
		Crashes: []report.Crash{{Request: "monkey seed 1", Fingerprint: "npe", Error: "java.lang.NullPointerException"}},
	}})
	require.NoError(t, err)
	expired := add(storetest.ReportOf(storetest.CrashOn("/stock")))
	require.NoError(t, site.SQL.Exec("DELETE FROM run_reports WHERE run_id = ?", expired.ID).Error)
	healthy := add(storetest.ReportOf())

	for run, wanted := range map[*store.Run][]string{
		healthy: {"Healthy probed 6 of 8 discovered", "6 routes checked by status only", "Turn on edges and run", "needs-login", "Add a login"},
		add(busyReport()): {
			"Partial probed 6 of 8 discovered", "Not sandboxed", "openapi.yaml could not be read.", "Stopped after 40 links.", "api.example.com",
			"&lt;script&gt;", "Intermittent", "curl -i", "It assumes", "expected 108, got 8", "It fixes 1 of 2 crashes",
		},
		add(&report.Report{Cause: "No start script.", Help: []string{"Set `start`."}}):    {"No run probed 0 of 0 discovered", "What would help Set start"},
		add(storetest.WithCheck(storetest.ReportOf(), report.CheckUnchecked)):             {"Inconclusive probed 6 of 8 discovered", "This is not a pass."},
		site.AddRun(project, store.Outcome{Error: "Cannot clone.", Log: "\x1b[31mfatal"}): {"Error no verdict Cannot clone.", "1 fatal"},
		site.BeginRun(project, "").Run: {"Running no verdict", "Cancel the run"},
		cancelled:                      {"Cancelled no verdict"},
		uploaded:                       {"Crashed exercised with 40 of 500 events", "Uploaded", "com.example.shop", "no patch is offered"},
		expired:                        {"Crashed probed 6 of 8 discovered", "no longer kept", "Incident"},
	} {
		text := pageText(t, admin, "/runs/%d", run.ID)
		for _, want := range wanted {
			assert.Contains(t, text, want)
		}
		assert.Equal(t, run == healthy, strings.Contains(admin.Get(fmt.Sprint("/runs/", run.ID)).Body, "tone-healthy"), wanted[0])
		assert.Contains(t, pageText(t, admin, "/runs/%d/compare?with=%d", run.ID, healthy.ID), "Healthy probed 6 of 8 discovered, 6 by status only")
	}
	assert.NotRegexp(t, "Turn on edges|Add a login|Run again", pageText(t, site.As(store.Viewer), "/runs/%d", healthy.ID))
}

func TestAComparisonTakesAbsenceForNoAnswer(t *testing.T) {
	t.Parallel()
	site := webtest.New(t)
	project, client := site.AddProject("shop"), site.As(store.Viewer)
	site.AddRun(project, store.Outcome{Report: storetest.ReportOf(storetest.CrashOn("/stock"), storetest.CrashOn("/removed"))})
	later := site.AddRun(project, store.Outcome{Report: storetest.ReportOf()})
	text := pageText(t, client, "/runs/%d/compare", later.ID)
	assert.Regexp(t, `/stock TypeError[^/]* Answered /removed TypeError[^/]* Not shown to be absent`, text)
	assert.Contains(t, client.Get("/runs/1/compare?with=99").Body, "There is no run 99.")
	assert.Contains(t, pageText(t, client, "/runs/1/compare"), "Choose a run")
}

func TestARouteWithABrokenCheckIsNotShownAsMerelyProbed(t *testing.T) {
	t.Parallel()
	site, r := webtest.New(t), storetest.ReportOf()
	r.Answers = report.Answers{Declared: 2, Held: 1, Broken: 1, Checks: []report.Check{
		{ID: "total", Request: "/tax", Route: "GET /tax", State: report.CheckBroken},
		{ID: "count", Request: "/stock", Route: "GET /stock", State: report.CheckHeld},
	}}
	run := site.AddRun(site.AddProject("shop"), store.Outcome{Report: r})
	assert.Regexp(t, `/tax → 200 Wrong answer 200 .*/stock → 200 Probed 200`, pageText(t, site.As(store.Viewer), "/runs/%d", run.ID))
}

func TestARunSaysWhatToDoNext(t *testing.T) {
	site, project, admin := siteWithIncidents(t, 1)
	assert.Contains(t, pageText(t, admin, "/runs/1"), "Apply it at the top of the repository")
	assert.Contains(t, admin.Get("/projects/1/settings").Body, `action="/qa/projects/1/runs"`, "the settings have a Run button")
	admin.Post("/projects/1/incidents/1", url.Values{"action": {"close"}})
	for _, regressed := range []bool{true, false} {
		site.Clock.Advance(time.Minute)
		run := site.AddRun(project, store.Outcome{Report: storetest.ReportOf(storetest.CrashOn("/r1"))})
		assert.Equal(t, regressed, strings.Contains(pageText(t, admin, "/runs/%d", run.ID), "1 incident regressed in this run Incident 1"))
	}
	for _, outcome := range []store.Outcome{{Error: "cannot clone"}, {Report: &report.Report{Cause: "It never served."}}} {
		assert.Contains(t, pageText(t, admin, "/runs/%d", site.AddRun(project, outcome).ID), "the project's settings")
	}
}
