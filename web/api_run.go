package web

import (
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"reprobe/engine/report"
	"reprobe/store"
)

const apiRunsPerPage = 50

type apiRun struct {
	ID       int64          `json:"id"`
	Project  int64          `json:"project"`
	State    store.RunState `json:"state"`
	Trigger  store.Trigger  `json:"trigger"`
	Uploaded bool           `json:"uploaded"`
	Branch   string         `json:"branch"`
	Commit   string         `json:"commit"`
	Main     bool           `json:"main"`
	// Verdict and Scope come together, and only for a run that is done.
	Verdict    report.Verdict `json:"verdict,omitempty"`
	Scope      *scopeDocument `json:"scope,omitempty"`
	Cause      string         `json:"cause,omitempty"`
	URL        string         `json:"url"`
	CreatedAt  time.Time      `json:"createdAt"`
	StartedAt  *time.Time     `json:"startedAt"`
	FinishedAt *time.Time     `json:"finishedAt"`
	Report     any            `json:"report"`
}

func (s *Server) runJSON(c echo.Context, r *store.Run) apiRun {
	run := apiRun{
		ID: r.ID, Project: r.ProjectID, State: r.State, Trigger: r.Trigger, Uploaded: r.Uploaded(),
		Branch: r.Branch, Commit: r.Commit, Main: r.Main, Verdict: r.Verdict, Cause: r.Cause,
		URL:       s.absoluteURL(c, fmt.Sprintf("/runs/%d", r.ID)),
		CreatedAt: r.CreatedAt, StartedAt: r.StartedAt, FinishedAt: r.FinishedAt,
	}
	if r.State == store.Done {
		run.Scope = new(scopeDocument(r.Scope()))
	}
	return run
}

func (s *Server) apiRunShow(c echo.Context) error {
	run := s.runJSON(c, runOf(c))
	if run.State == store.Done {
		stored, err := unlessAbsent(s.store.Report(contextOf(c), run.ID))
		if err != nil {
			return err
		}
		run.Report = reportDocument(stored)
	}
	return c.JSON(http.StatusOK, run)
}

func (s *Server) apiRunList(c echo.Context) error {
	var before int64
	if echo.QueryParamsBinder(c).Int64("cursor", &before).BindError() != nil {
		return echo.NewHTTPError(http.StatusBadRequest, "The cursor must be the `next` of an earlier answer.")
	}
	runs, err := s.store.RunsBefore(contextOf(c), projectOf(c).ID, before, apiRunsPerPage+1)
	if err != nil {
		return err
	}
	list := apiList[apiRun]{Items: []apiRun{}}
	if len(runs) > apiRunsPerPage {
		runs = runs[:apiRunsPerPage]
		list.Next = new(strconv.FormatInt(runs[len(runs)-1].ID, 10))
	}
	for _, run := range runs {
		list.Items = append(list.Items, s.runJSON(c, &run))
	}
	return c.JSON(http.StatusOK, list)
}

func (s *Server) apiRunStart(c echo.Context) error {
	var body struct{ Branch string }
	if err := readJSON(c, &body, true); err != nil {
		return err
	}
	run, err := s.store.StartRun(contextOf(c), projectOf(c).ID, store.RunRequest{Trigger: store.ByAPI, By: userOf(c), Branch: body.Branch})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusAccepted, s.runJSON(c, run))
}

func (s *Server) apiRunCancel(c echo.Context) error {
	if err := s.store.CancelRun(contextOf(c), runOf(c).ID, userOf(c)); err != nil {
		return err
	}
	run, err := s.store.Run(contextOf(c), runOf(c).ID)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, s.runJSON(c, run))
}

// apiJob gives a run elsewhere what the server's own runs get, but for secrets and config.
func (s *Server) apiJob(c echo.Context) error {
	job, err := s.store.RemoteJob(contextOf(c), projectOf(c))
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, map[string]any{
		"expectations": string(job.Expectations),
		"recheck":      append([]report.Recheck{}, job.Recheck...),
	})
}

func (s *Server) apiUpload(c echo.Context) error {
	var body struct {
		Report *report.Report
		Log    string
		Audit  *report.Audit
	}
	// Not strict, so that a later Reprobe, whose reports say more, can still upload.
	if err := readJSON(c, &body, false); err != nil {
		return err
	}
	run, err := s.store.UploadRun(
		contextOf(c),
		projectOf(c).ID,
		userOf(c),
		store.Outcome{Report: body.Report, Log: body.Log, Audit: store.AuditOutcome{Audit: body.Audit}},
	)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusCreated, s.runJSON(c, run))
}
