package runner

import (
	"context"
	"time"

	"reprobe/engine"
	"reprobe/engine/audit"
	"reprobe/engine/report"
	"reprobe/store"
)

// fixBudget keeps the boots that guard the audit's patch from holding a run's verdict back for long.
const fixBudget = time.Minute

// auditOf never fails a run: what goes wrong is the audit's own outcome.
func auditOf(ctx context.Context, dir string, options engine.Options, run *report.Report, progress report.Progress) store.AuditOutcome {
	options.Edges, options.Draft, options.Recheck = false, false, nil
	step := func(text string) {
		progress(report.Event{Kind: report.EventPhase, Phase: report.PhaseAudit, Text: text})
	}
	bounded, cancel := context.WithTimeout(ctx, fixBudget)
	defer cancel()
	fixing := audit.Options{Fix: true, Engine: options, Step: step}
	if !run.Served {
		fixing.NoBoot = run.Cause
	}
	result, err := audit.Run(bounded, dir, fixing)
	if err != nil && bounded.Err() != nil {
		fixing.NoBoot = "It took more than the minute that a run allows for it; `reprobe audit --fix` has no such limit."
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
