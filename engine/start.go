package engine

import (
	"cmp"
	"context"
	"slices"

	"reprobe/engine/host/app"
	"reprobe/engine/host/launch"
	"reprobe/engine/host/workspace"
	"reprobe/engine/probe"
	"reprobe/engine/report"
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
		Log: r.log, Timeout: r.config.Timeouts.Boot, Frameworks: r.report.App.Frameworks, Reads: r.options.Edges,
	})
	return err
}

func (r *run) boot(ctx context.Context) error {
	r.begin(report.PhaseBoot, "Starting "+r.app.Start())
	r.client = probe.NewClient(r.app, r.config)
	r.client.Declares, r.client.Declared = r.checks.declares, r.declared
	if err := r.client.Boot(ctx); err != nil {
		return err
	}
	r.masker.Add(r.client.Secrets()...)
	r.report.Served, r.report.App.Witness = true, r.client.Witnessed()
	r.report.App.Frameworks = appendNew(slices.Clone(r.report.App.Frameworks), r.client.LiveFrameworks()...)
	if !r.client.Witnessed() {
		r.note("The witness did not load in this app, so the run rests on status codes and logs, and can verify no patch.")
	}
	if failure := r.client.LoginFailure(); failure != "" {
		r.doubt(report.DoubtIncomplete, "The declared login did not work: "+failure+".")
	}
	return nil
}

// cannotRun records an app that never served, or did not come back for a later step.
func (r *run) cannotRun(obstacle *launch.Obstacle) {
	r.report.Help = appendNew(r.report.Help, obstacle.Help...)
	if r.report.Served {
		r.doubt(report.DoubtIncomplete, "The app did not come back after a restart: "+obstacle.Cause)
		return
	}
	r.report.Cause = obstacle.Cause
}
