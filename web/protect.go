package web

import (
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"reprobe/web/ui"
)

const (
	maxFormBytes = 8 << 20
	// maxUploadBytes is above any report and log that a run can make.
	maxUploadBytes = 32 << 20
	uploadsAtOnce  = 2
	csrfLifetime   = 365 * 24 * time.Hour
)

// protect sets the browser's defences on every answer, and bounds the request.
func (s *Server) protect(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		request, header := c.Request(), c.Response().Header()
		page := ui.Request{
			BasePath: s.options.BasePath, Path: request.URL.Path, ID: rand.Text(), Nonce: rand.Text(),
			CSRF: cookieValue(c, csrfCookie), Flash: flashOf(c), Secret: secretOf(c),
		}
		amendPage(c, func(p *ui.Request) { *p = page })
		c.Set(secureKey, strings.HasPrefix(s.absoluteURL(c, ""), "https:"))
		header.Set(echo.HeaderContentSecurityPolicy, ui.ContentSecurityPolicy(page.Nonce))
		header.Set(echo.HeaderXContentTypeOptions, "nosniff")
		header.Set(echo.HeaderReferrerPolicy, "same-origin")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set(echo.HeaderCacheControl, "no-store")

		limit := int64(maxFormBytes)
		if forPrograms(page.Path) {
			limit = maxUploadBytes
		}
		if request.ContentLength > limit {
			return &http.MaxBytesError{Limit: limit}
		}
		c.Request().Body = http.MaxBytesReader(c.Response().Writer, request.Body, limit)
		return next(c)
	}
}

// provideCSRF gives a browser its token with its first page. It outlasts a
// session, so that a form which was open during a new sign-in still works.
func provideCSRF(c echo.Context) {
	if ui.RequestFrom(contextOf(c)).CSRF == "" {
		token := rand.Text()
		setCookie(c, csrfCookie, token, csrfLifetime)
		amendPage(c, func(p *ui.Request) { p.CSRF = token })
	}
}

// checkCSRF refuses a write that none of the dashboard's own pages sent. The
// token alone would not do, since an app on another port of this host can set cookies.
func (s *Server) checkCSRF(c echo.Context) error {
	request := c.Request()
	if request.Method == get || forPrograms(request.URL.Path) {
		return nil
	}
	if s.origins.Check(request) != nil {
		return echo.NewHTTPError(http.StatusForbidden, "That request came from another site, so nothing was changed.")
	}
	token := request.Header.Get(echo.HeaderXCSRFToken)
	if token == "" {
		form, err := c.FormParams()
		if _, tooBig := errors.AsType[*http.MaxBytesError](err); tooBig {
			return err
		}
		token = form.Get(ui.CSRFField)
	}
	if !sameSecret(token, cookieValue(c, csrfCookie)) {
		return echo.NewHTTPError(
			http.StatusForbidden,
			"That form has expired, so nothing was changed. Go back, reload the page and try again. Cookies must be on.",
		)
	}
	return nil
}

// fewAtOnce makes further requests wait, so that their memory does not add up.
func fewAtOnce(n int, handle echo.HandlerFunc) echo.HandlerFunc {
	places := make(chan struct{}, n)
	return func(c echo.Context) error {
		select {
		case places <- struct{}{}:
			defer func() { <-places }()
			return handle(c)
		case <-contextOf(c).Done():
			return contextOf(c).Err()
		}
	}
}
