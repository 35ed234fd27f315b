package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"reprobe/engine/report"
	"reprobe/store"
	"reprobe/store/incident"
	"reprobe/web/api"
)

// runView is all that the run page shows.
type runView struct {
	project *store.Project
	run     *store.Run
	manages bool
	// report is nil unless the run is done and its report is still kept.
	report   *report.Report
	progress progressView
	log      logView
	// incidents are those that the run saw; of the others that stood open, it resolved some and left the rest unchecked.
	incidents           []incident.Incident
	resolved, unchecked []store.UnseenIncident
	// regressed are those of the incidents that had ended, and that the run saw again.
	regressed []incident.Incident
	audit     *store.Audit
	// given are the values that the project's config has for routes.
	given valuesByRoute
}

func runViewOf(c echo.Context) runView {
	return runView{project: projectOf(c), run: runOf(c), manages: mayManage(c)}
}

func (s *Server) runShow(c echo.Context) error {
	ctx, view := contextOf(c), runViewOf(c)
	if !view.run.State.Ended() {
		events, err := s.store.RunEvents(ctx, view.run.ID, 0)
		if err != nil {
			return err
		}
		view.progress, view.log = progressOf(view.run, events), logTail(loggedLines(events))
		return render(c, http.StatusOK, liveRunPage(view))
	}
	var events []store.RunEvent
	var lines []string
	var unseen []store.UnseenIncident
	var errs [7]error
	view.report, errs[0] = unlessAbsent(s.store.Report(ctx, view.run.ID))
	view.incidents, errs[1] = s.store.IncidentsOfRun(ctx, view.run.ID)
	events, errs[2] = s.store.RunSteps(ctx, view.run.ID)
	lines, errs[3] = s.logLines(ctx, view.run.ID)
	view.audit, errs[4] = unlessAbsent(s.store.Audit(ctx, view.run.ID))
	unseen, errs[5] = s.store.UnseenByRun(ctx, view.run)
	view.regressed, errs[6] = s.store.RegressedByRun(ctx, view.run.ID)
	view.given = valuesGiven(view.project.Config)
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	for _, incident := range unseen {
		if incident.Resolved {
			view.resolved = append(view.resolved, incident)
		} else {
			view.unchecked = append(view.unchecked, incident)
		}
	}
	view.progress, view.log = progressOf(view.run, events), logTail(lines)
	return render(c, http.StatusOK, endedRunPage(view))
}

// runProgress answers with the parts of the live page that change.
func (s *Server) runProgress(c echo.Context) error {
	view := runViewOf(c)
	events, err := s.store.RunSteps(contextOf(c), view.run.ID)
	if err != nil {
		return err
	}
	view.progress = progressOf(view.run, events)
	return render(c, http.StatusOK, liveSlots(view))
}

func (s *Server) runPatch(c echo.Context) error {
	r, err := s.store.Report(contextOf(c), runOf(c).ID)
	if err != nil {
		return err
	}
	if !r.PatchVerified {
		return echo.NewHTTPError(http.StatusNotFound, "This run has no verified patch.")
	}
	return sendFile(c, runPatchName(runOf(c)), patchType, []byte(r.Patch))
}

const patchType = "text/x-diff; charset=utf-8"

func runPatchName(run *store.Run) string { return fmt.Sprintf("reprobe-run-%d.patch", run.ID) }

func (s *Server) runReport(c echo.Context) error {
	r, err := s.store.Report(contextOf(c), runOf(c).ID)
	if err != nil {
		return err
	}
	encoded, err := json.MarshalIndent(api.Report(r), "", "  ")
	if err != nil {
		return err
	}
	return sendFile(c, fmt.Sprintf("reprobe-run-%d.json", runOf(c).ID), echo.MIMEApplicationJSON, encoded)
}

// incidentFor finds the incident that the run counted a crash or a check towards.
func (v runView) incidentFor(fingerprint string) *incident.Incident {
	if i := slices.IndexFunc(v.incidents, func(i incident.Incident) bool { return i.Fingerprint == fingerprint }); i >= 0 {
		return &v.incidents[i]
	}
	return nil
}

// crashesByCause groups the crashes that share a fingerprint, those without a fix first.
func crashesByCause(crashes []report.Crash) (groups [][]report.Crash) {
	place := map[string]int{}
	for _, fixed := range []bool{false, true} {
		for _, crash := range crashes {
			if crash.Fixed != fixed {
				continue
			}
			cause := incident.CrashFingerprint(crash)
			if _, known := place[cause]; !known {
				place[cause], groups = len(groups), append(groups, nil)
			}
			groups[place[cause]] = append(groups[place[cause]], crash)
		}
	}
	return groups
}
