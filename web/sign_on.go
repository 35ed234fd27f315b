package web

import (
	"cmp"
	"errors"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"reprobe/store"
)

const (
	signOnPath = "/sign-in/oidc"
	// SignOnCallbackPath is the redirect URI to register with the provider, below the public URL.
	SignOnCallbackPath = signOnPath + "/callback"
	signOnPatience     = 15 * time.Minute
)

// signOnBegin is a link and not a form, since the content security policy lets no form lead to another site.
func (s *Server) signOnBegin(c echo.Context) error {
	if s.provider == nil {
		return echo.ErrNotFound
	}
	attempt, address, err := s.provider.begin(contextOf(c), s.absoluteURL(c, SignOnCallbackPath), nextPath(c))
	if err != nil {
		return s.signOnFailed(c, nextPath(c), err)
	}
	setJSONCookie(c, signOnCookie, attempt, signOnPatience)
	return c.Redirect(http.StatusSeeOther, address)
}

func (s *Server) signOnFinish(c echo.Context) error {
	if s.provider == nil {
		return echo.ErrNotFound
	}
	attempt := jsonCookie[signOnAttempt](c, signOnCookie)
	next := ownPath(attempt.Next)
	if !sameSecret(c.QueryParam("state"), attempt.State) {
		return s.signOnFailed(c, next, &store.Invalid{Message: "That sign-in has expired, or began in another browser. Try again."})
	}
	setCookie(c, signOnCookie, "", -1)
	if refusal := c.QueryParam("error"); refusal != "" {
		return s.signOnFailed(c, next, &store.Invalid{Message: "The provider refused: " + cmp.Or(c.QueryParam("error_description"), refusal)})
	}
	identity, err := s.provider.identify(contextOf(c), s.absoluteURL(c, SignOnCallbackPath), c.QueryParam("code"), attempt)
	if err != nil {
		return s.signOnFailed(c, next, err)
	}
	user, err := s.store.SignOn(contextOf(c), identity)
	if err != nil {
		s.log.Info("single sign-on refused", "email", identity.Email, "groups", identity.Groups, "reason", err)
		return s.signOnFailed(c, next, err)
	}
	if err := s.startSession(c, user); err != nil {
		return err
	}
	return s.redirect(c, next)
}

// signOnFailed tells the person what they can act on, and leaves the rest to the log.
func (s *Server) signOnFailed(c echo.Context, next string, failure error) error {
	status, problem := http.StatusBadGateway, "Single sign-on failed. The server's log has the cause."
	if refused, ok := errors.AsType[*store.Invalid](failure); ok {
		status, problem = http.StatusForbidden, refused.Message
	} else {
		s.log.Error("single sign-on failed", "error", failure)
	}
	return render(c, status, signInView(signInData{next: next, signOn: true, signOnProblem: problem}))
}

// signsOn says that the provider, and no admin, decides the user's role and way in.
func (s *Server) signsOn(user *store.User) bool { return s.provider != nil && user.SignsOn() }
