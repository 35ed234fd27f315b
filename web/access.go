package web

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"reprobe/store"
	"reprobe/web/param"
	"reprobe/web/ui"
)

// access says who may use a route. The zero value is refused at start-up.
type access string

const (
	anyone access = "anyone"
	// viewer is everybody who is signed in, and may see the project that the path names, if it names one.
	viewer access = "viewer"
	// owner is an admin, or an owner of the project that the path names.
	owner access = "owner"
	admin access = "admin"
)

type route struct {
	method, path string
	who          access
	handle       echo.HandlerFunc
}

func (r route) check() error {
	switch {
	case r.who == "":
		return fmt.Errorf("route %s does not say who may use it", r.path)
	case r.who == owner && !strings.Contains(r.path, ":project") && !strings.Contains(r.path, ":run"):
		return fmt.Errorf("route %s is for owners, and names no project or run", r.path)
	}
	return nil
}

// forPrograms says that a path is called with a token or signature, and never with cookies.
func forPrograms(path string) bool { return strings.HasPrefix(path, "/api/") || path == "/metrics" }

// admit lets through those whom the route is for.
func (s *Server) admit(r route) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			if r.who != anyone {
				if err := s.identify(c); err != nil {
					return err
				}
				if userOf(c) == nil {
					return s.askToSignIn(c)
				}
			}
			if err := s.loadSubjects(c); err != nil {
				return err
			}
			switch {
			case r.who == admin && userOf(c).Role != store.Admin:
				return echo.NewHTTPError(http.StatusForbidden, "Only an admin may do that.")
			case r.who == owner && !mayManage(c):
				return echo.NewHTTPError(http.StatusForbidden, "Only an owner of this project, or an admin, may do that.")
			}
			if err := s.checkCSRF(c); err != nil {
				return err
			}
			if err := s.findVisible(c); err != nil {
				return err
			}
			return s.once(c, next)
		}
	}
}

// identify finds who is asking, if anybody is.
func (s *Server) identify(c echo.Context) error {
	user, err := s.findUser(c)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	c.Set(userKey, user)
	amendPage(c, func(page *ui.Request) {
		page.User, page.Admin, page.Warning = user.Name, user.Role == store.Admin, s.options.Warning
	})
	return nil
}

func (s *Server) findUser(c echo.Context) (*store.User, error) {
	if !forPrograms(c.Request().URL.Path) {
		if token := cookieValue(c, sessionCookie); token != "" {
			return s.store.SessionUser(contextOf(c), token)
		}
		return nil, store.ErrNotFound
	}
	scheme, token, _ := strings.Cut(c.Request().Header.Get(echo.HeaderAuthorization), " ")
	token = strings.TrimSpace(token)
	switch {
	case !strings.EqualFold(scheme, "Bearer") || token == "":
		return nil, store.ErrNotFound
	case sameSecret(token, s.options.AdminToken):
		return &store.User{Name: "The admin token", Role: store.Admin}, nil
	}
	return s.store.TokenUser(contextOf(c), token)
}

func sameSecret(given, known string) bool {
	return known != "" && subtle.ConstantTimeCompare([]byte(given), []byte(known)) == 1
}

func (s *Server) askToSignIn(c echo.Context) error {
	request := c.Request()
	switch {
	case forPrograms(request.URL.Path):
		c.Response().Header().Set(echo.HeaderWWWAuthenticate, "Bearer")
		return echo.NewHTTPError(http.StatusUnauthorized, "This needs a valid API token, as the header Authorization: Bearer TOKEN.")
	case wantsJSON(c) || c.IsWebSocket():
		return echo.NewHTTPError(http.StatusUnauthorized, "You are signed out.")
	case request.Method != get:
		return echo.NewHTTPError(
			http.StatusUnauthorized,
			"You are signed out, so nothing was changed. Sign in in another tab and reload this one, and what you typed is sent again.",
		)
	case request.URL.RequestURI() == "/":
		return s.redirect(c, "/sign-in")
	}
	return s.redirect(c, "/sign-in?next="+url.QueryEscape(request.URL.RequestURI()))
}

// loadSubjects loads the run and the project that the path names. To a user who may not see them, they do not exist.
func (s *Server) loadSubjects(c echo.Context) error {
	projectID := param.ID(c, "project")
	inProject := strings.Contains(c.Path(), ":project")
	if strings.Contains(c.Path(), ":run") {
		run, err := s.store.Run(contextOf(c), param.ID(c, "run"))
		if err != nil {
			return err
		}
		if inProject && run.ProjectID != projectID {
			return store.ErrNotFound
		}
		c.Set(runKey, run)
		projectID = run.ProjectID
	} else if !inProject && strings.Contains(c.Path(), ":incident") {
		var err error
		if projectID, err = s.store.ProjectOfIncident(contextOf(c), param.ID(c, "incident")); err != nil {
			return err
		}
	} else if !inProject && strings.Contains(c.Path(), ":comparison") {
		var err error
		if projectID, err = s.store.ProjectOfComparison(contextOf(c), param.ID(c, "comparison")); err != nil {
			return err
		}
	} else if !inProject {
		return nil
	}
	project, level, err := s.projectFor(c, userOf(c), projectID)
	if err != nil {
		return err
	}
	c.Set(projectKey, project)
	c.Set(managesKey, level == store.MayManage)
	return nil
}

// projectFor gives ErrNotFound for a project that the user may not see. Use it for any id that does not come from the path.
// On a route for anyone the user is nil, and gets only an open project.
func (s *Server) projectFor(c echo.Context, user *store.User, id int64) (*store.Project, store.Level, error) {
	project, err := s.store.Project(contextOf(c), id)
	if err != nil {
		return nil, store.NoAccess, err
	}
	level, err := s.store.LevelOf(contextOf(c), user, project)
	if err == nil && level == store.NoAccess && (user != nil || !project.Open) {
		err = store.ErrNotFound
	}
	return project, level, err
}

// findVisible works out the projects that the request may show: the one that it names, or else all that its user may see.
func (s *Server) findVisible(c echo.Context) (err error) {
	var visible store.Visible
	if project := projectOf(c); project != nil {
		visible = store.OneProject(project.ID)
	} else if user := userOf(c); user != nil {
		visible, err = s.store.VisibleTo(contextOf(c), user)
	}
	c.Set(visibleKey, visible)
	return err
}
