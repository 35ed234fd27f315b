package engine

import (
	"context"
	"maps"

	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
)

// Trial is an app that runs in production mode, and has been explored.
type Trial struct {
	// Explored holds every request so far. None of it is masked.
	Explored []*execute.Exchange
	executor *execute.Executor
}

// Run sends steps to a fresh boot, and goes on past a rate limiter, which a plain run would restart the app for.
func (t Trial) Run(ctx context.Context, steps scenario.Scenario) ([]*execute.Exchange, error) {
	session, err := t.executor.Begin(ctx, nil)
	if err != nil {
		return nil, err
	}
	for _, step := range steps {
		session.Send(ctx, step)
	}
	return session.End(ctx).Exchanges, ctx.Err()
}

// Try boots the app in dir with NODE_ENV=production, explores it, and hands it to try.
// cause says why try was not called or did not finish, if so.
func Try(ctx context.Context, dir string, options Options, try func(Trial) error) (cause string, err error) {
	finished := false
	result, err := perform(ctx, dir, options, nil, func(r *run) error {
		env := map[string]string{}
		maps.Copy(env, r.config.Env)
		env["NODE_ENV"], r.config.Env = "production", env
		return r.steps(ctx, r.copyApp, r.install, r.boot, r.explore, func(context.Context) error {
			trial := Trial{executor: r.executor}
			for _, transcript := range r.explored.Transcripts {
				trial.Explored = append(trial.Explored, transcript.Exchanges...)
			}
			err := try(trial)
			finished = err == nil
			return err
		})
	})
	switch {
	case err != nil || finished:
		return "", err
	case result.Report.Served:
		return "It did not come back after a restart.", nil
	}
	return result.Report.Cause, nil
}
