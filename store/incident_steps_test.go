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

func TestAnIncidentIsRecheckedByItsOwnSteps(t *testing.T) {
	s := newStory(t)
	s.crash(storetest.CrashAfterWrites())
	assert.Equal(t, storetest.CrashAfterWrites().Steps, s.first().Steps())

	// A GET of the same path is another request, whether it answers or crashes.
	other := withRoute(storetest.ReportOf(), "/authors/:id", answered("/authors/1", 200))
	other.Rechecks = []report.Recheck{{Request: "/authors/1", Result: report.RecheckCleared, Status: 200}}
	assert.False(t, incident.RulesOutCrash(other, storetest.CrashAfterWrites()))
	s.end(store.Outcome{Report: other})
	assert.Equal(t, "DELETE /authors/1: the run did not replay it.", s.first().Unchecked)

	job := s.begin()
	require.Len(t, job.Recheck, 1)
	assert.Equal(t, storetest.CrashAfterWrites().Steps, job.Recheck[0].Steps)
	later := storetest.ReportOf(storetest.CrashOn("/authors/1"))
	later.Rechecks = job.Recheck
	later.Rechecks[0].Result, later.Rechecks[0].Status = report.RecheckCleared, 404
	require.NoError(t, s.FinishRun(t.Context(), job, store.Outcome{Report: later}))
	assert.Equal(t, incident.Resolved, s.first().State)
	assert.Len(t, s.incidents(), 2)
}

func TestAnIncidentWithAMaskedRouteResolves(t *testing.T) {
	s := newStory(t)
	crash := storetest.CrashOn("/***/:id")
	crash.Request = "/***/a1"
	s.crash(crash)
	later := withRoute(storetest.ReportOf(), "/admin/:id", answered("/admin/c3", 200))
	later.Routes = later.Routes[len(later.Routes)-1:]
	later.Rechecks = []report.Recheck{{Request: "/***/a1", Result: report.RecheckCleared, Status: 404}}
	s.end(store.Outcome{Report: later})
	assert.Equal(t, incident.Resolved, s.first().State)
}
