package store_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
	"reprobe/migrations"
	"reprobe/store"
	"reprobe/store/storetest"
)

// beforePrivateProjects is the last schema in which everybody saw every project.
const beforePrivateProjects = 5

func TestAnOlderDatabaseKeepsItsAccessAndHasItsFiguresCorrected(t *testing.T) {
	s, ctx := newStory(t), t.Context()
	owner, demoted := s.AddUser(store.Owner), s.AddUser(store.Viewer)
	s.Name(s.project, owner, store.MayManage)
	crashed := func() store.Outcome {
		r := storetest.ReportOf(storetest.CrashOn("/orders"), storetest.CrashOn("/customers"), storetest.CrashOn("/stock"))
		return store.Outcome{Report: storetest.WithCheck(r, report.CheckHeld)}
	}
	pruned := s.AddRun(s.project, crashed())
	s.AddRun(s.project, crashed())
	require.EqualValues(t, 2, s.totals().Declared, "routes that crashed are not declared")
	require.NoError(t, s.AddSample(ctx, "Zoo sample", "/old/examples/shop"))

	provider, err := migrations.Provider(s.Pool())
	require.NoError(t, err)
	_, err = provider.DownTo(ctx, beforePrivateProjects)
	require.NoError(t, err)
	_, err = s.Pool().Exec(fmt.Sprintf(`
		UPDATE daily_totals SET declared = 8;
		DELETE FROM run_reports WHERE run_id = %d;
		INSERT INTO project_owners VALUES (%d, %d);
		UPDATE projects SET branch = 'never-run' WHERE source LIKE '/%%'`, pruned.ID, s.project.ID, demoted.ID))
	require.NoError(t, err)
	_, err = provider.Up(ctx)
	require.NoError(t, err)

	for _, in := range []store.Visible{store.AllProjects(), store.OneProject(s.project.ID)} {
		trend, err := s.Trend(ctx, store.TrendFilter{Within: in, Days: 7})
		require.NoError(t, err)
		assert.EqualValues(t, 2, trend.Current.Sum.Declared)
	}
	require.NoError(t, s.AddSample(ctx, "Zoo sample", "/new/examples/shop"))
	projects, err := s.Projects(ctx, store.AllProjects())
	require.NoError(t, err)
	require.Len(t, projects, 2, "the sample is not added again")
	assert.True(t, projects[0].Open && projects[1].Open)
	assert.Equal(t, []string{"/new/examples/shop", ""}, []string{projects[1].Source, projects[1].Branch})
	grants, err := s.Grants(ctx, store.AllProjects())
	require.NoError(t, err)
	require.Len(t, grants, 1, "an owner who was demoted owns nothing")
	assert.Equal(t, []any{owner.ID, true}, []any{grants[0].UserID, grants[0].Owns})

	require.NoError(t, s.DeleteProject(ctx, projects[1].ID))
	require.NoError(t, s.AddSample(ctx, "Zoo sample", "/new/examples/shop"))
	projects, err = s.Projects(ctx, store.AllProjects())
	require.NoError(t, err)
	assert.Len(t, projects, 1, "a sample that was deleted stays so")
}
