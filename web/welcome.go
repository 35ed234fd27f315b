package web

import (
	"errors"
	"net/http"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"reprobe/store"
)

// WelcomePath is the page, below the base path, on which a link's token is used.
func WelcomePath(token string) string { return "/welcome/" + token }

var errLinkGone = echo.NewHTTPError(
	http.StatusGone,
	"It has been used, withdrawn or replaced, or it has expired. Sign in if you have an account, or ask an admin for a new link.",
)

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
