package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"reprobe/store"
	"reprobe/web/browsertest"
	"reprobe/web/webtest"
)

func TestAFormSentTwiceActsOnce(t *testing.T) {
	site, project, admin := siteWithIncidents(t, 1)
	twice := func(page, path string, form url.Values) string {
		t.Helper()
		form.Set("_page", regexp.MustCompile(`name="_page" value="(\w+)"`).FindStringSubmatch(admin.Get(page).Body)[1])
		var answers [2]webtest.Response
		var clicks errgroup.Group
		for i := range answers {
			clicks.Go(func() error {
				answers[i] = admin.Post(path, form)
				return nil
			})
		}
		require.NoError(t, clicks.Wait())
		require.Equal(t, http.StatusSeeOther, answers[0].Status, answers[0].Body)
		assert.Equal(t, answers[0].Location(), answers[1].Location(), path)
		assert.Equal(t, answers[0].Header["Set-Cookie"], answers[1].Header["Set-Cookie"], path)
		return answers[0].Location()
	}
	assert.Equal(t, "/runs/2", twice("/projects/1", "/projects/1/runs", url.Values{}))
	assert.Equal(t, "/runs/3", twice("/projects/1", "/projects/1/runs", url.Values{}), "the page shown anew starts another")
	assert.Equal(t, "/runs/4", twice("/projects/new", "/projects", url.Values{"source": {t.TempDir()}, "then": {"run"}}))
	twice("/projects/1/incidents/1", "/projects/1/incidents/1", url.Values{"action": {"comment"}, "text": {"Said once."}})
	assert.Equal(t, 1, strings.Count(admin.Get("/projects/1/incidents/1").Body, "Said once."))

	page := twice("/projects/1/settings", "/projects/1/settings/push", url.Values{})
	secret, err := site.Secret(t.Context(), project.ID, store.PushSecret)
	require.NoError(t, err)
	assert.NotContains(t, admin.Get("/").Body, secret)
	assert.Contains(t, admin.Get(page).Body, secret)
	assert.NotContains(t, admin.Get(page).Body, secret, "a reload neither shows nor replaces it")
	kept, err := site.Secret(t.Context(), project.ID, store.PushSecret)
	require.NoError(t, err)
	assert.Equal(t, secret, kept)

	page = twice("/admin", "/admin/invitations", url.Values{"email": {"guest@example.com"}, "role": {"viewer"}})
	link := regexp.MustCompile(`/welcome/[\w-]+`).FindString(admin.Get(page).Body)
	require.NotEmpty(t, link)
	assert.NotContains(t, admin.Get(page).Body, link)
	assert.Equal(t, http.StatusOK, site.Stranger().Get(link).Status, "a reload does not cancel the invitation")

	refused := url.Values{"_page": {"one"}, "schedule": {"never"}}
	for range 2 {
		assert.Contains(t, admin.Post("/projects/1/settings/runs", refused).Body, "That is no schedule")
	}
}

func TestPagesKeepWhatWasTypedAndAskBeforeALoss(t *testing.T) {
	site, project, admin := siteWithIncidents(t, 2)
	require.NoError(t, site.SetVariable(t.Context(), project.ID, "STORED", "old"))
	page := browsertest.Open(t)
	page.SetCookies(site.URL, admin.Cookies())
	value := func(selector string) (text string) {
		page.Eval(fmt.Sprintf("document.querySelector(%q).value", selector), &text)
		return text
	}
	// declined clicks a button, says no to its question, and gives the question.
	declined := func(selector string) (question string) {
		page.Eval(`window.confirm = (question) => { window.asked = question; return false }; 0`, nil)
		page.Click(selector)
		page.Eval(`window.asked`, &question)
		return question
	}

	list := site.URL + "/incidents?q=r2&sort=occurrences"
	page.Go(list)
	page.Follow("a.row-title")
	page.Fill("#field-text", "Half a thought")
	page.Fill("#field-assignee", "1")
	page.Follow("[value=assign]")
	assert.Equal(t, "Half a thought", value("#field-text"))
	page.Follow("[value=comment]")
	page.WaitText("commented")
	assert.Empty(t, value("#field-text"))
	page.Follow("a.back")
	page.Wait(fmt.Sprintf("location.href === %q", list))

	page.Go(site.URL + "/projects/1/settings")
	page.Fill("#field-config", "start: node app.js")
	page.Fill("#field-webhook", "https://example.com/s3cret")
	page.Fill("#field-variable", "STORED")
	page.Fill("#field-value", "new")
	assert.Contains(t, declined("#variables form.stack button"), "Replace it?")
	page.Fill("#field-variable", "ANOTHER")
	page.Follow("#variables form.stack button")
	assert.Equal(t, []string{"start: node app.js", ""}, []string{value("#field-config"), value("#field-webhook")})
	page.Follow("#config button")
	page.WaitText("The config is saved")

	page.Go(site.URL + "/admin")
	page.Fill("[name=access]", "disabled")
	assert.Contains(t, declined(".access-form button"), "your own account")
}
