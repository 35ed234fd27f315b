package web

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/labstack/echo/v4"

	"reprobe/engine/check/expect"
	"reprobe/store"
	"reprobe/web/param"
)

// reviewPage is one declaration, drafted, approved or new, beside its recorded answers.
type reviewPage struct {
	*expectationPage
	// draft is set for a draft, and id for what was approved.
	draft *store.ExpectationDraft
	id    string
	// shown is nil for a new flow.
	shown *expect.Declaration
	// answers are from the run runID. There may be none.
	answers []expect.Recorded
	runID   int64
	// position is the draft's index in the queue, or -1.
	position int
}

// reviewOf loads what the address names.
func (s *Server) reviewOf(c echo.Context) (*reviewPage, error) {
	page, err := s.expectationPage(c, declaredSection)
	if err != nil {
		return nil, err
	}
	p := &reviewPage{expectationPage: page, id: c.Param("declaration"), position: -1}
	switch {
	case c.Param("draft") != "":
		return s.reviewOfDraft(c, page, param.ID(c, "draft"))
	case p.id == "":
		return p, nil
	}
	if p.shown, err = s.store.LastKnown(contextOf(c), p.Expectations, p.id); err != nil {
		return nil, err
	}
	p.answers, p.runID, err = s.store.Recording(contextOf(c), p.Expectations, p.shown)
	return p, err
}

func (s *Server) reviewOfDraft(c echo.Context, page *expectationPage, id int64) (*reviewPage, error) {
	draft, err := s.store.ExpectationDraft(contextOf(c), page.project.ID, id)
	if err != nil {
		return nil, err
	}
	page.section = draftsSection
	p := &reviewPage{expectationPage: page, draft: draft, answers: draft.Answers(), runID: draft.RunID}
	p.position = slices.IndexFunc(p.queue, func(d *store.ExpectationDraft) bool { return d.ID == id })
	p.shown, err = draft.Parsed()
	return p, err
}

func (s *Server) expectationReview(c echo.Context) error {
	p, err := s.reviewOf(c)
	if err != nil {
		return err
	}
	return showReview(c, p)
}

func showReview(c echo.Context, p *reviewPage) error {
	switch {
	case p.shown == nil || p.shown.Flow() != "":
		return render(c, http.StatusOK, flowView(p))
	case p.shown.Access() != nil:
		return store.ErrNotFound
	default:
		return render(c, http.StatusOK, reviewView(p))
	}
}

// address is where the page is, and where its script posts.
func (p *reviewPage) address() string {
	switch {
	case p.draft != nil:
		return p.draftPath(p.draft)
	case p.id != "":
		return p.declarationPath(p.id)
	default:
		return p.path(newFlowSection)
	}
}

func (p *reviewPage) unsavedKey() string {
	if p.draft != nil {
		return p.storageKey(p.draft.ID)
	}
	return p.declarationKey(p.id)
}

// replaces is the fingerprint of what an edit takes the place of.
func (p *reviewPage) replaces() string {
	if p.id == "" {
		return ""
	}
	return p.shown.Fingerprint()
}

func (p *reviewPage) inQueue() bool { return p.position >= 0 }

// standing says in a sentence what the page shows.
func (p *reviewPage) standing() string {
	switch {
	case p.inQueue():
		return fmt.Sprintf("Draft %d of %d. It repeats what the app did, so correct what is wrong.", p.position+1, len(p.queue))
	case p.draft != nil:
		return "This draft has been decided, and waits no more."
	case p.id == "":
		return "Not saved yet."
	case p.Declaration(p.id) == nil:
		return "This has been removed, and is not in force."
	default:
		return "Approved. A change makes a new version."
	}
}

// answer is that of a single request. Its Status is 0 when there is none.
func (p *reviewPage) answer() expect.Recorded {
	if len(p.answers) == 0 {
		return expect.Recorded{}
	}
	return p.answers[0]
}

// neighbour wraps around, and is nil when the draft is alone.
func (p *reviewPage) neighbour(step int) *store.ExpectationDraft {
	if len(p.queue) < 2 || !p.inQueue() {
		return nil
	}
	return p.queue[(p.position+step+len(p.queue))%len(p.queue)]
}

func (p *reviewPage) nextID() string {
	if next := p.neighbour(+1); next != nil {
		return strconv.FormatInt(next.ID, 10)
	}
	return ""
}
