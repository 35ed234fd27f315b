package web

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"reprobe/store"
)

const tooManyAttempts = "There have been too many wrong attempts. Try again in 15 minutes."

type signInData struct {
	next, email, problem string
	signOn               bool
	signOnProblem        string
}

func (s *Server) signInForm(c echo.Context, problem string) templ.Component {
	return signInView(signInData{next: nextPath(c), email: c.Request().PostFormValue("email"), problem: problem, signOn: s.provider != nil})
}

func (s *Server) signInPage(c echo.Context) error {
	if err := s.identify(c); err != nil {
		return err
	}
	if userOf(c) != nil {
		return s.redirect(c, nextPath(c))
	}
	setUp, err := s.store.HasUsers(contextOf(c))
	if err != nil {
		return err
	}
	if !setUp && s.provider == nil {
		return render(c, http.StatusOK, notSetUpView())
	}
	return render(c, http.StatusOK, s.signInForm(c, ""))
}

func (s *Server) signIn(c echo.Context) error {
	user, err := s.store.CheckPassword(contextOf(c), c.FormValue("email"), c.FormValue("password"), c.RealIP())
	switch {
	case errors.Is(err, store.ErrWrongPassword):
		return render(c, http.StatusUnprocessableEntity, s.signInForm(c, "The email or the password is wrong."))
	case errors.Is(err, store.ErrTooManyAttempts):
		return render(c, http.StatusTooManyRequests, s.signInForm(c, tooManyAttempts))
	case err != nil:
		return err
	}
	if err := s.startSession(c, user); err != nil {
		return err
	}
	return s.redirect(c, nextPath(c))
}

func (s *Server) signOut(c echo.Context) error {
	if err := s.store.EndSession(contextOf(c), cookieValue(c, sessionCookie)); err != nil {
		return err
	}
	setCookie(c, sessionCookie, "", -1)
	return s.done(c, "/sign-in", "You are signed out.")
}

// startSession replaces whatever session the browser had.
func (s *Server) startSession(c echo.Context, user *store.User) error {
	if err := s.store.EndSession(contextOf(c), cookieValue(c, sessionCookie)); err != nil {
		return err
	}
	token, err := s.store.StartSession(contextOf(c), user.ID)
	if err != nil {
		return err
	}
	setCookie(c, sessionCookie, token, store.SessionLifetime)
	return nil
}

// nextPath is where to go after signing in, and never another site.
func nextPath(c echo.Context) string { return ownPath(c.FormValue("next")) }

func ownPath(next string) string {
	if _, err := url.Parse(next); err != nil || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.Contains(next, `\`) {
		return "/"
	}
	return next
}
