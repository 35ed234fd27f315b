package web_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/store"
	"reprobe/store/storetest"
	"reprobe/web/webtest"
)

func sealedReport() *report.Report {
	r := storetest.ReportOf(storetest.CrashAfterWrites())
	r.App.Sealed, r.BlockedHosts = true, []string{"rates.example:443", "cache:11211"}
	r.Services = []report.Service{{Name: "postgres", Version: "15.4", Addresses: []string{"db:5432"}}}
	r.Actors = []scenario.Actor{{Name: "user", Steps: scenario.Scenario{{Method: "POST", Route: "/signup"}}}}
	r.Routes = append(r.Routes, report.Route{
		Method: "POST", Path: "/authors", State: report.Probed, Accepted: true, Varied: 12, Access: map[string]int{"anonymous": 401, "user": 201},
		Probes: []report.Probe{
			{
				As:      "user",
				Method:  "POST",
				Request: "/authors",
				Sent:    `{}`,
				Got:     `{"error":"name is required"}`,
				Status:  422,
				Result:  report.ProbeAnswered,
			},
			{
				As:      "user",
				Method:  "POST",
				Request: "/authors",
				Sent:    `{"name":"Ada"}`,
				Got:     `{"id":1,"name":"Ada"}`,
				Status:  201,
				Result:  report.ProbeAnswered,
			},
		},
	}, report.Route{Method: "GET", Path: "/rates", State: report.Unprobed, Reason: report.ReasonNeedsNetwork, Detail: "rates.example:443"})
	return r
}

func TestPagesShowStepsAndTheSeal(t *testing.T) {
	t.Parallel()
	site := webtest.New(t)
	project, admin := site.AddProject("shop"), site.As(store.Admin)
	run := site.AddRun(project, store.Outcome{Report: sealedReport()})
	text := pageText(t, admin, "/runs/%d", run.ID)
	for _, want := range []string{
		"DELETE /authors/1", "POST /books as user", "&lt;b&gt;Ada", "keeps {{author}} = id", "Sealed", "postgres 15.4 at db:5432", "Stub or allow it",
		"allowHosts: [&#34;rates.example:443&#34;]", "https://rates.example/*", "anonymous 401 · user 201", "Accepted", "name is required", "12 made wrong",
	} {
		assert.Contains(t, text, want)
	}
	assert.NotContains(t, text, "GET /authors/1 ")
	assert.Contains(t, pageText(t, admin, "/projects/1/incidents/1"), "DELETE /authors/{{author}} as user")
	assert.Contains(t, admin.Get("/projects/1/incidents/1/export.md").Body, "3. user: DELETE /authors/{{author}}")
	assert.Contains(t, admin.Get("/projects/1/incidents/1/export.json").Body, `"/signup"`)
	assert.Contains(t, admin.Get("/projects/1/incidents/1/repro.sh").Body, "send POST /signup")
	assert.Contains(t, admin.JSON(http.MethodGet, "/api/v1/incidents/1", nil).Body, `"copies":9007199254740993`)
	assert.Equal(t, http.StatusNotFound, admin.JSON(http.MethodGet, "/api/v1/incidents/2", nil).Status)

	job := site.BeginRun(project, "")
	found := report.Event{Kind: report.EventCrash, Crash: new(storetest.CrashAfterWrites())}
	require.NoError(t, site.RecordProgress(t.Context(), job, []store.RunEvent{{Event: found}, {Event: found}}))
	assert.Regexp(t, "1 crash so far.*POST /books", pageText(t, admin, "/runs/%d/progress", job.Run.ID))
}

func TestASealedRunInABrowser(t *testing.T) {
	site := webtest.New(t)
	run := site.AddRun(site.AddProject("shop"), store.Outcome{Report: sealedReport()})
	page := adminPage(t, site)
	page.Go(fmt.Sprint(site.URL, "/runs/", run.ID))
	page.Click("tr:has(.labelled) summary")
	page.WaitText("name is required")
	judge(page, "run-sealed")
}

func TestAReportFromBeforeTheSealClaimsNothingOfIt(t *testing.T) {
	t.Parallel()
	site := webtest.New(t)
	client := site.As(store.Viewer)
	run := site.AddRun(site.AddProject("shop"), store.Outcome{Report: storetest.ReportOf(storetest.CrashOn("/stock"))})
	text := pageText(t, client, "/runs/%d", run.ID)
	assert.Contains(t, text, "GET /stock")
	for _, text := range []string{
		text, client.Get(fmt.Sprintf("/runs/%d/report.json", run.ID)).Body, client.JSON(http.MethodGet, fmt.Sprint("/api/v1/runs/", run.ID), nil).Body,
	} {
		assert.Contains(t, text, "/stock")
		assert.NotRegexp(t, `(?i)seal|accepted|"method": ?""`, text)
	}
}
