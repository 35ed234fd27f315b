package incident_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
	"reprobe/store/incident"
)

// The store's tests take incidents through each state, on a real database.
func TestApplyLeavesWhatItIsGivenAsItIs(t *testing.T) {
	now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	crash := report.Crash{Request: "/orders", Route: "GET /orders", Error: "TypeError", Fingerprint: "f"}
	crashed := &report.Report{Served: true, Crashes: []report.Crash{crash}}
	cleared := &report.Report{Served: true, Rechecks: []report.Recheck{{Request: "/orders", Result: report.RecheckCleared, Status: 200}}}
	var known []incident.Incident
	for id, step := range []struct {
		report  *report.Report
		state   incident.State
		changes bool
	}{
		{crashed, incident.Open, true},
		{crashed, incident.Open, false},
		{nil, incident.Open, false},
		{cleared, incident.Resolved, true},
		{crashed, incident.Regressed, true},
	} {
		before, err := json.Marshal(known)
		require.NoError(t, err)
		updates := incident.Apply(known, incident.Run{ID: int64(id), Main: true, Began: now, Report: step.report}, now)
		after, err := json.Marshal(known)
		require.NoError(t, err)
		assert.JSONEq(t, string(before), string(after))
		require.Len(t, updates, 1)
		assert.Equal(t, []any{step.state, step.changes}, []any{updates[0].State, updates[0].ChangesState()}, "run %d", id)
		known = []incident.Incident{*updates[0].Incident}
	}
}
