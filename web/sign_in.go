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
		return render(c, http.StatusTooManyRequests, signInView(nextPath(c), email, "There have been too many wrong attempts. Try again in 15 minutes."))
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

// WelcomePath is the page, below the base path, on which a link's token is used.
func WelcomePath(token string) string { return "/welcome/" + token }

var errLinkGone = echo.NewHTTPError(http.StatusGone, "It has been used, withdrawn or replaced, or it has expired. Sign in if you have an account, or ask an admin for a new link.")

func (s *Server) welcomePage(c echo.Context) error {
	link, err := s.store.Link(contextOf(c), c.Param("token"))
	if errors.Is(err, store.ErrNotFound) {
		return errLinkGone
	}
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, welcomeView(c.Param("token"), link, formState{}))
}

func (s *Server) welcome(c echo.Context) error {
	token := c.Param("token")
	link, err := s.store.Link(contextOf(c), token)
	var user *store.User
	if err == nil {
		account := store.Account{Email: c.FormValue("email"), Name: c.FormValue("name"), Password: c.FormValue("password")}
		user, err = s.store.UseLink(contextOf(c), token, account)
	}
	if errors.Is(err, store.ErrNotFound) {
		return errLinkGone
	}
	if err != nil {
		return showAgain(c, err, func(form formState) templ.Component { return welcomeView(token, link, form) })
	}
	if err := s.startSession(c, user); err != nil {
		return err
	}
	return s.redirect(c, "/")
}
