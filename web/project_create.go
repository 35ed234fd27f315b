package web

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/labstack/echo/v4"

	"reprobe/store"
)

func (s *Server) projectNewPage(c echo.Context) error {
	return render(c, http.StatusOK, projectNewView(formState{}))
}

func (s *Server) projectCreate(c echo.Context) error {
	project, err := s.addProject(c, postedLocation(c), c.FormValue("open") == "on")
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

func (s *Server) addProject(c echo.Context, location store.Location, open bool) (_ *store.Project, err error) {
	if location.Source, err = s.resolveSource(location.Source); err != nil {
		return nil, err
	}
	project, err := s.store.CreateProject(contextOf(c), location)
	if err != nil || !open {
		return project, err
	}
	project.Open = true
	return project, s.store.SetOpen(contextOf(c), project.ID, true)
}

// resolveSource gives the full path of a folder that can be run, and leaves a git URL to the store.
func (s *Server) resolveSource(source string) (string, error) {
	source = strings.TrimSpace(source)
	if source == "" || store.IsGitURL(source) {
		return source, nil
	}
	refuse := func(format string, args ...any) (string, error) {
		return "", &store.Invalid{Field: "source", Message: fmt.Sprintf(format, args...)}
	}
	if rest, ok := strings.CutPrefix(source, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			source = filepath.Join(home, rest)
		}
	}
	folder, err := filepath.Abs(source)
	if err != nil {
		return "", err
	}
	_, err = os.ReadDir(folder)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return refuse("The server has no folder %s. Give a folder's full path, or a git URL that begins with https://.", folder)
	case err != nil:
		return refuse("The server cannot read that as a folder: %v.", err)
	case s.options.DataDir != "" && (holds(folder, s.options.DataDir) || holds(s.options.DataDir, folder)):
		return refuse("That folder overlaps Reprobe's data folder, %s, which no app may see.", s.options.DataDir)
	}
	return folder, nil
}

// holds says whether inner is outer, or lies within it, once links are followed.
func holds(outer, inner string) bool {
	outer, outerErr := filepath.EvalSymlinks(outer)
	inner, innerErr := filepath.EvalSymlinks(inner)
	relative, err := filepath.Rel(outer, inner)
	return errors.Join(outerErr, innerErr, err) == nil && filepath.IsLocal(relative)
}
