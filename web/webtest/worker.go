package webtest

import (
	"github.com/stretchr/testify/require"

	"reprobe/cmd/reprobe/runner"
	"reprobe/store/queue"
)

// WithWorker gives the site a worker that really runs its projects.
func WithWorker() Option {
	return func(site *Site) { site.run = (&runner.Runner{Store: site.Store, DataDir: site.t.TempDir()}).Run }
}

func (s *Site) startWorker() {
	stop, err := queue.Start(s.t.Context(), queue.Options{Store: s.Store, Logger: s.options.Logger, Run: s.run, Workers: 2, DashboardURL: s.URL})
	require.NoError(s.t, err)
	s.t.Cleanup(stop)
}
