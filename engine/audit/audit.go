// Package audit joins the readiness rules to a running app: it fixes rules in a
// throwaway copy while guarding the app's answers, and judges claimed fixes
// against a recorded baseline.
package audit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"

	"reprobe/engine"
	"reprobe/engine/audit/rules"
	"reprobe/engine/config"
	"reprobe/engine/host/workspace"
	"reprobe/engine/report"
)

// Options says how to audit. The zero value checks every rule and runs nothing.
type Options struct {
	// Only names the one rule to check.
	Only string
	// Fix asks for a patch.
	Fix bool
	// Boot lets the running app decide what its source leaves open. Fix does too.
	Boot bool
	// Engine says how an app is booted. Its Config may hold waivers too.
	Engine engine.Options
	// NoBoot, if set, says why the app is known not to boot, and spares the attempt.
	NoBoot string
	// Step, if set, is told of each slow step as it begins.
	Step func(text string)
}

func (o Options) step(format string, args ...any) {
	if o.Step != nil {
		o.Step(fmt.Sprintf(format, args...))
	}
}

// Run audits a folder, which it never writes to.
func Run(ctx context.Context, dir string, o Options) (*report.Audit, error) {
	settings, err := config.Load(dir, o.Engine.Config, nil)
	if err != nil {
		return nil, err
	}
	project, err := rules.Load(ctx, dir, settings.Waive)
	if err != nil {
		return nil, err
	}
	var notes []string
	if (o.Boot || o.Fix) && o.NoBoot == "" {
		if project, notes, err = askApps(ctx, dir, project, settings, o); err != nil {
			return nil, err
		}
	}
	audit, err := project.Audit(ctx, o.Only)
	if err != nil {
		return nil, err
	}
	if audit.Notes = notes; !o.Fix || len(audit.Apps) == 0 {
		return audit, nil
	}
	f := &fixer{dir: dir, project: project, options: o}
	if err := f.fix(ctx, audit); err != nil {
		return nil, err
	}
	return audit, nil
}

type fixer struct {
	dir     string
	project *rules.Project
	options Options
	copy    *workspace.Copy
	before  answers
}

func (f *fixer) fix(ctx context.Context, audit *report.Audit) (err error) {
	plan, err := f.project.Plan(ctx, f.options.Only, nil)
	if err != nil {
		return err
	}
	if len(plan.Steps) > 0 {
		if f.copy, err = workspace.New(ctx, f.dir, workspace.Options{}); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, f.copy.Remove()) }()
		if f.before, err = record(ctx, f.dir, audit.Apps, f.options); err != nil {
			return err
		}
		if plan, err = f.keepAnswering(ctx, plan); err != nil {
			return err
		}
	}
	if audit.Fix, err = plan.Report(ctx, audit); err != nil || len(plan.Steps) == 0 {
		return err
	}
	audit.Fix.RoutesChecked, audit.Fix.RoutesNote = f.before.complete(), f.before.note()
	audit.Patch, err = f.copy.DiffAdding(changesOf(plan, len(plan.Steps)))
	if masked := f.project.Mask(audit.Patch, plan); masked != audit.Patch {
		audit.Fix.MaskedPatch = masked
	}
	return err
}

// keepAnswering drops each fix that breaks a request which answered. All of
// them are tried together first, since that is nearly always enough.
func (f *fixer) keepAnswering(ctx context.Context, plan *rules.Plan) (*rules.Plan, error) {
	dropped := map[string]error{}
	for f.before.any() && len(plan.Steps) > 0 {
		f.options.step("Booting the app with the fixes")
		broken, err := f.brokenBy(ctx, plan, len(plan.Steps))
		if err != nil || len(broken) == 0 {
			return plan, err
		}
		good, bad := 0, len(plan.Steps)
		for bad-good > 1 {
			middle := (good + bad) / 2
			f.options.step("Looking for the fix that broke it, among %d", bad-good)
			found, err := f.brokenBy(ctx, plan, middle)
			switch {
			case err != nil:
				return nil, err
			case len(found) > 0:
				bad, broken = middle, found
			default:
				good = middle
			}
		}
		dropped[plan.Steps[good].ID] = fmt.Errorf("its fix passed the rule, and was dropped because it broke the app (%s)", broken[0])
		if plan, err = f.project.Plan(ctx, f.options.Only, dropped); err != nil {
			return nil, err
		}
	}
	return plan, nil
}

// brokenBy boots the copy with the plan's first so many steps.
func (f *fixer) brokenBy(ctx context.Context, plan *rules.Plan, steps int) ([]string, error) {
	inside, _ := changesOf(plan, steps)
	if err := f.copy.Reset(inside); err != nil {
		return nil, err
	}
	return f.before.broken(ctx, f.copy.Root(), withMovedValues(f.options.Engine, plan.Steps[:steps]))
}

// changesOf splits the plan's first so many steps into the folder's own files and those above it.
func changesOf(plan *rules.Plan, steps int) (inside, above workspace.Changes) {
	inside, above = workspace.Changes{}, workspace.Changes{}
	for name, content := range plan.Changes(steps) {
		if filepath.IsLocal(name) {
			inside[name] = content
		} else {
			above[name] = content
		}
	}
	return inside, above
}

// withMovedValues gives an app what fixes took out of its source, as its owner will.
func withMovedValues(o engine.Options, steps []rules.Step) engine.Options {
	given := o.Secrets
	o.Secrets = map[string]string{}
	for _, step := range steps {
		maps.Copy(o.Secrets, step.Was)
	}
	maps.Copy(o.Secrets, given)
	return o
}
