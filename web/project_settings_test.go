package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/config"
	"reprobe/store"
	"reprobe/store/storetest"
	"reprobe/web"
	"reprobe/web/browsertest"
	"reprobe/web/webtest"
)

func TestAddingAProject(t *testing.T) {
	t.Parallel()
	data, app := t.TempDir(), t.TempDir()
	require.NoError(t, os.Symlink(data, filepath.Join(app, "link")))
	site := webtest.New(t, webtest.WithOptions(func(o *web.Options) { o.DataDir = data }))
	admin := site.As(store.Admin)
	for source, problem := range map[string]string{
		"github.com/acme/shop":     "a git URL that begins with https://",
		filepath.Dir(data):         "data folder",
		filepath.Join(app, "link"): "data folder",
	} {
		answer := admin.Post("/projects", url.Values{"source": {source}, "name": {"typed name"}})
		assert.Equal(t, http.StatusUnprocessableEntity, answer.Status, source)
		assert.Contains(t, answer.Body, problem)
		assert.Contains(t, answer.Body, `value="typed name"`)
	}
	assert.Contains(t, admin.Post("/projects", url.Values{"source": {app}, "branch": {"next"}}).Body, "give the source as file://"+app)
	assert.Equal(t, "/runs/1", admin.Post("/projects", url.Values{"source": {app}, "then": {"run"}}).Location())

	assert.Equal(t, "/runs/2", admin.Post("/projects/1/runs", url.Values{"edges": {"on"}}).Location())
	job, err := site.ClaimRun(t.Context(), 2)
	require.NoError(t, err)
	assert.True(t, job.Project.Edges)
	assert.False(t, job.Project.Open)
	assert.Contains(t, admin.Get("/projects/1/settings").Body, `action="/qa/projects/1/runs"`)

	assert.Equal(t, http.StatusUnprocessableEntity, admin.Post("/projects/1/settings/delete", url.Values{"confirm": {"another"}}).Status)
	admin.Post("/projects/1/settings/delete", url.Values{"confirm": {job.Project.Name}})
	assert.Equal(t, http.StatusNotFound, admin.Get("/projects/1/settings").Status)
	assert.ErrorIs(t, site.RecordProgress(t.Context(), job, nil), store.ErrRunLost)
}

func TestSettingsAndReachReachTheRun(t *testing.T) {
	t.Parallel()
	site := webtest.New(t)
	project, admin, owner := site.AddProject("shop"), site.As(store.Admin), site.As(store.Owner)
	save := func(client *webtest.Client, path string, form url.Values) {
		t.Helper()
		answer := client.Post("/projects/1"+path, form)
		require.Equal(t, http.StatusSeeOther, answer.Status, answer.Body)
	}
	version := regexp.MustCompile(`name="version" value="(\w+)"`).FindStringSubmatch(admin.Get("/projects/1/settings").Body)[1:]
	assert.Contains(t, admin.Post("/projects/1/settings/config", url.Values{"version": version, "config": {"dir: api\nlaunch: x"}}).Body, "Line 2")
	save(admin, "/settings/config", url.Values{"version": version, "config": {"# kept\r\nstart: node app.js\r\nallow: /warm"}})
	save(admin, "/settings/grants", url.Values{"who": {fmt.Sprint("user-", owner.User.ID)}, "level": {"manage"}})
	save(admin, "/settings/variables", url.Values{"variable": {"API_KEY"}, "value": {"s3cret-variable\r\nsecond line\r\n"}})
	save(admin, "/settings/source", url.Values{"source": {"https://example.com/shop.git"}, "token": {"s3cret-token"}})
	save(admin, "/settings/webhook", url.Values{"webhook": {site.URL + "/s3cret-webhook"}})

	save(owner, "/reach", url.Values{"give": {"values"}, "route": {"/coupons/:code"}, "value-code": {"${API_KEY}\nstart: rm"}})
	save(owner, "/reach", url.Values{"give": {"values"}, "route": {"GET /orders/:id"}, "value-id": {"007"}})
	save(owner, "/reach", url.Values{"give": {"permission"}, "route": {"/cache/flush"}})
	save(owner, "/reach", url.Values{"give": {"header"}, "header": {"x-api-key"}, "header-value": {"s3cret-header"}})
	login := url.Values{
		"give": {"login"}, "reason": {"needs-login"}, "login-route": {"https://example.com/session"}, "token-path": {"token"},
		"user-field": {"user.email"}, "user": {"qa"}, "password-field": {"user"}, "password": {"s3cret-password"},
	}
	refused := owner.Post("/projects/1/reach", login)
	assert.Contains(t, refused.Body, "Give a path of the app")
	login.Set("login-route", "/session")
	assert.Contains(t, owner.Post("/projects/1/reach", login).Body, "a field of their own")
	login.Set("password-field", "user.password")
	login.Set("scheme", "Token abc")
	assert.Contains(t, owner.Post("/projects/1/reach", login).Body, "the one word before the token")
	login.Set("scheme", "Token")
	assert.Contains(t, owner.Get("/projects/1/reach?reason=needs-login&login=/proposed").Body, `value="/proposed"`)
	save(owner, "/reach", login)
	again := owner.Get("/projects/1/reach?reason=needs-login&login=/proposed")
	assert.Regexp(t, `value="/session".*value="user.email".*value="qa".*value="user.password".*value="token".*value="Token"`, again.Body)
	stale := admin.Post("/projects/1/settings/config", url.Values{"version": version, "config": {"start: mine"}})
	assert.Contains(t, stale.Body, "Somebody changed the config")
	assert.Contains(t, stale.Body, "start: mine")

	job := site.BeginRun(project, "")
	assert.Contains(t, job.Project.Config, "# kept")
	got, err := config.Load(t.TempDir(), []byte(job.Project.Config), func(name string) (string, bool) { return job.Secrets[name], true })
	require.NoError(t, err)
	assert.Equal(t, "node app.js", got.Start)
	assert.Equal(t, []string{"/warm", "/cache/flush"}, got.Allow)
	assert.Equal(t, map[string]map[string]string{"/coupons/:code": {"code": "${API_KEY}\nstart: rm"}, "/orders/:id": {"id": "007"}}, got.Params)
	assert.Equal(t, map[string]string{"X-Api-Key": "s3cret-header"}, got.Headers)
	assert.Equal(
		t,
		&config.Login{
			Route:  "/session",
			Token:  "token",
			Scheme: "Token",
			JSON:   map[string]any{"user": map[string]any{"email": "qa", "password": "s3cret-password"}},
		},
		got.Login,
	)
	assert.Equal(t, "s3cret-variable\nsecond line", job.Secrets["API_KEY"])
	for _, page := range []webtest.Response{refused, again, admin.Get("/projects/1/settings"), owner.Get("/projects/1/settings"), admin.Get("/api/v1/projects/1"), admin.Get("/api/v1/projects/1/job")} {
		assert.NotContains(t, page.Body, "s3cret")
	}
	assert.NotContains(t, site.As(store.Viewer).Get("/projects/1/settings").Body, "/cache/flush")

	uploaded, err := site.UploadRun(t.Context(), project.ID, owner.User, store.Outcome{Report: storetest.ReportOf()})
	require.NoError(t, err)
	text := pageText(t, owner, "/runs/%d", uploaded.ID)
	assert.Contains(t, text, "An uploaded run gets neither the config")
	assert.NotContains(t, text, "Add a login", "the form would change nothing for the next upload")
}

func TestSchedulesAreReadAsCrontabDoes(t *testing.T) {
	t.Parallel()
	site := webtest.New(t)
	project, admin := site.AddProject("shop"), site.As(store.Admin)
	saturday := time.Date(2026, 3, 21, 12, 0, 0, 0, time.UTC)
	site.Clock.Set(saturday)
	for days, wanted := range map[string]time.Weekday{"7": time.Sunday, "5-7": time.Sunday, "3,7": time.Sunday, "1-7/2": time.Sunday, "2-7/2": time.Tuesday} {
		require.Equal(t, http.StatusSeeOther, admin.Post("/projects/1/settings/runs", url.Values{"schedule": {"0 7 * * " + days}}).Status, days)
		saved, err := site.Project(t.Context(), project.ID)
		require.NoError(t, err)
		assert.Equal(t, wanted, saved.NextRunAt.UTC().Weekday(), days)
	}
	site.Clock.Set(saturday.AddDate(0, 0, 7))
	assert.Contains(t, pageText(t, admin, "/projects/1"), "Next run Due now")
}

func TestSecretsUnderAnotherKeyAreNamed(t *testing.T) {
	t.Parallel()
	address := storetest.MigratedURL(t)
	site := webtest.On(t, storetest.Open(t, address))
	project, admin := site.AddProject("shop"), site.As(store.Admin)
	before, err := store.Open(t.Context(), store.Options{URL: address, SecretKey: "the key that was lost"})
	require.NoError(t, err)
	defer before.Close()
	_, err = before.NewPushSecret(t.Context(), project.ID)
	require.NoError(t, err)

	push := site.Stranger().JSON(http.MethodPost, "/api/v1/projects/1/push", nil)
	assert.Equal(t, http.StatusServiceUnavailable, push.Status)
	assert.Contains(t, push.Body, "secret.key")
	assert.Contains(t, pageText(t, admin, "/projects/1/settings"), "stored under another key The push secret")
}

func TestFormsAreAccessible(t *testing.T) {
	t.Parallel()
	site := webtest.New(t)
	project, admin := site.AddProject("Orders API"), site.As(store.Admin)
	owner, private := site.AddUser(store.Owner), site.AddPrivateProject("Payments")
	group, err := site.CreateGroup(t.Context(), "Payments team", false)
	require.NoError(t, err)
	require.NoError(t, site.SetMember(t.Context(), group.ID, site.AddUser(store.Viewer).ID, true))
	require.NoError(t, site.Grant(t.Context(), private.ID, store.Grantee{GroupID: group.ID}, store.MayView))
	site.Name(private, owner, store.MayManage)
	site.Name(project, owner, store.MayManage)
	invitation, err := site.Invite(t.Context(), admin.User, "guest@example.com", store.Viewer)
	require.NoError(t, err)
	require.NoError(t, site.SetVariable(t.Context(), project.ID, "API_KEY", "a value"))
	require.NoError(t, site.SetSchedule(t.Context(), project.ID, "daily"))

	page := browsertest.Open(t)
	look := func(name, path string) {
		page.Go(site.URL + path)
		page.CheckAccessibility()
		page.Screenshot(name)
	}
	look("sign-in", "/sign-in")
	look("invitation", web.WelcomePath(invitation))
	page.SetCookies(site.URL, admin.Cookies())
	look("account", "/account")
	look("admin", "/admin")
	look("admin-groups", "/admin/groups")
	look("admin-access", "/admin/access")
	look("add-project", "/projects/new")
	look("settings", "/projects/1/settings")
	look("reach-values", "/projects/1/reach?route=/files/:owner/*&reason=needs-parameter&branch=idea")
	look("reach", "/projects/1/reach?route=/orders&reason=needs-login")
}
