package engine

import (
	"cmp"
	"context"
	"errors"

	"reprobe/engine/host/launch"
	"reprobe/engine/report"
	"reprobe/engine/scenario/explore"
)

// Run takes the app in dir through the whole loop, in a throwaway copy. An app
// that cannot be started is a report, not an error. The error is a
// *report.InputError, the context's, or a failure of Reprobe's own.
func Run(ctx context.Context, dir string, options Options, progress report.Progress) (*Result, error) {
	return perform(ctx, dir, options, progress, func(r *run) error {
		// Only a crash that was replayed gets a fix.
		if !options.FixAll {
			r.replayTime = cmp.Or(r.config.Timeouts.Probe, explore.DefaultTime) * 2 / 5
		}
		return r.steps(ctx,
			r.checkActors,
			r.copyApp,
			r.install,
			r.boot,
			r.explore,
			r.playFlows,
			r.reproduce,
			r.recheck,
			r.draft,
			r.draftFlows,
			r.repair,
		)
	})
}

// Routes boots the app and lists its routes from every source, with the
// requests that it takes to find the links.
func Routes(ctx context.Context, dir string, options Options, progress report.Progress) (*report.Report, error) {
	options.ReadOnly, options.NoEdges = true, true
	result, err := perform(ctx, dir, options, progress, func(r *run) error {
		return r.steps(ctx, r.copyApp, r.install, r.boot, r.explore)
	})
	if err != nil {
		return nil, err
	}
	// Nothing was replayed, so there is no verdict to give.
	listing := &report.Report{Schema: report.Schema, Served: result.Report.Served, App: result.Report.App, Routes: result.Report.Routes}
	if !listing.Served {
		listing.Cause, listing.Help = result.Report.Cause, result.Report.Help
	}
	for i, route := range listing.Routes {
		if route.Reason != report.ReasonUnresolved {
			route.Reason, route.Detail = "", ""
		}
		route.State, route.Probes, route.Accepted, route.Access, route.Admitted = "", nil, false, nil, nil
		listing.Routes[i] = route
	}
	return listing, nil
}

// perform gives work a run, and sees to it that nothing of the run is left afterwards.
func perform(ctx context.Context, dir string, options Options, progress report.Progress, work func(*run) error) (*Result, error) {
	r, err := newRun(dir, options, progress)
	if err != nil {
		return nil, err
	}
	defer r.cleanUp()
	err = work(r)
	var setupErr *launch.SetupError
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.As(err, &setupErr):
		r.cannotRun(setupErr)
	case err != nil:
		return nil, err
	}
	return r.result(), nil
}

func (r *run) steps(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := errors.Join(ctx.Err(), step(ctx)); err != nil {
			return err
		}
	}
	return nil
}
