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
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/store"
	"reprobe/web/webtest"
)

const totalsApp = `require("http").createServer((req, res) => {
  res.setHeader("content-type", "application/json");
  if (req.url === "/total") return res.end(JSON.stringify(%s));
  res.statusCode = 404;
  res.end();
}).listen(process.env.PORT);
`

func TestComparisonsAndBisectionsOfARealRepository(t *testing.T) {
	t.Parallel()
	site, dir, ctx := webtest.New(t), t.TempDir(), t.Context()
	site.StartWorker()
	git := func(args ...string) string {
		cmd := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=Test Author", "-c", "user.email=test@example.com"}, args...)...)
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, string(output))
		return strings.TrimSpace(string(output))
	}
	commit := func(answer string) string {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "server.js"), fmt.Appendf(nil, totalsApp, answer), 0o644))
		git("add", "-A")
		git("commit", "-qm", "Answer "+answer)
		return git("rev-parse", "HEAD")
	}
	git("init", "-qb", "main")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "package.json"), []byte(`{"scripts": {"start": "node server.js"}}`), 0o644))
	first := commit("{ total: 1 }")
	git("checkout", "-q", "--detach")
	forked := commit("{ total: process.env.SHOP_KEY ? 'has the secret' : 2 }")
	git("update-ref", "refs/pull/7/head", forked)
	git("checkout", "-q", "main")

	keeper := site.AddUser(store.Admin)
	client := site.SignedIn(keeper)
	require.Equal(t, http.StatusCreated, client.JSON("POST", "/api/v1/projects", map[string]any{"name": "totals", "source": "file://" + dir}).Status)
	project, err := site.Project(ctx, 1)
	require.NoError(t, err)
	require.NoError(t, site.SetEdges(ctx, 1, false))
	require.NoError(t, site.SetVariable(ctx, 1, "SHOP_KEY", "kept from forks"))
	secret := shownOnce(t, client, "/projects/1/settings/push", nil)
	deliver := func(action string) webtest.Response {
		host := site.Stranger()
		request := host.Request(http.MethodPost, "/api/v1/projects/1/push", strings.NewReader(fmt.Sprintf(`{"action": %q, "pull_request": {
			"number": 7, "title": "Double <b>the</b> total", "base": {"ref": "main", "repo": {"id": 1}}, "head": {"sha": %q, "repo": {"id": 2}}}}`, action, forked)))
		request.Header.Set("X-Gitlab-Token", secret)
		return host.Do(request)
	}
	await := func(find func() (*store.Comparison, error)) *store.Comparison {
		for ; ; time.Sleep(50 * time.Millisecond) {
			found, err := find()
			require.NoError(t, err)
			if found.Ended() {
				require.Equal(t, store.Done, found.State, found.Cause)
				return found
			}
		}
	}
	page := adminPage(t, site)
	look := func(path, name string) {
		page.Go(site.URL + path)
		page.Screenshot(name)
	}
	look("/projects/1/comparisons", "comparisons-empty")

	assert.Equal(t, http.StatusOK, deliver("closed").Status)
	assert.Contains(t, deliver("opened").Body, `"state":"waiting"`)
	assert.Contains(t, deliver("opened").Body, `"id":1,`, "the same commit is compared once")
	const path = "/projects/1/comparisons/1"
	look(path, "comparison-waiting")
	client.Post(path+"/allow", nil)
	done := await(func() (*store.Comparison, error) { return site.Comparison(ctx, 1, 1) })
	require.Equal(t, "changed", done.Outcome, done.Cause)
	change := done.Report.Changes[0]
	assert.Equal(
		t,
		[]string{first, forked, "total: 1", "total: 2"},
		[]string{done.Report.Base.Commit, done.Report.Head.Commit, change.Before, change.After},
	)
	// The page that was left open has followed the comparison to its end.
	page.WaitText("Accept this change")
	judge(page, "comparison-changed")

	accept := func(reason string) int {
		return client.Post(path+"/accept", url.Values{"change": {change.ID}, "reason-" + change.ID: {reason}}).Status
	}
	assert.Equal(t, http.StatusUnprocessableEntity, accept(" "))
	assert.Equal(t, http.StatusSeeOther, accept("prices doubled"))
	assert.Contains(t, client.JSON("GET", "/api/v1/comparisons/1", nil).Body, `"outcome":"compatible"`)
	look("/projects/1/comparisons", "comparisons")
	require.NoError(t, site.SetOpen(ctx, 1, false))
	outsider := site.As(store.Owner)
	assert.Equal(t, http.StatusNotFound, outsider.JSON("GET", "/api/v1/comparisons/1", nil).Status)
	assert.Equal(t, http.StatusNotFound, outsider.Get(path+"/progress").Status)
	assert.Equal(
		t,
		http.StatusUnprocessableEntity,
		client.JSON("POST", "/api/v1/projects/1/comparisons", map[string]any{"base": "--all", "head": "main"}).Status,
	)

	run := func() {
		started, err := site.StartRun(ctx, 1, store.RunRequest{Trigger: store.ByButton})
		require.NoError(t, err)
		ended := site.WaitForRun(started.ID)
		require.True(t, ended.Told(), ended.Cause)
	}
	run()
	bad := commit("req.cart.total")
	commit("req.cart.total + 1")
	run()
	incident := newestIncident(t, site, project)
	await(func() (*store.Comparison, error) { return site.BisectionOf(ctx, &incident) })
	var document struct{ FirstBadCommit string }
	require.NoError(t, json.Unmarshal([]byte(client.JSON("GET", fmt.Sprint("/api/v1/incidents/", incident.ID), nil).Body), &document))
	assert.Equal(t, bad, document.FirstBadCommit)
	assert.Contains(t, client.Get(incident.Path()).Body, "Test Author")
	look(incident.Path(), "incident-first-bad")
}
