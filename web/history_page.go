package web

import (
	"errors"
	"maps"
	"mime"
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"reprobe/store"
	"reprobe/web/param"
	"reprobe/web/ui"
)

// listing is a page that exists for one project and for all, with its filters in its address.
type listing struct {
	// project is nil for all projects.
	project *store.Project
	tab     ui.Tab
	query   url.Values
}

func listingOf(c echo.Context, tab ui.Tab) listing {
	return listing{projectOf(c), tab, c.QueryParams()}
}

func (l listing) projectID() int64 {
	if l.project == nil {
		return 0
	}
	return l.project.ID
}

func (l listing) frame() *ui.Project {
	if l.project == nil {
		return nil
	}
	return &ui.Project{ID: l.project.ID, Name: l.project.Name}
}

func (l listing) path() string {
	if l.project == nil {
		return string(l.tab)
	}
	return l.frame().Path(l.tab)
}

// with gives the page's address with some names set to new values; an empty value drops its name.
func (l listing) with(pairs ...string) string { return l.path() + l.queryWith(pairs...) }

func (l listing) queryWith(pairs ...string) string {
	query := url.Values{}
	maps.Copy(query, l.query)
	for i := 0; i < len(pairs); i += 2 {
		query.Set(pairs[i], pairs[i+1])
	}
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	if len(query) == 0 {
		return ""
	}
	return "?" + query.Encode()
}

// sibling is another listing of the same project or projects, without filters.
func (l listing) sibling(tab ui.Tab) listing { return listing{project: l.project, tab: tab} }

// projectNames names the projects that a listing can show.
func (s *Server) projectNames(c echo.Context) (map[int64]string, error) {
	return s.store.ProjectNames(contextOf(c), visibleOf(c))
}

// queryChoice reads one of some options from the address. The first is the default.
func queryChoice(c echo.Context, name string, options []ui.Option) (string, error) {
	values := make([]string, len(options))
	for i, option := range options {
		values[i] = option.Value
	}
	return param.OneOf(c, name, values...)
}

// unlessAbsent treats a row that is not there as no error.
func unlessAbsent[T any](row T, err error) (T, error) {
	if errors.Is(err, store.ErrNotFound) {
		return row, nil
	}
	return row, err
}

func sendFile(c echo.Context, name, contentType string, content []byte) error {
	c.Response().Header().Set(echo.HeaderContentDisposition, mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	return c.Blob(http.StatusOK, contentType, content)
}
