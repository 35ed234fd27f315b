package web

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/a-h/templ"
	"github.com/aymanbagabas/go-udiff"
	"github.com/labstack/echo/v4"

	"reprobe/engine/check/expect"
	"reprobe/store"
	"reprobe/web/ui"
)

const (
	maxSheetRows = 200
	maxFlowRows  = 1000
)

// postedEdit is what the scripts of the review page and the flow editor send.
type postedEdit struct {
	expect.Sheet
	// Flow is set in place of Sheet. Trial names the trial whose answers its page shows, if any.
	Flow  *expect.FlowSheet `json:"flow"`
	Trial int64             `json:"trial"`
	// From is the fingerprint of the declaration that the work began from.
	From string `json:"from"`
	Next string `json:"next"`
}

func (e postedEdit) declaration(p *reviewPage) (*expect.Declaration, error) {
	if e.Flow != nil {
		return e.Flow.Declaration(p.answers)
	}
	return e.Declaration(p.answer())
}

func (e postedEdit) tooLarge() bool {
	rows := 0
	if e.Flow != nil {
		for _, step := range e.Flow.Steps {
			rows += 1 + len(step.Rows)
		}
	}
	return len(e.Rows) > maxSheetRows || rows > maxFlowRows
}

// conflictAnswer is the body of a 409.
type conflictAnswer struct {
	Error string `json:"error"`
	// Diff is HTML, rendered and escaped here.
	Diff string `json:"diff"`
	// From is what to send in order to save over the other's change.
	From string `json:"from"`
	// Merged is the whole file with both changes, but for the Clashes.
	Merged  string   `json:"merged,omitempty"`
	Clashes []string `json:"clashes,omitempty"`
}

// readEdit gives the page with the answers of the posted trial, if there is one, in place of its own.
func (s *Server) readEdit(c echo.Context) (p *reviewPage, posted postedEdit, trial *store.FlowTrial, err error) {
	if err := c.Bind(&posted); err != nil {
		return nil, posted, nil, err
	}
	if posted.tooLarge() {
		return nil, posted, nil, echo.NewHTTPError(
			http.StatusUnprocessableEntity,
			"That is more checks than this page takes. Edit the file for more.",
		)
	}
	if p, err = s.reviewOf(c); err != nil || posted.Trial == 0 {
		return p, posted, nil, err
	}
	if trial, err = s.store.FlowTrial(contextOf(c), p.project.ID, posted.Trial); errors.Is(err, store.ErrNotFound) {
		trial, err = &store.FlowTrial{State: store.Failed, Progress: "A later trial of yours took its place."}, nil
	}
	if err == nil {
		p.answers = trial.Result.Answers
	}
	return p, posted, trial, err
}

// expectationTry holds what is being typed against the recorded answer, and saves nothing.
func (s *Server) expectationTry(c echo.Context) error {
	p, posted, trial, err := s.readEdit(c)
	if err != nil {
		return err
	}
	if posted.Flow != nil {
		return flowTry(c, p, posted, trial)
	}
	answer := struct {
		Trials []expect.Trial `json:"trials"`
		// Problem says why it cannot be approved.
		Problem string `json:"problem"`
	}{Trials: posted.Try(p.answer())}
	if _, err := posted.declaration(p); err != nil {
		answer.Problem = err.Error()
	}
	return c.JSON(http.StatusOK, answer)
}

func (s *Server) expectationApprove(c echo.Context) error {
	p, posted, _, err := s.readEdit(c)
	if err != nil {
		return err
	}
	declaration, err := posted.declaration(p)
	if err != nil {
		return echo.NewHTTPError(http.StatusUnprocessableEntity, "Not saved: "+err.Error()+".")
	}
	edit := store.ExpectationEdit{Declaration: declaration, ID: p.id, Draft: p.draft, Replaces: posted.From}
	id, err := s.store.SaveDeclaration(contextOf(c), p.project.ID, userOf(c), edit)
	if conflict, ok := errors.AsType[*store.ExpectationConflict](err); ok {
		return declarationConflict(c, conflict, declaration)
	} else if err != nil {
		return err
	}
	if p.draft == nil {
		return s.afterSave(c, p.expectationPage, fmt.Sprintf("Saved %.200s.", declaration.Label()), p.path(declaredSection), id)
	}
	return s.afterSave(c, p.expectationPage, fmt.Sprintf("Approved %.200s.", declaration.Label()), p.nextDraftPath(posted.Next, nil), id)
}

func declarationConflict(c echo.Context, conflict *store.ExpectationConflict, mine *expect.Declaration) error {
	answer := conflictAnswer{Error: conflict.Error(), From: conflict.Replaces}
	if conflict.Theirs == nil {
		return c.JSON(http.StatusConflict, answer)
	}
	answer.Error += " Saving yours would change it so:"
	return answerConflict(c, answer, conflict.Theirs.JSON()+"\n", mine.JSON()+"\n")
}

func answerConflict(c echo.Context, answer conflictAnswer, before, after string) (err error) {
	if answer.Diff, err = renderText(c, expectationDiff("expectations.json", before, after)); err != nil {
		return err
	}
	return c.JSON(http.StatusConflict, answer)
}

func renderText(c echo.Context, component templ.Component) (string, error) {
	var html strings.Builder
	err := component.Render(contextOf(c), &html)
	return html.String(), err
}

func expectationDiff(name, before, after string) templ.Component {
	return ui.Diff(unifiedDiff(name, before, after))
}

func unifiedDiff(name, before, after string) string {
	return udiff.Unified("a/"+name, "b/"+name, before, after)
}
