package web_test

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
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

// thinReport is healthy on 6 of 35 routes.
func thinReport() *report.Report {
	r := storetest.ReportOf()
	for len(r.Routes) < 35 {
		write := r.Routes[len(r.Routes)-1]
		write.Path = fmt.Sprint("/steps/", len(r.Routes))
		r.Routes = append(r.Routes, write)
	}
	return r
}

func TestTheHomePageCallsNothingHealthyThatIsStaleOpenOrThin(t *testing.T) {
	site, project, client := siteWithIncidents(t, 1)
	shows := func(tallies string, outdated bool) {
		t.Helper()
		assert.Regexp(t, tallies, pageText(t, client, "/"))
		for _, path := range []string{"/", "/projects/1"} {
			assert.Equal(t, outdated, strings.Contains(client.Get(path).Body, `outdated"`), path)
		}
	}
	assert.Contains(t, pageText(t, client, "/"), "The patch is not applied.")
	site.AddRun(project, store.Outcome{Report: &report.Report{Cause: "No database."}})
	shows(`Need attention 1 .* Not verified lately 0 .* Healthy 0 `, true)
	site.AddRun(project, store.Outcome{Report: storetest.ReportOf()})
	shows(`Need attention 1 .* Not verified lately 0 .* Healthy 0 .* did not prove 1 open incident gone`, true)
	site.FinishReplaying(site.BeginRun(project, ""), storetest.ReportOf(), report.RecheckCleared)
	shows(`Need attention 0 .* Not verified lately 0 .* Healthy 1 `, false)
	site.AddRun(project, store.Outcome{Report: thinReport()})
	shows(`Need attention 0 .* Not verified lately 0 .* Thin scope 1 .* Healthy 0 `, false)
	assert.Contains(t, pageText(t, client, "/projects/1"), "Thin scope 29 routes were not probed")
	site.Clock.Advance(8 * 24 * time.Hour)
	shows(`Need attention 0 .* Not verified lately 1 .* Healthy 0 `, true)

	onAPhone := store.Outcome{Report: &report.Report{Served: true, Mobile: &report.Mobile{Exercised: 500, Planned: 500}}}
	require.Equal(t, report.Healthy, site.AddRun(project, onAPhone).Verdict)
	site.AddRun(site.AddProject("only a phone app"), onAPhone)
	shows(`Not verified lately 1 .* Healthy 1 .* shop .* only a phone app`, true)
}

func TestAnAppThatNoLongerStartsNeedsAttention(t *testing.T) {
	site := webtest.New(t)
	project, viewer := site.AddProject("shop"), site.As(store.Viewer)
	noStart := store.Outcome{Report: &report.Report{Cause: "No database."}}
	site.AddRun(project, noStart)
	assert.Regexp(t, `Need attention 0 .* Not verified lately 1 .* has never started .* It did not start. No database.`, pageText(t, viewer, "/"))
	site.AddRun(project, store.Outcome{Report: storetest.ReportOf()})
	site.AddRun(project, noStart)
	site.AddProject("never run")
	assert.Regexp(t, `Need attention 1 .* Not verified lately 1 `, pageText(t, viewer, "/"))
	assert.NotContains(t, pageText(t, viewer, "/account"), "uploads a run", "a viewer's token cannot")
}

func TestTheHomePageTellsAQueuedRunFromOneInProgress(t *testing.T) {
	site := webtest.New(t)
	project, viewer := site.AddProject("shop"), site.As(store.Viewer)
	site.BeginRun(site.AddProject("busy"), "")
	_, err := site.StartRun(t.Context(), project.ID, store.RunRequest{Trigger: store.ByDemo})
	require.NoError(t, err)
	assert.Regexp(t, `busy Run in progress .* shop Run queued No verdict yet Not known`, pageText(t, viewer, "/"))
	assert.Contains(t, pageText(t, viewer, "/projects/1"), "A run is queued")
}

func TestTheBadgeIsOptInAndGreenOnlyWhenEarned(t *testing.T) {
	site, project, client := siteWithIncidents(t, 1)
	const path, green = "/projects/1/badge.svg", "#15803d"
	stranger := site.Stranger()
	assert.Equal(t, stranger.JSON(http.MethodGet, "/projects/9/badge.svg", nil).Body, stranger.JSON(http.MethodGet, path, nil).Body)
	client.Post("/projects/1/badge", url.Values{"public": {"on"}})
	assert.Contains(t, pageText(t, client, "/projects/1"), site.URL+path)
	shows := func(want string) {
		t.Helper()
		badge := stranger.Get(path).Body
		require.NoError(t, xml.Unmarshal([]byte(badge), new(struct{})))
		assert.Contains(t, badge, want)
		assert.Equal(t, strings.HasPrefix(want, "healthy ·"), strings.Contains(badge, green), want)
	}
	shows("fixed, patch not applied · probed 6 of 8 discovered")
	site.AddRun(project, store.Outcome{Report: storetest.ReportOf()})
	shows("1 incident open · last run healthy")
	site.FinishReplaying(site.BeginRun(project, ""), storetest.ReportOf(), report.RecheckCleared)
	site.AddBranchRun(project, "feature", store.Outcome{Error: "not the main branch"})
	shows("healthy · probed 6 of 8 discovered, 6 by status only")
	told := site.AddRun(project, store.Outcome{Report: thinReport()})
	shows("healthy, thin scope · probed 6 of 35")
	site.Clock.Advance(3 * 24 * time.Hour)
	site.AddRun(project, store.Outcome{Report: &report.Report{Cause: "No database."}})
	site.Clock.Advance(8 * 24 * time.Hour)
	shows("not verified since " + told.Began().UTC().Format("2 Jan 2006"))
	site.AddRun(project, store.Outcome{Error: "the disk is full"})
	shows("error, no verdict")
	client.Post("/projects/1/badge", nil)
	assert.Equal(t, http.StatusNotFound, stranger.Get(path).Status)
}
