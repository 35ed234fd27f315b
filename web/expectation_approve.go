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

const maxSheetRows = 200

// postedSheet is what the review page's script sends.
type postedSheet struct {
	expect.Sheet
	Replaces string `json:"replaces"`
	Next     string `json:"next"`
}

// conflictAnswer is the body of a 409.
type conflictAnswer struct {
	Error string `json:"error"`
	// Diff is HTML, rendered and escaped here.
	Diff string `json:"diff"`
	// Replaces or Version is what to send in order to save over the other's change.
	Replaces string `json:"replaces"`
	Version  int    `json:"version"`
	// Merged is the whole file with both changes.
	Merged string `json:"merged,omitempty"`
}

func (s *Server) readSheet(c echo.Context) (posted postedSheet, draft *store.ExpectationDraft, err error) {
	if err := c.Bind(&posted); err != nil {
		return posted, nil, err
	}
	if len(posted.Rows) > maxSheetRows {
		return posted, nil, echo.NewHTTPError(http.StatusUnprocessableEntity, fmt.Sprintf("This page takes up to %d checks. Edit the file for more.", maxSheetRows))
	}
	draft, err = s.store.ExpectationDraft(contextOf(c), projectOf(c).ID, idParam(c, "draft"))
	return posted, draft, err
}

// expectationTry holds what is being typed against the recorded answer, and saves nothing.
func (s *Server) expectationTry(c echo.Context) error {
	posted, draft, err := s.readSheet(c)
	if err != nil {
		return err
	}
	answer := struct {
		Trials []expect.Trial `json:"trials"`
		// Problem says why it cannot be approved.
		Problem string `json:"problem"`
	}{Trials: posted.Try(draft.Answer)}
	if _, err := posted.Declaration(draft.Answer); err != nil {
		answer.Problem = err.Error()
	}
	return c.JSON(http.StatusOK, answer)
}

func (s *Server) expectationApprove(c echo.Context) error {
	posted, draft, err := s.readSheet(c)
	if err != nil {
		return err
	}
	declaration, err := posted.Declaration(draft.Answer)
	if err != nil {
		return echo.NewHTTPError(http.StatusUnprocessableEntity, "Not saved: "+err.Error()+".")
	}
	p, err := s.expectationPage(c, draftsSection)
	if err != nil {
		return err
	}
	err = s.store.ApproveDraft(contextOf(c), draft, userOf(c), declaration, posted.Replaces)
	if conflict, ok := errors.AsType[*store.ExpectationConflict](err); ok {
		return declarationConflict(c, conflict, declaration)
	} else if err != nil {
		return err
	}
	if posted.Replaces != "" {
		return s.afterSave(c, p, fmt.Sprintf("Saved %.200s.", declaration.Label()), p.path(declaredSection))
	}
	return s.afterSave(c, p, fmt.Sprintf("Approved %.200s.", declaration.Label()), p.nextDraftPath(posted.Next, nil))
}

func declarationConflict(c echo.Context, conflict *store.ExpectationConflict, mine *expect.Declaration) error {
	if conflict.Theirs == nil {
		return c.JSON(http.StatusConflict, conflictAnswer{Error: conflict.Error() + " This declaration is no longer in the file."})
	}
	return answerConflict(c, conflictAnswer{
		Error:    conflict.Error() + " It declares this route differently. Saving yours would change it so:",
		Replaces: conflict.Theirs.Fingerprint(),
	}, conflict.Theirs.JSON()+"\n", mine.JSON()+"\n")
}

func answerConflict(c echo.Context, answer conflictAnswer, before, after string) error {
	var html strings.Builder
	if err := expectationDiff("expectations.json", before, after).Render(contextOf(c), &html); err != nil {
		return err
	}
	answer.Diff = html.String()
	return c.JSON(http.StatusConflict, answer)
}

func expectationDiff(name, before, after string) templ.Component {
	return ui.Diff(unifiedDiff(name, before, after))
}

func unifiedDiff(name, before, after string) string {
	return udiff.Unified("a/"+name, "b/"+name, before, after)
}
