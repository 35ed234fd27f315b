package report_test

import (
	"flag"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"reprobe/engine/report"
)

func auditOfRules(rules ...report.RuleResult) *report.Audit {
	audit := &report.Audit{Apps: []report.AuditApp{{Stack: "express", Dir: "api"}}, Rules: rules}
	audit.Conclude()
	return audit
}

func TestAuditScoreWeighsByPriority(t *testing.T) {
	audit := auditOfRules(
		report.RuleResult{Status: report.RulePass},
		report.RuleResult{Status: report.RuleSkipped},
		report.RuleResult{ID: "BLD-001", Priority: 1, Status: report.RuleWaived, Reason: "It runs on a platform."},
		report.RuleResult{
			ID:       "STR-001",
			Priority: 3,
			Status:   report.RuleFail,
			Findings: []report.Finding{{File: "a\x1b.js", Line: 3, Message: "a query"}},
		},
	)
	assert.Equal(t, 88, *audit.Score, "32 of 36, rounded down")
	assert.Equal(t, report.ExitUnresolved, audit.ExitCode())
	var text strings.Builder
	require.NoError(t, audit.Summary().Write(&text, false))
	for _, part := range []string{"not passed (88 of 100, 1 rule waived)", "reason: It runs on a platform.", "a .js:3: a query", "Express in api"} {
		assert.Contains(t, text.String(), part)
	}
}

func TestAuditReasonNamesFailuresBeforeErrors(t *testing.T) {
	audit := auditOfRules(
		report.RuleResult{ID: "GIT-003", Priority: 5, Status: report.RuleError},
		report.RuleResult{ID: "SEC-002", Status: report.RuleFail},
	)
	assert.Equal(t, "1 P0 rule failed: SEC-002. 1 rule could not be checked: GIT-003.", audit.Reason)
}

func TestNoAuditPassesWithoutEvidence(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	statuses := []report.RuleStatus{
		report.RulePass,
		report.RulePass,
		report.RulePass,
		report.RuleFail,
		report.RuleSkipped,
		report.RuleWaived,
		report.RuleError,
		"",
	}
	rapid.Check(t, func(t *rapid.T) {
		audit := auditOfRules(rapid.SliceOfN(rapid.Custom(func(t *rapid.T) report.RuleResult {
			return report.RuleResult{Priority: rapid.IntRange(0, 5).Draw(t, "priority"), Status: rapid.SampledFrom(statuses).Draw(t, "status")}
		}), 0, 6).Draw(t, "rules")...)
		if audit.ExitCode() != report.ExitGood {
			return
		}
		require.GreaterOrEqual(t, *audit.Score, report.ReadyScore)
		require.NotEmpty(t, audit.With(report.RulePass))
		require.Empty(t, audit.With(report.RuleError, ""))
		for _, failed := range audit.With(report.RuleFail) {
			require.NotZero(t, failed.Priority)
		}
	})
}
