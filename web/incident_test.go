package web_test

import (
	"encoding/csv"
	"encoding/json"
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
	"reprobe/web/browsertest"
	"reprobe/web/webtest"
)

// siteWithIncidents has a project whose incidents 1 to n are on /r1 to /rn. The first has a fix.
func siteWithIncidents(t *testing.T, n int) (*webtest.Site, *store.Project, *webtest.Client) {
	t.Helper()
	t.Parallel()
	site := webtest.New(t)
	project := site.AddProject("shop")
	var crashes []report.Crash
	for i := range n {
		crashes = append(crashes, storetest.CrashOn(fmt.Sprint("/r", i+1)))
	}
	site.AddRun(project, store.Outcome{Report: storetest.WithFix(storetest.ReportOf(crashes...))})
	return site, project, site.As(store.Admin)
}

func TestTheIncidentListIsFilteredByItsAddress(t *testing.T) {
	_, _, client := siteWithIncidents(t, 30)
	me := fmt.Sprint(client.User.ID)
	answer := client.Post("/projects/1/incidents?q=r&page=2", url.Values{"id": {"2", "3", "3"}, "action": {"mute"}, "days": {"7"}})
	assert.Equal(t, "/projects/1/incidents?page=2&q=r", answer.Location())
	assert.Contains(t, pageText(t, client, "/incidents"), "2 incidents changed. Incidents Export CSV Open 28 Regressed 0 Muted 2")
	client.Post("/projects/1/incidents/4", url.Values{"action": {"assign"}, "assignee": {me}})
	for query, rows := range map[string]int{
		"": 25, "page=2": 3, "state=muted": 2, "state=open&q=R1+typeerror": 11, "q=%25": 0, "q=r_": 0, "q=%00%ff": 0,
		"kind=fixable": 1, "kind=answer": 0, "assignee=" + me: 1, "assignee=nobody&page=2&sort=occurrences": 2,
	} {
		page := client.Get("/projects/1/incidents?" + query)
		assert.Equal(t, http.StatusOK, page.Status, query)
		assert.Equal(t, rows, strings.Count(page.Body, `class="sparkline"`), query)
	}

	closed := client.Post("/projects/1/incidents?page=2", url.Values{"id": {"1", "4", "5"}, "action": {"close"}})
	assert.Equal(t, "/projects/1/incidents", client.Get(closed.Location()).Location(), "a page that was emptied leads to the last one")
	assert.Equal(t, "/incidents?page=2&state=all", client.Get("/incidents?state=all&page=9007199254740991").Location())
	assert.Equal(t, "/incidents?q=r1", client.Get("/incidents?q=r1&page=2").Location())
}

func TestSearchFindsEveryRouteAndTheNumber(t *testing.T) {
	site, project, client := siteWithIncidents(t, 21)
	first, second := storetest.CrashOn("/customers"), storetest.CrashOn("/invoices")
	second.Fingerprint = first.Fingerprint
	site.AddRun(project, store.Outcome{Report: storetest.ReportOf(first, second)})
	for query, incident := range map[string]int{"GET /invoices": 22, "#20": 20, "22": 22, "#3 typeerror": 3} {
		page := client.Get("/incidents?q=" + url.QueryEscape(query)).Body
		assert.Equal(t, 1, strings.Count(page, `class="sparkline"`), query)
		assert.Contains(t, page, fmt.Sprintf(`/incidents/%d"`, incident), query)
	}
}

func TestAnAddressThatMakesNoSenseIsExplained(t *testing.T) {
	_, _, client := siteWithIncidents(t, 1)
	for _, address := range []string{
		"/incidents?state=gone", "/incidents?sort=title", "/incidents?page=-1", "/incidents?page=99999999999999999999",
		"/runs?from=yesterday", "/runs?result=fine", "/trends?days=8", "/trends.csv?branch=x", "/runs/1/compare?with=x", "/api/v1/projects/1/incidents?limit=x",
	} {
		answer := client.Get(address)
		assert.Equal(t, http.StatusUnprocessableEntity, answer.Status, address)
		assert.Contains(t, answer.Body, "which must be", address)
	}
	for _, address := range []string{"/incidents?assignee=9007199254740991", "/runs?older=9007199254740991", "/projects/1/incidents/1?page=9007199254740991"} {
		assert.Equal(t, http.StatusOK, client.Get(address).Status, address)
	}
}

func TestPeopleCanTriageButNotResolve(t *testing.T) {
	site, project, client := siteWithIncidents(t, 1)
	const path = "/projects/1/incidents/1"
	assert.Contains(t, client.Post(path, url.Values{"action": {"resolve"}}).Body, "Only a run can resolve")
	long := strings.Repeat("word ", 3000)
	refused := client.Post(path, url.Values{"action": {"comment"}, "text": {long}})
	assert.Equal(t, http.StatusUnprocessableEntity, refused.Status)
	assert.Contains(t, refused.Body, long, "what was typed is not lost")
	assert.Contains(t, client.Post(path, url.Values{"action": {"assign"}, "assignee": {"77"}}).Body, "no active account")

	site.AddRun(project, store.Outcome{Report: &report.Report{Cause: "No database."}})
	assert.Contains(t, pageText(t, client, path), "The latest run did not re-check this The app did not start.")
	client.Post(path, url.Values{"action": {"close"}, "reason": {"The route is gone."}})
	text := pageText(t, client, path)
	assert.Contains(t, text, "Closed, unverified")
	assert.Contains(t, text, "The route is gone.")
	assert.NotContains(t, text, "Resolved")

	other := site.AddProject("other")
	assert.Equal(
		t,
		http.StatusNotFound,
		client.Post(fmt.Sprintf("/projects/%d/incidents", other.ID), url.Values{"id": {"1"}, "action": {"reopen"}}).Status,
	)
	assert.Equal(t, http.StatusNotFound, client.Get(fmt.Sprintf("/projects/%d/incidents/1/patch", other.ID)).Status)
	assert.Contains(t, client.Get(path+"/export.md").Body, "```diff\n"+storetest.Patch+"```")
	assert.Contains(t, client.Get(path+"/export.json").Body, `"state": "closed"`)
}

func TestTheAPIPagesThroughIncidents(t *testing.T) {
	site, project, client := siteWithIncidents(t, 3)
	site.FinishReplaying(site.BeginRun(project, ""), storetest.ReportOf(storetest.CrashOn("/r2")), report.RecheckCleared)
	var seen []string
	for next := new(""); next != nil; {
		var page struct {
			Items []struct {
				ID, Occurrences int
				State           string
			}
			Next *string
		}
		require.NoError(t, json.Unmarshal([]byte(client.Get("/api/v1/projects/1/incidents?limit=2&cursor="+*next).Body), &page))
		seen, next = append(seen, fmt.Sprint(page.Items)), page.Next
	}
	assert.Equal(t, []string{"[{3 1 resolved} {2 2 open}]", "[{1 1 resolved}]"}, seen)
	assert.JSONEq(t, `{"items": [], "next": null}`, client.Get("/api/v1/projects/1/incidents?state=muted").Body)
}

func TestUsersTextStaysTextInExports(t *testing.T) {
	t.Parallel()
	site := webtest.New(t)
	client := site.As(store.Viewer)
	names := map[string]string{"=1+1": "'=1+1", "@home": "'@home", "-api": "'-api", "007": "'007", "1-2": "'1-2", "3d, \"café\"": "3d, \"café\""}
	var wanted []string
	for name, cell := range names {
		site.AddRun(site.AddProject(name), store.Outcome{Report: storetest.ReportOf(storetest.CrashOn("/stock"))})
		wanted = append(wanted, cell)
	}
	for _, path := range []string{"/trends.csv", "/incidents.csv"} {
		rows, err := csv.NewReader(strings.NewReader(client.Get(path).Body)).ReadAll()
		require.NoError(t, err)
		var cells []string
		for _, row := range rows[1:] {
			cells = append(cells, row[1])
		}
		assert.ElementsMatch(t, wanted, cells, path)
	}
}

func TestOnlyARunThatLookedBoundsWhenAnIncidentBegan(t *testing.T) {
	t.Parallel()
	site := webtest.New(t)
	project, client := site.AddProject("shop"), site.As(store.Viewer)
	run := func(commit string, crashes ...report.Crash) {
		site.Clock.Advance(time.Minute)
		site.FinishReplaying(site.BeginRun(project, ""), atCommit(commit, storetest.ReportOf(crashes...)), report.RecheckCleared)
	}
	const path = "/projects/1/incidents/1"
	neverProbed := storetest.CrashOn("/stock")
	neverProbed.Request = "/stock?page=abc"
	run("aaaaaaa")
	run("bbbbbbb", neverProbed)
	text := pageText(t, client, path)
	assert.Contains(t, text, "Does not rule it out")
	assert.NotContains(t, text, "Healthy")

	run("ccccccc")
	run("ddddddd")
	run("eeeeeee", neverProbed)
	assert.Regexp(t, `Last shown to be absent in Run 3 .*git log ccccccc\.\.eeeeeee`, pageText(t, client, path), "run 4 replayed nothing")

	run("fffffff", storetest.CrashOn("/new"))
	assert.Contains(t, pageText(t, client, "/projects/1/incidents/2"), "That run had no such route")
}

func TestARunSaysWhatItMadeOfTheOpenIncidents(t *testing.T) {
	site, project, client := siteWithIncidents(t, 2)
	run := func(result report.RecheckResult, crashes ...report.Crash) {
		site.Clock.Advance(time.Minute)
		site.FinishReplaying(site.BeginRun(project, ""), storetest.ReportOf(crashes...), result)
	}
	run(report.RecheckNotChecked)
	run(report.RecheckNotChecked)
	assert.Equal(t, 2, strings.Count(client.Get("/incidents?kind=unchecked").Body, `class="sparkline"`))
	run(report.RecheckNotChecked, storetest.CrashOn("/r2"))
	site.AddBranchRun(project, "feature", store.Outcome{Report: storetest.ReportOf()})
	site.Clock.Advance(time.Minute)
	client.Post("/projects/1/incidents/2", url.Values{"action": {"close"}})
	run(report.RecheckCleared)
	run(report.RecheckCleared)
	assert.NotContains(t, client.Get("/incidents?kind=unchecked&state=all").Body, `class="sparkline"`)

	// Each page still says what was so at the time.
	const both = `Healthy probed 6 of 8 discovered, 2 open incidents not re-checked .*Incident 1: TypeError.* /r1: the run did not replay it\. Incident 2`
	for id, want := range map[int]string{2: both, 3: both, 4: `could not re-check 1 open incident Incident 1:`, 6: `This run resolved 1 incident Incident 1: .* Replayed /r1 `} {
		assert.Regexp(t, want, pageText(t, client, "/runs/%d", id), "run %d", id)
	}
	for _, id := range []int{1, 5, 6, 7} {
		assert.NotContains(t, pageText(t, client, "/runs/%d", id), "re-check", "run %d", id)
	}
	assert.NotContains(t, pageText(t, client, "/runs/7"), "This run resolved")
	assert.NotContains(t, pageText(t, client, "/runs/2"), "This run resolved")
}

func TestARunThatNeverServedIsNotComparedAsEqual(t *testing.T) {
	t.Parallel()
	site := webtest.New(t)
	project := site.AddProject("shop")
	for range 2 {
		site.AddRun(project, store.Outcome{Report: &report.Report{Cause: "No database."}})
	}
	text := pageText(t, site.As(store.Viewer), "/runs/2/compare?with=1")
	assert.Contains(t, text, "the app never served")
	assert.NotContains(t, text, "No difference")
}

func TestAPageOfIncidentsIsSelectedAtOnce(t *testing.T) {
	site, _, client := siteWithIncidents(t, 3)
	page := browsertest.Open(t)
	page.SetCookies(site.URL, client.Cookies())
	page.Go(site.URL + "/projects/1/incidents")
	page.Click("input[name=id]")
	page.Click("#select-all")
	page.WaitText("3 selected")
	page.Follow(`#bulk [value=mute]`)
	page.WaitText("3 incidents changed")
}
