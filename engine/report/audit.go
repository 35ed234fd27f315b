package report

import (
	"fmt"
	"slices"
	"strings"
)

// ReadyScore is the lowest score at which an audit can pass.
const ReadyScore = 90

// Audit is the result of checking a folder against the readiness rules. It
// stands apart from a run's verdict. Call Conclude after filling it in.
type Audit struct {
	Schema int `json:"schema"`
	// Score is rounded down. It is nil for a folder with neither stack, and
	// when only one rule was checked.
	Score *int `json:"score"`
	// Waived is shown wherever the score is.
	Waived int `json:"waived"`
	// Passed is what ExitCode goes by, and Reason says why in one sentence.
	Passed bool   `json:"passed"`
	Reason string `json:"reason"`
	// Only is the rule that was checked alone.
	Only string     `json:"only,omitempty"`
	Apps []AuditApp `json:"apps"`
	// Rules speak of the code as given, with or without a Patch.
	Rules []RuleResult `json:"rules"`
	// Patch holds every fix that verified, as one unified diff.
	Patch string `json:"patch,omitempty"`
	// Fix is nil when no fixes were asked for.
	Fix   *AuditFix `json:"fix,omitempty"`
	Notes []string  `json:"notes,omitempty"`
}

// AuditApp is one app that an audit found.
type AuditApp struct {
	// Stack is "express" or "react".
	Stack string `json:"stack"`
	// Dir is relative to the folder that was given, which is ".".
	Dir string `json:"dir"`
}

// RuleStatus is what came of one rule. The zero value is no pass.
type RuleStatus string

// The statuses of a rule. Only RulePass passes.
const (
	RulePass    RuleStatus = "pass"
	RuleFail    RuleStatus = "fail"
	RuleSkipped RuleStatus = "skipped"
	RuleWaived  RuleStatus = "waived"
	RuleError   RuleStatus = "error"
)

// RuleResult is one rule, held against every app of its stack.
type RuleResult struct {
	ID     string     `json:"id"`
	Status RuleStatus `json:"status"`
	// Priority runs from 0, the gravest, to 5.
	Priority    int    `json:"priority"`
	Stack       string `json:"stack"`
	Title       string `json:"title"`
	Explanation string `json:"explanation"`
	// Locations are the places of the Findings, as "file:line".
	Locations []string  `json:"locations"`
	Findings  []Finding `json:"findings,omitempty"`
	// Reason says why the rule was skipped, waived or could not be checked.
	Reason string `json:"reason,omitempty"`
}

// weight is what the rule counts for in the score: 32 for P0, down to 1 for P5.
func (r RuleResult) weight() int { return 32 >> min(max(r.Priority, 0), 5) }

// Finding is one place where a rule does not hold. It never quotes a secret.
type Finding struct {
	// File is relative to the folder that was given. What is missing altogether
	// is reported on the app's package.json.
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// Location is "file:line".
func (f Finding) Location() string { return fmt.Sprintf("%s:%d", f.File, f.Line) }

// AuditFix tells what an audit's Patch does, and what it leaves.
type AuditFix struct {
	// Score is that of the patched copy.
	Score *int `json:"score"`
	// Fixed lists the rules that the patch turns into a pass.
	Fixed []FixedRule `json:"fixed"`
	// Manual is what is left for a person.
	Manual []ManualRule `json:"manual"`
	// RoutesChecked says that the app was booted with and without the patch,
	// and answered alike. RoutesNote says so in words, or why not.
	RoutesChecked bool   `json:"routesChecked"`
	RoutesNote    string `json:"routesNote,omitempty"`
	// MaskedPatch is set when the Patch quotes a credential, as it must to take
	// one out. It is for showing, and does not apply.
	MaskedPatch string `json:"maskedPatch,omitempty"`
	// ApplyIn leads from the audited folder to the top of its repository, when the Patch must be applied there.
	ApplyIn string `json:"applyIn,omitempty"`
}

// QuotesCredential says that the Patch is only for those who may know the app's secrets.
func (a *Audit) QuotesCredential() bool { return a.Fix != nil && a.Fix.MaskedPatch != "" }

// FixedRule is a fix whose rule passed in the patched copy.
type FixedRule struct {
	ID      string `json:"id"`
	Summary string `json:"summary"`
	// Packages must be installed, and Env set, before the patched app is deployed.
	Packages []string `json:"packages,omitempty"`
	Env      []string `json:"env,omitempty"`
	Assumes  []string `json:"assumes,omitempty"`
}

// ManualRule is a rule that a person must see to.
type ManualRule struct {
	ID     string `json:"id"`
	Reason string `json:"reason"`
	// Candidates are the options of a choice that the project does not settle.
	Candidates []string `json:"candidates,omitempty"`
}

// Conclude works out the score and whether the audit passed from its rules. It
// may be called again, so an audit from elsewhere need not be believed on either.
func (a *Audit) Conclude() {
	a.Schema, a.Score, a.Waived = Schema, nil, len(a.With(RuleWaived))
	a.Apps, a.Rules = orEmpty(a.Apps), orEmpty(a.Rules)
	earned, possible := 0, 0
	for i := range a.Rules {
		rule := &a.Rules[i]
		rule.Locations = []string{}
		for _, finding := range rule.Findings {
			rule.Locations = append(rule.Locations, finding.Location())
		}
		rule.Locations = slices.Compact(rule.Locations)
		if rule.Status == RulePass {
			earned += rule.weight()
		}
		if rule.Status != RuleSkipped && rule.Status != RuleWaived {
			possible += rule.weight()
		}
	}
	if possible > 0 && len(a.Apps) > 0 && a.Only == "" {
		score := earned * 100 / possible
		a.Score = &score
	}
	a.Passed, a.Reason = a.judge()
}

func (a *Audit) judge() (passed bool, reason string) {
	var grave, unchecked []string
	for _, rule := range a.Rules {
		switch rule.Status {
		case RulePass, RuleSkipped, RuleWaived:
		case RuleFail:
			if rule.Priority == 0 {
				grave = append(grave, rule.ID)
			}
		default:
			unchecked = append(unchecked, rule.ID)
		}
	}
	switch {
	case len(a.Apps) == 0:
		return false, "The folder holds no Express app and no React app built with Vite."
	case a.Only != "" && len(a.Rules) == 1:
		return a.Rules[0].Status == RulePass, fmt.Sprintf("The status of %s is %s.", a.Only, a.Rules[0].Status)
	case a.Score == nil:
		return false, "Every rule was skipped or waived, so nothing was shown."
	case len(grave)+len(unchecked) > 0:
		return false, strings.TrimSpace(nameRules(grave, "P0 rule", "failed") + " " + nameRules(unchecked, "rule", "could not be checked"))
	case *a.Score < ReadyScore:
		return false, fmt.Sprintf("The score is under %d.", ReadyScore)
	default:
		return true, fmt.Sprintf("The score is %d or more, no P0 rule fails, and every rule could be checked.", ReadyScore)
	}
}

func nameRules(ids []string, noun, what string) string {
	const mostNamed = 8
	if len(ids) == 0 {
		return ""
	}
	named := strings.Join(ids[:min(len(ids), mostNamed)], ", ")
	if len(ids) > mostNamed {
		named += " and others"
	}
	return fmt.Sprintf("%s %s: %s.", Count(len(ids), noun), what, named)
}

// With lists the rules that have one of the statuses.
func (a *Audit) With(statuses ...RuleStatus) []RuleResult {
	var rules []RuleResult
	for _, rule := range a.Rules {
		if slices.Contains(statuses, rule.Status) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// scoreText is the score as every surface shows it: "83 of 100, 1 rule waived".
func (a *Audit) scoreText() string {
	if a.Score == nil {
		return "no score"
	}
	return fmt.Sprintf("%d of 100, %s waived", *a.Score, Count(a.Waived, "rule"))
}

// ExitCode is ExitGood only for an audit that passed.
func (a *Audit) ExitCode() int {
	if a.Passed {
		return ExitGood
	}
	return ExitUnresolved
}
