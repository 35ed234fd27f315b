package report

import (
	"fmt"
	"strings"
)

// findingsShown keeps one noisy rule from hiding the others; --rule and --json give them all.
const findingsShown = 5

// Summary is the audit for a terminal: the rules that need a look, then the result.
func (a *Audit) Summary() Block {
	var b Block
	shown := a.With(RuleFail, RuleError, RuleWaived)
	if a.Only != "" {
		shown = a.Rules
	}
	for priority := range 6 {
		for _, rule := range shown {
			if rule.Priority == priority {
				b.addRule(rule, a.Only != "")
			}
		}
	}
	if len(shown) > 0 {
		b.lines = append(b.lines, blockLine{})
	}
	a.addResult(&b)
	if a.Fix != nil {
		a.Fix.addTo(&b)
	} else if len(a.With(RuleFail)) > 0 {
		b.Add("next", "--fix makes a patch of what can be fixed exactly")
	}
	return b
}

var ruleTones = map[RuleStatus]tone{RuleFail: toneBad, RuleError: toneUnknown, RuleWaived: toneAmber}

func (b *Block) addRule(rule RuleResult, inFull bool) {
	label := fmt.Sprintf("%s P%d", rule.ID, rule.Priority)
	b.lines = append(b.lines, blockLine{label: label, word: string(rule.Status), text: ": " + rule.Title, tone: ruleTones[rule.Status]})
	if inFull {
		b.Add(label, "  "+rule.Explanation)
	}
	if rule.Reason != "" {
		b.Add(label, "  reason: "+rule.Reason)
	}
	for i, finding := range rule.Findings {
		if i == findingsShown && !inFull {
			b.Add(label, fmt.Sprintf("  and %d more; see --rule %s", len(rule.Findings)-i, rule.ID))
			break
		}
		b.Add(label, "  "+finding.Location()+": "+finding.Message)
	}
}

func (a *Audit) addResult(b *Block) {
	word, colour, scope := "not passed", toneBad, a.scoreText()
	if a.Passed {
		word, colour = "passed", toneStrong
	}
	if a.Only != "" {
		scope = a.Only + " alone"
	}
	b.head("AUDIT", word, scope, colour)
	b.Add("cause", a.Reason)
	b.Add("apps", a.AppsText())
	if a.Only == "" && len(a.Apps) > 0 {
		b.Add("rules", fmt.Sprintf("%d pass, %d fail, %d error, %d waived, %d skipped",
			len(a.With(RulePass)), len(a.With(RuleFail)), len(a.With(RuleError)), a.Waived, len(a.With(RuleSkipped))))
	}
	b.Add("note", a.Notes...)
}

// AppsText names what was audited: "Express in server, React in client".
func (a *Audit) AppsText() string {
	var apps []string
	for _, app := range a.Apps {
		name := map[string]string{"express": "Express", "react": "React"}[app.Stack]
		if app.Dir != "." {
			name += " in " + app.Dir
		}
		apps = append(apps, name)
	}
	return strings.Join(apps, ", ")
}

func (f *AuditFix) addTo(b *Block) {
	var ids, packages, assumes []string
	for _, fixed := range f.Fixed {
		ids, packages = append(ids, fixed.ID), append(packages, fixed.Packages...)
		for _, assumption := range fixed.Assumes {
			assumes = append(assumes, fixed.ID+": "+assumption)
		}
	}
	if len(ids) == 0 {
		b.Add("fixed", "nothing, so there is no patch")
	} else {
		b.Add("fixed", Count(len(ids), "rule")+", in a copy: "+strings.Join(ids, " "))
	}
	if f.Score != nil && len(ids) > 0 {
		b.Add("after", fmt.Sprintf("%d of 100 with the patch; the folder itself is unchanged", *f.Score))
	}
	b.Add("routes", f.RoutesNote)
	b.Add("assumes", assumes...)
	for _, left := range f.Manual {
		b.Add("left", left.ID+": "+left.Reason)
		if len(left.Candidates) > 0 {
			b.Add("left", "  candidates: "+strings.Join(left.Candidates, ", "))
		}
	}
	if len(packages) > 0 {
		b.Add("packages", strings.Join(packages, " ")+"; install after applying, so that the lockfile has them")
	}
	if f.MaskedPatch != "" {
		b.Add("careful", "the patch quotes a credential from the source; do not share it")
	}
}
