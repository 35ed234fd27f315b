package rules

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"reprobe/engine/report"
	"reprobe/engine/secret/scan"
)

// Contract tells a person or a coding agent how to make one rule pass.
type Contract struct {
	RuleID string            `json:"rule_id"`
	Status report.RuleStatus `json:"status"`
	Kind   ContractKind      `json:"kind"`
	// Requirement is what must hold afterwards, and Instruction how to get there.
	Requirement string           `json:"requirement"`
	Instruction string           `json:"instruction"`
	Findings    []report.Finding `json:"findings,omitempty"`
	// Edits run from the end of each file to its start, so that line numbers stay true.
	Edits []Edit `json:"edits,omitempty"`
	// Patch is the Edits as a unified diff. It is left out when it would quote a credential.
	Patch string `json:"patch,omitempty"`
	// Includes names the other rules whose fixes this one needs, and which the Edits hold too.
	Includes   []string `json:"includes,omitempty"`
	Packages   []string `json:"packages,omitempty"`
	Env        []string `json:"env,omitempty"`
	Assumes    []string `json:"assumes,omitempty"`
	Candidates []string `json:"candidates,omitempty"`
	// Boundary is what a fix may touch.
	Boundary      []string `json:"boundary,omitempty"`
	MustNotChange []string `json:"must_not_change,omitempty"`

	// Plan is what the Edits come from.
	Plan *Plan `json:"-"`
}

// ContractKind says how much of a fix a Contract settles.
type ContractKind string

// The kinds of Contract.
const (
	// Exact has edits that were seen to pass the rule and to break no other.
	Exact ContractKind = "exact"
	// Guided has a requirement and a boundary, and no edits.
	Guided ContractKind = "guided"
	// Choice names the candidates between which the project does not decide.
	Choice ContractKind = "choice"
	// ForAPerson is a rule that no change to the files can mend, or that cannot be checked.
	ForAPerson ContractKind = "person"
	// NothingToDo is a rule that passes, is waived or does not apply.
	NothingToDo ContractKind = "none"
)

// Edit replaces whole lines of a file, which it creates if need be.
type Edit struct {
	File string `json:"file"`
	// Line counts from 1. Remove lines are taken out there, and Insert is put in their place.
	Line   int    `json:"line"`
	Remove int    `json:"remove"`
	Insert string `json:"insert"`
}

// Contract works out how to mend one rule.
func (p *Project) Contract(ctx context.Context, id string) (*Contract, error) {
	r, err := lookUp(id)
	if err != nil {
		return nil, err
	}
	plan, err := p.Plan(ctx, id, nil)
	if err != nil {
		return nil, err
	}
	result := p.check(ctx, r)
	c := &Contract{RuleID: r.id, Status: result.Status, Requirement: r.title + ". " + r.explanation, Findings: result.Findings}
	switch {
	case result.Status == report.RuleError || result.Status == report.RuleFail && (r.reads == history || isCommitted(plan.refused[r.id])):
		c.Kind, c.Instruction = ForAPerson, plan.manual(result).Reason
	case result.Status != report.RuleFail:
		c.Kind, c.Instruction = NothingToDo, "Change nothing: the rule's status is "+string(result.Status)+"."
	case plan.After.check(ctx, r).Status == report.RulePass:
		c.exact(p, r, plan)
	default:
		c.guided(r, plan.manual(result))
	}
	if c.Boundary != nil {
		c.MustNotChange = slices.DeleteFunc([]string{
			r.keep, "The status and body with which each route answers.", "Any rule that passes now.", "The waivers in .reprobe/config.yaml.",
		}, func(text string) bool { return text == "" })
	}
	return c, nil
}

func (c *Contract) exact(p *Project, r *rule, plan *Plan) {
	changes := plan.Changes(len(plan.Steps))
	c.Kind, c.Plan, c.Boundary = Exact, plan, slices.Sorted(maps.Keys(changes))
	c.Instruction = "Make the edits in the order given, or apply the patch with `git apply`. Change nothing else."
	if plan.ApplyIn() != "" {
		c.Instruction += " The patch applies at the top of the repository; the edits' paths begin at the audited folder."
	}
	for _, step := range plan.Steps {
		if step.ID != r.id {
			c.Includes = append(c.Includes, step.ID)
		}
		c.Packages, c.Env, c.Assumes = append(c.Packages, step.Packages...), append(c.Env, step.Env...), append(c.Assumes, step.Assumes...)
	}
	if len(c.Packages) > 0 {
		c.Instruction += " Then install the packages, so that the lockfile holds them too."
	}
	hidden := p.credentialsIn(c.Boundary)
	for _, name := range c.Boundary {
		before, _ := p.files.Read(name) // A new file has no content yet.
		c.Edits = append(c.Edits, lineEdits(name, string(before), string(changes[name]))...)
	}
	if slices.ContainsFunc(c.Edits, func(edit Edit) bool { return scan.Mask(edit.Insert, hidden) != edit.Insert }) {
		*c = Contract{RuleID: c.RuleID, Status: c.Status, Requirement: c.Requirement, Findings: c.Findings}
		c.guided(
			r,
			report.ManualRule{
				Reason: "A line that must change also holds a credential, which is never quoted. Take that out of the source first, then ask again.",
			},
		)
	}
}

func (c *Contract) guided(r *rule, manual report.ManualRule) {
	c.Kind, c.Instruction, c.Candidates = Guided, manual.Reason, manual.Candidates
	if len(c.Candidates) > 0 {
		c.Kind, c.Instruction = Choice, manual.Reason+" Ask the owner which of the candidates is meant; do not guess."
	}
	for _, found := range c.Findings {
		c.Boundary = append(c.Boundary, found.File)
	}
	c.Boundary = append(slices.Compact(c.Boundary), "new files of the "+stackNames[r.stack]+" app that the fix needs, and its .env.example")
}

// Mask hides each credential that the plan's diff quotes.
func (p *Project) Mask(diff string, plan *Plan) string {
	values := p.credentialsIn(slices.Collect(maps.Keys(plan.Changes(len(plan.Steps)))))
	for _, step := range plan.Steps {
		values = append(values, step.hidden...)
	}
	return scan.Mask(diff, values)
}

func (p *Project) credentialsIn(names []string) (values []string) {
	for _, name := range names {
		found, _ := p.secretsIn(name) // A new file holds none.
		for _, secret := range found {
			values = append(values, secret.Value)
		}
	}
	return values
}

func lineEdits(name, before, after string) []Edit {
	var edits []Edit
	for _, change := range slices.Backward(udiff.Lines(before, after)) {
		edits = append(edits, Edit{
			File: name, Line: strings.Count(before[:change.Start], "\n") + 1,
			Remove: len(slices.Collect(strings.Lines(before[change.Start:change.End]))), Insert: change.New,
		})
	}
	return edits
}
