package web

import (
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"reprobe/web/static"
)

const (
	get  = http.MethodGet
	post = http.MethodPost
)

// routes is every address that the server answers, with who may use it.
// A :project or :run in a path is loaded before the handler is called.
func (s *Server) routes() []route {
	return slices.Concat(s.accountRoutes(), s.projectRoutes(), s.historyRoutes(), s.expectationRoutes(), s.auditRoutes(), s.apiRoutes())
}

func (s *Server) accountRoutes() []route {
	return []route{
		{get, healthPath, anyone, s.health},
		{get, "/static/*", anyone, echo.WrapHandler(http.StripPrefix("/static/", static.Handler()))},
		{get, "/sign-in", anyone, s.signInPage},
		{post, "/sign-in", anyone, s.signIn},
		{post, "/sign-out", viewer, s.signOut},
		{get, "/welcome/:token", anyone, s.welcomePage},
		{post, "/welcome/:token", anyone, s.welcome},
	}
}

func (s *Server) projectRoutes() []route {
	return []route{
		{post, "/projects/:project/runs", owner, s.runStart},
		{post, "/runs/:run/cancel", owner, s.runCancel},
	}
}

func (s *Server) historyRoutes() []route {
	return []route{}
}

func (s *Server) expectationRoutes() []route {
	return []route{}
}

func (s *Server) auditRoutes() []route {
	return []route{}
}

func (s *Server) apiRoutes() []route {
	return []route{}
}
