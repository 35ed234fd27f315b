package web

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"reprobe/engine/report/comparison"
	"reprobe/store"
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

func (s *Server) comparisonDocument(c echo.Context, of *store.Comparison) comparisonDocument {
	return comparisonDocument{
		ID: of.ID, ProjectID: of.ProjectID, State: of.State, Base: of.Base, Head: of.Head, Pull: of.Pull, Cause: of.Cause,
		CreatedAt: of.CreatedAt.UTC(), URL: s.absoluteURL(c, of.Path()), Report: of.Report,
	}
}

func (s *Server) apiComparisonShow(c echo.Context, v comparisonView) error {
	return c.JSON(http.StatusOK, s.comparisonDocument(c, v.Comparison))
}

func (s *Server) apiComparisonStart(c echo.Context) error {
	var asked struct {
		Base string `json:"base"`
		Head string `json:"head"`
	}
	if err := readJSON(c, &asked, true); err != nil {
		return err
	}
	return s.answerStarted(c, projectOf(c), store.ComparisonRequest{Base: asked.Base, Head: asked.Head, By: userOf(c)})
}

func (s *Server) answerStarted(c echo.Context, project *store.Project, request store.ComparisonRequest) error {
	started, err := s.store.StartComparison(contextOf(c), project.ID, request)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusAccepted, s.comparisonDocument(c, started))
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

var (
	commitID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	// newCodeActions are those after which a pull request may have another head or base.
	newCodeActions = []string{"opened", "reopened", "synchronize", "synchronized", "edited", "open", "reopen", "update"}
)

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
func (s *Server) comparePull(c echo.Context, project *store.Project, event pullEvent) error {
	switch request, action := event.request(); {
	case !slices.Contains(newCodeActions, action):
		return c.JSON(http.StatusOK, map[string]string{"ignored": "The pull request has no new code."})
	case !project.IsGit():
		return c.JSON(http.StatusOK, map[string]string{"ignored": "The project is a folder, so a pull request's code cannot be fetched."})
	case request.Pull <= 0 || !commitID.MatchString(request.Head):
		return echo.NewHTTPError(http.StatusBadRequest, "The event does not give the pull request's number and its head commit.")
	default:
		return s.answerStarted(c, project, request)
	}
}
