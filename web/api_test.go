package web_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/integration/client"
	"reprobe/engine/report"
	"reprobe/store"
	"reprobe/store/storetest"
	"reprobe/web"
	"reprobe/web/webtest"
)

func TestTheAPIIsAsDocumented(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.WithOptions(func(o *web.Options) { o.AdminToken = "from-the-environment" }))
	script := site.Stranger()
	document, err := openapi3.NewLoader().LoadFromData([]byte(script.Get("/api/v1/openapi.json").Body))
	require.NoError(t, err)
	require.NoError(t, document.Validate(t.Context()))
	assert.Equal(t, "/qa/api/v1", document.Servers[0].URL)
	var served, documented []string
	parameter := regexp.MustCompile(`:\w+|\{\w+\}|\d+`)
	for _, rule := range site.Server.RouteRules() {
		if path, ok := strings.CutPrefix(rule.Path, "/api/v1"); ok && path != "/openapi.json" {
			served = append(served, rule.Method+" "+parameter.ReplaceAllString(path, "{id}"))
		}
	}
	for path, item := range document.Paths.Map() {
		for method := range item.Operations() {
			documented = append(documented, method+" "+parameter.ReplaceAllString(path, "{id}"))
		}
	}
	assert.ElementsMatch(t, served, documented)

	call := func(method, path string, body any, status int) (answer map[string]any) {
		t.Helper()
		response := script.JSON(method, "/api/v1"+path, body)
		require.Equal(t, status, response.Status, response.Body)
		require.NoError(t, json.Unmarshal([]byte(response.Body), &answer))
		responses := document.Paths.Find(parameter.ReplaceAllString(path, "{id}")).GetOperation(method).Responses
		described := responses.Status(status)
		if status >= http.StatusBadRequest {
			described = responses.Default()
		}
		assert.NoError(t, described.Value.Content.Get("application/json").Schema.Value.VisitJSON(answer), path)
		return answer
	}
	call("GET", "/projects", nil, 401)
	script.Token = "from-the-environment"
	assert.Equal(t, "source", call("POST", "/projects", map[string]any{"name": "shop"}, 422)["field"])
	assert.Contains(t, call("POST", "/projects", map[string]any{"sorce": "/srv"}, 400)["error"], "sorce")
	call("POST", "/projects", []int{1}, 400)
	assert.EqualValues(t, 1, call("POST", "/projects", map[string]any{"name": "shop", "source": t.TempDir()}, 201)["id"])
	call("GET", "/projects", nil, 200)
	call("GET", "/projects/2", nil, 404)
	call("POST", "/projects/1/runs", map[string]any{"branch": "feature"}, 422)
	assert.Equal(t, "queued", call("POST", "/projects/1/runs", nil, 202)["state"])
	assert.Nil(t, call("GET", "/runs/1", nil, 200)["report"])
	assert.Contains(t, script.Get("/metrics").Body, `reprobe_runs{state="queued"} 1`)
	cancelled := call("POST", "/runs/1/cancel", nil, 200)
	assert.Equal(t, "cancelled", cancelled["state"])
	assert.NotContains(t, cancelled, "verdict")
	call("GET", "/projects/1/job", nil, 200)
	call("POST", "/projects/1/uploads", map[string]any{"report": storetest.HealthyReport()}, 201)
	assert.Equal(t, "healthy", call("GET", "/runs/2", nil, 200)["report"].(map[string]any)["verdict"])
	assert.Len(t, call("GET", "/projects/1/runs", nil, 200)["items"], 2)
	assert.Contains(t, script.Get("/metrics").Body, `reprobe_projects{result="healthy"} 1`)

	assert.Equal(t, http.StatusOK, script.Do(script.Request(http.MethodHead, "/healthz", nil)).Status)
	require.NoError(t, site.Close())
	assert.Equal(t, http.StatusServiceUnavailable, script.Get("/healthz").Status)
}

func TestPushWebhook(t *testing.T) {
	t.Parallel()
	site := webtest.New(t)
	project, host := site.AddProject("shop"), site.Stranger()
	deliver := func(body, header, value string) int {
		request := host.Request(http.MethodPost, "/api/v1/projects/1/push", strings.NewReader(body))
		request.Header.Set(header, value)
		return host.Do(request).Status
	}
	signed := func(secret, body string) int {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write([]byte(body))
		return deliver(body, "X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	}
	const toMain = `{"ref": "refs/heads/main", "after": "0a1b"}`
	assert.Equal(t, 401, signed("", toMain), "the project has no secret yet")
	secret := shownOnce(t, site.As(store.Admin), "/projects/1/settings/push", nil)
	assert.Equal(t, 401, signed("a guess", toMain))
	assert.Equal(t, 401, deliver(toMain, "X-Gitlab-Token", ""))
	assert.Equal(t, 400, signed(secret, "not JSON"))
	assert.Equal(t, 422, signed(secret, `{"ref": "refs/heads/--upload-pack=x"}`))
	for _, ignored := range []string{`{"zen": "a ping"}`, `{"ref": "refs/tags/v1"}`, `{"ref": "refs/heads/old", "after": "0000"}`} {
		assert.Equal(t, 200, signed(secret, ignored), ignored)
	}
	assert.Equal(t, 202, signed(secret, toMain))
	assert.Equal(t, 202, signed(secret, url.Values{"payload": {toMain}}.Encode()))
	assert.Equal(t, 202, deliver(`{"ref": "refs/heads/fix/tax"}`, "X-Gitlab-Token", secret))

	runs, err := site.RunsBefore(t.Context(), project.ID, 0, 10)
	require.NoError(t, err)
	require.Len(t, runs, 2, "a second push joins the run that waits")
	assert.Equal(t, []any{"fix/tax", false, "main", true}, []any{runs[0].Branch, runs[0].Main, runs[1].Branch, runs[1].Main})
}

func TestAnUploadPastALimitIsRefused(t *testing.T) {
	t.Parallel()
	site := webtest.New(t)
	site.AddProject("shop")
	admin := site.As(store.Admin)
	for _, upload := range []struct {
		list, item string
		count      int
		said       string
	}{
		{"routes", "{}", 5_000_000, "more than 250000 items"},
		{"crashes", "null", 300_000, "more than 250000 items"},
		{"routes", "{}", 10_001, "10001 routes, and this server takes at most 10000"},
	} {
		body := fmt.Sprintf(`{"report": {"schema": %d, %q: [%s{}]}}`, report.Schema, upload.list, strings.Repeat(upload.item+",", upload.count-1))
		assert.Contains(t, admin.Do(admin.Request(http.MethodPost, "/api/v1/projects/1/uploads", strings.NewReader(body))).Body, upload.said)
	}
	assert.Equal(t, http.StatusNotFound, admin.Get("/runs/1").Status)
}

func BenchmarkUpload(b *testing.B) {
	site := webtest.New(b)
	site.AddProject("shop")
	admin := site.As(store.Admin)
	for _, routes := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(routes), func(b *testing.B) {
			r := &report.Report{Schema: report.Schema, Served: true}
			for i := range routes {
				path := fmt.Sprint("/items/", i)
				probes := []report.Probe{{Request: path, Status: 200, Result: report.ProbeAnswered}}
				r.Routes = append(r.Routes, report.Route{Method: "GET", Path: path, State: report.Probed, Probes: probes})
				r.Answers.StatusOnly = append(r.Answers.StatusOnly, path)
			}
			for b.Loop() {
				require.Equal(b, http.StatusCreated, admin.JSON(http.MethodPost, "/api/v1/projects/1/uploads", map[string]any{"report": r}).Status)
			}
		})
	}
}

func TestTheClientSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	site := webtest.New(t)
	project, viewer := site.AddProject("Shop"), site.As(store.Viewer)
	root := strings.TrimSuffix(site.URL, webtest.BasePath)
	for _, wanted := range []string{"shop", "1", "/home/ci/shop"} {
		found, err := client.New(site.URL+"/", viewer.Token).FindProject(t.Context(), wanted)
		require.NoError(t, err)
		assert.Equal(t, project.ID, found.ID)
	}
	for problem, c := range map[string]*client.Client{
		`give --project one of "Shop"`: client.New(site.URL, viewer.Token),
		"refused the token":            client.New(site.URL, "wrong"),
		"its base path":                client.New(root, viewer.Token),
		"must be like https://":        client.New("example.com", viewer.Token),
	} {
		_, err := c.FindProject(t.Context(), "billing")
		assert.ErrorContains(t, err, problem)
		assert.ErrorAs(t, err, new(*report.InputError))
	}
	_, err := client.New(site.URL, viewer.Token).Job(t.Context(), project.ID)
	assert.ErrorContains(t, err, "Only an owner")
}
