package store_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/store"
	"reprobe/store/storetest"
)

func TestAHeaderThatPostgresCannotHoldDoesNotLoseItsRun(t *testing.T) {
	s := newStory(t)
	crash := storetest.CrashOn("/tax")
	crash.Headers = map[string]string{"X-Tenant": "a\x00b"}
	stored, err := s.Report(t.Context(), s.AddRun(s.project, store.Outcome{Report: storetest.ReportOf(crash)}).ID)
	require.NoError(t, err)
	assert.Equal(t, "a\uFFFDb", stored.Crashes[0].Headers["X-Tenant"])
}
