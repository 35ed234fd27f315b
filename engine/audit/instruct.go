package audit

import (
	"context"
	"errors"

	"reprobe/engine/audit/rules"
	"reprobe/engine/config"
	"reprobe/engine/host/workspace"
	"reprobe/engine/report"
)

// Instruct gives a rule's fix contract, and records the baseline that the fix
// will be held against. Asking again leaves the baseline as it is, unless its
// fix was resolved and the rule has since begun to fail again. A rule that
// passes gets no baseline, which would already hold whatever its fix broke.
func (l *Ledger) Instruct(ctx context.Context, dir, ruleID string) (*rules.Contract, error) {
	settings, err := config.Load(dir, nil, nil)
	if err != nil {
		return nil, err
	}
	project, err := rules.Load(ctx, dir, settings.Waive)
	if err != nil {
		return nil, err
	}
	contract, err := project.Contract(ctx, ruleID)
	if err != nil {
		return nil, err
	}
	if contract.Kind == rules.Exact {
		l.moved.Store([2]string{dir, contract.RuleID}, contract.Plan.Steps)
		if contract.Patch, err = shareablePatch(ctx, dir, project, contract.Plan); err != nil {
			return nil, err
		}
	}
	return contract, l.update(dir, func(p *page) error {
		if contract.Status == report.RulePass {
			return nil
		}
		if known := p.Baselines[contract.RuleID]; known != nil && !known.Resolved {
			// What stood in the way of any fix, such as a file that did not parse, may have gone.
			if known.Unfixable != "" {
				known.Unfixable, known.Fewest = whyUnfixable(contract), len(contract.Findings)
			}
			return nil
		}
		base, err := l.takeBaseline(ctx, dir, project, contract)
		if err != nil {
			return err
		}
		base.Waivers, p.Baselines[contract.RuleID] = settings.Waive, base
		if contract.Kind == rules.ForAPerson {
			p.Manual[contract.RuleID] = contract.Instruction
		}
		return nil
	})
}

func (l *Ledger) takeBaseline(ctx context.Context, dir string, project *rules.Project, contract *rules.Contract) (*baseline, error) {
	audit, err := project.Audit(ctx, "")
	if err != nil {
		return nil, err
	}
	base := &baseline{
		Apps: audit.Apps, Statuses: map[string]report.RuleStatus{}, Routes: project.Routes(),
		Fewest: len(contract.Findings), Unfixable: whyUnfixable(contract),
	}
	for _, result := range audit.Rules {
		base.Statuses[result.ID] = result.Status
	}
	base.Answers, err = record(ctx, dir, audit.Apps, Options{Engine: l.Engine})
	return base, err
}

func whyUnfixable(contract *rules.Contract) string {
	if contract.Kind == rules.ForAPerson || contract.Kind == rules.NothingToDo {
		return contract.Instruction
	}
	return ""
}

// shareablePatch is empty if the diff would quote a credential.
func shareablePatch(ctx context.Context, dir string, project *rules.Project, plan *rules.Plan) (string, error) {
	copied, err := workspace.New(ctx, dir, workspace.Options{})
	if err != nil {
		return "", err
	}
	patch, err := copied.DiffAdding(changesOf(plan, len(plan.Steps)))
	if project.Mask(patch, plan) != patch {
		patch = ""
	}
	return patch, errors.Join(err, copied.Remove())
}
