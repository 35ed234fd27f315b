package mcp

import (
	"context"
	"errors"

	"reprobe/engine"
	"reprobe/engine/audit"
	"reprobe/engine/report"
)

type tools struct{ Options }

type projectInput struct {
	ProjectPath string `json:"project_path" jsonschema:"the absolute path of the project's folder"`
}

func (in projectInput) path() string { return in.ProjectPath }

type ruleInput struct {
	projectInput
	RuleID string `json:"rule_id" jsonschema:"a rule's id from reprobe_audit, such as SEC-002"`
}

type appliedInput struct {
	ruleInput
	Applied bool   `json:"applied" jsonschema:"whether you made the change"`
	Summary string `json:"summary,omitempty" jsonschema:"what you changed, in a sentence or two"`
}

type patchInput struct {
	projectInput
	Patch   string `json:"patch" jsonschema:"a unified diff that git apply takes in the folder as it is now"`
	Summary string `json:"summary,omitempty" jsonschema:"what the patch does, in a sentence or two"`
}

func (t tools) audit(ctx context.Context, dir string, _ projectInput, _ report.Progress) (any, error) {
	return audit.Run(ctx, dir, audit.Options{})
}

func (t tools) fixInstruction(ctx context.Context, dir string, in ruleInput, _ report.Progress) (any, error) {
	return t.Ledger.Instruct(ctx, dir, in.RuleID)
}

func (t tools) fixApplied(ctx context.Context, dir string, in appliedInput, _ report.Progress) (any, error) {
	verdict, err := t.Ledger.Judge(ctx, dir, in.RuleID)
	if err != nil {
		return nil, err
	}
	claim := report.Claim{Applied: in.Applied, Summary: in.Summary}
	return struct {
		*report.RuleVerdict
		Claim report.Claim `json:"claim"`
		Notes []string     `json:"notes,omitempty"`
	}{verdict, claim, t.keep(ctx, dir, report.JudgedClaim{
		RuleID: verdict.RuleID, Claim: claim, Outcome: verdict.Outcome, Verdict: verdict.Verdict, Regressed: verdict.Regressed,
	})}, nil
}

func (t tools) run(ctx context.Context, dir string, _ projectInput, progress report.Progress) (any, error) {
	result, err := engine.Run(ctx, dir, t.Ledger.Engine, progress)
	if err != nil {
		return nil, err
	}
	return result.Report, nil
}

func (t tools) verifyPatch(ctx context.Context, dir string, in patchInput, progress report.Progress) (any, error) {
	verification, err := engine.Verify(ctx, dir, []byte(in.Patch), "", t.Ledger.Engine, progress)
	if err != nil {
		return nil, err
	}
	verification.Claim = in.Summary
	verification.Notes = append(verification.Notes, t.keep(ctx, dir, report.JudgedClaim{
		Claim: report.Claim{
			Applied: true,
			Summary: in.Summary,
		},
		Outcome:   verification.Outcome,
		Verdict:   verification.Reason,
		Regressed: verification.Regressed,
	})...)
	return verification, nil
}

// keep stores a claim beside its outcome. The outcome stands even if that fails, which a note then says.
func (t tools) keep(ctx context.Context, dir string, claim report.JudgedClaim) (notes []string) {
	err := t.Ledger.Keep(dir, claim)
	if t.Send != nil {
		err = errors.Join(err, t.Send(ctx, dir, claim))
	}
	if err != nil {
		return []string{"The claim was not added to the project's history: " + err.Error()}
	}
	return nil
}
