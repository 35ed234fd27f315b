package client

import (
	"context"
	"fmt"
	"net/http"
	"os"

	"reprobe/engine/report"
)

// Job is what a project asks of a run elsewhere.
type Job struct {
	// Expectations is the approved file, or empty.
	Expectations string
	Recheck      []report.Recheck
}

// Job also shows that the token may upload to the project.
func (c *Client) Job(ctx context.Context, projectID int64) (job Job, err error) {
	err = c.do(ctx, http.MethodGet, fmt.Sprintf("/projects/%d/job", projectID), nil, &job)
	return job, err
}

// Upload records a run, with its audit if there is one, and gives the address of its page.
func (c *Client) Upload(ctx context.Context, projectID int64, r report.Report, log string, audit *report.Audit) (string, error) {
	if r.App.Branch == "" && r.App.Commit != "" {
		r.App.Branch = branchInCI(r.App.Commit)
	}
	var run struct{ URL string }
	err := c.do(ctx, http.MethodPost, fmt.Sprintf("/projects/%d/uploads", projectID), map[string]any{"report": r, "log": log, "audit": audit}, &run)
	return run.URL, err
}

// branchInCI names the branch of a detached checkout, if it is the commit that the
// job was started for. A pull request is never named by its head, which a fork may call main.
func branchInCI(commit string) string {
	switch commit {
	case os.Getenv("GITHUB_SHA"):
		return os.Getenv("GITHUB_REF_NAME")
	case os.Getenv("CI_COMMIT_SHA"):
		return os.Getenv("CI_COMMIT_BRANCH")
	}
	return ""
}
