package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/labstack/echo/v4"

	"reprobe/engine/check/expect"
	"reprobe/engine/report"
	"reprobe/store"
)

// reviewPage is one declaration, drafted or approved, beside its recorded answer.
type reviewPage struct {
	*expectationPage
	draft *store.ExpectationDraft
	shown *expect.Declaration
	// replaces is the fingerprint of shown if that is approved, and empty for a draft.
	replaces string
	// position is the draft's index in the queue.
	position int
}

// neighbour wraps around, and is nil when the draft is alone.
func (p *reviewPage) neighbour(step int) *store.ExpectationDraft {
	if len(p.queue) < 2 || p.position < 0 {
		return nil
	}
	return p.queue[(p.position+step+len(p.queue))%len(p.queue)]
}

// unsavedKey keeps apart the declarations that share one recorded answer.
func (p *reviewPage) unsavedKey() string {
	if p.replaces == "" || p.shown == p.draft.DeclaredIn(p.Approved) {
		return p.storageKey(p.draft.ID)
	}
	return p.storageKey(fmt.Sprint(p.draft.ID, " ", p.shown.Label()))
}

func (p *reviewPage) nextID() string {
	if next := p.neighbour(+1); next != nil {
		return strconv.FormatInt(next.ID, 10)
	}
	return ""
}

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
	return s.showDraft(c, p, 0)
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

func (s *Server) showDraft(c echo.Context, p *expectationPage, position int) error {
	draft, err := s.store.ExpectationDraft(contextOf(c), p.project.ID, p.queue[position].ID)
	if err != nil {
		return err
	}
	declaration, err := draft.Parsed()
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, reviewView(&reviewPage{p, draft, declaration, "", position}))
}

// expectationReview shows a draft of the queue, or else what was approved for its route.
func (s *Server) expectationReview(c echo.Context) error {
	p, err := s.expectationPage(c, draftsSection)
	if err != nil {
		return err
	}
	id := idParam(c, "draft")
	if position := slices.IndexFunc(p.queue, func(d *store.ExpectationDraft) bool { return d.ID == id }); position >= 0 {
		return s.showDraft(c, p, position)
	}
	draft, err := s.store.ExpectationDraft(contextOf(c), p.project.ID, id)
	if err != nil {
		return err
	}
	approved := cmp.Or(p.Approved.Find(c.QueryParam("edit")), draft.DeclaredIn(p.Approved))
	if approved == nil {
		return s.redirect(c, p.path(""))
	}
	p.section = declaredSection
	return render(c, http.StatusOK, reviewView(&reviewPage{p, draft, approved, approved.Fingerprint(), -1}))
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
		decide func(context.Context, int64, *store.User, []string) (int, error)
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
	count, err := decision.decide(contextOf(c), p.project.ID, userOf(c), handles)
	if err != nil {
		return err
	}
	message := fmt.Sprintf(decision.done, report.Count(count, "draft"))
	if left := len(handles) - count; left > 0 {
		message += fmt.Sprintf(" Left out: %d that changed since you saw the page.", left)
	}
	return s.done(c, p.nextDraftPath(form.Get("next"), handles), message)
}

func (s *Server) expectationRejected(c echo.Context) error {
	p, err := s.expectationPage(c, rejectedSection)
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, rejectedView(p))
}
