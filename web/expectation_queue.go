package web

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"reprobe/engine/prose"
	"reprobe/engine/report"
	"reprobe/store"
)

func (s *Server) expectationQueue(c echo.Context) error {
	p, err := s.expectationPage(c, draftsSection)
	if err != nil {
		return err
	}
	return s.showQueue(c, p)
}

func (s *Server) showQueue(c echo.Context, p *expectationPage) error {
	if len(p.queue) == 0 {
		latest, err := s.runThatExplainsDrafts(contextOf(c), p.project.ID)
		if err != nil {
			return err
		}
		return render(c, http.StatusOK, emptyQueueView(p, latest))
	}
	first, err := s.reviewOfDraft(c, p, p.queue[0].ID)
	if err != nil {
		return err
	}
	return showReview(c, first)
}

// runThatExplainsDrafts is the latest of the main branch, or else of any, or nil.
func (s *Server) runThatExplainsDrafts(ctx context.Context, projectID int64) (*store.Run, error) {
	for _, mainOnly := range []bool{true, false} {
		page, err := s.store.Runs(ctx, store.RunFilter{ProjectID: projectID, MainOnly: mainOnly, Limit: 1})
		if err != nil {
			return nil, err
		}
		if len(page.Runs) > 0 {
			return &page.Runs[0], nil
		}
	}
	return nil, nil
}

// nextDraftPath leads to the draft with that id while it is still in the queue.
func (p *expectationPage) nextDraftPath(id string, decided []string) string {
	for _, draft := range p.queue {
		if strconv.FormatInt(draft.ID, 10) == id && !slices.Contains(decided, draft.Handle()) {
			return p.draftPath(draft)
		}
	}
	return p.path("")
}

// expectationDecide approves, rejects, skips or restores drafts just as they are.
func (s *Server) expectationDecide(c echo.Context) error {
	decisions := map[string]struct {
		decide func(context.Context, int64, *store.User, []string) (store.Decided, error)
		done   string
	}{
		"approve": {s.store.ApproveDrafts, "Approved %s unchanged, from the next run on."},
		"reject":  {s.store.RejectDrafts, "Rejected %s. Only a person can bring that back, under Rejected."},
		"skip":    {s.store.SkipDrafts, "Moved %s to the end of the queue."},
		"restore": {s.store.RestoreDrafts, "Put %s back in the queue."},
	}
	form, err := c.FormParams()
	decision, known := decisions[form.Get("decision")]
	if err != nil || !known {
		return echo.NewHTTPError(http.StatusBadRequest, "The decision must be approve, reject, skip or restore.")
	}
	p, err := s.expectationPage(c, draftsSection)
	if err != nil {
		return err
	}
	handles := form["draft"]
	if len(handles) == 0 {
		return s.done(c, p.path(draftsSection), "No draft was selected.")
	}
	decided, err := decision.decide(contextOf(c), p.project.ID, userOf(c), handles)
	if err != nil {
		return err
	}
	message := fmt.Sprintf(decision.done, report.Count(decided.Count, "draft"))
	if decided.Count == 0 {
		message = "Nothing was changed."
	} else if decided.LeftOut != nil {
		message += fmt.Sprintf(" Left out: %d.", len(decided.LeftOut))
	}
	message = prose.Cut(strings.Join(append([]string{message}, decided.LeftOut...), " "), 600)
	return s.done(c, p.nextDraftPath(form.Get("next"), handles), message)
}

func (s *Server) expectationRejected(c echo.Context) error {
	p, err := s.expectationPage(c, rejectedSection)
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, rejectedView(p))
}
