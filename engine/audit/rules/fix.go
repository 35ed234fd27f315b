package rules

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"reprobe/engine/report"
	"reprobe/engine/source/syntax"
)

// Plan is a series of fixes, each of which passed its rule and broke no other.
type Plan struct {
	Steps []Step
	// After is the project with all of them applied, in memory.
	After *Project
	// refused says, by rule, why there is no step for it.
	refused map[string]error
}

// Step is one rule's fix, made on top of the steps before it.
type Step struct {
	report.FixedRule
	// Changes has the whole new content of each file that it touches. A new file may lie above the folder.
	Changes map[string][]byte
	// Was has the values that it moved from the source into the environment.
	Was map[string]string
	// hidden lists those of them that are credentials, and that a scan might not find.
	hidden []string
}

// Plan fixes every failing rule, or else the one that only names, each after
// the fixes that it needs. dropped gives the reason for each fix to leave out.
func (p *Project) Plan(ctx context.Context, only string, dropped map[string]error) (*Plan, error) {
	chosen, err := choose(only)
	if err != nil {
		return nil, err
	}
	plan := &Plan{After: p, refused: map[string]error{}}
	maps.Copy(plan.refused, dropped)
	for _, r := range chosen {
		plan.add(ctx, r)
	}
	return plan, ctx.Err()
}

func (plan *Plan) add(ctx context.Context, r *rule) {
	failing := func() bool { return plan.After.check(ctx, r).Status == report.RuleFail }
	if plan.refused[r.id] != nil || ctx.Err() != nil || !failing() {
		return
	}
	for _, id := range r.needs {
		need, _ := lookUp(id)
		plan.add(ctx, need)
	}
	if !failing() {
		return
	}
	step, after, err := plan.After.mend(ctx, r)
	if err == nil {
		err = plan.After.verify(ctx, r, step.Changes, after)
	}
	if err != nil {
		plan.refused[r.id] = err
		return
	}
	plan.Steps, plan.After = append(plan.Steps, step), after
}

// mend drafts the rule's fix for each app in turn, since apps may share a file.
func (p *Project) mend(ctx context.Context, r *rule) (Step, *Project, error) {
	step := Step{FixedRule: report.FixedRule{ID: r.id, Summary: r.title}, Changes: map[string][]byte{}, Was: map[string]string{}}
	if r.fix == nil {
		return step, nil, leave("no edit can be worked out from the files alone")
	}
	var brought needed
	after := p
	for i := 0; i < len(after.apps); i++ {
		a := after.apps[i]
		if a.stack != r.stack {
			continue
		}
		found := r.checkApp(ctx, a).findings
		if len(found) == 0 {
			continue
		}
		d := &draft{app: a, splices: map[string][]splice{}, names: map[[2]string]string{}, needed: &brought}
		if err := d.run(r, found); err != nil {
			return step, nil, err
		}
		changes, err := d.apply()
		if err != nil {
			return step, nil, err
		}
		maps.Copy(step.Changes, changes)
		after = after.with(changes)
	}
	if len(step.Changes) == 0 {
		return step, nil, leave("no edit can be worked out from the files alone")
	}
	step.Packages, step.Assumes, step.hidden = brought.packages, brought.assumes, brought.hidden
	for _, key := range brought.env {
		if step.Env = append(step.Env, key.name); key.was != "" {
			step.Was[key.name] = key.was
		}
	}
	return step, after, nil
}

// run keeps a fault in one fix from costing the audit and the other fixes.
func (d *draft) run(r *rule, found []finding) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = leave("its fix failed, which is a fault in Reprobe: %v", fault)
		}
	}()
	return r.fix(d, found)
}

func (p *Project) verify(ctx context.Context, r *rule, changes map[string][]byte, after *Project) error {
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		if syntax.Check(ctx, name, changes[name], "") != nil {
			return leave("the edit that was tried left %s unable to parse", name)
		}
	}
	if result := after.check(ctx, r); result.Status != report.RulePass {
		return leave("the edit that was tried was not enough: %s", Describe(result))
	}
	if broken := p.regressedIn(ctx, after); len(broken) > 0 {
		return leave("the edit that was tried broke another rule: %s", broken[0])
	}
	return nil
}

// Changes gives the whole new content of each file after the first so many steps.
func (plan *Plan) Changes(steps int) map[string][]byte {
	changes := map[string][]byte{}
	for _, step := range plan.Steps[:steps] {
		maps.Copy(changes, step.Changes)
	}
	return changes
}

// ApplyIn leads from the folder to where the plan's patch must be applied, and is empty for the folder itself.
func (plan *Plan) ApplyIn() string {
	for name := range plan.Changes(len(plan.Steps)) {
		if !filepath.IsLocal(name) {
			return plan.After.files.Repository.ToTop()
		}
	}
	return ""
}

// Report tells what the plan mends of an audit's rules, and what it leaves for a person.
func (plan *Plan) Report(ctx context.Context, before *report.Audit) (*report.AuditFix, error) {
	after, err := plan.After.Audit(ctx, before.Only)
	if err != nil {
		return nil, err
	}
	fix := &report.AuditFix{Score: after.Score, ApplyIn: plan.ApplyIn(), Fixed: []report.FixedRule{}, Manual: []report.ManualRule{}}
	for _, step := range plan.Steps {
		fix.Fixed = append(fix.Fixed, step.FixedRule)
	}
	for i, result := range after.Rules {
		hasStep := slices.ContainsFunc(plan.Steps, func(step Step) bool { return step.ID == result.ID })
		switch {
		case result.Status == report.RulePass && before.Rules[i].Status == report.RuleFail && !hasStep:
			fix.Fixed = append(fix.Fixed, report.FixedRule{ID: result.ID, Summary: result.Title})
		case result.Status == report.RuleFail, result.Status == report.RuleError:
			fix.Manual = append(fix.Manual, plan.manual(result))
		}
	}
	return fix, nil
}

func (plan *Plan) manual(result report.RuleResult) report.ManualRule {
	manual := report.ManualRule{ID: result.ID, Reason: "It could not be checked: " + result.Reason + "."}
	if result.Status == report.RuleError {
		return manual
	}
	r, _ := lookUp(result.ID)
	manual.Reason = r.advice
	if why := plan.refused[r.id]; why != nil && r.fix != nil {
		manual.Reason = strings.TrimSpace(fmt.Sprintf("Not fixed: %v. %s", why, r.advice))
		if open, ok := errors.AsType[*undecided](why); ok {
			manual.Candidates = open.candidates
		}
	}
	return manual
}
