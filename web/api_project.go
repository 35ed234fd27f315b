package web

import (
	"fmt"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"reprobe/store"
)

type apiProject struct {
	ID        int64     `json:"id"`
	Name      string    `json:"name"`
	Source    string    `json:"source"`
	Branch    string    `json:"branch"`
	Open      bool      `json:"open"`
	Edges     bool      `json:"edges"`
	Schedule  string    `json:"schedule"`
	URL       string    `json:"url"`
	CreatedAt time.Time `json:"createdAt"`
}

func (s *Server) projectJSON(c echo.Context, p *store.Project) apiProject {
	page := s.absoluteURL(c, fmt.Sprintf("/projects/%d", p.ID))
	return apiProject{p.ID, p.Name, p.Source, p.Branch, p.Open, p.Edges, p.Schedule, page, p.CreatedAt.UTC()}
}

func (s *Server) apiProjectList(c echo.Context) error {
	projects, err := s.store.Projects(contextOf(c), visibleOf(c))
	if err != nil {
		return err
	}
	list := apiList[apiProject]{Items: []apiProject{}}
	for _, project := range projects {
		list.Items = append(list.Items, s.projectJSON(c, &project))
	}
	return c.JSON(http.StatusOK, list)
}

func (s *Server) apiProjectShow(c echo.Context) error {
	return c.JSON(http.StatusOK, s.projectJSON(c, projectOf(c)))
}

func (s *Server) apiProjectCreate(c echo.Context) error {
	var body struct {
		Name, Source, Branch string
		Username, Token      string
		Edges                *bool
		Open                 bool
	}
	if err := readJSON(c, &body, true); err != nil {
		return err
	}
	git := store.GitCredentials{Username: body.Username, Password: body.Token}
	project, err := s.addProject(c, store.Location{Name: body.Name, Source: body.Source, Branch: body.Branch, Git: git}, body.Open)
	if err != nil {
		return err
	}
	if project.Edges = body.Edges == nil || *body.Edges; !project.Edges {
		if err := s.store.SetEdges(contextOf(c), project.ID, false); err != nil {
			return err
		}
	}
	return c.JSON(http.StatusCreated, s.projectJSON(c, project))
}
