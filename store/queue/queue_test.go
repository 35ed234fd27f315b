package queue_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
	"reprobe/store"
	"reprobe/store/queue"
	"reprobe/store/storetest"
)

func TestMain(m *testing.M) {
	defer storetest.Close()
	m.Run()
}

func work(t *testing.T, db *storetest.DB, o queue.Options) (stop func()) {
	t.Helper()
	o.Store, o.Logger = db.Store, slog.New(slog.NewTextHandler(t.Output(), nil))
	stop, err := queue.Start(t.Context(), o)
	require.NoError(t, err)
	t.Cleanup(stop)
	return stop
}

func start(t *testing.T, db *storetest.DB, project *store.Project) int64 {
	t.Helper()
	run, err := db.StartRun(t.Context(), project.ID, store.RunRequest{Trigger: store.ByAPI})
	require.NoError(t, err)
	return run.ID
}

func say(progress report.Progress, line string) {
	progress(report.Event{Kind: report.EventLog, Text: line})
}

func healthy() (store.Outcome, error) { return store.Outcome{Report: storetest.HealthyReport()}, nil }

// untilInterrupted claims a pass once it has been interrupted, which must not be believed.
func untilInterrupted(began chan<- struct{}) queue.RunFunc {
	return func(ctx context.Context, _ *store.Job, _ report.Progress) (store.Outcome, error) {
		began <- struct{}{}
		<-ctx.Done()
		defer close(began)
		return healthy()
	}
}

func TestTwentyRunsAtOnce(t *testing.T) {
	t.Parallel()
	db := storetest.New(t)
	projects := []*store.Project{db.AddProject("one"), db.AddProject("two")}
	var all sync.WaitGroup
	all.Add(20)
	run := func(_ context.Context, _ *store.Job, progress report.Progress) (store.Outcome, error) {
		say(progress, "before")
		all.Done()
		all.Wait()
		say(progress, "after")
		return healthy()
	}
	work(t, db, queue.Options{Run: run, Workers: 10})
	work(t, db, queue.Options{Run: run, Workers: 10})
	var ids []int64
	for i := range 20 {
		ids = append(ids, start(t, db, projects[i%2]))
	}
	for _, id := range ids {
		run := db.WaitForRun(id)
		assert.Equal(t, report.Healthy, run.Verdict)
		assert.Equal(t, 1, run.Attempt)
		events, err := db.RunEvents(t.Context(), id, 0)
		require.NoError(t, err)
		assert.Len(t, events, 2)
	}
}

func TestRunsThatGoWrongAreErrors(t *testing.T) {
	t.Parallel()
	db := storetest.New(t)
	require.NoError(t, db.SQL.Exec("ALTER TABLE run_reports ADD CONSTRAINT no_room CHECK (log <> 'too much')").Error)
	work(
		t,
		db,
		queue.Options{
			Workers:    4,
			RunTimeout: 3 * time.Second,
			Run: func(ctx context.Context, job *store.Job, _ report.Progress) (store.Outcome, error) {
				switch job.Project.Name {
				case "cannot clone":
					return store.Outcome{}, errors.New("cannot clone")
				case "internal error":
					panic("a bug")
				case "could not be stored":
					return store.Outcome{Report: storetest.HealthyReport(), Log: "too much"}, nil
				}
				<-ctx.Done()
				return healthy()
			},
		},
	)
	runs := map[string]int64{}
	for _, cause := range []string{"cannot clone", "internal error", "could not be stored", "limit of 3s"} {
		runs[cause] = start(t, db, db.AddProject(cause))
	}
	for cause, id := range runs {
		run := db.WaitForRun(id)
		assert.Equal(t, store.Failed, run.State, cause)
		assert.Empty(t, run.Verdict, cause)
		assert.Contains(t, run.Cause, cause)
	}
}

func TestCancellingStopsTheWorker(t *testing.T) {
	t.Parallel()
	db, began := storetest.New(t), make(chan struct{})
	stop := work(t, db, queue.Options{Workers: 1, Run: untilInterrupted(began)})
	id := start(t, db, db.AddProject("shop"))
	<-began
	require.NoError(t, db.CancelRun(t.Context(), id, &store.User{Name: "Somebody"}))
	<-began
	stop()
	assert.Equal(t, store.Cancelled, db.WaitForRun(id).State)
}

func TestShutdownHandsTheRunOn(t *testing.T) {
	t.Parallel()
	db, began := storetest.New(t), make(chan struct{})
	stop := work(t, db, queue.Options{Workers: 1, Run: untilInterrupted(began)})
	id := start(t, db, db.AddProject("shop"))
	<-began
	stop()
	assert.Equal(t, store.Queued, db.Reload(&store.Run{ID: id}).State)

	work(t, db, queue.Options{Workers: 1, Run: func(_ context.Context, _ *store.Job, progress report.Progress) (store.Outcome, error) {
		say(progress, strings.Repeat("é", 100_000))
		for range 20_000 {
			say(progress, "a flood")
		}
		progress(report.Event{Kind: report.EventPhase, Phase: report.PhaseProbe})
		return healthy()
	}})
	run := db.WaitForRun(id)
	assert.Equal(t, report.Healthy, run.Verdict)
	assert.Zero(t, run.WorkersLost)
	events, err := db.RunEvents(t.Context(), id, 0)
	require.NoError(t, err)
	require.Len(t, events, 5003, "a restart, the lines that fit, a notice and a phase")
	assert.Equal(t, strings.Repeat("é", 2000)+"…", events[1].Text)
	assert.Contains(t, events[5001].Text, "Only the first 5000 lines")
	assert.Equal(t, report.PhaseProbe, events[5002].Phase)
}
