package store_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/store"
)

func TestAChangeThatRegressedIsCaughtOnceAndOnlyBeforeMerging(t *testing.T) {
	s, ctx := newStory(t), t.Context()
	other := s.AddProject("Other")
	for _, c := range []store.Comparison{
		{Pull: 7, Head: "0123abc", Outcome: "regressed"},
		{Pull: 7, Head: "1234bcd", Outcome: "regressed"},
		{Pull: 7, Head: "2345cde", Outcome: "compatible"},
		{Head: "faster", Outcome: "regressed"},
		{Head: "tidier", Outcome: "changed"},
		{Head: "unbootable", Outcome: "inconclusive"},
		{Head: "main", Outcome: "regressed"},
		{Head: "3456def", Outcome: "regressed"},
	} {
		c.ProjectID, c.State, c.Base = s.project.ID, store.Done, "v1"
		require.NoError(t, s.SQL.Create(&c).Error)
	}
	all := store.TrendFilter{Within: store.AllProjects(), Days: 7}
	want := store.Totals{Compared: 3, Caught: 2}

	trend, err := s.Trend(ctx, all)
	require.NoError(t, err)
	assert.Equal(t, want, trend.Current.Sum)
	rows, err := s.TrendRows(ctx, all)
	require.NoError(t, err)
	require.Len(t, rows, 1)
	assert.Equal(t, want, rows[0].Totals)
	projects, err := s.ProjectTrends(ctx, all)
	require.NoError(t, err)
	require.Len(t, projects, 2)
	assert.ElementsMatch(t, []store.Totals{want, {}}, []store.Totals{projects[0].Current, projects[1].Current})

	trend, err = s.Trend(ctx, store.TrendFilter{Within: store.OneProject(other.ID), Days: 7})
	require.NoError(t, err)
	assert.Zero(t, trend.Current.Sum, "a reader of another project learns nothing")
}
