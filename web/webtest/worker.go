package webtest

import (
	"time"

	"github.com/stretchr/testify/require"

	"reprobe/cmd/reprobe/runner"
	"reprobe/store/queue"
)

// StartWorker gives the site a worker that really runs its projects. It gives the
// audit no time to boot an app, which would take longer than the run.
func (s *Site) StartWorker() {
	apps := &runner.Runner{Store: s.Store, DataDir: s.t.TempDir(), AuditBudget: time.Nanosecond}
	stop, err := queue.Start(
		s.t.Context(),
		queue.Options{Store: s.Store, Logger: s.options.Logger, Run: apps.Run, Compare: apps.Compare, Try: apps.Try, Workers: 2, DashboardURL: s.URL},
	)
	require.NoError(s.t, err)
	s.t.Cleanup(stop)
}
