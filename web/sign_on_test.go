package web_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/store"
	"reprobe/store/storetest"
	"reprobe/web"
	"reprobe/web/browsertest"
	"reprobe/web/webtest"
)

// siteWithProvider starts the npm package oidc-provider, and a site that signs people in through it.
func siteWithProvider(t *testing.T) *webtest.Site {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/provider")))
	install := exec.Command("npm", "install", "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund")
	install.Dir = dir
	output, err := install.CombinedOutput()
	require.NoError(t, err, "%s", output)

	provider := exec.Command("node", filepath.Join(dir, "provider.mjs"))
	provider.Stderr = t.Output()
	in, err := provider.StdinPipe()
	require.NoError(t, err)
	out, err := provider.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, provider.Start())
	t.Cleanup(func() { _, _ = in.Close(), provider.Wait() })
	lines := bufio.NewScanner(out)
	require.True(t, lines.Scan())
	site := webtest.New(t, webtest.WithOptions(func(o *web.Options) {
		o.OIDC = web.OIDC{
			Issuer: lines.Text(), ClientID: "reprobe", ClientSecret: "the client's secret", Scopes: []string{"groups"}, GroupsClaim: "groups",
			AdminGroups: []string{"platform"}, OwnerGroups: []string{"leads"}, ViewerGroups: []string{"staff"},
		}
	}))
	_, err = fmt.Fprintln(in, site.URL+web.SignOnCallbackPath)
	require.NoError(t, err)
	for lines.Scan() && lines.Text() != "ready" {
		t.Log(lines.Text())
	}
	return site
}

type said map[string]any

// visitProvider follows a browser's redirects until the provider sends it back, and gives that path.
func visitProvider(t *testing.T, site *webtest.Site, browser *webtest.Client, claims said) string {
	encoded, err := json.Marshal(claims)
	require.NoError(t, err)
	address, err := url.Parse(browser.Get("/sign-in/oidc?next=/account").Header.Get("Location"))
	for err == nil && !strings.HasPrefix(address.String(), site.URL) {
		request := browser.Request(http.MethodGet, "", nil)
		request.URL, request.Host = address, address.Host
		request.Header.Set("X-Claims", string(encoded))
		answer := browser.Do(request)
		require.Equal(t, http.StatusSeeOther, answer.Status, answer.Body)
		address, err = address.Parse(answer.Header.Get("Location"))
	}
	require.NoError(t, err)
	return strings.TrimPrefix(address.String(), site.URL)
}

func TestSingleSignOn(t *testing.T) {
	t.Parallel()
	site := siteWithProvider(t)
	person := func(name string, groups ...string) said {
		return said{"sub": name, "name": name, "email": name + "@example.com", "email_verified": true, "groups": groups}
	}
	signOn := func(claims said) *webtest.Client {
		t.Helper()
		browser := site.Stranger()
		answer := browser.Get(visitProvider(t, site, browser, claims))
		require.Equal(t, "/account", answer.Location(), answer.Body)
		return browser
	}
	refused := func(claims said, why string) {
		t.Helper()
		browser := site.Stranger()
		assert.Contains(t, browser.Get(visitProvider(t, site, browser, claims)).Body, why)
		assert.Equal(t, http.StatusSeeOther, browser.Get("/account").Status)
	}
	refused(person("early", "staff"), "no admin")
	refused(said{}, "The user said no")
	admin := signOn(person("ops", "staff", "platform"))
	refused(person("outsider", "Platform", "visitors"), "None of your groups")

	project := site.AddPrivateProject("payments")
	admin.Post("/admin/groups", url.Values{"name": {"payments"}, "provided": {"on"}})
	admin.Post("/admin/groups", url.Values{"name": {"leads"}})
	groups, err := site.Groups(t.Context())
	require.NoError(t, err)
	for _, group := range groups[:2] {
		require.NoError(t, site.Grant(t.Context(), project.ID, store.Grantee{GroupID: group.ID}, store.MayManage))
	}
	lead := signOn(person("lead", "leads", "payments", "payments"))
	assert.Contains(t, pageText(t, lead, "/account"), "lead@example.com, with the role owner")
	assert.Equal(t, "/runs/1", lead.Post("/projects/1/runs", nil).Location())
	users, err := site.Users(t.Context())
	require.NoError(t, err)
	leadPath := fmt.Sprint("/admin/users/", users[0].ID)
	assert.Contains(t, admin.Post(leadPath+"/reset", nil).Body, "signs in through the provider")
	assert.Contains(t, admin.Post(leadPath, url.Values{"access": {"admin"}}).Body, "from their groups")
	signOn(person("lead", "leads"))
	assert.Equal(t, http.StatusNotFound, lead.Get("/projects/1").Status, "the provider's group is not Reprobe's own of that name")
	lead.Token = shownOnce(t, lead, "/account/tokens", url.Values{"label": {"CI"}})
	refused(person("lead"), "None of your groups")
	assert.Equal(t, http.StatusUnauthorized, lead.Get("/api/v1/projects").Status)

	local := site.AddUser(store.Owner)
	claims := said{"sub": "local", "email": local.Email, "groups": "staff"}
	refused(claims, "does not say that it has verified")
	claims["email_verified"] = false
	refused(claims, "has not verified")
	claims["email_verified"] = true
	assert.Contains(t, pageText(t, signOn(claims), "/account"), local.Name)
	_, err = site.CheckPassword(t.Context(), local.Email, storetest.Password, "")
	assert.ErrorIs(t, err, store.ErrWrongPassword)
	admin.Post(fmt.Sprint("/admin/users/", local.ID), url.Values{"access": {"disabled"}})
	refused(claims, "disabled")
	claims["sub"] = "a successor"
	refused(claims, "belongs to somebody else")

	browser := site.Stranger()
	callback := visitProvider(t, site, browser, person("ops", "platform"))
	assert.Contains(t, site.Stranger().Get(callback).Body, "began in another browser")
	assert.Equal(t, "/account", browser.Get(callback).Location())

	page := browsertest.Open(t)
	page.Go(site.URL + "/sign-in")
	page.CheckAccessibility()
	page.Screenshot("sign-on")

	site.Clock.Advance(store.SignOnLifetime)
	assert.Equal(t, http.StatusSeeOther, admin.Get("/account").Status, "the provider is asked again")
}
