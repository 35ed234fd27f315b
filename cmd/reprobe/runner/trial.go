package runner

import (
	"context"

	"reprobe/engine"
	"reprobe/engine/check/expect"
	"reprobe/engine/report"
	"reprobe/store"
)

// Try is a queue.TryFunc. The app is fetched and confined as for a run.
func (r *Runner) Try(ctx context.Context, job *store.Job, flow *expect.Declaration, progress report.Progress, tell func(expect.FlowResult)) error {
	options := engine.Options{CacheDir: r.CacheDir, Secrets: job.Secrets, Config: []byte(job.Project.Config)}
	dir, remove, err := r.fetch(ctx, job, progress)
	if err != nil {
		return err
	}
	defer remove()
	if err := r.confine(ctx, job.Project, &options); err != nil {
		return err
	}
	return engine.TryFlow(ctx, dir, options, flow, progress, tell)
}
