package web_test

import (
	"net/http"
	"net/url"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/store"
	"reprobe/store/storetest"
	"reprobe/web/webtest"
)

// shownOnce sends a form, and gives the secret on the page that it leads to.
func shownOnce(t *testing.T, client *webtest.Client, path string, form url.Values) string {
	t.Helper()
	page := client.Get(client.Post(path, form).Location())
	match := regexp.MustCompile(`(?s)id="shown-once".*?<code>(.*?)</code>`).FindStringSubmatch(page.Body)
	require.NotNil(t, match, page.Body)
	return match[1]
}

func TestSigningIn(t *testing.T) {
	t.Parallel()
	site := webtest.New(t)
	browser := site.Stranger()
	assert.Contains(t, browser.Get("/sign-in").Body, "no admin yet")
	user := site.AddUser(store.Viewer)
	assert.Equal(t, "/sign-in?next=%2Faccount%3Fa%3D1", browser.Get("/account?a=1").Location())
	signIn := func(password, next string) webtest.Response {
		return browser.Post("/sign-in", url.Values{"email": {user.Email}, "password": {password}, "next": {next}})
	}

	for _, next := range []string{"//example.com", "https://example.com", `/\example.com`, "/\t/example.com"} {
		assert.Equal(t, "/", signIn(storetest.Password, next).Location(), next)
	}
	answer := signIn(storetest.Password, "/account")
	assert.Equal(t, "/account", answer.Location())
	assert.Regexp(t, `reprobe_session=\w+; Path=/qa/; Max-Age=\d+; HttpOnly; SameSite=Lax`, answer.Header.Get("Set-Cookie"))
	page := browser.Get("/account")
	assert.Contains(t, page.Body, user.Email)
	assert.Contains(t, page.Header.Get("Content-Security-Policy"), "default-src 'none'")
	assert.Equal(t, http.StatusUnauthorized, browser.Get("/api/v1/projects").Status, "a cookie does not open the API")

	browser.Post("/sign-out", nil)
	assert.Equal(t, http.StatusSeeOther, browser.Get("/account").Status)
	for range 10 {
		assert.Equal(t, http.StatusUnprocessableEntity, signIn("a guess", "").Status)
	}
	spoofed := browser.Request(http.MethodPost, "/sign-in?"+url.Values{"email": {user.Email}, "password": {storetest.Password}}.Encode(), nil)
	spoofed.Header.Set("X-Forwarded-For", "192.0.2.7")
	assert.Equal(t, http.StatusTooManyRequests, browser.Do(spoofed).Status, "only a trusted proxy may name the client")
}

func TestWritesFromElsewhereAreRefused(t *testing.T) {
	t.Parallel()
	site := webtest.New(t)
	browser := site.As(store.Admin)
	for name, header := range map[string][2]string{
		"no token":            {"X-CSRF-Token", ""},
		"a wrong token":       {"X-CSRF-Token", "guess"},
		"another site":        {"Origin", "https://example.com"},
		"another port's page": {"Sec-Fetch-Site", "same-site"},
	} {
		request := browser.Request(http.MethodPost, "/account/name?name=Changed", nil)
		request.Header.Set(header[0], header[1])
		assert.Equal(t, http.StatusForbidden, browser.Do(request).Status, name)
	}
	assert.NotContains(t, browser.Get("/account").Body, "Changed")
	assert.Equal(t, http.StatusSeeOther, browser.Post("/account/name", url.Values{"name": {"Changed"}}).Status)
	assert.Contains(t, browser.Get("/account").Body, "Changed")
}

func TestAnInvitedUsersLife(t *testing.T) {
	t.Parallel()
	site := webtest.New(t)
	admin, guest := site.As(store.Admin), site.Stranger()
	link := shownOnce(t, admin, "/admin/invitations", url.Values{"email": {"guest@example.com"}, "role": {"owner"}})
	path := link[len(site.URL):]
	assert.NotContains(t, admin.Get("/admin").Body, path)
	refused := guest.Post(path, url.Values{"name": {"Guest <b>"}, "password": {"too short"}})
	assert.Contains(t, refused.Body, "at least 10 characters")
	assert.Contains(t, refused.Body, `value="Guest &lt;b&gt;"`, "what was typed is kept")
	assert.NotContains(t, refused.Body, "too short", "but for a password")
	assert.Equal(t, "/", guest.Post(path, url.Values{"name": {"Guest"}, "password": {storetest.Password}}).Location())
	assert.Equal(t, http.StatusGone, site.Stranger().Get(path).Status)

	guest.Token = shownOnce(t, guest, "/account/tokens", url.Values{"label": {"CI"}})
	assert.NotContains(t, guest.Get("/account").Body, guest.Token)
	assert.Equal(t, http.StatusOK, guest.Get("/api/v1/projects").Status)
	assert.Equal(t, http.StatusNotFound, guest.Post("/account/tokens/1/revoke", nil).Status, "that is the admin's")
	guest.Post("/account/tokens/2/revoke", nil)
	assert.Equal(t, http.StatusUnauthorized, guest.Get("/api/v1/projects").Status)

	change := url.Values{"current": {"a guess"}, "password": {"another long password"}}
	assert.Contains(t, guest.Post("/account/password", change).Body, "not your current password")
	change.Set("current", storetest.Password)
	guest.Post("/account/password", change)
	assert.Contains(t, guest.Get("/account").Body, "Your password is changed")

	assert.Contains(t, admin.Post("/admin/users/1", url.Values{"access": {"viewer"}}).Body, "would leave no admin")
	admin.Post("/admin/users/2", url.Values{"access": {"disabled"}})
	assert.Equal(t, http.StatusSeeOther, guest.Get("/account").Status)
}
