package web

import (
	"encoding/base64"
	"encoding/json"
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
	signOnCookie  = "reprobe_sign_on"
	secretCookie  = "reprobe_shown_once"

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

// showOnce leads to a page that shows a secret. Since that page is a GET, reloading it makes no new one.
func (s *Server) showOnce(c echo.Context, path string, secret ui.Secret) error {
	setJSONCookie(c, secretCookie, pendingSecret{path, secret}, time.Minute)
	return s.redirect(c, path)
}

type pendingSecret struct {
	Path   string
	Secret ui.Secret
}

// secretOf keeps a secret for the page that it was meant for, so that another tab does not use it up.
func secretOf(c echo.Context) ui.Secret {
	if pending := jsonCookie[pendingSecret](c, secretCookie); pending.Path == c.Request().URL.Path {
		return pending.Secret
	}
	return ui.Secret{}
}

func setJSONCookie(c echo.Context, name string, value any, lifetime time.Duration) {
	encoded, _ := json.Marshal(value) // Callers pass structs of strings.
	setCookie(c, name, base64.RawURLEncoding.EncodeToString(encoded), lifetime)
}

// jsonCookie gives the zero value for a cookie that is absent or damaged.
func jsonCookie[T any](c echo.Context, name string) (value T) {
	encoded, err := base64.RawURLEncoding.DecodeString(cookieValue(c, name))
	if err != nil || json.Unmarshal(encoded, &value) != nil {
		return *new(T)
	}
	return value
}
