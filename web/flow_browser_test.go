package web_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/check/expect"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/store"
	"reprobe/store/incident"
	"reprobe/store/storetest"
	"reprobe/web/webtest"
)

func stepPart(n int, selector string) string {
	return fmt.Sprintf("#steps > li:nth-child(%d) %s", n, selector)
}

func TestAnOwnerBuildsAFlowAndCorrectsAccess(t *testing.T) {
	source, err := os.ReadFile("../engine/testdata/flows/notes.js")
	require.NoError(t, err)
	dir := t.TempDir()
	// With nothing left to chance, drafting takes fewer boots.
	require.NoError(t, os.WriteFile(filepath.Join(dir, "server.js"), []byte(strings.ReplaceAll(string(source), "Math.random()", "0")), 0o644))
	manifest := `{"private": true, "scripts": {"start": "node server.js"}, "dependencies": {"express": "^4.21.0"}}`
	require.NoError(t, os.WriteFile(filepath.Join(dir, "package.json"), []byte(manifest), 0o644))
	site := webtest.New(t)
	site.StartWorker()
	project := site.AddFolderProject("notes", dir)
	require.NoError(t, site.SQL.Exec("UPDATE projects SET edges = false").Error)
	app := &draftedShop{site, t, project, site.As(store.Admin), fmt.Sprintf("/projects/%d/expectations", project.ID)}
	page := app.browse("/access")
	page.Screenshot("access-empty")
	app.runInBrowser(page, report.Healthy)

	queue := app.state().Queue()
	page.Go(fmt.Sprintf("%s%s/drafts/%d", site.URL, app.base, queue[len(queue)-1].ID))
	assert.Equal(t, "a note is created, read, changed and deleted", page.Text("#sheet-title"))
	assert.Contains(t, page.Text(stepPart(1, ".step-answer")), "201 Created")
	page.Screenshot("flow-draft")
	page.Follow("#approve")
	assert.Contains(t, app.state().Version.Summary, "unchanged")

	page.Follow("#new-flow")
	page.Screenshot("flow-new")
	page.Fill("[name=flow]", "a star is counted")
	page.Fill(stepPart(1, "[name=method]"), "POST")
	page.Fill(stepPart(1, "[name=route]"), "/notes")
	page.Fill(stepPart(1, "[name=body]"), `{ "title": "<b>mine</b>" }`)
	page.Click("#try")
	page.WaitText("The flow held on a fresh copy")
	page.Click(stepPart(1, `[data-name="json id"]`))
	page.WaitText("The flow has changed since it was tried")
	for _, route := range []string{"/notes/{{note}}", "/notes/{{note}}/star", "/notes/{{nothing}}"} {
		page.Click("#add-step")
		page.Fill("#steps > li:last-child [name=route]", route)
	}
	page.WaitText(`no earlier step captures "nothing"`)
	page.Click(stepPart(4, ".step-tools [data-remove]"))
	page.Fill(stepPart(3, "[name=method]"), "POST")
	page.Fill(stepPart(3, "[name=as]"), "other")
	page.Click(stepPart(3, "[data-move=up]"))
	page.Go(site.URL + app.base + "/flows/new")
	page.WaitText("Your unsaved changes are back.")
	page.Click("#try")
	page.WaitText("The flow held on a fresh copy, with 3 checks")
	page.Fill("[name=pick]", "check")
	page.Click(stepPart(3, `[data-name="json stars"]`))
	page.Press("2")
	page.WaitText("stars equals: expected 2, got 1")
	page.Screenshot("flow-editor")
	page.CheckAccessibility()
	page.Follow("#approve")
	assert.Equal(t, scenario.Step{As: "other", Method: "POST", Route: "/notes/{{note}}/star"}, app.state().Approved.Declarations[1].Scenario()[1])

	page.Go(site.URL + app.base + "/access")
	assert.Contains(t, page.Text("#questions"), "other could read a record of user's")
	page.Screenshot("access-grid")
	page.CheckAccessibility()
	const row = `[data-route="GET /notes/:id"] `
	page.Fill(row+`[name="as.other"]`, expect.Refused)
	page.Follow(row + "button")
	assert.NotContains(t, page.Text("#questions"), "other could read")

	failed := app.runInBrowser(page, report.ExpectationFailed)
	assert.Equal(t, 2, failed.Answers.Broken)
	assert.Equal(t, []string{"open", "open"}, app.incidentStates())
	page.Go(site.URL + app.base + "/declared")
	page.Screenshot("flow-declared")
	var opened incident.Incident
	require.NoError(t, site.SQL.Where("title LIKE 'a star%'").Take(&opened).Error)
	page.Go(site.URL + opened.Path())
	for _, shown := range []string{"Step 2 held", "Step 3 broken", "expected 2, got 1", "<b>mine</b>"} {
		assert.Contains(t, page.Text("#evidence"), shown)
	}
	assert.NotContains(t, page.Text(".flow-result"), "a star is counted", "the step does not repeat the title")
	page.Screenshot("flow-incident")
}

func TestAnIncidentsStepsBecomeAFlow(t *testing.T) {
	shop := newDraftedShop(t, "")
	steps := scenario.Scenario{
		{As: "user", Method: "POST", Route: "/authors", Send: map[string]any{"name": "Ada"}, Capture: map[string]string{"author": "id"}},
		{As: "other", Method: "DELETE", Route: "/authors/{{author}}"},
	}
	found := storetest.HealthyReport()
	found.Crashes = []report.Crash{
		{Method: "DELETE", Request: "/authors/1", Route: "DELETE /authors/:id", Error: "TypeError: no books", Fingerprint: "f", Steps: steps},
	}
	shop.AddRun(shop.project, store.Outcome{Report: found})
	var opened incident.Incident
	require.NoError(t, shop.SQL.Take(&opened).Error)
	page := shop.browse("")
	for range 2 {
		page.Go(shop.URL + opened.Path())
		page.Follow("#keep-as-flow")
		page.WaitText("Saved as a flow")
	}
	declared := shop.state().Approved.Declarations
	require.Len(t, declared, 1)
	assert.Equal(t, steps, declared[0].Scenario())
	assert.Contains(t, page.Text("#sheet-title"), "DELETE /authors/:id does not crash")
}
