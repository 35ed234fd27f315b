package web

import (
	"encoding/base64"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"reprobe/web/ui"
)

const (
	sessionCookie = "reprobe_session"
	csrfCookie    = "reprobe_csrf"
	flashCookie   = "reprobe_flash"

	secureKey = "secure"
)

// setCookie deletes the cookie when its lifetime is negative.
func setCookie(c echo.Context, name, value string, lifetime time.Duration) {
	cookie := &http.Cookie{
		Name:     name,
		Value:    value,
		Path:     ui.RequestFrom(contextOf(c)).BasePath + "/",
		MaxAge:   int(lifetime.Seconds()),
		HttpOnly: true,
		Secure:   c.Get(secureKey) == true,
		SameSite: http.SameSiteLaxMode,
	}
	if lifetime < 0 {
		cookie.MaxAge = -1
	}
	c.SetCookie(cookie)
}

func cookieValue(c echo.Context, name string) string {
	cookie, err := c.Cookie(name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

// flash leaves a sentence for the next page.
func (s *Server) flash(c echo.Context, text string) {
	setCookie(c, flashCookie, base64.RawURLEncoding.EncodeToString([]byte(text)), time.Minute)
}

func flashOf(c echo.Context) string {
	text, _ := base64.RawURLEncoding.DecodeString(cookieValue(c, flashCookie))
	return strings.ToValidUTF8(string(text), "")
}
