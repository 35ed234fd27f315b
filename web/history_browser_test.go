package web_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
	"reprobe/store"
	"reprobe/store/incident"
	"reprobe/store/storetest"
	"reprobe/web/browsertest"
	"reprobe/web/webtest"
)

func adminPage(t *testing.T, site *webtest.Site) *browsertest.Page {
	page := browsertest.Open(t)
	page.SetCookies(site.URL, site.As(store.Admin).Cookies())
	return page
}

func judge(page *browsertest.Page, name string) {
	page.Screenshot(name)
	page.CheckAccessibility()
}

func atCommit(commit string, r *report.Report) *report.Report {
	r.App.Branch, r.App.Commit = "main", commit
	return r
}

func TestMonthsOfHistoryInABrowser(t *testing.T) {
	site := webtest.New(t)
	orders, now := site.AddProject("orders-api"), site.Now()
	site.Clock.Set(now.AddDate(0, 0, -3))
	site.AddHistory(orders, 60, 7, func(ago int) float64 { return map[bool]float64{true: 0.85, false: 0.15}[ago > 26] })
	crash := storetest.CrashOn("/tax")
	crash.Error = "TypeError: Cannot read properties of null (reading 'rate')"
	for ago, r := range []*report.Report{
		atCommit("a11c0de5", storetest.ReportOf()),
		atCommit("badc0de5", storetest.ReportOf(crash)),
		atCommit("f00dc0de", storetest.WithFix(storetest.ReportOf(crash))),
	} {
		site.Clock.Set(now.AddDate(0, 0, ago-2))
		site.FinishReplaying(site.BeginRun(orders, ""), r, report.RecheckCleared)
	}
	site.AddHistory(site.AddProject("billing"), 12, 5, func(ago int) float64 { return float64(ago) / 30 })
	site.AddRun(site.AddProject("search"), store.Outcome{Report: &report.Report{Cause: "The app stopped at once: `ELASTIC_URL` is not set."}})
	site.AddProject("notifications")

	t.Run("a team finds out when a crash began and gets its patch", func(t *testing.T) {
		page := adminPage(t, site)
		page.Go(site.URL + "/")
		assert.Contains(t, page.Text("#attention"), "orders-api")
		assert.Regexp(t, `(?s)notifications.*search`, page.Text("#unverified"))
		assert.Contains(t, page.Text("#healthy"), "billing")
		judge(page, "home")
		page.Follow("#attention .row-title")
		judge(page, "project")
		page.Follow(`.tabs a[href$="/incidents"]`)
		page.Follow(`.tabs a[href$="state=all"]`)
		page.Click("input[name=id]")
		assert.Contains(t, page.Text("#bulk"), "1 selected")
		judge(page, "incidents")

		page.Eval(`document.activeElement.blur()`, nil)
		page.Press("/")
		page.Fill("[type=search]:focus", "null rate")
		page.Leave(func() { page.Press(kb.Enter) })
		page.Wait(`location.search.includes("q=null+rate") && document.querySelectorAll("tbody tr").length === 1`)
		page.Follow(".row-title")
		assert.Regexp(t, `(?s)First seen in.*badc0de.*Last shown to be absent in.*a11c0de`, page.Text("#beginning"))
		assert.Regexp(t, `(?s)Open.*Fix on offer`, page.Text("#state"))
		assert.Equal(
			t,
			storetest.Patch,
			page.Download(".page-head .primary", fmt.Sprintf("reprobe-incident-%d.patch", newestIncident(t, site, orders).ID)),
		)

		page.Fill("#field-text", "Began with the new `rates` table.")
		page.Follow("button[value=comment]")
		assert.Contains(t, page.Text("#timeline"), "Began with the new rates table.")
		judge(page, "incident")
		page.Follow("#beginning a.button")
		assert.Regexp(t, `(?s)/tax.*Answered.*Crashed`, page.Text("#crashes"))
		judge(page, "compare")
	})

	t.Run("a manager reads whether this month was better than the last", func(t *testing.T) {
		page := adminPage(t, site)
		page.Go(site.URL + "/")
		page.Follow(`.main-nav a[href$="/trends"]`)
		assert.Equal(t, "Better than the 30 days before", page.Text("#summary h2"))
		page.Follow(`a[href$="#projects"]`)
		assert.Regexp(t, `(?s)notifications\s+None.*search\s+1\s+0%\s+100%.*orders-api`, page.Text("#projects"))
		judge(page, "trends-by-project")
		page.Follow(`a[href$="#days"]`)
		assert.Contains(t, page.Text("#days tbody tr"), now.Format("2 Jan"))
		judge(page, "trends")

		var today struct{ X, Y float64 }
		page.Wait(`document.querySelector("#verdicts canvas").width > 1000`)
		page.Eval(`{
			const canvas = document.querySelector("#verdicts canvas");
			canvas.scrollIntoView({ block: "center" });
			const box = canvas.getBoundingClientRect();
			({ X: box.right - 20, Y: box.top + box.height / 2 });
		}`, &today)
		page.Leave(func() { page.Do(chromedp.MouseClickXY(today.X, today.Y)) })
		page.Wait(fmt.Sprintf(`location.pathname.endsWith("/runs") && location.search.includes("from=%s")`, now.Format(time.DateOnly)))
		assert.Contains(t, page.Text("tbody"), "ELASTIC_URL")
		judge(page, "runs")
	})
}

func newestIncident(t *testing.T, site *webtest.Site, project *store.Project) incident.Incident {
	t.Helper()
	incidents, _, err := site.Incidents(t.Context(), store.IncidentFilter{ProjectID: project.ID, Order: store.ByNumber, Limit: 1})
	require.NoError(t, err)
	require.NotEmpty(t, incidents)
	return incidents[0]
}
