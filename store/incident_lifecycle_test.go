package store_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
	"reprobe/store"
	"reprobe/store/incident"
	"reprobe/store/storetest"
)

// story is one project whose runs are an hour apart.
type story struct {
	*storetest.DB
	t       *testing.T
	project *store.Project
}

func newStory(t *testing.T) story {
	t.Helper()
	t.Parallel()
	return storyIn(t, storetest.New(t))
}

func storyIn(t *testing.T, db *storetest.DB) story { return story{db, t, db.AddProject(t.Name())} }

func (s story) begin() *store.Job {
	s.Clock.Advance(time.Hour)
	return s.BeginRun(s.project, "")
}

func (s story) crash(crashes ...report.Crash) {
	if crashes == nil {
		crashes = []report.Crash{storetest.CrashOn("/orders")}
	}
	s.FinishReplaying(s.begin(), storetest.ReportOf(crashes...), report.RecheckNotChecked)
}

func (s story) clear() *store.Run {
	return s.FinishReplaying(s.begin(), storetest.ReportOf(), report.RecheckCleared)
}

func (s story) end(outcome store.Outcome) {
	require.NoError(s.t, s.FinishRun(s.t.Context(), s.begin(), outcome))
}

func (s story) incidents() []incident.Incident {
	incidents, _, err := s.Incidents(s.t.Context(), store.IncidentFilter{ProjectID: s.project.ID, Order: store.ByNumber, Limit: 100})
	require.NoError(s.t, err)
	return incidents
}

// first is the project's oldest incident.
func (s story) first() *incident.Incident {
	s.t.Helper()
	incidents := s.incidents()
	require.NotEmpty(s.t, incidents)
	first, err := s.Incident(s.t.Context(), s.project.ID, incidents[len(incidents)-1].ID)
	require.NoError(s.t, err)
	return first
}

func (s story) act(action store.IncidentAction) {
	s.t.Helper()
	_, err := s.ActOnIncidents(s.t.Context(), s.project.ID, []int64{s.first().ID}, &store.User{Name: "Test owner"}, action)
	require.NoError(s.t, err)
}

func (s story) timeline() string {
	events, err := s.Timeline(s.t.Context(), s.first().ID)
	require.NoError(s.t, err)
	var kinds []string
	for _, event := range events {
		kinds = append(kinds, string(event.Kind))
	}
	return strings.Join(kinds, " ")
}

func (s story) totals() store.Totals {
	trend, err := s.Trend(s.t.Context(), store.TrendFilter{ProjectID: s.project.ID, Days: 90})
	require.NoError(s.t, err)
	return trend.Current.Sum
}

func TestAnIncidentGoesThroughEachState(t *testing.T) {
	s := newStory(t)
	before := s.clear()
	wake := func() { require.NoError(t, s.EndMutes(t.Context())) }
	for i, step := range []struct {
		do   func()
		want incident.State
	}{
		{func() { s.crash() }, incident.Open},
		{func() { s.act(store.Mute(24 * time.Hour)); s.crash(); wake() }, incident.Muted},
		{func() { s.Clock.Advance(23 * time.Hour); wake() }, incident.Open},
		{func() { s.clear() }, incident.Resolved},
		{func() { s.act(store.Mute(0)); s.act(store.CloseUnverified("")); s.act(store.Reopen()) }, incident.Resolved},
		{func() { s.crash() }, incident.Regressed},
		{func() { s.act(store.CloseUnverified("The route is gone.")); s.clear() }, incident.Closed},
		{func() { s.act(store.Reopen()) }, incident.Regressed},
		{func() { s.act(store.CloseUnverified("")); s.crash() }, incident.Regressed},
		{func() { s.act(store.Mute(0)); wake() }, incident.Muted},
		{func() { s.clear() }, incident.Resolved},
	} {
		step.do()
		require.Equal(t, step.want, s.first().State, "step %d", i)
		counts, err := s.IncidentCounts(t.Context(), store.OneProject(s.project.ID))
		require.NoError(t, err)
		for state, n := range counts {
			assert.Equal(t, map[bool]int{true: 1}[state == step.want], n, "step %d, %s", i, state)
		}
	}
	assert.Equal(t, "opened muted unmuted resolved regressed closed reopened closed regressed muted resolved", s.timeline())
	assert.Equal(t, 4, s.first().Occurrences)
	totals := s.totals()
	assert.Equal(t, []int64{1, 2, 2}, []int64{totals.Opened, totals.Regressed, totals.Resolved})
	assert.EqualValues(t, (25+1)*3600, totals.ResolveSeconds, "the spell that was closed is left out")
	events, err := s.Timeline(t.Context(), s.first().ID)
	require.NoError(t, err)
	assert.Equal(t, before.ID, events[0].PreviousRun.ID)
}

func TestRunsThatMustResolveNothing(t *testing.T) {
	t.Parallel()
	db := storetest.New(t)
	claimed := []report.Recheck{{Request: "/orders", Result: report.RecheckCleared}}
	claiming := func(r *report.Report) store.Outcome { r.Rechecks = claimed; return store.Outcome{Report: r} }
	other := storetest.CrashOn("/orders")
	other.Fingerprint = "another cause"
	for name, c := range map[string]struct {
		run       func(s story)
		unchecked string
	}{
		"did not boot":        {func(s story) { s.end(claiming(&report.Report{Cause: "no database"})) }, "did not start"},
		"error":               {func(s story) { s.end(store.Outcome{Error: "the disk is full"}) }, "could not finish"},
		"healthy, no replay":  {func(s story) { s.end(store.Outcome{Report: storetest.ReportOf()}) }, "did not replay"},
		"route not reached":   {func(s story) { s.FinishReplaying(s.begin(), storetest.ReportOf(), report.RecheckNotChecked) }, "/orders"},
		"replay has no word":  {func(s story) { s.FinishReplaying(s.begin(), storetest.ReportOf(), "") }, "/orders"},
		"replay crashed":      {func(s story) { s.FinishReplaying(s.begin(), storetest.ReportOf(), report.RecheckCrashed) }, "still crashes"},
		"crashes another way": {func(s story) { s.end(claiming(storetest.ReportOf(other))) }, "still crashes"},
		"verified patch":      {func(s story) { s.end(claiming(storetest.WithFix(storetest.ReportOf(storetest.CrashOn("/orders"))))) }, ""},
		"another branch":      {func(s story) { s.AddBranchRun(s.project, "mend", claiming(storetest.ReportOf())) }, ""},
		"a phone's run":       {func(s story) { s.end(claiming(&report.Report{Served: true, Mobile: &report.Mobile{Exercised: 9}})) }, ""},
		"cancelled":           {func(s story) { require.NoError(s.t, s.CancelRun(s.t.Context(), s.begin().Run.ID, &store.User{})) }, ""},
		"another project": {func(s story) {
			s.AddRun(s.AddProject("neighbour"), claiming(storetest.ReportOf()))
		}, ""},
		"uncommitted upload": {func(s story) {
			r := storetest.ReportOf()
			r.App = report.App{Branch: "main", Commit: "abc", Dirty: true}
			_, err := s.UploadRun(s.t.Context(), s.project.ID, &store.User{}, claiming(r))
			require.NoError(s.t, err)
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := storyIn(t, db)
			s.crash()
			c.run(s)
			first := s.first()
			assert.Equal(t, incident.Open, first.State)
			assert.Contains(t, first.Unchecked, c.unchecked)
			assert.Equal(t, c.unchecked == "", first.Unchecked == "")
			s.clear()
			assert.Equal(t, incident.Resolved, s.first().State)
			assert.Empty(t, s.first().Unchecked)
		})
	}
}

func TestARunThatFinishesLateUndoesNothing(t *testing.T) {
	s := newStory(t)
	s.crash()
	slowClean := s.begin()
	s.crash()
	s.FinishReplaying(slowClean, storetest.ReportOf(), report.RecheckCleared)
	assert.Equal(t, incident.Open, s.first().State)

	slowCrash := s.begin()
	s.clear()
	s.FinishReplaying(slowCrash, storetest.ReportOf(storetest.CrashOn("/orders")), report.RecheckCrashed)
	assert.Equal(t, incident.Resolved, s.first().State)
	assert.Equal(t, 3, s.first().Occurrences)
	assert.Equal(t, "opened resolved", s.timeline())
}

func TestALateRunCanMoveTheFirstSightingBack(t *testing.T) {
	s := newStory(t)
	slow := s.begin()
	s.crash()
	run := s.FinishReplaying(slow, storetest.ReportOf(storetest.CrashOn("/orders")), "")
	assert.WithinDuration(t, run.Began(), s.first().FirstSeen, 0)
	assert.Equal(t, "seen-earlier opened", s.timeline())
}

func TestAnotherBranchOpensAndRegressesNothing(t *testing.T) {
	s := newStory(t)
	s.crash()
	s.clear()
	s.AddBranchRun(s.project, "old", store.Outcome{Report: storetest.ReportOf(storetest.CrashOn("/orders"), storetest.CrashOn("/stock"))})
	assert.Len(t, s.incidents(), 1)
	assert.Equal(t, incident.Resolved, s.first().State)
	assert.Equal(t, 2, s.first().Occurrences)
}

func TestCrashesWithOneCauseAreOneIncidentUntilEachIsCleared(t *testing.T) {
	s := newStory(t)
	orders, stock := storetest.CrashOn("/orders"), storetest.CrashOn("/stock")
	stock.Fingerprint, stock.Headers = orders.Fingerprint, map[string]string{"Range": "x"}
	s.crash(orders, stock)
	orders.Request, orders.At = "/orders?id=2", "server.js:40"
	s.crash(orders)
	require.Len(t, s.incidents(), 1)
	assert.Equal(t, 2, s.first().Occurrences)
	assert.Equal(t, "server.js:40", s.first().Location)

	job := s.begin()
	require.Equal(
		t,
		[]report.Recheck{
			{Request: "/orders?id=2", Route: "GET /orders", Error: orders.Error},
			{Request: "/stock", Route: "GET /stock", Error: stock.Error, Headers: stock.Headers},
		},
		job.Recheck,
	)
	job.Recheck[1].Headers = nil
	s.FinishReplaying(job, storetest.ReportOf(), report.RecheckCleared)
	assert.Equal(t, incident.Open, s.first().State, "without its header it is another request")
	s.clear()
	assert.Equal(t, incident.Resolved, s.first().State)
	assert.Empty(t, s.begin().Recheck)
}

func TestNoRouteOfAWideCrashIsLeftOutOfItsRecheck(t *testing.T) {
	s := newStory(t)
	var crashes []report.Crash
	for i := range 60 {
		crash := storetest.CrashOn(fmt.Sprint("/r", i/2))
		crash.Request, crash.Fingerprint = fmt.Sprint(crash.Request, "?page=", i), "one middleware"
		crash.Error = "Error: select " + strings.Repeat("a, ", 200) + "- no such column: b"
		crashes = append(crashes, crash)
	}
	s.crash(crashes...)
	assert.Regexp(t, `^Error: select .{30,40} … .{20,40}no such column: b$`, s.first().Headline())
	job := s.begin()
	require.Len(t, job.Recheck, 40)
	job.Recheck = job.Recheck[:39]
	s.FinishReplaying(job, storetest.ReportOf(), report.RecheckCleared)
	assert.Contains(t, s.first().Unchecked, "/r29")
}

func TestAnIntermittentCrashNeedsItsManyReplays(t *testing.T) {
	s := newStory(t)
	s.crash()
	flaky := storetest.CrashOn("/orders")
	flaky.Intermittent = true
	s.crash(flaky)
	s.crash()
	job := s.begin()
	require.True(t, job.Recheck[0].Intermittent)
	job.Recheck[0].Intermittent = false
	s.FinishReplaying(job, storetest.ReportOf(), report.RecheckCleared)
	assert.Contains(t, s.first().Unchecked, "not replayed often enough")
	s.clear()
	assert.Equal(t, incident.Resolved, s.first().State)
}

func TestAVerifiedPatchStaysOnOfferByteForByteAndOutlivesItsReport(t *testing.T) {
	s := newStory(t)
	r := storetest.WithFix(storetest.ReportOf(storetest.CrashOn("/orders")))
	r.Patch += " // caf\xe9\n"
	s.end(store.Outcome{Report: r})
	s.crash()
	require.NoError(t, s.SQL.Exec("DELETE FROM run_reports").Error)
	assert.Equal(t, storetest.Patch+" // caf\xe9\n", string(s.first().Patch))
	assert.Equal(t, "server.js", s.first().Evidence.Crash.Frames[0].File)
	assert.Equal(t, "opened fix-verified", s.timeline())
	s.clear()
	s.crash()
	assert.Nil(t, s.first().FixRunID, "a patch for the old code is not offered for its return")
}

func TestABrokenCheckIsResolvedOnlyByHolding(t *testing.T) {
	s := newStory(t)
	check := func(state report.CheckState) {
		s.end(store.Outcome{Report: storetest.WithCheck(storetest.ReportOf(), state)})
	}
	check(report.CheckBroken)
	assert.Equal(t, incident.KindAnswer, s.first().Kind)
	check(report.CheckUnchecked)
	check(report.CheckUnchecked)
	s.clear()
	assert.Contains(t, s.first().Unchecked, "no longer declared")
	check(report.CheckHeld)
	check(report.CheckBroken)
	assert.Equal(t, "opened not-rechecked not-rechecked resolved regressed", s.timeline())
}

func TestAMobileCrashIsNeverResolvedByItsAbsence(t *testing.T) {
	s := newStory(t)
	phone := func(crashes ...report.Crash) {
		s.end(store.Outcome{Report: &report.Report{Served: true, Mobile: &report.Mobile{Exercised: 500}, Crashes: crashes}})
	}
	phone(report.Crash{Request: "monkey seed 1", Route: "com.example.shop", Error: "java.lang.NullPointerException"})
	assert.Empty(t, s.begin().Recheck)
	s.clear()
	assert.Empty(t, s.first().Unchecked)
	phone()
	assert.Equal(t, incident.KindMobile, s.first().Kind)
	assert.Equal(t, "opened not-rechecked", s.timeline())
}

func TestARunsChangesAreAnnouncedInOneMessage(t *testing.T) {
	s := newStory(t)
	require.NoError(t, s.SQL.Exec("INSERT INTO project_secrets VALUES (?, ?, '', now())", s.project.ID, store.WebhookSecret).Error)
	s.crash(storetest.CrashOn("/orders"), storetest.CrashOn("/stock"))
	s.act(store.Mute(0))
	s.clear()
	var texts []string
	require.NoError(t, s.SQL.Raw("SELECT args->>'text' FROM river_job WHERE kind = 'announce' ORDER BY id").Scan(&texts).Error)
	require.Len(t, texts, 2)
	assert.Regexp(t, `^New incident: TypeError.* on GET /orders\nNew incident: .* on GET /stock$`, texts[0])
	assert.Regexp(t, `^Resolved: .* on GET /stock$`, texts[1])
}

func TestOnlyTheNewestBackendRunSaysThatItCanBeCheckedAgain(t *testing.T) {
	s := newStory(t)
	unverifiable := func() bool {
		project, err := s.Project(t.Context(), s.project.ID)
		require.NoError(t, err)
		return project.Unverifiable
	}
	slow := s.begin()
	s.end(store.Outcome{Report: &report.Report{Cause: "no database"}})
	s.FinishReplaying(slow, storetest.ReportOf(), "")
	assert.True(t, unverifiable(), "the older code says nothing of the newer")
	s.end(store.Outcome{Report: &report.Report{Served: true, Mobile: &report.Mobile{Exercised: 500}}})
	assert.True(t, unverifiable(), "nor does a phone")
	s.clear()
	assert.False(t, unverifiable())
}

func TestAFoldersRunIsOfTheBranchThatItFound(t *testing.T) {
	s := newStory(t)
	require.NoError(t, s.MoveProject(t.Context(), s.project.ID, store.Location{Source: t.TempDir()}))
	r := storetest.ReportOf()
	r.App.Branch = "feature"
	assert.Equal(t, "feature", s.AddRun(s.project, store.Outcome{Report: r}).Branch)
}
