package store_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
	"reprobe/store"
	"reprobe/store/storetest"
)

func healthyOutcome() store.Outcome {
	return store.Outcome{Report: storetest.HealthyReport(), Log: "listening"}
}

func logEvents(lines ...string) (events []store.RunEvent) {
	for _, line := range lines {
		events = append(events, store.RunEvent{At: time.Now(), Event: report.Event{Kind: report.EventLog, Text: line}})
	}
	return events
}

func TestARunEndsOnce(t *testing.T) {
	t.Parallel()
	db, ctx := storetest.New(t), t.Context()
	project := db.AddProject("shop")
	run, err := db.StartRun(ctx, project.ID, store.RunRequest{Trigger: store.ByAPI})
	require.NoError(t, err)
	assert.Equal(t, 1, successes(4, func(int) error {
		_, err := db.ClaimRun(ctx, run.ID)
		return err
	}))

	job := db.BeginRun(project, "")
	assert.Equal(t, 1, successes(4, func(int) error { return db.FinishRun(ctx, job, healthyOutcome()) }))
	require.NoError(t, db.CancelRun(ctx, job.Run.ID, &store.User{Name: "Late"}))
	assert.Equal(t, report.Healthy, db.Reload(job.Run).Verdict)

	job = db.BeginRun(project, "")
	require.NoError(t, db.CancelRun(ctx, job.Run.ID, &store.User{Name: "Somebody"}))
	assert.ErrorIs(t, db.RecordProgress(ctx, job, nil), store.ErrRunLost)
	assert.ErrorIs(t, db.FinishRun(ctx, job, healthyOutcome()), store.ErrRunLost)
	assert.Equal(t, store.Cancelled, db.Reload(job.Run).State)
	assert.Empty(t, db.Reload(job.Run).Verdict)
}

func TestRescue(t *testing.T) {
	t.Parallel()
	db, ctx := storetest.New(t), t.Context()
	project := db.AddProject("shop")
	rescue := func() []int64 {
		rescued, err := db.RescueRuns(ctx, time.Hour)
		require.NoError(t, err)
		return rescued
	}
	fallSilent := func() {
		require.NoError(t, db.SQL.Exec("UPDATE runs SET heartbeat_at = now() - interval '2 hours'").Error)
	}

	first := db.BeginRun(project, "")
	id := first.Run.ID
	require.NoError(t, db.RecordProgress(ctx, first, logEvents("one")))
	assert.Empty(t, rescue())
	fallSilent()
	assert.Equal(t, []int64{id}, rescue())
	assert.Empty(t, rescue(), "a run that waits for a worker is not abandoned")

	second, err := db.ClaimRun(ctx, id)
	require.NoError(t, err)
	assert.ErrorIs(t, db.RecordProgress(ctx, first, logEvents("from the dead")), store.ErrRunLost)
	assert.ErrorIs(t, db.FinishRun(ctx, first, healthyOutcome()), store.ErrRunLost)
	require.NoError(t, db.RecordProgress(ctx, second, logEvents("two")))
	events, err := db.RunEvents(ctx, id, 1)
	require.NoError(t, err)
	require.Len(t, events, 2)
	assert.Equal(t, store.EventRestart, events[0].Kind)
	assert.Equal(t, 3, events[1].Seq)

	fallSilent()
	assert.Len(t, rescue(), 1)
	require.NoError(t, db.SQL.Exec("UPDATE river_job SET state = 'running', attempted_at = now() - interval '2 hours'").Error)
	assert.Len(t, rescue(), 1, "a worker died between taking the job and claiming the run")
	assert.Equal(t, store.Failed, db.Reload(first.Run).State, "the third lost worker is the last")
}

func TestWhatPostgresCannotHold(t *testing.T) {
	t.Parallel()
	db, ctx := storetest.New(t), t.Context()
	const hostile, shown = "a\x00b\xffc \\u0000", "a\uFFFDb\uFFFDc \\u0000"
	job := db.BeginRun(db.AddProject("shop"), "")
	require.NoError(t, db.RecordProgress(ctx, job, logEvents(hostile)))
	r := storetest.HealthyReport()
	r.Crashes = []report.Crash{{Request: "/orders", Route: "GET /orders", Fingerprint: "f", Error: hostile, Cause: hostile, Fixed: true}}
	r.PatchVerified, r.Patch = true, "-caf\xe9\n+th\xe9\n"
	require.NoError(t, db.FinishRun(ctx, job, store.Outcome{Report: r, Log: hostile}))

	events, err := db.RunEvents(ctx, job.Run.ID, 0)
	require.NoError(t, err)
	stored, err := db.Report(ctx, job.Run.ID)
	require.NoError(t, err)
	log, err := db.Log(ctx, job.Run.ID)
	require.NoError(t, err)
	assert.Equal(t, []string{shown, shown, shown, shown}, []string{events[0].Text, stored.Crashes[0].Error, db.Reload(job.Run).Cause, log})
	assert.Equal(t, "-caf\xe9\n+th\xe9\n", stored.Patch, "a patch to a Latin-1 file still applies")
}

func TestUploads(t *testing.T) {
	t.Parallel()
	db, ctx := storetest.New(t), t.Context()
	project := db.AddProject("shop")
	upload := func(change func(*report.Report)) (*store.Run, error) {
		r := storetest.HealthyReport()
		r.App = report.App{Branch: "main", Commit: "abc123"}
		change(r)
		return db.UploadRun(ctx, project.ID, nil, store.Outcome{Report: r})
	}
	for name, c := range map[string]struct {
		change  func(*report.Report)
		verdict report.Verdict
		main    bool
	}{
		"as it is":             {func(*report.Report) {}, report.Healthy, true},
		"healthy with a crash": {func(r *report.Report) { r.Crashes = []report.Crash{{Fingerprint: "f", Fixed: true}} }, report.Crashed, true},
		"healthy, not probed":  {func(r *report.Report) { r.Routes[0].State = report.Unprobed }, report.Inconclusive, true},
		"another branch":       {func(r *report.Report) { r.App.Branch = "feature" }, report.Healthy, false},
		"a changed checkout":   {func(r *report.Report) { r.App.Dirty = true }, report.Healthy, false},
		"no repository":        {func(r *report.Report) { r.App = report.App{} }, report.Healthy, false},
	} {
		run, err := upload(c.change)
		require.NoError(t, err, name)
		assert.Equal(t, c.verdict, db.Reload(run).Verdict, name)
		assert.Equal(t, c.main, run.Main, name)
		assert.True(t, run.Uploaded())
	}
	for _, change := range []func(*report.Report){
		func(r *report.Report) { r.Schema = 2 },
		func(r *report.Report) { r.Answers.Checks = []report.Check{{State: report.CheckBroken}} },
		func(r *report.Report) { r.Answers.Unchecked = -1 },
		func(r *report.Report) { r.Answers.Declared = 1 << 40 },
		func(r *report.Report) { r.Crashes = []report.Crash{{}} },
	} {
		_, err := upload(change)
		requireInvalid(t, err, "report")
	}
}

func TestRetentionKeepsSummariesAndTheLatestReport(t *testing.T) {
	t.Parallel()
	db, ctx := storetest.New(t), t.Context()
	busy, quiet := db.AddProject("busy"), db.AddProject("quiet")
	job := db.BeginRun(busy, "")
	require.NoError(t, db.RecordProgress(ctx, job, logEvents("old")))
	require.NoError(t, db.FinishRun(ctx, job, healthyOutcome()))
	only := db.AddRun(quiet, healthyOutcome())
	db.Clock.Advance(31 * 24 * time.Hour)
	recent := db.AddRun(busy, healthyOutcome())
	db.AddRun(busy, healthyOutcome())
	hasReport := func(run *store.Run) bool {
		_, err := db.Report(ctx, run.ID)
		return err == nil
	}

	require.NoError(t, db.Prune(ctx, 0))
	assert.True(t, hasReport(job.Run))
	require.NoError(t, db.Prune(ctx, 30))
	assert.Equal(t, []bool{false, true, true}, []bool{hasReport(job.Run), hasReport(only), hasReport(recent)})
	events, err := db.RunEvents(ctx, job.Run.ID, 0)
	require.NoError(t, err)
	assert.Empty(t, events)
	assert.Equal(t, report.Healthy, db.Reload(job.Run).Verdict)
}
