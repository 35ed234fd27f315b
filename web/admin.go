package web

import (
	"github.com/labstack/echo/v4"

	"reprobe/store"
	"reprobe/web/param"
	"reprobe/web/ui"
)

type adminData struct {
	me          *store.User
	users       []store.User
	invitations []store.Link
	signsOn     func(*store.User) bool
	form        formState
}

func (s *Server) adminPage(c echo.Context) error { return s.showAdmin(c, nil) }

func (s *Server) showAdmin(c echo.Context, failure error) (err error) {
	data := adminData{me: userOf(c), signsOn: s.signsOn}
	if data.form, err = formAfter(c, failure); err != nil {
		return err
	}
	if data.users, err = s.store.Users(contextOf(c)); err != nil {
		return err
	}
	if data.invitations, err = s.store.Invitations(contextOf(c)); err != nil {
		return err
	}
	return render(c, data.form.status(), adminView(data))
}

func (s *Server) invitationCreate(c echo.Context) error {
	token, err := s.store.Invite(contextOf(c), userOf(c), c.FormValue("email"), store.Role(c.FormValue("role")))
	if err != nil {
		return s.showAdmin(c, err)
	}
	return s.showOnce(c, "/admin", ui.Secret{
		Title:  "The invitation for " + c.FormValue("email"),
		Advice: "Send them this link. It works once, for 7 days, and is not shown again.",
		Value:  s.absoluteURL(c, WelcomePath(token)),
	})
}

func (s *Server) invitationWithdraw(c echo.Context) error {
	if err := s.store.WithdrawInvitation(contextOf(c), param.ID(c, "invitation")); err != nil {
		return err
	}
	return s.done(c, "/admin", "The invitation is withdrawn.")
}

func (s *Server) userAccess(c echo.Context) error {
	user, err := s.store.User(contextOf(c), param.ID(c, "user"))
	if err != nil {
		return err
	}
	role, disabled := store.Role(c.FormValue("access")), c.FormValue("access") == noAccess
	if disabled {
		role = user.Role
	}
	if s.signsOn(user) && role != user.Role {
		return s.showAdmin(c, &store.Invalid{Message: user.Name + " has their role from their groups at the sign-on provider."})
	}
	if err := s.store.SetAccess(contextOf(c), user.ID, role, disabled); err != nil {
		return s.showAdmin(c, err)
	}
	switch {
	case disabled:
		return s.done(c, "/admin", user.Name+" can no longer sign in or use a token.")
	case user.ID == userOf(c).ID && role != store.Admin:
		return s.done(c, "/", "Your role is now "+string(role)+".")
	case role == store.Owner:
		return s.done(c, "/admin", user.Name+" is now an owner. Name them in the settings of each project that they own.")
	}
	return s.done(c, "/admin", user.Name+" now has the role "+string(role)+".")
}

func (s *Server) userReset(c echo.Context) error {
	user, err := s.store.User(contextOf(c), param.ID(c, "user"))
	if err != nil {
		return err
	}
	if s.signsOn(user) {
		return s.showAdmin(c, &store.Invalid{Message: user.Name + " signs in through the provider, which a password would get round."})
	}
	token, err := s.store.ResetToken(contextOf(c), userOf(c), user.Email)
	if err != nil {
		return s.showAdmin(c, err)
	}
	return s.showOnce(c, "/admin", ui.Secret{
		Title:  "The password link for " + user.Name,
		Advice: "Send them this link. It works once, for 24 hours, and is not shown again.",
		Value:  s.absoluteURL(c, WelcomePath(token)),
	})
}
