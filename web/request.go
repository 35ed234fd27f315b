package web

import (
	"context"
	"net/http"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"reprobe/store"
	"reprobe/web/ui"
)

const (
	userKey    = "user"
	projectKey = "project"
	runKey     = "run"
	managesKey = "manages"
	visibleKey = "visible"
)

func contextOf(c echo.Context) context.Context { return c.Request().Context() }

// userOf is nil on a route that is open to anyone.
func userOf(c echo.Context) *store.User {
	user, _ := c.Get(userKey).(*store.User)
	return user
}

// projectOf is the path's :project, or the project of its :run.
func projectOf(c echo.Context) *store.Project {
	project, _ := c.Get(projectKey).(*store.Project)
	return project
}

func runOf(c echo.Context) *store.Run {
	run, _ := c.Get(runKey).(*store.Run)
	return run
}

// visibleOf is the projects that the answer may tell of. Every query across projects takes it.
func visibleOf(c echo.Context) store.Visible {
	visible, _ := c.Get(visibleKey).(store.Visible)
	return visible
}

// mayManage says whether the user is an admin or an owner of projectOf(c).
func mayManage(c echo.Context) bool { return c.Get(managesKey) == true }

func wantsJSON(c echo.Context) bool {
	return forPrograms(c.Request().URL.Path) || strings.Contains(c.Request().Header.Get(echo.HeaderAccept), echo.MIMEApplicationJSON)
}

// amendPage changes what templates know of the request.
func amendPage(c echo.Context, amend func(*ui.Request)) {
	page := ui.RequestFrom(contextOf(c))
	amend(&page)
	c.SetRequest(c.Request().WithContext(ui.WithRequest(contextOf(c), page)))
}

// render answers with a page or a fragment, whole or not at all.
func render(c echo.Context, status int, component templ.Component) error {
	provideCSRF(c)
	buffer := templ.GetBuffer()
	defer templ.ReleaseBuffer(buffer)
	if err := component.Render(contextOf(c), buffer); err != nil {
		return err
	}
	if ui.RequestFrom(contextOf(c)).Flash != "" {
		setCookie(c, flashCookie, "", -1)
	}
	if ui.RequestFrom(contextOf(c)).Secret.Value != "" {
		setCookie(c, secretCookie, "", -1)
	}
	return c.HTMLBlob(status, buffer.Bytes())
}

// redirect sends the browser to a path of the dashboard.
func (s *Server) redirect(c echo.Context, path string) error {
	return c.Redirect(http.StatusSeeOther, s.options.BasePath+path)
}

// done says what an action did, on the page that it leads to.
func (s *Server) done(c echo.Context, path, text string) error {
	s.flash(c, text)
	return s.redirect(c, path)
}
