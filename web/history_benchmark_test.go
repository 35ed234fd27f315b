package web_test

import (
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reprobe/migrations"
	"reprobe/store"
	"reprobe/store/incident"
	"reprobe/store/storetest"
	"reprobe/web/webtest"
)

const (
	benchmarkProjects = 200
	fewRuns           = 10_000
	pageBudget        = 50 * time.Millisecond
	allowedSlowdown   = 2
)

var manyRuns = flag.Int("history-runs", 1_000_000, "the number of runs in the larger database of BenchmarkHistoryPages")

type filledSite struct {
	client *webtest.Client
	// reported are runs that have a report.
	reported []int64
}

func fillSite(b *testing.B, runs int) filledSite {
	url := storetest.EmptyURL(b)
	pool, err := sql.Open("pgx", url)
	require.NoError(b, err)
	defer pool.Close()
	evidence, err := json.Marshal(incident.Evidence{Crash: new(storetest.CrashOn("/orders"))})
	require.NoError(b, err)
	load := func(file string) {
		script, err := os.ReadFile(file)
		require.NoError(b, err)
		_, err = pool.Exec(
			strings.NewReplacer("{{runs}}", fmt.Sprint(runs), "{{evidence}}", strings.ReplaceAll(string(evidence), "'", "''")).
				Replace(string(script)),
		)
		require.NoError(b, err)
	}
	// The runs go in first, so that the migration builds their indexes and roll-ups.
	provider, err := migrations.Provider(pool)
	require.NoError(b, err)
	_, err = provider.UpTo(b.Context(), 1)
	require.NoError(b, err)
	load("testdata/benchmark_runs.sql")
	site := webtest.On(b, storetest.Open(b, url))
	load("testdata/benchmark_incidents.sql")
	_, err = pool.Exec("VACUUM ANALYZE")
	require.NoError(b, err)

	// Every project is private, and the reader has all but one through a group.
	filled := filledSite{client: site.As(store.Owner)}
	group, err := site.CreateGroup(b.Context(), "readers", false)
	require.NoError(b, err)
	require.NoError(b, site.SetMember(b.Context(), group.ID, filled.client.User.ID, true))
	for id := int64(1); id <= benchmarkProjects; id++ {
		require.NoError(b, site.SetOpen(b.Context(), id, false))
		require.NoError(b, site.Grant(b.Context(), id, store.Grantee{GroupID: group.ID}, store.MayManage))
	}
	site.AddPrivateProject("hidden")
	for range 2 {
		filled.reported = append(filled.reported, site.AddRun(&store.Project{ID: 1}, store.Outcome{Report: busyReport()}).ID)
	}
	return filled
}

func (s filledSite) time(b *testing.B, pattern string, turn int) time.Duration {
	path := strings.NewReplacer(
		"{project}", fmt.Sprint(1+turn%benchmarkProjects), "{run}", fmt.Sprint(s.reported[turn%2]),
		"{old}", fmt.Sprint(1+turn*37%fewRuns+1000), "{day}", time.Now().AddDate(0, 0, -turn%300).Format(time.DateOnly),
	).Replace(pattern)
	start := time.Now()
	answer := s.client.Get(path)
	took := time.Since(start)
	require.Equal(b, http.StatusOK, answer.Status, path)
	return took
}

func percentile(times []time.Duration, p int) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)*p/100]
}

// BenchmarkHistoryPages asks a small and a large database in turn, so that both meet the same load on the machine.
func BenchmarkHistoryPages(b *testing.B) {
	small, large := fillSite(b, fewRuns), fillSite(b, *manyRuns)
	for _, page := range []struct{ name, path string }{
		{"home", "/"},
		{"project", "/projects/{project}"},
		{"runs", "/runs"},
		{"runs-far-back", "/runs?older={old}"},
		{"runs-of-a-day", "/runs?branch=main&from={day}&to={day}"},
		{"runs-that-could-not-tell", "/runs?result=could-not-tell"},
		{"project-runs", "/projects/{project}/runs"},
		{"project-runs-by-verdict", "/projects/{project}/runs?result=healthy"},
		{"run", "/runs/{run}"},
		{"compare", "/runs/{run}/compare"},
		{"incidents", "/incidents"},
		{"incidents-resolved", "/incidents?state=resolved"},
		{"incidents-search", "/incidents?q=field{project}"},
		{"incidents-search-all", "/incidents?state=all&q=field{project}"},
		{"project-incidents", "/projects/{project}/incidents?state=all"},
		{"incident", "/projects/{project}/incidents/{project}"},
		{"trends", "/trends?days=90"},
		{"project-trends", "/projects/{project}/trends?days=90"},
	} {
		b.Run(page.name, func(b *testing.B) {
			var few, many []time.Duration
			for b.Loop() {
				few, many = append(few, small.time(b, page.path, len(few))), append(many, large.time(b, page.path, len(many)))
			}
			b.ReportMetric(0, "ns/op")
			for _, p := range []int{50, 95} {
				b.ReportMetric(percentile(few, p).Seconds()*1000, fmt.Sprintf("p%d-ms-small", p))
				b.ReportMetric(percentile(many, p).Seconds()*1000, fmt.Sprintf("p%d-ms-large", p))
			}
			if base, grown := percentile(few, 95), percentile(many, 95); grown > pageBudget || grown > allowedSlowdown*base {
				b.Errorf(
					"p95 is %v with %d runs and %v with %d (medians %v and %v)",
					grown,
					*manyRuns,
					base,
					fewRuns,
					percentile(many, 50),
					percentile(few, 50),
				)
			}
		})
	}
}
