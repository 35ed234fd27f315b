package web_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/config"
	"reprobe/engine/report"
	"reprobe/store"
	"reprobe/store/storetest"
	"reprobe/web/webtest"
)

func TestGivingARouteItsValues(t *testing.T) {
	t.Parallel()
	site := webtest.New(t)
	project, admin := site.AddProject("shop"), site.As(store.Admin)
	require.NoError(t, site.EditConfig(t.Context(), project.ID, nil, func(string) (string, error) {
		return `params: {"GET /orders/:id": {id: 007, key: "${KEY}", old: x}}`, nil
	}))
	save := func(route string, form url.Values) webtest.Response {
		form.Set("give", "values")
		form.Set("route", route)
		return admin.Post("/projects/1/reach", form)
	}
	assert.Contains(t, admin.Get("/projects/1/reach?reason=needs-parameter&route=/search").Body, `name="query-name-0"`)
	assert.Contains(t, admin.Get("/projects/1/reach?reason=needs-parameter&route=/files/*").Body, `name="value-*"`)
	assert.Regexp(t, `value="007".*value="\$\{KEY\}"`, admin.Get("/projects/1/reach?route=/orders/:id").Body)
	assert.Contains(t, save("/search", url.Values{}).Body, "at least one value")
	assert.Contains(t, save("/search", url.Values{"query-name-0": {"q=shoes"}}).Body, "name alone")

	save("/files/*", url.Values{"value-*": {"a/b.txt"}})
	save("/search", url.Values{"query-name-0": {"?q"}, "query-value-0": {"a+b & ${KEY}"}})
	save("/orders/:id", url.Values{"value-id": {"8"}, "value-key": {"${KEY}"}, "value-old": {""}})
	assert.Equal(t, "/runs/4", save("/orders/:id", url.Values{"query-name-1": {"full"}, "query-value-1": {"yes"}, "branch": {"idea"}}).Location())

	job, err := site.ClaimRun(t.Context(), 4)
	require.NoError(t, err)
	assert.Equal(t, "idea", job.Run.Branch)
	got, err := config.Load(t.TempDir(), []byte(job.Project.Config), func(string) (string, bool) { return "the key", true })
	require.NoError(t, err)
	assert.Equal(t, map[string]map[string]string{
		"/files/*": {"*": "a/b.txt"}, "/search": {"q": "a+b & ${KEY}"}, "/orders/:id": {"id": "8", "key": "the key", "full": "yes"},
	}, got.Params)

	r := storetest.ReportOf()
	r.Routes[0].Path, r.Routes[0].Probes[0].Status, r.Routes[1].Probes[0].Status = "/orders/:id", http.StatusNotFound, http.StatusBadRequest
	r.Routes[0].State, r.Routes[0].Reason = report.Unprobed, report.ReasonNeedsParameter
	require.NoError(t, site.FinishRun(t.Context(), job, store.Outcome{Report: r}))
	page := admin.Get("/runs/4").Body
	assert.Contains(t, page, `reach?branch=idea&amp;route=%2Forders%2F%3Aid">Change the value`)
	assert.Contains(t, page, `reach?branch=idea&amp;route=%2Forders%2Fsummary">Give a value`)
	assert.Contains(t, admin.Get("/projects/1/reach?branch=idea&route=/search").Body, `name="branch" value="idea"`)
}
