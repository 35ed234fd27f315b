package api

import (
	"fmt"
	"net/http"
	"time"

	"reprobe/store"
)

type projectDocument struct {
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

func (c *Call) projectJSON(p *store.Project) projectDocument {
	address := c.Root + fmt.Sprintf("/projects/%d", p.ID)
	return projectDocument{p.ID, p.Name, p.Source, p.Branch, p.Open, p.Edges, p.Schedule, address, p.CreatedAt.UTC()}
}

// ListProjects gives the projects that the caller may see.
func ListProjects(c *Call) error {
	projects, err := c.Store.Projects(c.ctx(), c.Visible)
	if err != nil {
		return err
	}
	list := page[projectDocument]{Items: []projectDocument{}}
	for _, project := range projects {
		list.Items = append(list.Items, c.projectJSON(&project))
	}
	return c.JSON(http.StatusOK, list)
}

// ShowProject gives one project.
func ShowProject(c *Call) error {
	return c.JSON(http.StatusOK, c.projectJSON(c.Project))
}

// CreateProject adds a project, which is private unless the body says otherwise.
func CreateProject(c *Call) error {
	var body struct {
		Name, Source, Branch string
		Username, Token      string
		Edges                *bool
		Open                 bool
	}
	if err := c.readJSON(&body, true); err != nil {
		return err
	}
	git := store.GitCredentials{Username: body.Username, Password: body.Token}
	location := store.Location{Name: body.Name, Source: body.Source, Branch: body.Branch, Git: git}
	project, err := c.Store.RegisterProject(c.ctx(), location, c.DataDir, body.Open)
	if err != nil {
		return err
	}
	if project.Edges = body.Edges == nil || *body.Edges; !project.Edges {
		if err := c.Store.SetEdges(c.ctx(), project.ID, false); err != nil {
			return err
		}
	}
	return c.JSON(http.StatusCreated, c.projectJSON(project))
}
