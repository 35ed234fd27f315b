package api

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"reprobe/engine/report/comparison"
	"reprobe/store"
	"reprobe/web/param"
)

// comparisonDocument is a comparison as programs get it. Report is null until it is done.
type comparisonDocument struct {
	ID        int64              `json:"id"`
	ProjectID int64              `json:"project"`
	State     store.RunState     `json:"state"`
	Base      string             `json:"base"`
	Head      string             `json:"head"`
	Pull      int                `json:"pullRequest,omitempty"`
	Cause     string             `json:"cause,omitempty"`
	CreatedAt time.Time          `json:"createdAt"`
	URL       string             `json:"url"`
	Report    *comparison.Report `json:"report"`
}

func (c *Call) comparisonJSON(of *store.Comparison) comparisonDocument {
	return comparisonDocument{
		ID: of.ID, ProjectID: of.ProjectID, State: of.State, Base: of.Base, Head: of.Head, Pull: of.Pull, Cause: of.Cause,
		CreatedAt: of.CreatedAt.UTC(), URL: c.Root + of.Path(), Report: of.Report,
	}
}

// ShowComparison gives a comparison, with its report once it is done.
func ShowComparison(c *Call) error {
	found, err := c.Store.Comparison(c.ctx(), c.Project.ID, param.ID(c, "comparison"))
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, c.comparisonJSON(found))
}

// StartComparison queues a comparison of two commits.
func StartComparison(c *Call) error {
	var asked struct {
		Base string `json:"base"`
		Head string `json:"head"`
	}
	if err := c.readJSON(&asked, true); err != nil {
		return err
	}
	return c.answerStarted(c.Project, store.ComparisonRequest{Base: asked.Base, Head: asked.Head, By: c.User})
}

func (c *Call) answerStarted(project *store.Project, request store.ComparisonRequest) error {
	started, err := c.Store.StartComparison(c.ctx(), project.ID, request)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusAccepted, c.comparisonJSON(started))
}

// pullEvent is what a git host says of a pull request: GitHub, Gitea and Forgejo in one way, and GitLab in another.
type pullEvent struct {
	Action      string
	PullRequest *struct {
		Number     int32
		Title      string
		Base, Head struct {
			Ref, SHA string
			Repo     struct{ ID int64 }
		}
	} `json:"pull_request"`
	ObjectKind   string `json:"object_kind"`
	MergeRequest struct {
		IID           int32
		Title, Action string
		Target        string              `json:"target_branch"`
		SourceProject int64               `json:"source_project_id"`
		TargetProject int64               `json:"target_project_id"`
		LastCommit    struct{ ID string } `json:"last_commit"`
	} `json:"object_attributes"`
}

func (e pullEvent) isAboutPull() bool { return e.PullRequest != nil || e.ObjectKind == "merge_request" }

// newCodeActions are those after which a pull request may have another head or base.
var newCodeActions = []string{"opened", "reopened", "synchronize", "synchronized", "edited", "open", "reopen", "update"}

// request takes a head whose repository is not known for a fork's.
func (e pullEvent) request() (request store.ComparisonRequest, action string) {
	if pull := e.PullRequest; pull != nil {
		return store.ComparisonRequest{
			Base:    pull.Base.Ref,
			Head:    pull.Head.SHA,
			Pull:    int(pull.Number),
			PullRef: fmt.Sprintf("refs/pull/%d/head", pull.Number),
			Title:   pull.Title,
			Fork:    pull.Head.Repo.ID == 0 || pull.Head.Repo.ID != pull.Base.Repo.ID,
		}, e.Action
	}
	merge := e.MergeRequest
	return store.ComparisonRequest{
		Base:    merge.Target,
		Head:    merge.LastCommit.ID,
		Pull:    int(merge.IID),
		PullRef: fmt.Sprintf("refs/merge-requests/%d/head", merge.IID),
		Title:   merge.Title,
		Fork:    merge.SourceProject == 0 || merge.SourceProject != merge.TargetProject,
	}, merge.Action
}

// comparePull answers a pull request's webhook, whose signature has been checked.
func (c *Call) comparePull(project *store.Project, event pullEvent) error {
	switch request, action := event.request(); {
	case !slices.Contains(newCodeActions, action):
		return c.JSON(http.StatusOK, map[string]string{"ignored": "The pull request has no new code."})
	case !project.IsGit():
		return c.JSON(http.StatusOK, map[string]string{"ignored": "The project is a folder, so a pull request's code cannot be fetched."})
	case request.Pull <= 0 || !store.IsCommitID(request.Head):
		return echo.NewHTTPError(http.StatusBadRequest, "The event does not give the pull request's number and its head commit.")
	default:
		return c.answerStarted(project, request)
	}
}
