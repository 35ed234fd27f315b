package web

import (
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"

	"github.com/labstack/echo/v4"

	"reprobe/engine/check/expect"
	"reprobe/engine/report"
	"reprobe/engine/textfile"
	"reprobe/store"
)

// maxShownFaults is how many broken or unchecked checks a row spells out. The run has them all.
const maxShownFaults = 3

// declaredPage lists the declarations of the app's own file and of the dashboard.
type declaredPage struct {
	*expectationPage
	// runID is the run that the results come from, or 0.
	runID int64
	rows  []declaredEntry
	// ownChecks and openAPIChecks count that run's checks from the app's own file, and from its API document.
	ownChecks, openAPIChecks int
	// adopted is the app's own file with what it overrides taken in, or nil.
	adopted []byte
}

// declaredEntry is a declaration, with what the latest run made of it.
type declaredEntry struct {
	*expect.Declaration
	approved bool
	results  map[report.CheckState][]report.Check
	// untried counts its checks that the run did not have.
	untried int
}

func (p *expectationPage) declaredEntries(file *expect.File, approved bool, checks []report.Check) []declaredEntry {
	var entries []declaredEntry
	for _, d := range file.Declarations {
		made, untried := d.Results(checks, p.Own, p.Approved)
		results := map[report.CheckState][]report.Check{}
		for _, check := range made {
			results[check.State] = append(results[check.State], check)
		}
		entries = append(entries, declaredEntry{d, approved, results, untried})
	}
	return entries
}

func (e declaredEntry) urgency() int {
	return 2*min(len(e.results[report.CheckBroken]), 1) + min(len(e.results[report.CheckUnchecked]), 1)
}

func (s *Server) expectationDeclared(c echo.Context) error {
	p, err := s.expectationPage(c, declaredSection)
	if err != nil {
		return err
	}
	return s.showDeclared(c, p)
}

func (s *Server) showDeclared(c echo.Context, p *expectationPage) error {
	runID, checks, err := s.store.LatestChecks(contextOf(c), p.project.ID)
	if err != nil {
		return err
	}
	var own, approved []report.Check
	for _, check := range checks {
		if check.Origin == expect.ApprovedName {
			approved = append(approved, check)
		} else if expect.InOwnFile(check.Origin) {
			own = append(own, check)
		}
	}
	page := &declaredPage{expectationPage: p, runID: runID, ownChecks: len(own), openAPIChecks: len(checks) - len(own) - len(approved)}
	page.rows = append(p.declaredEntries(p.Own, false, own), p.declaredEntries(p.Approved, true, approved)...)
	slices.SortStableFunc(page.rows, func(a, b declaredEntry) int { return b.urgency() - a.urgency() })
	if len(p.Overridden()) > 0 {
		if page.adopted, err = p.Source.Adopt(p.Approved); err != nil {
			return err
		}
	}
	return render(c, http.StatusOK, declaredView(page))
}

// patchable says that the app's file is text to git, as one in UTF-16 is not.
func (p *declaredPage) patchable() bool { return !slices.Contains(p.Source.Content, 0) }

func (p *declaredPage) overrideDiff() string {
	return unifiedDiff(p.Source.Path, p.Own.Text, textfile.Decode(p.adopted))
}

// rowText reads like "total equals 108".
func rowText(row expect.Row) (name, condition string) {
	name, condition = row.Name, row.Operator
	if row.Subject == "status" || row.Subject == "body" {
		name = row.Subject
	}
	for _, choice := range operatorChoices(row.Subject) {
		if choice.operator == row.Operator && row.Operator != "" {
			condition = choice.label
		}
	}
	return name, condition
}

// expectationOverride gives the app's own file with what it overrides taken in: as a patch, or whole.
func (s *Server) expectationOverride(c echo.Context) error {
	state, err := s.store.Expectations(contextOf(c), projectOf(c).ID)
	if err != nil {
		return err
	}
	if len(state.Overridden()) == 0 {
		return echo.NewHTTPError(http.StatusNotFound, "The app's own file overrides nothing, so there is no patch.")
	}
	adopted, err := state.Source.Adopt(state.Approved)
	if err != nil {
		return err
	}
	if c.QueryParams().Has("whole") {
		return sendExpectationFile(c, path.Base(state.Source.Path), string(adopted))
	}
	return sendExpectationFile(c, "expectations.patch", unifiedDiff(state.Source.Path, string(state.Source.Content), string(adopted)))
}

func sendExpectationFile(c echo.Context, name, text string) error {
	c.Response().Header().Set(echo.HeaderContentDisposition, fmt.Sprintf("attachment; filename=%q", name))
	return c.Blob(http.StatusOK, echo.MIMEOctetStream, []byte(text))
}

func (s *Server) expectationRemove(c echo.Context) error {
	message := "Removed. History has the version before."
	err := s.store.RemoveExpectation(contextOf(c), projectOf(c).ID, userOf(c), c.FormValue("id"), c.FormValue("fingerprint"))
	if conflict, changed := errors.AsType[*store.ExpectationConflict](err); changed {
		message = "Nothing was removed: " + conflict.Error()
	} else if err != nil {
		return err
	}
	return s.done(c, expectationsPath(projectOf(c), declaredSection), message)
}

// expectationCloseOutdated closes those of the named incidents whose check is still not declared.
func (s *Server) expectationCloseOutdated(c echo.Context) error {
	state, err := s.store.Expectations(contextOf(c), projectOf(c).ID)
	if err != nil {
		return err
	}
	outdated, err := s.store.OutdatedIncidents(contextOf(c), state)
	if err != nil {
		return err
	}
	form, err := c.FormParams()
	if err != nil {
		return err
	}
	var ids []int64
	for _, incident := range outdated {
		if slices.Contains(form["incident"], fmt.Sprint(incident.ID)) {
			ids = append(ids, incident.ID)
		}
	}
	closed, err := s.store.ActOnIncidents(
		contextOf(c),
		projectOf(c).ID,
		ids,
		userOf(c),
		store.CloseUnverified("Its expectation was corrected or removed."),
	)
	if err != nil {
		return err
	}
	return s.done(c, expectationsPath(projectOf(c), declaredSection), "Closed "+report.Count(closed, "incident")+".")
}
