package report

import (
	"fmt"
	"io"
	"strings"
	"unicode"
)

// findingsShown keeps one noisy rule from hiding the others; --rule and --json give them all.
const findingsShown = 5

// WriteText prints the audit for a terminal, with the summary last. patchFile
// is where the Patch was saved, if it was.
func (a *Audit) WriteText(w io.Writer, patchFile string) error {
	var text auditText
	shown := a.With(RuleFail, RuleError, RuleWaived)
	if a.Only != "" {
		shown = a.Rules
	}
	for priority := range 6 {
		for _, rule := range shown {
			if rule.Priority == priority {
				text.rule(rule, a.Only != "")
			}
		}
	}
	if len(shown) > 0 {
		text.WriteString("\n")
	}
	text.summary(a)
	if a.Fix != nil {
		text.fix(a, patchFile)
	} else if len(a.With(RuleFail)) > 0 {
		text.line("next", "--fix makes a patch of the fixes; --rule ID explains one rule")
	}
	_, err := io.WriteString(w, text.String())
	return err
}

type auditText struct{ strings.Builder }

// line prints values under one label, without the control characters that a file's name could bring.
func (t *auditText) line(label string, values ...string) {
	for _, value := range values {
		value = strings.Map(func(r rune) rune {
			if unicode.IsControl(r) {
				return ' '
			}
			return r
		}, value)
		fmt.Fprintf(t, "%-9s%s\n", label, value)
		label = ""
	}
}

func (t *auditText) rule(rule RuleResult, inFull bool) {
	label := string(rule.Status)
	if rule.Status == RuleFail || rule.Status == RuleError {
		label = strings.ToUpper(label)
	}
	t.line(label, fmt.Sprintf("%s  P%d  %s", rule.ID, rule.Priority, rule.Title))
	if inFull {
		t.line("", "  "+rule.Explanation)
	}
	if rule.Reason != "" {
		t.line("", "  because: "+rule.Reason)
	}
	for i, finding := range rule.Findings {
		if i == findingsShown && !inFull {
			t.line("", fmt.Sprintf("  and %d more; see --rule %s", len(rule.Findings)-i, rule.ID))
			break
		}
		t.line("", "  "+finding.Location()+": "+finding.Message)
	}
}

func (t *auditText) summary(a *Audit) {
	result := "NOT PASSED"
	if a.Passed {
		result = "passed"
	}
	t.line("AUDIT", result+". "+a.Reason)
	if a.Only == "" {
		t.line("score", a.ScoreText())
	}
	if len(a.Apps) > 0 {
		t.line("apps", a.AppsText())
	}
	if a.Only == "" && len(a.Apps) > 0 {
		t.line("rules", fmt.Sprintf("%d pass, %d fail, %d could not be checked, %d waived, %d do not apply",
			len(a.With(RulePass)), len(a.With(RuleFail)), len(a.With(RuleError)), a.Waived, len(a.With(RuleSkipped))))
	}
	t.line("note", a.Notes...)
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

func (t *auditText) fix(a *Audit, patchFile string) {
	var ids, packages, assumes, manual []string
	for _, fixed := range a.Fix.Fixed {
		ids, packages = append(ids, fixed.ID), append(packages, fixed.Packages...)
		for _, assumption := range fixed.Assumes {
			assumes = append(assumes, fixed.ID+": "+assumption)
		}
	}
	for _, left := range a.Fix.Manual {
		if manual = append(manual, left.ID+": "+left.Reason); len(left.Candidates) > 0 {
			manual = append(manual, "  candidates: "+strings.Join(left.Candidates, ", "))
		}
	}
	if len(ids) == 0 {
		t.line("fixed", "nothing; there is no patch")
	} else {
		t.line("fixed", Count(len(ids), "rule")+" in a copy: "+strings.Join(ids, " "))
	}
	if a.Fix.Score != nil && len(ids) > 0 {
		t.line("after", fmt.Sprintf("%d of 100 with the patch; the folder itself is unchanged", *a.Fix.Score))
	}
	if a.Fix.RoutesNote != "" {
		t.line("routes", a.Fix.RoutesNote)
	}
	t.line("assumes", assumes...)
	t.line("left", manual...)
	if patchFile != "" {
		t.line("patch", "git apply "+patchFile)
	}
	if len(packages) > 0 {
		t.line("then", "install again, so that the lockfile gains "+strings.Join(packages, ", "))
	}
	if a.Fix.MaskedPatch != "" {
		t.line("careful", "the patch quotes a credential from the source; do not share it")
	}
}
