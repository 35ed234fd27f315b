package web

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/labstack/echo/v4"

	"reprobe/engine/check/expect"
	"reprobe/store"
	"reprobe/store/incident"
	"reprobe/web/ui"
)

// The pages under a project's expectations, by their address.
const (
	draftsSection   = "/drafts"
	declaredSection = "/declared"
	newFlowSection  = "/flows/new"
	accessSection   = "/access"
	fileSection     = "/file"
	versionsSection = "/versions"
	rejectedSection = "/rejected"
)

// expectationPage is what every one of those pages shows or needs.
type expectationPage struct {
	*store.Expectations
	project *store.Project
	queue   []*store.ExpectationDraft
	section string
	mayEdit bool
	userID  int64
	// outdated are the open incidents of checks that are no longer declared.
	outdated []*incident.Incident
}

func (s *Server) expectationPage(c echo.Context, section string) (*expectationPage, error) {
	state, err := s.store.Expectations(contextOf(c), projectOf(c).ID)
	if err != nil {
		return nil, err
	}
	p := &expectationPage{state, projectOf(c), state.Queue(), section, mayManage(c), userOf(c).ID, nil}
	if p.mayEdit && c.Request().Method == get {
		p.outdated, err = s.store.OutdatedIncidents(contextOf(c), state)
	}
	return p, err
}

func expectationsPath(project *store.Project, rest string) string {
	return fmt.Sprintf("/projects/%d/expectations%s", project.ID, rest)
}

func (p *expectationPage) path(format string, args ...any) string {
	return expectationsPath(p.project, fmt.Sprintf(format, args...))
}

func (p *expectationPage) draftPath(draft *store.ExpectationDraft) string {
	return p.path("%s/%d", draftsSection, draft.ID)
}

func (p *expectationPage) declarationPath(id string) string {
	return p.path("%s/%s", declaredSection, url.PathEscape(id))
}

// editPath leads to where an approved declaration is changed.
func (p *expectationPage) editPath(d *expect.Declaration) string {
	switch {
	case d == nil:
		return p.path(declaredSection)
	case d.Draft:
		return p.path("%s#line-%d", fileSection, d.Line())
	case d.Access() != nil:
		return p.path(accessSection)
	default:
		return p.declarationPath(p.ID(d))
	}
}

func (p *expectationPage) declarationKey(id string) string { return p.storageKey("declared." + id) }

// storageKey names where the browser keeps this user's unsaved text.
func (p *expectationPage) storageKey(what any) string {
	return fmt.Sprintf("reprobe.unsaved.%d.%d.%v", p.userID, p.project.ID, what)
}

func (p *expectationPage) sections() []ui.Link {
	link := func(label, section string, count int) ui.Link {
		l := ui.Link{Label: label, Path: expectationsPath(p.project, section), Current: section == p.section}
		if count > 0 {
			l.Count = strconv.Itoa(count)
		}
		return l
	}
	links := []ui.Link{
		link("Drafts", draftsSection, len(p.queue)),
		link("Declared", declaredSection, len(p.Own.Declarations)+len(p.Approved.Declarations)),
		link("Access", accessSection, 0),
		link("File", fileSection, 0),
		link("History", versionsSection, 0),
	}
	if rejected := len(p.Rejected()); rejected > 0 || p.section == rejectedSection {
		links = append(links, link("Rejected", rejectedSection, rejected))
	}
	return links
}

// expectationsHome leads to the queue while anything waits in it.
func (s *Server) expectationsHome(c echo.Context) error {
	p, err := s.expectationPage(c, draftsSection)
	if err != nil {
		return err
	}
	if len(p.queue) == 0 && len(p.Own.Declarations)+len(p.Approved.Declarations) > 0 {
		p.section = declaredSection
		return s.showDeclared(c, p)
	}
	return s.showQueue(c, p)
}

// savedAnswer tells the page's script where to go after a save.
type savedAnswer struct {
	Location string `json:"location"`
	// Editor is where to go on with what was typed meanwhile, to be kept under Key as a change From what was saved.
	Editor string `json:"editor"`
	Key    string `json:"key"`
	From   string `json:"from"`
}

// afterSave says what was done. When the app's own file overrides what is new
// since before, it says that too, and leads to the page with the patch instead.
// id names the declaration that was saved, and is empty for the whole file.
func (s *Server) afterSave(c echo.Context, before *expectationPage, did, path, id string) error {
	after, err := s.store.Expectations(contextOf(c), before.project.ID)
	if err != nil {
		return err
	}
	message := did + " It applies from the next run."
	if after.Version.Number == before.Version.Number {
		message = "That is how it was saved already."
	}
	for _, d := range after.Overridden() {
		if before.Approved.Find(d.Fingerprint()) == nil {
			message = fmt.Sprintf(
				"%s But %s overrides it on %.200s, so it will not apply there until that file changes.",
				did,
				after.Source.Path,
				d.Label(),
			)
			path = before.path(declaredSection)
		}
	}
	if !wantsJSON(c) {
		return s.done(c, path, message)
	}
	s.flash(c, message)
	answer := savedAnswer{path, before.path(fileSection), before.storageKey("file"), strconv.Itoa(after.Version.Number)}
	if saved := after.Declaration(id); saved != nil {
		answer = savedAnswer{path, before.declarationPath(id), before.declarationKey(id), saved.Fingerprint()}
	}
	answer.Location, answer.Editor = s.options.BasePath+answer.Location, s.options.BasePath+answer.Editor
	return c.JSON(http.StatusOK, answer)
}
