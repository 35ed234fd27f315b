package web

import (
	"context"
	"crypto/sha256"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"reprobe/web/ui"
)

// once handles a form that is sent twice from one page, as by a double click, a single time.
// Both requests get the same redirect and cookies, since a browser heeds only the second answer.
func (s *Server) once(c echo.Context, handle echo.HandlerFunc) error {
	request := c.Request()
	// A form that asks for JSON is a script's, and stays on its page.
	if request.Method != post || wantsJSON(c) || request.PostFormValue(ui.PageField) == "" {
		return handle(c)
	}
	key := sha256.Sum256([]byte(strings.Join([]string{cookieValue(c, sessionCookie), request.URL.RequestURI(), request.PostForm.Encode()}, "\n")))
	earlier, err := s.store.BeginSubmission(contextOf(c), key[:])
	if err != nil {
		return err
	}
	if earlier != "" {
		return replayRedirect(c, earlier)
	}
	// The browser hangs up on the first request when it sends the second.
	c.SetRequest(request.WithContext(context.WithoutCancel(contextOf(c))))
	defer func() {
		if err := s.store.EndSubmission(contextOf(c), key[:], recordRedirect(c.Response())); err != nil {
			s.log.Warn("a form's answer was not recorded", "error", err)
		}
	}()
	return handle(c)
}

// recordRedirect gives the address and then the cookies, one to a line. A form that was refused changed nothing, and gives "".
func recordRedirect(answer *echo.Response) string {
	if answer.Status != http.StatusSeeOther {
		return ""
	}
	return strings.Join(append([]string{answer.Header().Get(echo.HeaderLocation)}, answer.Header().Values(echo.HeaderSetCookie)...), "\n")
}

func replayRedirect(c echo.Context, recorded string) error {
	lines := strings.Split(recorded, "\n")
	for _, cookie := range lines[1:] {
		c.Response().Header().Add(echo.HeaderSetCookie, cookie)
	}
	return c.Redirect(http.StatusSeeOther, lines[0])
}
