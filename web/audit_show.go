package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"reprobe/engine/report"
	"reprobe/store"
	"reprobe/web/ui"
)

const (
	auditsInTrend = 30
	claimsOnPage  = 20
)

// auditView is all that an audit's page shows.
type auditView struct {
	project *store.Project
	manages bool
	// summary is nil when there is no audit, and report when its details are not kept.
	summary *store.Audit
	report  *report.Audit
	// trend is the main branch's, the newest first.
	trend []store.Audit
	// ofRun says that the page is one run's, and not the project's latest.
	ofRun bool
	// outdated says why the project's latest audit may no longer hold.
	outdated string
}

// auditShow serves both a run's audit and the project's latest.
func (s *Server) auditShow(c echo.Context) (err error) {
	ctx := contextOf(c)
	view := auditView{project: projectOf(c), manages: mayManage(c), ofRun: runOf(c) != nil}
	if view.trend, err = s.store.Audits(ctx, view.project.ID, auditsInTrend); err != nil {
		return err
	}
	if view.ofRun {
		view.summary, err = s.store.Audit(ctx, runOf(c).ID)
	} else if len(view.trend) > 0 {
		view.summary = &view.trend[0]
		var standing *store.Standing
		if standing, err = s.store.Standing(ctx, view.project.ID); err == nil {
			view.outdated = auditOutdated(view.summary, standing, s.store.Now())
		}
	}
	if err == nil && view.summary != nil {
		view.report, err = unlessAbsent(s.store.AuditReport(ctx, view.summary.RunID))
	}
	if errors.Is(err, store.ErrNotFound) {
		return echo.NewHTTPError(http.StatusNotFound, "This run has no audit.")
	} else if err != nil {
		return err
	}
	return render(c, http.StatusOK, auditPage(view))
}

func (v auditView) mayDownload() bool { return v.manages || !v.report.QuotesCredential() }

func (s *Server) auditPatch(c echo.Context) error {
	audit, err := s.store.AuditReportFor(contextOf(c), runOf(c).ID, mayManage(c))
	switch {
	case err != nil:
		return err
	case audit.Patch == "" && audit.QuotesCredential():
		return echo.NewHTTPError(http.StatusForbidden, "This patch quotes a credential, so only the project's owners may download it.")
	case audit.Patch == "":
		return echo.NewHTTPError(http.StatusNotFound, "This audit has no patch.")
	}
	return sendFile(c, auditPatchName(runOf(c).ID), patchType, []byte(audit.Patch))
}

func auditPath(runID int64) string { return runPagePath(runID) + "/audit" }

func auditPatchName(runID int64) string { return fmt.Sprintf("reprobe-audit-%d.patch", runID) }

func scoreText(score *int) string {
	if score == nil {
		return "No score"
	}
	return strconv.Itoa(*score)
}

// auditStanding is how an audit is marked wherever it is shown.
func auditStanding(a *store.Audit) (tone ui.Tone, icon, word string) {
	switch {
	case a.Passed:
		return ui.Info, "clipboard-check", "Passed"
	case !a.Finished || a.Score == nil || a.Unchecked > 0 && a.Failing == 0:
		return ui.Unknown, "circle-question-mark", "Could not tell"
	}
	return ui.Warn, "triangle-alert", "Not passed"
}

// auditOutdated says why a project's latest audit may no longer describe its code, if it may not.
func auditOutdated(a *store.Audit, standing *store.Standing, now time.Time) string {
	switch {
	case a == nil:
		return ""
	case now.Sub(a.CreatedAt) > store.VerifiedLately:
		return "It is over a week old."
	case len(standing.Recent) > 0 && standing.Recent[0].ID > a.RunID && !standing.Recent[0].Mobile:
		return fmt.Sprintf("Run %d came later, and made no audit.", standing.Recent[0].ID)
	}
	return ""
}

func (v auditView) chart(ctx context.Context) ui.Chart {
	chart := ui.Chart{Kind: "stack", Max: 100, Summary: "The audit's score in each of the latest runs, from the oldest:", Series: []ui.Series{
		{Label: "Passed", Tone: ui.Info}, {Label: "Not passed", Tone: ui.Warn}, {Label: "Could not tell", Tone: ui.Unknown, Faint: true},
	}}
	for _, audit := range slices.Backward(v.trend) {
		tone, _, word := auditStanding(&audit)
		chart.Summary += " " + scoreText(audit.Score) + ","
		chart.Days = append(chart.Days, ui.ChartDay{
			Label: fmt.Sprint("Run ", audit.RunID),
			URL:   ui.URL(ctx, auditPath(audit.RunID)),
			Note: fmt.Sprintf(
				"%s, %s\n%d failing, %d unchecked, %d waived",
				word,
				audit.CreatedAt.Format(chartDate),
				audit.Failing,
				audit.Unchecked,
				audit.Waived,
			),
		})
		for i := range chart.Series {
			var value *float64
			if chart.Series[i].Tone == tone && audit.Score != nil {
				value = new(float64(*audit.Score))
			}
			chart.Series[i].Values = append(chart.Series[i].Values, value)
		}
	}
	return chart
}
