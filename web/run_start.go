package web

import (
	"fmt"

	"github.com/labstack/echo/v4"

	"reprobe/store"
)

func (s *Server) runStart(c echo.Context) error {
	if c.FormValue("edges") == "on" {
		if err := s.store.SetEdges(contextOf(c), projectOf(c).ID, true); err != nil {
			return err
		}
	}
	return s.runAndWatch(c, projectOf(c), c.FormValue("branch"))
}

// runAndWatch starts a run and leads to its page.
func (s *Server) runAndWatch(c echo.Context, project *store.Project, branch string) error {
	run, err := s.store.StartRun(contextOf(c), project.ID, store.RunRequest{Trigger: store.ByButton, By: userOf(c), Branch: branch})
	if err != nil {
		return err
	}
	return s.redirect(c, fmt.Sprintf("/runs/%d", run.ID))
}

func (s *Server) runCancel(c echo.Context) error {
	if err := s.store.CancelRun(contextOf(c), runOf(c).ID, userOf(c)); err != nil {
		return err
	}
	return s.redirect(c, fmt.Sprintf("/runs/%d", runOf(c).ID))
}
