package web_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
	"reprobe/store"
	"reprobe/web/browsertest"
	"reprobe/web/webtest"
)

// runInBrowser presses the editor's own button, and waits for the verdict on the run's page.
func (s *draftedShop) runInBrowser(page *browsertest.Page, want report.Verdict) *report.Report {
	s.t.Helper()
	page.Follow("#run-now")
	var id int64
	page.Eval(`Number(location.pathname.split("/").pop())`, &id)
	run := s.WaitForRun(id)
	require.Equal(s.t, want, run.Verdict, run.Cause)
	page.Wait(fmt.Sprintf(`document.querySelector(".verdict-banner[data-verdict=%s]")`, want))
	found, err := s.Report(s.t.Context(), id)
	require.NoError(s.t, err)
	return found
}

func (s *draftedShop) incidentStates() (states []string) {
	require.NoError(s.t, s.SQL.Raw("SELECT state FROM incidents").Scan(&states).Error)
	return states
}

func TestAWrongTotalShowsOnceItsOwnerCorrectsTheDraft(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("../examples/tax")))
	site := webtest.New(t)
	site.StartWorker()
	project := site.AddFolderProject("tax", dir)
	tax := &draftedShop{site, t, project, site.As(store.Admin), fmt.Sprintf("/projects/%d/expectations", project.ID)}

	page := tax.browse("")
	page.Screenshot("expectation-empty")
	assert.Contains(t, tax.runInBrowser(page, report.Healthy).Answers.StatusOnly, "/tax")
	assert.Contains(t, strings.ToLower(page.Text("main")), "status only")

	page.Go(site.URL + tax.base)
	page.Screenshot("expectation-text")
	pressAndLeave(page, "r")
	page.Click(`[data-name="json total"]`)
	page.Press("108")
	page.WaitText("total equals: expected 108, got 8")
	page.Screenshot("expectation-tax")
	page.Follow("#approve")

	failed := tax.runInBrowser(page, report.ExpectationFailed)
	page.WaitText("expected 108, got 8")
	assert.Empty(t, failed.Patch)
	assert.Empty(t, failed.Candidates)
	assert.Equal(t, []string{"open"}, tax.incidentStates())
	assert.Empty(t, tax.state().Queue(), "the rejected draft does not come back")

	page.Go(site.URL + tax.base)
	page.WaitText("1 broken")
	page.Screenshot("expectation-broken")
	source, err := os.ReadFile(filepath.Join(dir, "server.js"))
	require.NoError(t, err)
	require.NoError(
		t,
		os.WriteFile(filepath.Join(dir, "server.js"), []byte(strings.Replace(string(source), "amount * rate", "amount + amount * rate", 1)), 0o644),
	)
	tax.runInBrowser(page, report.Healthy)
	assert.Equal(t, []string{"resolved"}, tax.incidentStates())
}
