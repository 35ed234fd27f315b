package web_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/integration/client"
	"reprobe/engine/report"
	"reprobe/store"
	"reprobe/store/storetest"
	"reprobe/web/browsertest"
	"reprobe/web/webtest"
)

func auditedRun(statuses ...report.RuleStatus) store.Outcome {
	audit := &report.Audit{Apps: []report.AuditApp{{Stack: "express", Dir: "."}}, Passed: true, Fix: &report.AuditFix{
		Score: new(100), MaskedPatch: "--- a/pay.js\n+++ b/pay.js\n@@ -1 +1 @@\n-key = '[hidden]'\n+key = process.env.KEY\n",
		Manual: []report.ManualRule{{ID: "BLD-005", Reason: "The files disagree.", Candidates: []string{"20.x", "22.x"}}},
	}}
	for i, status := range statuses {
		rule := report.RuleResult{
			ID:     fmt.Sprint("SEC-00", i+1),
			Stack:  "express",
			Title:  "There is a lock",
			Status: status,
			Reason: "<b>the reason</b>",
		}
		if status == report.RuleFail {
			rule.Findings = []report.Finding{{File: "app.js", Line: 1, Message: "there is no lock"}}
		}
		audit.Rules = append(audit.Rules, rule)
	}
	return store.Outcome{
		Report: &report.Report{Cause: "It never served."},
		Audit:  store.AuditOutcome{Audit: audit, Patch: []byte("-key = 'hunter\xff'\n")},
	}
}

func TestACommittedCredentialNeedsAttention(t *testing.T) {
	t.Parallel()
	site := webtest.New(t)
	project, viewer := site.AddProject("shop"), site.As(store.Viewer)
	outcome := auditedRun(report.RuleFail)
	outcome.Report = storetest.ReportOf()
	site.AddRun(project, outcome)
	assert.Regexp(t, `Need attention 0 `, pageText(t, viewer, "/"))
	outcome.Audit.Audit.Rules[0].ID = "SCR-002"
	site.AddRun(project, outcome)
	assert.Regexp(t, `Need attention 1 .* shop Committed credential`, pageText(t, viewer, "/"))
}

func TestAnAuditStandsApartFromTheVerdict(t *testing.T) {
	site := webtest.New(t)
	project, viewer := site.AddProject("shop"), site.As(store.Viewer)
	page := fmt.Sprintf("/projects/%d/audit", project.ID)
	assert.Contains(t, viewer.Get(page).Body, "applies only to Express")

	passed := site.AddRun(project, auditedRun(report.RulePass, report.RuleWaived))
	assert.Equal(t, report.NoRun, passed.Verdict)
	assert.Contains(t, viewer.Get(fmt.Sprintf("/runs/%d", passed.ID)).Body, "100 of 100, 1 rule waived")

	assert.NotContains(t, viewer.Get("/").Body, "Outdated")

	site.AddRun(project, store.Outcome{Error: "the repository is gone"})
	for _, path := range []string{"/", "/projects/1", page} {
		assert.Contains(t, viewer.Get(path).Body, "Run 2 came later, and made no audit.", path)
	}

	site.AddRun(project, auditedRun(report.RulePass, report.RuleError))
	site.AddBranchRun(project, "idea", auditedRun(report.RulePass))
	body := viewer.Get(page).Body
	assert.Contains(t, body, `<h2>Could not tell`, "it came marked as passed, and a branch does not count")
	for _, part := range []string{"50 of 100", "Score in the latest runs", "Left for a person", "22.x", "&lt;b&gt;the reason", "Not tried on a running app"} {
		assert.Contains(t, body, part)
	}

	assert.Contains(t, body, "&#34;max&#34;:100", "a low score does not fill the chart")
	assert.Contains(t, viewer.Get("/").Body, "Could not tell: 50 of 100")

	site.AddRun(project, auditedRun(report.RuleError, report.RuleFail, report.RuleFail))
	assert.Regexp(
		t,
		`Not passed .* 2 P0 rules failed: SEC-002.* Failing \(2 rules\) there is no lock P0 · SEC-002, SEC-003 .* Could not be checked \(1 rule\)`,
		pageText(t, viewer, "%s", page),
	)

	site.AddRun(project, store.Outcome{Report: &report.Report{}, Audit: store.AuditOutcome{Error: "there is no rule SEC-02"}})
	assert.Contains(t, viewer.Get(page).Body, "there is no rule SEC-02")

	unsupported := site.AddRun(project, store.Outcome{Report: &report.Report{}})
	assert.Equal(t, http.StatusNotFound, viewer.Get(fmt.Sprintf("/runs/%d/audit", unsupported.ID)).Status)

	site.Clock.Advance(48 * time.Hour)
	require.NoError(t, site.Prune(t.Context(), 1))
	body = site.As(store.Viewer).Get(fmt.Sprintf("/runs/%d/audit", passed.ID)).Body
	assert.Contains(t, body, "no longer kept")
	assert.Contains(t, body, "100 of 100")
	site.Clock.Advance(store.VerifiedLately)
	assert.Contains(t, viewer.Get(page).Body, "It is over a week old.")
}

func TestOnlyOwnersGetAPatchThatQuotesACredential(t *testing.T) {
	site := webtest.New(t)
	path := fmt.Sprintf("/runs/%d/audit", site.AddRun(site.AddProject("shop"), auditedRun(report.RuleFail)).ID)
	viewer, admin := site.As(store.Viewer), site.As(store.Admin)
	assert.Equal(t, "-key = 'hunter\xff'\n", admin.Get(path+"/patch").Body)
	assert.Equal(t, http.StatusForbidden, viewer.Get(path+"/patch").Status)
	for _, shown := range []webtest.Response{viewer.Get(path), admin.Get(path), viewer.JSON(http.MethodGet, "/api/v1"+path, nil)} {
		assert.Contains(t, shown.Body, "[hidden]")
		assert.NotContains(t, shown.Body, "hunter")
	}
}

func TestClaimsAreKeptBesideTheirOutcomes(t *testing.T) {
	site := webtest.New(t)
	project, admin := site.AddProject("shop"), site.As(store.Admin)
	sender := client.New(site.URL, admin.Token)
	claim := report.JudgedClaim{
		RuleID:    "SEC-003",
		Claim:     report.Claim{Applied: true, Summary: "All\x00 done."},
		Outcome:   report.Blocked,
		Verdict:   "ENV-001 broke.",
		Regressed: []string{"ENV-001"},
	}
	for range 21 {
		require.NoError(t, sender.SendClaim(t.Context(), project.ID, claim))
	}
	claim.Outcome = report.Resolved
	assert.ErrorContains(t, sender.SendClaim(t.Context(), project.ID, claim), "cannot be resolved")

	list := fmt.Sprintf("/api/v1/projects/%d/claims", project.ID)
	assert.Contains(t, admin.JSON(http.MethodGet, list, nil).Body, `"next":"2"`)
	assert.Contains(t, admin.JSON(http.MethodGet, list+"?cursor=2", nil).Body, `"next":null`)

	page := browsertest.Open(t)
	page.SetCookies(site.URL, admin.Cookies())
	page.Go(fmt.Sprintf("%s/projects/%d/audit/claims", site.URL, project.ID))
	assert.Contains(t, page.Text(`[data-fact="outcome"]`), "Blocked")
	assert.Contains(t, page.Text(`[data-fact="claim"]`), "done.")
	page.CheckAccessibility()
	page.Screenshot("audit-claims")
}

func TestAReactProjectWithNoBackendShowsItsAudit(t *testing.T) {
	site, dir := webtest.New(t), t.TempDir()
	for name, content := range map[string]string{
		"package.json":   "{}", // so that the run installs nothing
		"vite.config.js": "export default {};\n",
		"main.jsx":       "import { createRoot } from 'react-dom/client';\nimport App from './App';\nfetch('https://a.test/x');\nfetch('https://b.test/y');\ncreateRoot(document.body).render(<App />);\n",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	project := site.AddFolderProject("front", dir)
	site.AddRun(project, auditedRun(report.RulePass, report.RuleError))
	site.AddRun(project, auditedRun(report.RulePass))
	site.StartWorker()

	page := browsertest.Open(t)
	page.SetCookies(site.URL, site.As(store.Admin).Cookies())
	page.Go(fmt.Sprintf("%s/projects/%d", site.URL, project.ID))
	page.Follow(`form[action$="/runs"] button`)
	page.WaitText("See the rules")
	page.Screenshot("audit-on-a-run")
	page.Follow("#audit a")
	assert.Contains(t, page.Text("#manual"), "https://b.test")
	page.Click("details:has(#STR-003) summary")
	assert.Contains(t, page.Text("#STR-003"), "main.jsx:5 the root is not inside an error boundary")
	page.CheckAccessibility()
	page.Screenshot("audit")
	assert.Contains(t, page.Download("#patch a", "reprobe-audit-3.patch"), "+export default class ErrorBoundary")
}
