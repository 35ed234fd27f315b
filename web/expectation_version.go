package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"reprobe/store"
)

const expectationVersionsPerPage = 20

// versionsPage is one version's change, beside the list of versions around it.
type versionsPage struct {
	*expectationPage
	shown, before *store.ExpectationVersion
	// list runs downwards from top.
	list []store.ExpectationVersion
	top  int
	// withCurrent sets shown against the version in force, and not against the one before it.
	withCurrent bool
}

func (p *versionsPage) versionPath(number int) string {
	if number < 1 || number > p.Version.Number {
		return ""
	}
	return p.path("%s/%d", versionsSection, number)
}

// askedVersion gives the version that the address names, or else the latest.
func (s *Server) askedVersion(c echo.Context, p *expectationPage) (*store.ExpectationVersion, error) {
	asked := cmp.Or(c.Param("version"), c.QueryParam("version"))
	if asked == "" {
		return p.Version, nil
	}
	number, err := strconv.Atoi(asked)
	if err != nil || number < 0 {
		return nil, store.ErrNotFound
	}
	return s.store.ExpectationVersion(contextOf(c), p.project.ID, number)
}

func (s *Server) expectationVersions(c echo.Context) error {
	p, err := s.expectationPage(c, versionsSection)
	if err != nil {
		return err
	}
	page := &versionsPage{expectationPage: p}
	if page.shown, err = s.askedVersion(c, p); err != nil {
		return err
	}
	if page.shown.Number == 0 && p.Version.Number > 0 {
		return store.ErrNotFound
	}
	if page.before, err = s.store.ExpectationVersion(contextOf(c), p.project.ID, max(page.shown.Number-1, 0)); err != nil {
		return err
	}
	page.withCurrent = c.QueryParam("against") == "current" && page.shown.Number < p.Version.Number
	page.top = page.shown.Number + (p.Version.Number-page.shown.Number)%expectationVersionsPerPage
	if page.list, err = s.store.ExpectationVersions(contextOf(c), p.project.ID, page.top, expectationVersionsPerPage); err != nil {
		return err
	}
	return render(c, http.StatusOK, expectationVersionsView(page))
}

func (s *Server) expectationDownload(c echo.Context) error {
	p, err := s.expectationPage(c, fileSection)
	if err != nil {
		return err
	}
	version, err := s.askedVersion(c, p)
	if err != nil {
		return err
	}
	return sendExpectationFile(c, "expectations.json", cmp.Or(version.Text, "[]\n"))
}

// expectationRestore saves an old version again as the newest, so that it too can be undone.
func (s *Server) expectationRestore(c echo.Context) error {
	p, err := s.expectationPage(c, versionsSection)
	if err != nil {
		return err
	}
	version, err := s.askedVersion(c, p)
	if err != nil {
		return err
	}
	file, err := version.File()
	if err != nil {
		return err
	}
	summary := fmt.Sprintf("Went back to version %d", version.Number)
	if version.Number == 0 {
		summary = "Went back to the empty file"
	}
	base, _ := strconv.Atoi(c.FormValue("base")) // What is no number is no version, and so a conflict.
	err = s.store.SaveExpectations(contextOf(c), p.project.ID, userOf(c), base, file, summary)
	if conflict, ok := errors.AsType[*store.ExpectationConflict](err); ok {
		return s.done(c, p.path(versionsSection), "Nothing was changed. "+conflict.Error())
	} else if err != nil {
		return err
	}
	return s.afterSave(c, p, summary+".", p.path(versionsSection), "")
}
