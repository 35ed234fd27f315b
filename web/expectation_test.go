package web_test

import (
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

	"reprobe/engine/check/expect"
	"reprobe/engine/report"
	"reprobe/store"
	"reprobe/store/storetest"
	"reprobe/web/webtest"
)

// draftedShop is a project whose run has left drafts, with an admin's client.
type draftedShop struct {
	*webtest.Site
	t       *testing.T
	project *store.Project
	client  *webtest.Client
	base    string
}

func newDraftedShop(t *testing.T, ownFile string) *draftedShop {
	t.Helper()
	site := webtest.New(t)
	project := site.AddProject("shop")
	answer := func(route, target, body string) expect.Answer {
		return expect.Answer{
			Request: expect.Request{Target: target},
			Route:   "GET " + route,
			Status:  200,
			Body:    []byte(body),
			Header:  http.Header{"Content-Type": {"application/json"}},
		}
	}
	answers := []expect.Answer{
		answer("/health", "/health", `{"ok": true, "uptime": 3}`),
		answer(
			"/orders/:id",
			"/orders/7",
			`{"id": 7, "note": "<img src=x onerror=alert(1)>", "token": "t0ps3cret", "lines": [{"sku": "TEA", "price": 4.5}, {"sku": "MUG", "price": 9}]}`,
		),
		answer("/stock", "/stock", `[]`),
		answer("/tax", "/tax?amount=100", `{"amount": 100, "rate": 0.08, "total": 8}`),
	}
	source := &expect.Source{}
	if ownFile != "" {
		source = &expect.Source{Path: ".reprobe/expectations.json", Content: []byte(ownFile)}
	}
	site.AddRun(project, store.Outcome{Report: storetest.HealthyReport(), Declared: source, Drafts: expect.Drafts(answers, answers, nil, nil)})
	return &draftedShop{site, t, project, site.As(store.Admin), fmt.Sprintf("/projects/%d/expectations", project.ID)}
}

func (s *draftedShop) state() *store.Expectations {
	state, err := s.Expectations(s.t.Context(), s.project.ID)
	require.NoError(s.t, err)
	return state
}

// save stores a file as somebody else would.
func (s *draftedShop) save(base int, text string) webtest.Response {
	return s.client.JSON(http.MethodPost, s.base+"/file", map[string]any{"text": text, "from": fmt.Sprint(base)})
}

func TestOverriddenExpectationComesWithAPatch(t *testing.T) {
	t.Parallel()
	own := "[\r\n  // agreed with finance\r\n  { \"route\": \"/tax?amount=100\", \"status\": 200 }\r\n]"
	shop := newDraftedShop(t, own)
	const mine = `{ "route": "/tax", "query": { "amount": 100 }, "body": "108" }`
	assert.Contains(
		t,
		shop.client.JSON(http.MethodPost, shop.base+"/file/lint", map[string]string{"text": "\n" + mine}).Body,
		`"line":2,"severity":"warning"`,
	)
	assert.Contains(t, shop.save(0, mine).Body, shop.base+"/declared")

	page := shop.client.Get(shop.base + "/declared").Body
	for _, text := range []string{"But .reprobe/expectations.json overrides it on /tax?amount=100", "Overridden by the repository", ".reprobe/expectations.json:3", "Download the patch"} {
		assert.Contains(t, page, text)
	}

	file := filepath.Join(t.TempDir(), ".reprobe", "expectations.json")
	require.NoError(t, os.Mkdir(filepath.Dir(file), 0o755))
	require.NoError(t, os.WriteFile(file, []byte(own), 0o644))
	apply := exec.Command("git", "-C", filepath.Dir(filepath.Dir(file)), "apply")
	apply.Stdin = strings.NewReader(shop.client.Get(shop.base + "/override").Body)
	output, err := apply.CombinedOutput()
	require.NoError(t, err, string(output))
	patched, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Equal(t, "[\r\n  // agreed with finance\r\n  "+mine+"\r\n]", string(patched))
	assert.Equal(t, string(patched), shop.client.Get(shop.base+"/override?whole").Body)
}

func TestExpectationVersionsHaveAWayBack(t *testing.T) {
	t.Parallel()
	shop := newDraftedShop(t, "")
	first, second := `{"route": "/stock", "status": 200}`, `{"route": "/stock", "status": 204}`
	require.Equal(t, http.StatusOK, shop.save(0, first).Status)
	refused := shop.save(1, "{\n\"rout\": 1}")
	assert.Equal(t, http.StatusUnprocessableEntity, refused.Status)
	assert.Contains(t, refused.Body, "expectations.json:2: unknown key")
	require.Equal(t, http.StatusOK, shop.save(1, second).Status)

	page := shop.As(store.Viewer).Get(shop.base + "/versions").Body
	for _, text := range []string{"Changed /stock", "Added /stock", shop.client.User.Name, "line removed", "line added"} {
		assert.Contains(t, page, text)
	}
	assert.NotContains(t, page, `id="restore"`)

	shop.client.Post(shop.base+"/versions/1/restore", url.Values{"base": {"1"}})
	assert.Equal(t, second, shop.state().Version.Text, "a page from before the last save restores nothing")
	shop.client.Post(shop.base+"/versions/1/restore", url.Values{"base": {"2"}})
	assert.Equal(t, 3, shop.state().Version.Number)
	assert.Equal(t, first, shop.client.Get(shop.base+"/expectations.json").Body)
	assert.Equal(t, second, shop.client.Get(shop.base+"/expectations.json?version=2").Body)
	assert.Equal(t, http.StatusNotFound, shop.client.Get(shop.base+"/versions/99999999999").Status)

	shop.client.Post(shop.base+"/declared/remove", url.Values{"id": {"1-1"}, "fingerprint": {shop.state().Approved.Declarations[0].Fingerprint()}})
	assert.Empty(t, shop.state().Approved.Declarations)
	assert.True(t, json.Valid([]byte(shop.state().Version.Text)))
}

func TestDraftsStayInTheirProject(t *testing.T) {
	t.Parallel()
	shop := newDraftedShop(t, "")
	draft := shop.state().Queue()[0]
	other := fmt.Sprintf("/projects/%d/expectations", shop.AddProject("other").ID)
	assert.Equal(t, http.StatusNotFound, shop.client.Get(fmt.Sprintf("%s/drafts/%d", other, draft.ID)).Status)
	for _, decision := range []string{"approve", "reject"} {
		shop.client.Post(other+"/drafts", url.Values{"decision": {decision}, "draft": {draft.Handle()}})
	}
	assert.Len(t, shop.state().Queue(), 4)
	for path, text := range map[string]string{"": "No draft is waiting", "/declared": "Nothing is declared", "/versions": "Nothing has been saved", "/rejected": "No draft was rejected"} {
		assert.Contains(t, shop.client.Get(other+path).Body, text)
	}

	watched := shop.As(store.Viewer).Get(shop.base).Body
	assert.Contains(t, watched, "Only an owner of this project can change this.")
	assert.NotContains(t, watched, `id="approve"`)
}

func TestAnEmptyQueueSaysWhy(t *testing.T) {
	t.Parallel()
	shop := newDraftedShop(t, "")
	project := shop.AddProject("ci")
	base := fmt.Sprintf("/projects/%d/expectations", project.ID)
	assert.Contains(t, shop.client.Get(base).Body, "has not been run yet")

	uploaded := storetest.HealthyReport()
	uploaded.App.Branch = "main"
	uploaded.Answers = report.Answers{Declared: 2, Held: 2, Checks: []report.Check{
		{ID: "a", Origin: ".reprobe/expectations.json:2", State: report.CheckHeld}, {ID: "b", Origin: "/openapi.json", State: report.CheckHeld},
	}}
	_, err := shop.UploadRun(t.Context(), project.ID, shop.client.User, store.Outcome{Report: uploaded})
	require.NoError(t, err)
	assert.Contains(t, shop.client.Get(base).Body, "An uploaded run leaves no drafts")
	declared := shop.client.Get(base + "/declared").Body
	assert.Contains(t, declared, "1 check from the repository")
	assert.Contains(t, declared, "1 check from the app")

	assert.Contains(t, shop.client.Get(base+"/access").Body, "tried no other actor")
	shop.AddRun(project, store.Outcome{Report: &report.Report{Cause: "It never served."}})
	assert.Contains(t, shop.client.Get(base+"/access").Body, "got no answer from the app")
}

func TestEditingIsTriedOnTheLatestAnswer(t *testing.T) {
	t.Parallel()
	shop := newDraftedShop(t, "")
	const declared = `[{"route": "/stock", "json": {"path": "total", "equals": 1}}, {"route": "/stock?page=9", "status": 404}]`
	require.Equal(t, http.StatusOK, shop.save(0, declared).Status)
	set, err := expect.Load(t.TempDir(), []byte(declared))
	require.NoError(t, err)
	body := `{"items": [` + strings.Repeat(`{"sku": "TEA"}, `, 999) + `{}], "total": 1000}`
	answers := []expect.Answer{{Request: expect.Request{Target: "/stock"}, Route: "GET /stock", Status: 200, Body: []byte(body)}}
	shop.AddRun(shop.project, store.Outcome{Report: storetest.HealthyReport(), Declared: &expect.Source{}, Recordings: set.Record(answers, nil)})

	state := shop.state()
	edit := func(d *expect.Declaration) string {
		return shop.client.Get(shop.base + "/declared/" + state.ID(d)).Body
	}
	page := edit(state.Approved.Declarations[0])
	for _, text := range []string{"total equals: expected 1, got 1000", "… and 980 more", `data-name="json total"`} {
		assert.Contains(t, page, text)
	}
	assert.Contains(t, edit(state.Approved.Declarations[1]), "<code>/stock?page=9</code></h2>")
}
