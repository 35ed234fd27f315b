package web_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
	"reprobe/store"
	"reprobe/store/storetest"
	"reprobe/web/webtest"
)

func TestRetentionKeepsTrendsAndIncidents(t *testing.T) {
	t.Parallel()
	site := webtest.New(t)
	project, crashed := site.AddProject("shop"), storetest.HealthyReport()
	crashed.Crashes = []report.Crash{{Request: "/orders", Route: "GET /orders", Fingerprint: "f", Error: "TypeError: long ago"}}
	old := site.AddRun(project, store.Outcome{Report: crashed})
	site.Clock.Advance(20 * 24 * time.Hour)
	site.AddRun(project, store.Outcome{Report: storetest.HealthyReport()})
	viewer := site.As(store.Viewer)
	history := func() (bodies []string) {
		for _, path := range []string{"/trends.csv", "/api/v1/projects/1/incidents"} {
			answer := viewer.Get(path)
			require.Equal(t, http.StatusOK, answer.Status, path)
			bodies = append(bodies, answer.Body)
		}
		return bodies
	}

	before := history()
	require.NoError(t, site.Prune(t.Context(), 7))
	_, err := site.Report(t.Context(), old.ID)
	require.ErrorIs(t, err, store.ErrNotFound)
	assert.Equal(t, before, history())
	assert.Contains(t, before[1], "long ago")
	assert.Contains(t, viewer.Get("/runs/1").Body, "probed 1 of 1 discovered")
}
