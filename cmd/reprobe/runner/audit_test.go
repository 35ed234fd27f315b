package runner

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine"
	"reprobe/engine/report"
	"reprobe/examples"
)

func TestBootsThatOverranAreLeftOutForAWhileAndThePatchSaysSo(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, examples.Unpack(dir))
	const slow, other = 1, 2
	a := &Runner{AuditBudget: time.Nanosecond}
	assertNotTried := func() {
		t.Helper()
		outcome := a.audit(t.Context(), slow, filepath.Join(dir, "orders"), engine.Options{}, &report.Report{Served: true}, func(report.Event) {})
		require.NotEmpty(t, outcome.Patch, outcome.Error)
		assert.False(t, outcome.Audit.Fix.RoutesChecked)
		assert.Contains(t, outcome.Audit.Fix.RoutesNote, "more than the minute")
	}
	assertNotTried()
	a.AuditBudget = time.Hour
	assertNotTried()

	assert.False(t, a.overranLately(other))
	a.overruns.Store(int64(slow), time.Now().Add(-overrunPause))
	assert.False(t, a.overranLately(slow))
}
