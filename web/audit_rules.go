package web

import (
	"slices"
	"strings"

	"reprobe/engine/report"
)

// gravestFirst lists the rules that have one of the statuses, for the stacks that the project has.
func gravestFirst(audit *report.Audit, statuses ...report.RuleStatus) []report.RuleResult {
	rules := slices.DeleteFunc(audit.With(statuses...), func(rule report.RuleResult) bool {
		return !slices.ContainsFunc(audit.Apps, func(app report.AuditApp) bool { return app.Stack == rule.Stack })
	})
	slices.SortStableFunc(rules, func(a, b report.RuleResult) int { return a.Priority - b.Priority })
	return rules
}

// ruleRow is the rules that have one cause, such as the six that need a missing Dockerfile.
type ruleRow struct {
	headline  string
	locations []string
	rules     []report.RuleResult
}

// ruleRows keeps the order of the rules.
func ruleRows(rules []report.RuleResult) (rows []ruleRow) {
	for _, rule := range rules {
		headline := ruleHeadline(rule)
		same := slices.IndexFunc(rows, func(row ruleRow) bool {
			return row.headline == headline && slices.Equal(row.locations, rule.Locations)
		})
		if same < 0 {
			same, rows = len(rows), append(rows, ruleRow{headline: headline, locations: rule.Locations})
		}
		rows[same].rules = append(rows[same].rules, rule)
	}
	return rows
}

// ruleHeadline is what was found, since the title of a rule that does not hold reads as if it did.
func ruleHeadline(rule report.RuleResult) string {
	switch {
	case rule.Status == report.RuleFail && len(rule.Findings) > 0:
		return rule.Findings[0].Message
	case rule.Status != report.RulePass && rule.Reason != "":
		return rule.Reason
	}
	return rule.Title
}

func (r ruleRow) ids() string {
	ids := make([]string, len(r.rules))
	for i, rule := range r.rules {
		ids[i] = rule.ID
	}
	return strings.Join(ids, ", ")
}

// inPatch says that the patch mends every rule of the row.
func (v auditView) inPatch(row ruleRow) bool {
	return v.report.Fix != nil && !slices.ContainsFunc(row.rules, func(rule report.RuleResult) bool {
		return !slices.ContainsFunc(v.report.Fix.Fixed, func(fixed report.FixedRule) bool { return fixed.ID == rule.ID })
	})
}
