package service

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine"
	"reprobe/store"
	"reprobe/store/storetest"
	"reprobe/web/webtest"
)

// Release 1c05511 ran testdata/release/app twice, the second time with "stock" mended, and then wrote the backup.
// A restore migrates nothing, so what it leaves is that release's database.
func TestADatabaseAndABackupOfTheFirstReleaseOpenWhole(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), storetest.EmptyURL(t)
	require.NoError(t, Restore(ctx, Data{Dir: t.TempDir(), DatabaseURL: url}, "testdata/release/schema-5.dump"))
	site := webtest.On(t, storetest.Open(t, url))
	site.Clock.Set(site.Reload(&store.Run{ID: 2}).FinishedAt.Add(time.Hour))
	admin, err := site.CheckPassword(ctx, "admin@example.com", storetest.Password, "")
	require.NoError(t, err)
	client := site.SignedIn(admin)
	for path, shown := range map[string]string{
		"/":                                    "Orders",
		"/runs/1":                              "reading &#39;beans&#39;",
		"/runs/2":                              "expected 108, got 8",
		"/runs/2/log":                          "TypeError",
		"/runs/2/patch":                        "+++ b/server.js",
		"/runs/2/compare?with=1":               "/stock",
		"/runs/2/audit":                        "BLD-003",
		"/trends":                              "2 runs",
		"/projects/1/incidents/1":              "Drafts have no items.",
		"/projects/1/incidents/1/patch":        "+++ b/server.js",
		"/projects/1/incidents/3/repro.sh":     "curl",
		"/projects/1/incidents/5":              "expected boolean",
		"/projects/1/expectations/drafts":      "/orders",
		"/projects/1/expectations/declared":    "/tax",
		"/projects/1/expectations/file":        "// agreed with finance",
		"/projects/1/expectations/versions/1":  "108",
		"/api/v1/projects/1/incidents?q=stock": `"state":"resolved"`,
	} {
		page := client.Get(path)
		assert.Equal(t, http.StatusOK, page.Status, path)
		assert.Contains(t, page.Body, shown, path)
	}

	server, err := store.Open(ctx, store.Options{URL: url, SecretKey: "the key of the first release", Now: site.Clock.Now})
	require.NoError(t, err)
	defer server.Close()
	app := t.TempDir()
	require.NoError(t, os.CopyFS(app, os.DirFS("testdata/release/app")))
	incidentsAfterRun := func(mended string) (lines []string) {
		site.Clock.Advance(time.Hour)
		require.NoError(t, os.WriteFile(filepath.Join(app, "mended.json"), []byte(mended), 0o644))
		run, err := server.StartRun(ctx, 1, store.RunRequest{Trigger: store.ByButton})
		require.NoError(t, err)
		job, err := server.ClaimRun(ctx, run.ID)
		require.NoError(t, err)
		assert.Equal(t, "a stored value", job.Secrets["API_KEY"])
		result, err := engine.Run(ctx, app, engine.Options{NoFix: true, Expectations: job.Expectations, Recheck: job.Recheck}, nil)
		require.NoError(t, err)
		require.NoError(t, server.FinishRun(ctx, job, store.Outcome{Report: result.Report}))
		incidents, _, err := server.Incidents(ctx, store.IncidentFilter{ProjectID: 1, Order: store.ByNumber, Limit: 10})
		require.NoError(t, err)
		for _, i := range slices.Backward(incidents) {
			lines = append(lines, fmt.Sprintf("#%d %s %s, seen %d times%s", i.ID, i.Route, i.State, i.Occurrences, i.Unchecked))
		}
		return lines
	}
	assert.Equal(t, []string{
		"#1 GET /totals resolved, seen 2 times",
		"#2 GET /stock regressed, seen 2 times",
		"#3 GET /orders/:id open, seen 3 times",
		"#4 GET /tax open, seen 3 times",
		"#5 GET /health muted, seen 3 times",
	}, incidentsAfterRun(`["totals"]`))
	assert.Equal(t, []string{
		"#1 GET /totals regressed, seen 3 times",
		"#2 GET /stock resolved, seen 2 times",
		"#3 GET /orders/:id resolved, seen 3 times",
		"#4 GET /tax resolved, seen 3 times",
		"#5 GET /health resolved, seen 3 times",
	}, incidentsAfterRun(`["stock", "order", "tax", "health"]`))
}
