package api

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"reprobe/engine/report"
	"reprobe/store"
)

const runsPerPage = 50

type runDocument struct {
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

func (c *Call) runJSON(r *store.Run) runDocument {
	run := runDocument{
		ID: r.ID, Project: r.ProjectID, State: r.State, Trigger: r.Trigger, Uploaded: r.Uploaded(),
		Branch: r.Branch, Commit: r.Commit, Main: r.Main, Verdict: r.Verdict, Cause: r.Cause,
		URL:       c.Root + fmt.Sprintf("/runs/%d", r.ID),
		CreatedAt: r.CreatedAt, StartedAt: r.StartedAt, FinishedAt: r.FinishedAt,
	}
	if r.State == store.Done {
		run.Scope = new(scopeDocument(r.Scope()))
	}
	return run
}

// ShowRun gives a run, with its report once it is done.
func ShowRun(c *Call) error {
	run := c.runJSON(c.Run)
	if run.State == store.Done {
		stored, err := c.Store.Report(c.ctx(), run.ID)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		run.Report = Report(stored)
	}
	return c.JSON(http.StatusOK, run)
}

// ListRuns gives a project's runs, the newest first.
func ListRuns(c *Call) error {
	before, err := c.cursor()
	if err != nil {
		return err
	}
	runs, err := c.Store.RunsBefore(c.ctx(), c.Project.ID, before, runsPerPage+1)
	if err != nil {
		return err
	}
	list := page[runDocument]{Items: []runDocument{}}
	if len(runs) > runsPerPage {
		runs = runs[:runsPerPage]
		list.Next = new(strconv.FormatInt(runs[len(runs)-1].ID, 10))
	}
	for _, run := range runs {
		list.Items = append(list.Items, c.runJSON(&run))
	}
	return c.JSON(http.StatusOK, list)
}

// StartRun queues a run.
func StartRun(c *Call) error {
	var body struct{ Branch string }
	if err := c.readJSON(&body, true); err != nil {
		return err
	}
	run, err := c.Store.StartRun(c.ctx(), c.Project.ID, store.RunRequest{Trigger: store.ByAPI, By: c.User, Branch: body.Branch})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusAccepted, c.runJSON(run))
}

// CancelRun ends a run, unless it has ended.
func CancelRun(c *Call) error {
	if err := c.Store.CancelRun(c.ctx(), c.Run.ID, c.User); err != nil {
		return err
	}
	run, err := c.Store.Run(c.ctx(), c.Run.ID)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, c.runJSON(run))
}

// ShowJob gives a run elsewhere what the server's own runs get, but for secrets and config.
func ShowJob(c *Call) error {
	job, err := c.Store.RemoteJob(c.ctx(), c.Project)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, map[string]any{
		"expectations": string(job.Expectations),
		"recheck":      append([]report.Recheck{}, job.Recheck...),
	})
}

// UploadRun records a run that was made elsewhere.
func UploadRun(c *Call) error {
	var body struct {
		Report *report.Report
		Log    string
		Audit  *report.Audit
	}
	// Not strict, so that a later Reprobe, whose reports say more, can still upload.
	if err := c.readJSON(&body, false); err != nil {
		return err
	}
	run, err := c.Store.UploadRun(
		c.ctx(),
		c.Project.ID,
		c.User,
		store.Outcome{Report: body.Report, Log: body.Log, Audit: store.AuditOutcome{Audit: body.Audit}},
	)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusCreated, c.runJSON(run))
}
