package store_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
	"reprobe/store"
	"reprobe/store/incident"
	"reprobe/store/storetest"
)

func withRoute(r *report.Report, path string, probes ...report.Probe) *report.Report {
	r.Routes = append(r.Routes, report.Route{Method: "GET", Path: path, State: report.Probed, Probes: probes})
	return r
}

func answered(request string, status int) report.Probe {
	return report.Probe{Request: request, Status: status, Result: report.ProbeAnswered}
}

func TestA404ResolvesOnlyWhereItIsEvidence(t *testing.T) {
	t.Parallel()
	db := storetest.New(t)
	for name, c := range map[string]struct {
		route, request string
		edge, edgesRun bool
		// fresh is what another id of the route gets in the later run.
		fresh    int
		resolved string
	}{
		"stale id":                  {route: "/notes/:id", request: "/notes/a1", fresh: 404},
		"stale id in the query":     {route: "/note", request: "/note?id=a1", fresh: 404},
		"stale id, fresh one works": {route: "/notes/:id", request: "/notes/a1", fresh: 200, resolved: "but /notes/c3 answered 200"},
		"no id to go stale":         {route: "/notes/latest", request: "/notes/latest", fresh: 404, resolved: "answered 404."},
		"made-up id":                {route: "/notes/:id", request: "/notes/999999", edge: true, fresh: 404, resolved: "answered 404."},
		"made-up query, stale id":   {route: "/notes/:id", request: "/notes/b2?depth=abc", edge: true, fresh: 200},
		"the same, sent afresh":     {route: "/notes/:id", request: "/notes/b2?depth=abc", edge: true, edgesRun: true, fresh: 200, resolved: "but /notes/c3"},
	} {
		t.Run(name, func(t *testing.T) {
			s := storyIn(t, db)
			crash := storetest.CrashOn(c.route)
			crash.Request, crash.Edge = c.request, c.edge
			s.end(store.Outcome{Report: withRoute(storetest.ReportOf(crash), c.route, answered("/notes/b2", 200))})
			later := withRoute(storetest.ReportOf(), c.route, answered("/notes/c3", c.fresh))
			later.Rechecks = []report.Recheck{{Request: c.request, Result: report.RecheckCleared, Status: 404}}
			if c.edgesRun {
				later.Edges = &report.Edges{Requests: 4, Routes: 1}
			}
			s.end(store.Outcome{Report: later})
			if c.resolved == "" {
				assert.Equal(t, "opened not-rechecked", s.timeline())
				assert.Contains(t, s.first().Unchecked, "may not have run")
				assert.False(t, incident.RulesOutCrash(later, crash))
				return
			}
			events, err := s.Timeline(t.Context(), s.first().ID)
			require.NoError(t, err)
			assert.Equal(t, "opened resolved", s.timeline())
			assert.Contains(t, events[1].Text, c.resolved)
		})
	}
}

func TestAReplayedRequestStaysAnOrdinaryOne(t *testing.T) {
	s := newStory(t)
	crash := storetest.CrashOn("/notes/:id")
	crash.Request = "/notes/7"
	s.crash(crash)
	crash.Edge = true
	s.crash(crash)
	later := storetest.ReportOf()
	later.Rechecks = []report.Recheck{{Request: "/notes/7", Result: report.RecheckCleared, Status: 404}}
	s.end(store.Outcome{Report: later})
	assert.Equal(t, "opened not-rechecked", s.timeline())
}

func TestFurtherRequestsOfACrashAreRecheckedOnTheirOwnRoutes(t *testing.T) {
	s := newStory(t)
	crash := storetest.CrashOn("/orders")
	crash.Also = []string{"/notes/abc", "/tags?page=abc"}
	for range 2 {
		s.end(
			store.Outcome{
				Report: withRoute(storetest.ReportOf(crash), "/notes/:id", report.Probe{Request: "/notes/abc", Result: report.ProbeCrashed}),
			},
		)
	}
	assert.Equal(t, []report.Recheck{
		{Request: "/orders", Route: "GET /orders", Error: crash.Error},
		{Request: "/notes/abc", Route: "GET /notes/:id", Error: crash.Error},
		{Request: "/tags?page=abc", Error: crash.Error},
	}, s.begin().Recheck)
}

func TestARouteThatBreaksItsOpenAPIDocumentIsOneIncident(t *testing.T) {
	s := newStory(t)
	run := func(state report.CheckState, status int, requests ...string) {
		r := storetest.ReportOf()
		var probes []report.Probe
		for _, request := range requests {
			probes = append(probes, answered(request, status))
			r.Answers.Checks = append(r.Answers.Checks, report.Check{
				ID: request, Request: request, Route: "GET /notes/:id", State: state, Message: request + ": OpenAPI: title",
			})
		}
		s.end(store.Outcome{Report: withRoute(r, "/notes/:id", probes...)})
	}
	run(report.CheckBroken, 200, "/notes/a1", "/notes/b2")
	run(report.CheckBroken, 200, "/notes/c3", "/notes/e5")
	require.Len(t, s.incidents(), 1)
	run(report.CheckHeld, 200, "/notes/d4")
	assert.Contains(t, s.first().Unchecked, "no answer to /notes/c3")
	run(report.CheckHeld, 404, "/notes/c3")
	assert.Contains(t, s.first().Unchecked, "no longer answers with a 2xx")
	run(report.CheckHeld, 200, "/notes/d4", "/notes/c3")
	assert.Equal(t, incident.Resolved, s.first().State)
}

func TestAReplayThatClearedNothingOutweighsAnAnswer(t *testing.T) {
	r, crash := storetest.ReportOf(), storetest.CrashOn("/orders")
	assert.True(t, incident.RulesOutCrash(r, crash))
	r.Rechecks = []report.Recheck{{Request: "/orders", Result: report.RecheckNotChecked}}
	assert.False(t, incident.RulesOutCrash(r, crash))
}
