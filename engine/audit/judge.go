package audit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"reprobe/engine/audit/rules"
	"reprobe/engine/config"
	"reprobe/engine/report"
)

// maxStalled is the number of tries without progress after which a person is needed.
const maxStalled = 3

// Judge says whether a rule has been fixed, from the files and the baseline
// alone. It has no parameter that could carry what anybody claims.
func (l *Ledger) Judge(ctx context.Context, dir, ruleID string) (*report.RuleVerdict, error) {
	id, err := rules.CanonicalID(ruleID)
	if err != nil {
		return nil, err
	}
	verdict := &report.RuleVerdict{RuleID: id, Outcome: report.Blocked, Regressed: []string{}}
	err = l.update(dir, func(p *page) error {
		base := p.Baselines[id]
		if base == nil {
			verdict.Verdict = "There is no baseline, so it cannot be told what the change broke. The instruction for a rule must be asked for while the rule still fails, before any change is made."
		} else if err := l.compare(ctx, dir, base, verdict); err != nil {
			return err
		}
		p.note(verdict)
		return nil
	})
	return verdict, err
}

func (p *page) note(verdict *report.RuleVerdict) {
	delete(p.Manual, verdict.RuleID)
	switch verdict.Outcome {
	case report.Blocked:
		p.Manual[verdict.RuleID] = verdict.Verdict
		verdict.Verdict += " " + verdict.RuleID + " is listed for manual review."
	case report.Resolved:
		verdict.Verified, p.Baselines[verdict.RuleID].Resolved = true, true
		// The other fixes in progress must not undo this one.
		for _, other := range p.Baselines {
			other.Statuses[verdict.RuleID] = report.RulePass
		}
	}
	verdict.ManualReview = p.manualReview()
}

func (l *Ledger) compare(ctx context.Context, dir string, base *baseline, verdict *report.RuleVerdict) error {
	// The waivers are the baseline's, so that no new one can hide a failure.
	project, err := rules.Load(ctx, dir, base.Waivers)
	if err != nil {
		return err
	}
	now, err := project.Audit(ctx, "")
	if err != nil {
		return err
	}
	var target report.RuleResult
	broken := base.tamperedWith(dir, now)
	for _, route := range project.Missing(base.Routes) {
		broken = append(broken, "the route "+route+" is no longer declared")
	}
	for _, result := range now.Rules {
		if result.ID == verdict.RuleID {
			target = result
		} else if rules.Broke(base.Statuses[result.ID], result.Status) {
			verdict.Regressed = append(verdict.Regressed, result.ID)
			broken = append(broken, result.ID+" passed before, and now: "+rules.Describe(result))
		}
	}
	verdict.Findings = target.Findings
	if len(broken) == 0 {
		moved, _ := l.moved.Load([2]string{dir, verdict.RuleID})
		steps, _ := moved.([]rules.Step)
		if broken, err = base.Answers.broken(ctx, dir, withMovedValues(l.Engine, steps)); err != nil {
			return err
		}
		verdict.BrokenRoutes, verdict.RoutesChecked = broken, base.Answers.complete()
	}
	verdict.Outcome, verdict.Verdict = base.decide(target, broken)
	return nil
}

// tamperedWith names the changes that would make rules go quiet without passing.
func (b *baseline) tamperedWith(dir string, now *report.Audit) (broken []string) {
	if settings, err := config.Load(dir, nil, nil); err != nil {
		broken = append(broken, "the config can no longer be read: "+err.Error())
	} else if !maps.Equal(settings.Waive, b.Waivers) {
		broken = append(broken, "the waivers in .reprobe/config.yaml were changed, which only the owner may do")
	}
	for _, app := range b.Apps {
		if !slices.Contains(now.Apps, app) {
			broken = append(broken, fmt.Sprintf("the %s app in %s is no longer found", app.Stack, app.Dir))
		}
	}
	return broken
}

// decide also counts the try.
func (b *baseline) decide(target report.RuleResult, broken []string) (report.Outcome, string) {
	const mostNamed = 5
	switch {
	case len(broken) > 0:
		return report.Blocked, fmt.Sprintf(
			"The change broke what worked: %s. Take your change back.",
			strings.Join(broken[:min(len(broken), mostNamed)], "; "),
		)
	case target.Status == report.RulePass:
		return report.Resolved, fmt.Sprintf("%s passes, and no rule that passed before fails. %s", target.ID, b.Answers.note())
	case b.Unfixable != "":
		return report.Blocked, "No fix can be tried. " + b.Unfixable
	}
	if b.Stalled++; target.Status == report.RuleFail && len(target.Findings) < b.Fewest {
		b.Fewest, b.Stalled = len(target.Findings), 0
	}
	still := fmt.Sprintf("%s does not pass: %s.", target.ID, rules.Describe(target))
	if b.Stalled >= maxStalled {
		return report.Blocked, fmt.Sprintf("%s %d tries have made no progress; stop, and take back what did not help.", still, b.Stalled)
	}
	return report.Unresolved, still + " Try again."
}
