package web

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"reprobe/store"
)

const tooManyAttempts = "There have been too many wrong attempts. Try again in 15 minutes."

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
	if !setUp {
		return render(c, http.StatusOK, notSetUpView())
	}
	return render(c, http.StatusOK, signInView(nextPath(c), "", ""))
}

func (s *Server) signIn(c echo.Context) error {
	email := c.FormValue("email")
	user, err := s.store.CheckPassword(contextOf(c), email, c.FormValue("password"), c.RealIP())
	switch {
	case errors.Is(err, store.ErrWrongPassword):
		return render(c, http.StatusUnprocessableEntity, signInView(nextPath(c), email, "The email or the password is wrong."))
	case errors.Is(err, store.ErrTooManyAttempts):
		return render(c, http.StatusTooManyRequests, signInView(nextPath(c), email, tooManyAttempts))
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
func nextPath(c echo.Context) string {
	next := c.FormValue("next")
	if _, err := url.Parse(next); err != nil || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.Contains(next, `\`) {
		return "/"
	}
	return next
}
