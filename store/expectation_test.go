package store_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/check/expect"
	"reprobe/engine/report"
	"reprobe/store"
	"reprobe/store/storetest"
)

// drafting is a run in which each of these routes answered with that body.
func drafting(body string, paths ...string) store.Outcome {
	outcome := store.Outcome{Report: &report.Report{Served: true}, Declared: &expect.Source{}}
	var answers []expect.Answer
	for _, path := range paths {
		outcome.Report.Routes = append(outcome.Report.Routes, report.Route{Method: "GET", Path: path})
		answers = append(answers, expect.Answer{Request: expect.Request{Target: path}, Route: "GET " + path, Status: 200, Body: []byte(body)})
	}
	outcome.Drafts = expect.Drafts(answers, answers, nil, nil)
	return outcome
}

func queuedDrafts(t *testing.T, db *storetest.DB, project *store.Project) (routes, handles []string) {
	t.Helper()
	state, err := db.Expectations(t.Context(), project.ID)
	require.NoError(t, err)
	for _, draft := range state.Queue() {
		routes, handles = append(routes, draft.Target), append(handles, draft.Handle())
	}
	return routes, handles
}

func TestTheLifeOfADraft(t *testing.T) {
	t.Parallel()
	db := storetest.New(t)
	project, user := db.AddProject("shop"), db.AddUser(store.Admin)
	db.AddRun(project, drafting(`{"n": 1}`, "/approved", "/changed", "/gone", "/rejected"))
	_, handles := queuedDrafts(t, db, project)
	decided, err := db.ApproveDrafts(t.Context(), project.ID, user, handles[:1])
	require.NoError(t, err)
	assert.Equal(t, 1, decided.Count)
	_, err = db.RejectDrafts(t.Context(), project.ID, user, handles[3:])
	require.NoError(t, err)

	db.AddRun(project, drafting("\x00\xff", "/approved", "/changed", "/rejected"))
	db.AddBranchRun(project, "feature", drafting(`{}`, "/of-a-branch"))
	db.AddRun(project, store.Outcome{Report: &report.Report{}, Declared: &expect.Source{}})
	routes, _ := queuedDrafts(t, db, project)
	assert.Equal(t, []string{"/changed"}, routes)

	decided, err = db.ApproveDrafts(t.Context(), project.ID, user, handles)
	require.NoError(t, err)
	assert.Zero(t, decided.Count, "nobody approves a draft that they have not seen")

	_, err = db.RestoreDrafts(t.Context(), project.ID, user, handles[3:])
	require.NoError(t, err)
	routes, _ = queuedDrafts(t, db, project)
	assert.Equal(t, []string{"/changed", "/rejected"}, routes)

	next, err := expect.Load(t.TempDir(), db.BeginRun(project, "").Expectations)
	require.NoError(t, err)
	require.Len(t, next.Requests(), 1)
	assert.Equal(t, "/approved", next.Requests()[0].Target)
}

func TestOfSavesAtOnceOneWins(t *testing.T) {
	t.Parallel()
	db := storetest.New(t)
	project, user := db.AddProject("shop"), db.AddUser(store.Admin)
	results := make([]error, 4)
	var saves sync.WaitGroup
	for i := range results {
		file, err := expect.Parse("", fmt.Appendf(nil, `{"route": "/%d", "status": 200}`, i))
		require.NoError(t, err)
		saves.Go(func() { results[i] = db.SaveExpectations(t.Context(), project.ID, user, 0, file, "") })
	}
	saves.Wait()
	saved := 0
	for _, err := range results {
		var conflict *store.ExpectationConflict
		if err == nil {
			saved++
		} else if assert.ErrorAs(t, err, &conflict) {
			assert.Equal(t, 1, conflict.Latest.Number)
		}
	}
	assert.Equal(t, 1, saved)
}

func TestABrokenFlowIsOneIncident(t *testing.T) {
	t.Parallel()
	db := storetest.New(t)
	project := db.AddProject("shop")
	runWith := func(state report.CheckState, ids ...string) (states []string) {
		found := storetest.HealthyReport()
		found.Answers.Flows = []report.Flow{{Name: "an order", State: state}}
		for _, id := range ids {
			found.Answers.Checks = append(found.Answers.Checks, report.Check{ID: id, Flow: "an order", Step: 1, State: state, Message: id})
		}
		db.AddRun(project, store.Outcome{Report: found})
		require.NoError(t, db.SQL.Raw("SELECT state FROM incidents").Scan(&states).Error)
		return states
	}
	assert.Equal(t, []string{"open"}, runWith(report.CheckBroken, "total", "stock"))
	assert.Equal(t, []string{"open"}, runWith(report.CheckUnchecked, "total", "stock"))
	assert.Equal(t, []string{"open"}, runWith(report.CheckHeld, "stock"), "the check that broke was only taken out")
	assert.Equal(t, []string{"resolved"}, runWith(report.CheckHeld, "total", "stock"))
}
