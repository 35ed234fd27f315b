package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"reprobe/engine/host/app"
	"reprobe/engine/host/launch"
	"reprobe/engine/host/workspace"
	"reprobe/engine/report"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/explore"
	"reprobe/engine/source/routes"
	"reprobe/engine/source/syntax"
)

func (r *run) copyApp(ctx context.Context) (err error) {
	r.begin(report.PhaseCopy, "Copying the app")
	if r.copy, err = workspace.New(ctx, r.dir, workspace.Options{}); err != nil {
		return err
	}
	r.masker.AddRoot(r.copy.Root())
	revision := workspace.Describe(ctx, r.dir)
	r.report.App = report.App{Commit: revision.Commit, Branch: revision.Branch, Dirty: revision.Dirty}
	// The folder as given, since the app may write to its copy.
	if r.project, err = syntax.Load(ctx, r.dir); err != nil {
		return err
	}
	r.masker.AddSource(r.project)
	// Where there is no backend, install says so.
	r.report.App.Dir, _ = launch.Locate(r.dir, r.config)
	r.declared, r.report.App.Frameworks = routes.FromApp(r.project, cmp.Or(r.report.App.Dir, "."))
	for _, skipped := range r.project.Skipped() {
		r.note("Routes were not looked for in " + skipped + ".")
	}
	return nil
}

func (r *run) install(ctx context.Context) (err error) {
	r.begin(report.PhaseInstall, "Preparing the app")
	r.plan, err = launch.Prepare(ctx, r.copy, r.config, launch.Options{
		CacheDir: r.options.CacheDir, Hidden: r.options.Hidden, HiddenPorts: r.options.HiddenPorts,
		Isolated: r.options.Isolated, Secrets: r.options.Secrets,
		Output: r.log, Step: func(step string) { r.begin(report.PhaseInstall, step) },
	})
	if err != nil {
		return err
	}
	r.note(r.plan.Notes...)
	r.report.App.Dir, r.report.App.Language, r.report.App.Sandbox = r.plan.Dir, r.plan.Language, r.plan.Runner.Sandbox()
	r.app, err = app.New(r.copy, r.plan, app.Options{
		Log: r.log, Timeout: r.config.Timeouts.Boot, Frameworks: r.report.App.Frameworks, Reads: true,
	})
	if err != nil {
		return err
	}
	r.report.App.Sealed, r.report.App.Unsealed = r.app.Sealed(), r.app.Unsealed()
	if !r.app.Sealed() {
		r.report.ReadOnly = cmp.Or(r.report.ReadOnly, report.ReadOnlyUnsealed)
	}
	return nil
}

func (r *run) boot(ctx context.Context) error {
	r.begin(report.PhaseBoot, "Starting "+r.app.Start())
	actors, headers := explore.Declared(r.config)
	r.executor = execute.New(r.app, execute.Options{
		Headers: headers, Timeout: r.config.Timeouts.Request, Declared: r.declared, Declares: r.checks.declares,
		OnSecret: r.masker.Add, AllowsHosts: len(r.config.Network.AllowHosts) > 0,
	})
	r.executor.Define(actors...)
	session, err := r.executor.Begin(ctx, nil)
	if err != nil {
		return err
	}
	r.report.Served, r.report.App.Witness = true, session.Witnessed()
	r.report.App.Frameworks = appendNew(slices.Clone(r.report.App.Frameworks), r.executor.LiveFrameworks()...)
	if !session.Witnessed() {
		r.note("The witness did not load in this app, so the run rests on status codes and logs, and can verify no patch.")
	}
	return nil
}

// bootPatiently confirms that an app does not start, since one with a race fails only now and then.
func (r *run) bootPatiently(ctx context.Context) error {
	const tries = 3
	var first *launch.SetupError
	for try := 1; ; try++ {
		err := r.boot(ctx)
		setupErr, didNotStart := errors.AsType[*launch.SetupError](err)
		if err == nil && first != nil {
			r.doubt(report.DoubtIncomplete, "The app starts only now and then: "+first.Cause)
		}
		if first = cmp.Or(first, setupErr); !didNotStart || try == tries {
			return err
		}
	}
}

// cannotRun records an app that never served, or did not come back for a later step.
func (r *run) cannotRun(setupErr *launch.SetupError) {
	r.report.Help = appendNew(r.report.Help, setupErr.Help...)
	r.report.BlockedHosts = appendNew(r.report.BlockedHosts, setupErr.Blocked...)
	if r.report.Served {
		r.doubt(report.DoubtIncomplete, "The app did not come back after a restart: "+setupErr.Cause)
		return
	}
	r.report.Cause = setupErr.Cause
}
