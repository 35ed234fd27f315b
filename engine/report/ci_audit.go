package report

import (
	"cmp"
	"fmt"
	"strings"
)

var notReadyRule = ciRule{
	"audit-failed",
	"The readiness audit did not pass",
	"The score is too low, a P0 rule fails, or a rule could not be checked.",
	"error",
}

// Digest prepares a concluded audit for CI.
func (a *Audit) Digest(place Place) *Digest {
	d := &Digest{command: "audit", passed: a.Passed, patch: a.Patch, place: place, unfinished: len(a.Apps) == 0}
	word := "failed"
	if a.Passed {
		word = "passed"
	}
	d.headline = fmt.Sprintf("%s (%s)", word, a.scoreText())
	d.state("Reason", a.Reason)
	d.state("Rules", fmt.Sprintf("%d passed, %d failed, %d could not be checked, %d skipped, %d waived",
		len(a.With(RulePass)), len(a.With(RuleFail)), len(a.With(RuleError)), len(a.With(RuleSkipped)), a.Waived))
	a.stateFix(d)
	d.state("Notes", a.Notes...)

	verdict := ciCase{group: "verdict", name: "audit", state: casePassed, result: d.headline, note: a.Reason}
	if !a.Passed {
		verdict.state = caseFailed
		verdict.problems = []problem{{rule: notReadyRule, message: d.headline + ": " + a.Reason}}
	}
	d.cases = []ciCase{verdict}
	for _, rule := range a.Rules {
		d.cases = append(d.cases, ruleCase(rule))
		d.unfinished = d.unfinished || rule.Status == RuleError
	}
	return d
}

func (a *Audit) stateFix(d *Digest) {
	if a.Fix == nil {
		return
	}
	var fixed, needs, assumes, manual []string
	for _, rule := range a.Fix.Fixed {
		fixed = append(fixed, rule.ID+": "+rule.Summary)
		assumes = append(assumes, rule.Assumes...)
		if len(rule.Packages) > 0 {
			needs = append(needs, "install "+strings.Join(rule.Packages, ", "))
		}
		if len(rule.Env) > 0 {
			needs = append(needs, "set "+strings.Join(rule.Env, ", "))
		}
	}
	for _, rule := range a.Fix.Manual {
		manual = append(manual, rule.ID+": "+rule.Reason)
	}
	d.state("Mended by the patch", fixed...)
	d.state("Before deploying it", needs...)
	d.state("Assumes", assumes...)
	d.state("Routes", a.Fix.RoutesNote)
	d.state("Left for a person", manual...)
}

func ruleCase(result RuleResult) ciCase {
	c := ciCase{group: "rules", name: result.ID + " " + result.Title, result: string(result.Status), note: result.Reason}
	rule := ciRule{result.ID, result.Title, result.Explanation, levelOf(result.Priority)}
	switch result.Status {
	case RulePass:
		c.state = casePassed
	case RuleSkipped, RuleWaived:
		c.state = caseSkipped
	case RuleFail:
		c.result = fmt.Sprintf("fail (P%d)", result.Priority)
		var notes []string
		for _, finding := range result.Findings {
			c.problems = append(c.problems, problem{rule: rule, message: finding.Message, at: finding.Location()})
			notes = append(notes, finding.Location()+": "+finding.Message)
		}
		c.note = strings.Join(notes, "; ")
		if len(c.problems) == 0 {
			c.problems = []problem{{rule: rule, message: result.Title}}
		}
	default:
		rule.level, c.result = "error", "could not be checked"
		c.problems = []problem{{rule: rule, message: "Could not be checked: " + cmp.Or(result.Reason, "no reason was given")}}
	}
	return c
}

func levelOf(priority int) string {
	switch {
	case priority <= 0:
		return "error"
	case priority <= 3:
		return "warning"
	default:
		return "note"
	}
}
