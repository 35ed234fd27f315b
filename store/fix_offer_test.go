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

func TestAnUploadOfOtherCodeWithdrawsAnOffer(t *testing.T) {
	s := newStory(t)
	upload := func(commit string, r *report.Report) {
		s.Clock.Advance(time.Minute)
		r.App.Branch, r.App.Commit = "main", commit
		_, err := s.UploadRun(t.Context(), s.project.ID, nil, store.Outcome{Report: r})
		require.NoError(t, err)
	}
	crashed := func() *report.Report { return storetest.ReportOf(storetest.CrashOn("/orders")) }
	upload("a1", storetest.WithFix(crashed()))
	upload("a1", crashed())
	assert.True(t, s.first().FixOnOffer())
	upload("b2", storetest.WithFix(crashed()))
	assert.True(t, s.first().FixOnOffer())
	upload("c3", crashed())
	assert.False(t, s.first().FixOnOffer())
}
