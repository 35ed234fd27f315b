package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
	"reprobe/migrations"
	"reprobe/store"
	"reprobe/store/storetest"
)

func TestTrendsCountEachRunOnItsDayAndBranch(t *testing.T) {
	s := newStory(t)
	today := time.Date(2026, 3, 20, 0, 0, 0, 0, time.UTC)
	at := func(when time.Time, branch string, outcome store.Outcome) {
		s.Clock.Set(when)
		s.AddBranchRun(s.project, branch, outcome)
	}
	weekStart := today.AddDate(0, 0, -6)
	at(weekStart.AddDate(0, 0, -7).Add(-time.Second), "", store.Outcome{Report: storetest.ReportOf()})
	at(
		weekStart.Add(-time.Second),
		"",
		store.Outcome{Report: storetest.WithFix(storetest.ReportOf(storetest.CrashOn("/tax"), storetest.CrashOn("/stock")))},
	)
	at(weekStart, "", store.Outcome{Report: storetest.WithCheck(storetest.ReportOf(), report.CheckHeld)})
	at(today, "", store.Outcome{Report: &report.Report{}})
	at(today, "", store.Outcome{Error: "the disk is full"})
	at(today, "feature", store.Outcome{Report: storetest.ReportOf()})
	require.NoError(t, s.CancelRun(t.Context(), s.begin().Run.ID, &store.User{}))

	trend, err := s.Trend(t.Context(), store.TrendFilter{ProjectID: s.project.ID, Days: 7})
	require.NoError(t, err)
	assert.Equal(t, store.Totals{Partial: 1, Discovered: 8, Probed: 6, Crashes: 2, FixedCrashes: 1, Opened: 2}, trend.Previous.Sum)
	assert.Equal(
		t,
		[]store.Totals{{Healthy: 1, Discovered: 8, Probed: 6, Declared: 1}, {}, {}, {}, {}, {}, {NoRun: 1, Errors: 1}},
		trend.Current.Days,
	)

	trend, err = s.Trend(t.Context(), store.TrendFilter{Within: store.AllProjects(), Days: 7, AllBranches: true})
	require.NoError(t, err)
	assert.EqualValues(t, 2, trend.Current.Sum.Healthy)

	page, err := s.Runs(
		t.Context(),
		store.RunFilter{Within: store.AllProjects(), From: today, To: today, MainOnly: true, Result: store.CouldNotTell, Limit: 9},
	)
	require.NoError(t, err)
	assert.Len(t, page.Runs, 2, "a day of the chart leads to the runs that it counted")
}

func TestTrendsAreSplitByProjectAndNoticeOneThatStoppedRunning(t *testing.T) {
	s := newStory(t)
	dropped, healthy := s.AddProject("Dropped"), store.Totals{Healthy: 1, Discovered: 8, Probed: 6}
	idle := s.AddProject("idle")
	s.AddRun(dropped, store.Outcome{Error: "the disk is full"})
	s.AddRun(s.project, store.Outcome{Report: storetest.ReportOf()})
	s.Clock.Advance(7 * 24 * time.Hour)
	s.AddRun(s.project, store.Outcome{Report: storetest.ReportOf()})
	s.AddBranchRun(dropped, "feature", store.Outcome{Report: storetest.ReportOf()})

	projects, err := s.ProjectTrends(t.Context(), store.TrendFilter{Within: store.AllProjects(), Days: 7})
	require.NoError(t, err)
	assert.Equal(t, []*store.ProjectTrend{
		{ID: dropped.ID, Name: "Dropped", Previous: store.Totals{Errors: 1}},
		{ID: idle.ID, Name: "idle"},
		{ID: s.project.ID, Name: s.project.Name, Current: healthy, Previous: healthy},
	}, projects)
	for filter, lapsed := range map[*store.TrendFilter]int{
		{Days: 7}: 1, {Days: 7, AllBranches: true}: 0, {Days: 30}: 0, {Days: 7, ProjectID: s.project.ID}: 0,
	} {
		filter.Within = store.AllProjects()
		trend, err := s.Trend(t.Context(), *filter)
		require.NoError(t, err)
		assert.Equal(t, lapsed, trend.Lapsed, filter)
	}
	rows, err := s.TrendRows(t.Context(), store.TrendFilter{Days: 7, ProjectID: s.project.ID})
	require.NoError(t, err)
	require.Len(t, rows, 2)
	assert.Equal(t, []any{false, true, healthy}, []any{rows[0].Current, rows[1].Current, rows[1].Totals})
}

func TestADeletedProjectLeavesTheTrendsOfAll(t *testing.T) {
	s := newStory(t)
	gone := s.AddProject("gone")
	s.AddHistory(s.project, 6, 1, func(int) float64 { return 0.7 })
	s.AddHistory(gone, 16, 2, func(int) float64 { return 0.8 })
	require.NoError(t, s.DeleteProject(t.Context(), gone.ID))
	all, err := s.Trend(t.Context(), store.TrendFilter{Within: store.AllProjects(), Days: 90})
	require.NoError(t, err)
	assert.Equal(t, s.totals(), all.Current.Sum)
}

func TestRunsArePagedInBothDirections(t *testing.T) {
	s := newStory(t)
	for range 5 {
		s.AddRun(s.project, store.Outcome{Error: "the same instant"})
	}
	page := func(f store.RunFilter) string {
		f.Within, f.Limit = store.AllProjects(), 2
		page, err := s.Runs(t.Context(), f)
		require.NoError(t, err)
		var ids []int64
		for _, run := range page.Runs {
			ids = append(ids, run.ID)
		}
		return fmt.Sprint(page.Newer, ids, page.Older)
	}
	assert.Equal(t, "false [5 4] true", page(store.RunFilter{}))
	assert.Equal(t, "true [3 2] true", page(store.RunFilter{OlderThan: 4}))
	assert.Equal(t, "true [1] false", page(store.RunFilter{OlderThan: 2}))
	assert.Equal(t, "true [3 2] true", page(store.RunFilter{NewerThan: 1}))
	assert.Equal(t, "false [5 4] true", page(store.RunFilter{NewerThan: 3}))
}

// historyMigration is the one that brought incidents and trends.
const historyMigration = 2

func TestHistoryIsWholeAfterEachMigration(t *testing.T) {
	s := newStory(t)
	s.AddHistory(s.project, 20, 3, func(int) float64 { return 0.7 })
	s.act(store.Comment("Seen in production too."))
	s.act(store.Assign(s.AddUser(store.Owner).ID))
	incident, timeline, totals := s.first(), s.timeline(), s.totals()

	// A later migration may add columns, so a row need only contain what it held.
	tables := []string{"runs", "incidents", "incident_occurrences", "incident_events", "incident_counts", "daily_totals"}
	pool := s.Pool()
	provider, err := migrations.Provider(pool)
	require.NoError(t, err)
	_, latest, err := provider.GetVersions(t.Context())
	require.NoError(t, err)
	_, err = provider.DownTo(t.Context(), historyMigration)
	require.NoError(t, err)
	for _, table := range tables {
		require.NoError(t, s.SQL.Exec(fmt.Sprintf("CREATE TABLE old_%s AS SELECT to_jsonb(t) AS held FROM %[1]s AS t", table)).Error)
	}
	for version := int64(historyMigration); version < latest; {
		result, err := provider.UpByOne(t.Context())
		require.NoError(t, err)
		version = result.Source.Version
		for _, table := range tables {
			var held, kept int
			require.NoError(t, pool.QueryRow(fmt.Sprintf(
				"SELECT count(*), count(*) FILTER (WHERE EXISTS (SELECT FROM %s AS t WHERE to_jsonb(t) @> held)) FROM old_%[1]s",
				table,
			)).Scan(&held, &kept))
			assert.Positive(t, held, table)
			assert.Equal(t, held, kept, "%s after migration %d", table, version)
		}
	}
	assert.Equal(t, incident, s.first())
	assert.Equal(t, timeline, s.timeline())

	_, err = provider.DownTo(t.Context(), historyMigration-1)
	require.NoError(t, err)
	_, err = provider.Up(t.Context())
	require.NoError(t, err)
	totals.Opened, totals.Regressed, totals.Resolved, totals.ResolveSeconds = 0, 0, 0, 0
	assert.Equal(t, totals, s.totals(), "runs from before there were trends are counted in them")
}

func TestTheShareThatAcceptedLeavesOutReportsThatDoNotSay(t *testing.T) {
	s := newStory(t)
	other := s.AddProject("Other")
	accepting, refusing := storetest.HealthyReport(), storetest.HealthyReport()
	accepting.Routes[0].Accepted, refusing.Effort.Millis = true, 900
	routes := int64(len(accepting.Routes))
	s.AddRun(s.project, store.Outcome{Report: storetest.HealthyReport()})
	s.AddRun(s.project, store.Outcome{Report: refusing})
	s.AddRun(other, store.Outcome{Report: accepting})
	share := func() []int64 {
		trend, err := s.Trend(t.Context(), store.TrendFilter{Within: store.AllProjects(), Days: 7})
		require.NoError(t, err)
		return []int64{trend.Current.Sum.Accepted, trend.Current.Sum.AcceptedOf}
	}
	assert.Equal(t, []int64{1, 2 * routes}, share())
	require.NoError(t, s.DeleteProject(t.Context(), other.ID))
	assert.Equal(t, []int64{0, routes}, share())
}
