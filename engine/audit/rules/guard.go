package rules

import (
	"context"
	"fmt"
	"slices"

	"reprobe/engine/report"
	"reprobe/engine/source/syntax"
)

// Baseline is a folder as it was given, against which patches are held. It
// reads nothing until it is first asked, and is not safe for concurrent use.
type Baseline struct {
	code    *syntax.Project
	waivers map[string]string
	project *Project
}

// Guard prepares to tell which rules a patch to the loaded project breaks.
func Guard(code *syntax.Project, waivers map[string]string) *Baseline {
	return &Baseline{code: code, waivers: waivers}
}

// Regressed names each rule that passes in the folder as given and would not
// after the changes. The git history, which no patch changes, is not read.
func (b *Baseline) Regressed(ctx context.Context, changes map[string][]byte) ([]string, error) {
	if b.project == nil {
		project, err := open(ctx, b.code, b.waivers)
		if err != nil {
			return nil, err
		}
		b.project = project
	}
	if len(b.project.apps) == 0 {
		return nil, nil
	}
	return b.project.regressedIn(ctx, b.project.with(changes)), ctx.Err()
}

func (p *Project) regressedIn(ctx context.Context, after *Project) []string {
	var passing []*rule
	chosen := slices.DeleteFunc(slices.Clone(all), func(r *rule) bool { return r.reads == history })
	for i, result := range p.checkAll(ctx, chosen) {
		if result.Status == report.RulePass {
			passing = append(passing, chosen[i])
		}
	}
	var broken []string
	for _, result := range after.checkAll(ctx, passing) {
		if Broke(report.RulePass, result.Status) {
			broken = append(broken, fmt.Sprintf("%s passed before, and now: %s", result.ID, Describe(result)))
		}
	}
	return broken
}

// Broke says whether going from one status to the other is a regression. A rule
// that no longer applies, because what it checked is gone, has not broken.
func Broke(before, after report.RuleStatus) bool {
	return before == report.RulePass && after != report.RulePass && after != report.RuleSkipped
}

// Describe says in one line why a rule has its status.
func Describe(result report.RuleResult) string {
	if result.Status != report.RuleFail {
		return fmt.Sprintf("its status is %s (%s)", result.Status, result.Reason)
	}
	first := result.Findings[0]
	text := first.Location() + ": " + first.Message
	if more := len(result.Findings) - 1; more > 0 {
		text += fmt.Sprintf(" (and %d more)", more)
	}
	return text
}
