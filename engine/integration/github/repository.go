// Package github opens a draft pull request for a verified fix. It is the only
// part of Reprobe that changes a repository.
package github

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	api "github.com/google/go-github/v93/github"

	"reprobe/engine/report"
)

const requestTimeout = time.Minute

// Repository is the one that a CI job runs for, and the event that began the job.
type Repository struct {
	client      *api.Client
	owner, name string
	// page and jobPage are addresses for people.
	page, jobPage string
	// pushed is the branch that the job runs on, if any.
	pushed string
	// pull is the pull request that the job runs for, if any.
	pull  *api.PullRequest
	sleep func(context.Context, time.Duration) error
}

// FromEnv reads the GITHUB_* variables that Actions sets, and contacts nobody.
// Its error is a *report.InputError.
func FromEnv(getenv func(string) string) (*Repository, error) {
	repo, err := fromEnv(getenv)
	if err != nil {
		return nil, &report.InputError{Err: fmt.Errorf("--pull-request: %w", err)}
	}
	return repo, nil
}

func fromEnv(getenv func(string) string) (*Repository, error) {
	token := strings.TrimSpace(getenv("GITHUB_TOKEN"))
	if token == "" {
		return nil, errors.New("GITHUB_TOKEN is not set; in a workflow, give the step `env: GITHUB_TOKEN: ${{ github.token }}`")
	}
	owner, name, _ := strings.Cut(getenv("GITHUB_REPOSITORY"), "/")
	if owner == "" || name == "" || strings.Contains(name, "/") {
		return nil, fmt.Errorf("GITHUB_REPOSITORY should read OWNER/NAME, and is %q", getenv("GITHUB_REPOSITORY"))
	}
	address := cmp.Or(getenv("GITHUB_API_URL"), "https://api.github.com")
	if parsed, err := url.Parse(address); err != nil || parsed.Host == "" {
		return nil, fmt.Errorf("GITHUB_API_URL should be a URL, and is %q", address)
	}
	client, err := api.NewClient(api.WithAuthToken(token), api.WithURLs(&address, nil),
		api.WithTimeout(requestTimeout), api.WithUserAgent("reprobe"), api.WithDisableRateLimitCheck())
	if err != nil {
		return nil, err
	}
	repo := &Repository{client: client, owner: owner, name: name, sleep: sleep}
	repo.page = strings.TrimSuffix(cmp.Or(getenv("GITHUB_SERVER_URL"), "https://github.com"), "/") + "/" + repo.fullName()
	if id := getenv("GITHUB_RUN_ID"); id != "" {
		repo.jobPage = repo.page + "/actions/runs/" + url.PathEscape(id)
	}
	if branch, ok := strings.CutPrefix(getenv("GITHUB_REF"), "refs/heads/"); ok {
		repo.pushed = branch
	}
	repo.pushed = cmp.Or(getenv("GITHUB_HEAD_REF"), repo.pushed)
	repo.pull, err = pullOfEvent(getenv("GITHUB_EVENT_PATH"))
	return repo, err
}

func pullOfEvent(path string) (*api.PullRequest, error) {
	if path == "" {
		return nil, nil
	}
	var event struct {
		PullRequest *api.PullRequest `json:"pull_request"`
	}
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &event)
	}
	if err != nil {
		return nil, fmt.Errorf("read the event in GITHUB_EVENT_PATH: %w", err)
	}
	return event.PullRequest, nil
}

func (r *Repository) fullName() string { return r.owner + "/" + r.name }

// checkEvent refuses, before anything is written, what the event rules out.
func (r *Repository) checkEvent(commit string) error {
	if r.pull == nil {
		return nil
	}
	head := r.pull.GetHead()
	if !strings.EqualFold(head.GetRepo().GetFullName(), r.fullName()) {
		return errors.New(
			"this job runs for a pull request from a fork, whose token is read-only; apply the patch to the fork's branch with `git apply`",
		)
	}
	if head.GetSHA() != commit {
		return fmt.Errorf(
			"the fix was verified on %.7s, but the pull request's head is %.7s; actions/checkout takes a merge commit unless given `ref: ${{ github.event.pull_request.head.sha }}`",
			commit,
			head.GetSHA(),
		)
	}
	return nil
}
