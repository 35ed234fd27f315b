package web

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"reprobe/store"
	"reprobe/web/param"
	"reprobe/web/ui"
)

type accountData struct {
	user      *store.User
	tokens    []store.APIToken
	serverURL string
	form      formState
}

func (s *Server) accountPage(c echo.Context) error { return s.showAccount(c, nil) }

// showAccount shows the page, perhaps with why a form was refused.
func (s *Server) showAccount(c echo.Context, failure error) (err error) {
	data := accountData{user: userOf(c), serverURL: s.absoluteURL(c, "")}
	if data.form, err = formAfter(c, failure); err != nil {
		return err
	}
	if data.tokens, err = s.store.Tokens(contextOf(c), data.user.ID); err != nil {
		return err
	}
	return render(c, data.form.status(), accountView(data))
}

func (s *Server) accountRename(c echo.Context) error {
	if err := s.store.RenameUser(contextOf(c), userOf(c).ID, c.FormValue("name")); err != nil {
		return s.showAccount(c, err)
	}
	return s.done(c, "/account", "Your name is saved.")
}

func (s *Server) accountPassword(c echo.Context) error {
	user, err := s.store.CheckPassword(contextOf(c), userOf(c).Email, c.FormValue("current"), c.RealIP())
	switch {
	case errors.Is(err, store.ErrWrongPassword):
		err = &store.Invalid{Field: "current", Message: "That is not your current password."}
	case errors.Is(err, store.ErrTooManyAttempts):
		err = echo.NewHTTPError(http.StatusTooManyRequests, tooManyAttempts)
	case err == nil:
		err = s.store.SetPassword(contextOf(c), user, c.FormValue("password"))
	}
	if err != nil {
		return s.showAccount(c, err)
	}
	if err := s.startSession(c, user); err != nil {
		return err
	}
	return s.done(c, "/account", "Your password is changed, and you are signed out everywhere else.")
}

func (s *Server) tokenCreate(c echo.Context) error {
	token, err := s.store.CreateToken(contextOf(c), userOf(c).ID, c.FormValue("label"))
	if err != nil {
		return s.showAccount(c, err)
	}
	return s.showOnce(c, "/account", ui.Secret{
		Title: "Your new token", Advice: "Copy it now: it is not shown again. Give it to programs as REPROBE_TOKEN.", Value: token,
	})
}

func (s *Server) tokenRevoke(c echo.Context) error {
	if err := s.store.RevokeToken(contextOf(c), userOf(c).ID, param.ID(c, "token")); err != nil {
		return err
	}
	return s.done(c, "/account", "The token no longer works.")
}
