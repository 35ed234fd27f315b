package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"reprobe/store"
)

func (s *Server) projectNewPage(c echo.Context) error {
	return render(c, http.StatusOK, projectNewView(formState{}))
}

func (s *Server) projectCreate(c echo.Context) error {
	project, err := s.store.RegisterProject(contextOf(c), postedLocation(c), s.options.DataDir, c.FormValue("open") == "on")
	if err != nil {
		return showAgain(c, err, projectNewView)
	}
	if c.FormValue("then") == "run" {
		return s.runAndWatch(c, project, "")
	}
	return s.done(c, settingsPath(project, ""), project.Name+" is added, and has not run yet.")
}

func postedLocation(c echo.Context) store.Location {
	return store.Location{
		Name: c.FormValue("name"), Source: c.FormValue("source"), Branch: c.FormValue("branch"),
		Git: store.GitCredentials{Username: c.FormValue("username"), Password: c.FormValue("token")},
	}
}
