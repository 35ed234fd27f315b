package client

import (
	"context"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Project is one of the server's projects.
type Project struct {
	ID     int64
	Name   string
	Source string
}

// FindProject takes a project's name or id. Given the full path of a folder, it
// takes the project with that source, or else the one named as the folder is.
func (c *Client) FindProject(ctx context.Context, wanted string) (Project, error) {
	var list struct{ Items []Project }
	if err := c.do(ctx, http.MethodGet, "/projects", nil, &list); err != nil {
		return Project{}, err
	}
	name := wanted
	if filepath.IsAbs(wanted) {
		name = filepath.Base(wanted)
	}
	for _, matches := range []func(Project) bool{
		func(p Project) bool { return p.Source == wanted },
		func(p Project) bool { return strings.EqualFold(p.Name, name) },
		func(p Project) bool { return strconv.FormatInt(p.ID, 10) == wanted },
	} {
		found := slices.DeleteFunc(slices.Clone(list.Items), func(p Project) bool { return !matches(p) })
		if len(found) == 1 {
			return found[0], nil
		}
	}
	if len(list.Items) == 0 {
		return Project{}, inputErrorf("%s has no projects yet; an admin can add one there", c.server)
	}
	var names []string
	for _, project := range list.Items {
		names = append(names, strconv.Quote(project.Name))
	}
	return Project{}, inputErrorf("%s has no project called %q; give --project one of %s", c.server, name, strings.Join(names, ", "))
}
