package runner

import (
	"cmp"
	"context"
	"time"

	"reprobe/engine"
	"reprobe/engine/audit"
	"reprobe/engine/report"
	"reprobe/store"
)

const (
	// fixBudget keeps the boots that guard the audit's patch from holding a run's verdict back for long.
	fixBudget = time.Minute
	// overrunPause spares a project whose boots did not fit that wait on each of its runs.
	overrunPause = time.Hour

	overBudget = "It takes more than the minute that a run allows for it; `reprobe audit --fix` has no such limit."
)

func (r *Runner) overranLately(projectID int64) bool {
	at, known := r.overruns.Load(projectID)
	return known && time.Since(at.(time.Time)) < overrunPause
}

// audit never fails a run: what goes wrong is the audit's own outcome.
func (r *Runner) audit(
	ctx context.Context,
	projectID int64,
	dir string,
	options engine.Options,
	run *report.Report,
	progress report.Progress,
) store.AuditOutcome {
	options.Draft, options.Recheck = false, nil
	step := func(text string) {
		progress(report.Event{Kind: report.EventPhase, Phase: report.PhaseAudit, Text: text})
	}
	bounded, cancel := context.WithTimeout(ctx, cmp.Or(r.AuditBudget, fixBudget))
	defer cancel()
	fixing := audit.Options{Fix: true, Engine: options, Step: step}
	if !run.Served {
		fixing.NoBoot = run.Cause
	} else if r.overranLately(projectID) {
		fixing.NoBoot = overBudget
	}
	result, err := audit.Run(bounded, dir, fixing)
	if err != nil && bounded.Err() != nil && ctx.Err() == nil {
		r.overruns.Store(projectID, time.Now())
		fixing.NoBoot = overBudget
		result, err = audit.Run(ctx, dir, fixing)
	}
	if fixErr := err; fixErr != nil {
		if result, err = audit.Run(ctx, dir, audit.Options{Engine: options}); err != nil {
			return store.AuditOutcome{Error: err.Error()}
		}
		result.Notes = append(result.Notes, "There is no patch, because the fixes could not be tried: "+fixErr.Error())
	}
	return store.AuditOutcome{Audit: result, Patch: []byte(result.Patch)}
}
